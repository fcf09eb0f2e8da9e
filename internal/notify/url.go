package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"howdah/internal/job"
	"howdah/internal/outbound"
	"howdah/internal/store"
)

// KindURL is the kind of the entries that URLEntry makes.
const KindURL = "url"

type call struct {
	URL   string `json:"url"`
	Proxy string `json:"proxy,omitempty"`
}

// keepPlain undoes the escapes that neither a path nor a query needs, since Oozie sends T:next and job@1 as they are.
var keepPlain = strings.NewReplacer("+", "%20", "%3A", ":", "%40", "@", "%2A", "*")

// URLEntry returns a call to one of Oozie's notification URLs, in the job's queue. Each $name in the template is replaced
// by its value, escaped. The proxy is empty, or in Oozie's form: host:port, with http@ or socks@ before it if need be.
func URLEntry(id job.ID, template, proxy string, values map[string]string) store.Entry {
	var pairs []string
	for name, value := range values {
		pairs = append(pairs, "$"+name, keepPlain.Replace(url.QueryEscape(value)))
	}
	return store.Entry{
		Queue:   store.Queue{Kind: KindURL, Name: string(id)},
		Payload: call{URL: strings.NewReplacer(pairs...).Replace(template), Proxy: proxy},
	}
}

type proxyKey struct{}

// URLSender calls URLs with GET. As in Oozie, any answer but 200 is a failure.
func URLSender(hosts outbound.AllowList, timeout time.Duration, retry Retry) Sender {
	client := hosts.Client(&http.Transport{
		IdleConnTimeout: time.Minute, MaxIdleConnsPerHost: queuesAtOnce,
		Proxy: func(request *http.Request) (*url.URL, error) {
			text, _ := request.Context().Value(proxyKey{}).(string)
			return parseProxy(text, hosts)
		},
	})
	client.Timeout = timeout
	return Sender{Retry: retry, Send: func(ctx context.Context, payload json.RawMessage) error {
		var c call
		if err := json.Unmarshal(payload, &c); err != nil {
			return err
		}
		request, err := http.NewRequestWithContext(context.WithValue(ctx, proxyKey{}, c.Proxy), http.MethodGet, c.URL, nil)
		if err != nil {
			return fmt.Errorf("%w: the job's notification URL is not a URL", outbound.ErrRefused)
		}
		response, err := outbound.Do(client, request)
		if err != nil {
			return err
		}
		_ = response.Body.Close() // The status is all that counts.
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answered %d, not 200", request.URL.Host, response.StatusCode)
		}
		return nil
	}}
}

// parseProxy returns nil for no proxy.
func parseProxy(text string, hosts outbound.AllowList) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	scheme := "http"
	if kind, address, typed := strings.Cut(text, "@"); typed {
		if text = address; strings.EqualFold(kind, "socks") {
			scheme = "socks5"
		}
	}
	proxy, err := url.Parse(scheme + "://" + text)
	if err != nil || proxy.Port() == "" {
		return nil, fmt.Errorf("%w: the notification proxy must be host:port, http@host:port or socks@host:port", outbound.ErrRefused)
	}
	return proxy, hosts.CheckHost(proxy.Hostname())
}
