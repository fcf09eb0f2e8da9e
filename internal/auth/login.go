package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"
)

const (
	// LoginPath swaps the code in a login link for a session cookie.
	LoginPath = "/login"
	// LoginLinkPath answers an authenticated POST, with an optional parameter next, with {"path": Guard.LoginLink(next)}.
	LoginLinkPath = "/login/link"

	codeLifetime    = 10 * time.Minute
	sessionLifetime = 12 * time.Hour
)

// LoginLink returns a path and query that log one browser in, within ten minutes, and lead it to the path next.
// In Simple mode it is just next.
func (g *Guard) LoginLink(next string) string {
	if g.cfg.Mode == Simple {
		return localPath(next)
	}
	query := url.Values{"code": {g.codes.issue()}}
	if next = localPath(next); next != "/" {
		query.Set("next", next)
	}
	return LoginPath + "?" + query.Encode()
}

func (g *Guard) serveLoginLink(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(map[string]string{"path": g.LoginLink(r.URL.Query().Get("next"))}) // The caller has gone.
}

func (g *Guard) login(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	w.Header().Set("Cache-Control", "no-store")
	switch {
	case g.codes.redeem(query.Get("code")):
		http.SetCookie(w, &http.Cookie{
			Name:     g.cookie,
			Value:    g.sessions.issue(),
			Path:     "/",
			MaxAge:   int(sessionLifetime.Seconds()),
			Secure:   r.TLS != nil,
			HttpOnly: true,
			SameSite: http.SameSiteStrictMode,
		})
	case g.cfg.Mode != Simple && !g.hasSession(r):
		g.refuse(w, r, unauthorized("This login link has been used or has expired: for another, POST to "+LoginLinkPath+
			" with the text of the file '"+TokenFile+"' in the server's state folder as 'Authorization: Bearer TOKEN'"))
		return
	}
	// Not http.Redirect, which would clean the path after it has been checked.
	w.Header().Set("Location", localPath(query.Get("next")))
	w.WriteHeader(http.StatusSeeOther)
}

// localPath returns target if no browser would take it for another site, and otherwise the root.
func localPath(target string) string {
	if _, err := url.Parse(target); err != nil || !strings.HasPrefix(target, "/") || strings.HasPrefix(target, "//") || strings.Contains(target, `\`) {
		return "/"
	}
	return target
}

// checkSession lets a browser read and no more, because it shows its cookie to every port on this host.
func (g *Guard) checkSession(r *http.Request) *Refusal {
	switch {
	case !g.hasSession(r):
		return unauthorized("This server needs a credential: " + howToAuthenticate)
	case r.Method == http.MethodGet, r.Method == http.MethodHead, r.Method == http.MethodPost && g.inWebUI(r.URL):
		return nil
	}
	return unauthorized("A browser session may only read. To submit or change a job, " + howToAuthenticate)
}

func (g *Guard) hasSession(r *http.Request) bool {
	cookie, err := r.Cookie(g.cookie)
	return err == nil && g.sessions.valid(cookie.Value)
}

// inWebUI checks the path both as sent and as cleaned, since routers differ in which they use.
func (g *Guard) inWebUI(u *url.URL) bool {
	prefix := g.cfg.WebUIPrefix
	return prefix != "" && strings.HasPrefix(u.EscapedPath(), prefix) && strings.HasPrefix(path.Clean(u.Path), prefix)
}

// tickets are random strings that expire. They are looked up by hash, so timing tells nothing about them.
type tickets struct {
	lifetime time.Duration
	mu       sync.Mutex
	expiries map[[sha256.Size]byte]time.Time
}

func newTickets(lifetime time.Duration) *tickets {
	return &tickets{lifetime: lifetime, expiries: map[[sha256.Size]byte]time.Time{}}
}

func (t *tickets) issue() string {
	ticket, now := rand.Text(), time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.expiries, func(_ [sha256.Size]byte, expiry time.Time) bool { return now.After(expiry) })
	t.expiries[sha256.Sum256([]byte(ticket))] = now.Add(t.lifetime)
	return ticket
}

func (t *tickets) valid(ticket string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Now().Before(t.expiries[sha256.Sum256([]byte(ticket))])
}

// redeem is valid, once.
func (t *tickets) redeem(ticket string) bool {
	hash := sha256.Sum256([]byte(ticket))
	t.mu.Lock()
	defer t.mu.Unlock()
	expiry := t.expiries[hash]
	delete(t.expiries, hash)
	return time.Now().Before(expiry)
}
