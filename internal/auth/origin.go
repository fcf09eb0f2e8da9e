package auth

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

var crossOrigin = http.NewCrossOriginProtection()

// checkOrigin keeps out requests made by other people's web pages.
func (g *Guard) checkOrigin(r *http.Request) *Refusal {
	// A page can point its own name at 127.0.0.1, and would then count as our origin.
	if g.loopback && !loopbackHost((&url.URL{Host: r.Host}).Hostname()) {
		return unauthorized("This server listens on loopback, and answers only to localhost or a loopback address: use one in the URL")
	}
	// The standard check lets every GET through. We pass only a link that is followed, whose page cannot see the reply.
	probe := *r
	if r.Method != http.MethodGet || r.Header.Get("Sec-Fetch-Mode") != "navigate" || r.Header.Get("Sec-Fetch-Dest") != "document" {
		probe.Method = http.MethodPost
	}
	if crossOrigin.Check(&probe) != nil {
		return unauthorized("Requests from pages of another origin are refused: open this server's own address")
	}
	return nil
}

func loopbackHost(host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.IsLoopback()
	}
	return strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}

// isolate asks browsers to keep the reply from other origins too. They send no Sec-Fetch headers over plain HTTP
// to a host that is not loopback.
func isolate(header http.Header) {
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "SAMEORIGIN")
	header.Set("Referrer-Policy", "same-origin")
}
