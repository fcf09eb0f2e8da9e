package auth

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type server struct {
	*Guard
	dir, bearer string
}

func config(mode Mode, dir, addr string) Config {
	return Config{
		Mode: mode, StateDir: dir, WebUIPrefix: "/temporal/",
		Addr:   net.TCPAddrFromAddrPort(netip.MustParseAddrPort(addr)),
		Refuse: func(w http.ResponseWriter, _ *http.Request, r Refusal) { http.Error(w, r.Message, r.Status) },
	}
}

func newServer(t *testing.T, mode Mode, addr string) server {
	s := server{dir: t.TempDir()}
	var err error
	s.Guard, err = New(config(mode, s.dir, addr))
	require.NoError(t, err)
	if mode != Simple {
		token, err := ReadToken(s.dir)
		require.NoError(t, err)
		s.bearer = "Authorization: Bearer " + token
	}
	return s
}

const local = "127.0.0.1:11000"

// call passes a request such as "GET /x" through the guard, in memory, to a handler that prints the Caller.
func (s server) call(request string, headers ...string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(request, " ")
	r := httptest.NewRequest(method, target, nil)
	r.Host = local
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
		if name == "Host" {
			r.Host = value
		}
	}
	w := httptest.NewRecorder()
	s.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, CallerFrom(r.Context()))
	})).ServeHTTP(w, r)
	return w
}

func cookieFrom(w *httptest.ResponseRecorder) string {
	pair, _, _ := strings.Cut(w.Header().Get("Set-Cookie"), ";")
	return "Cookie: " + pair
}

func basic(credentials string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))
}

func TestTokenIsTheDefault(t *testing.T) {
	s := newServer(t, "", local)
	token, err := ReadToken(s.dir)
	require.NoError(t, err)

	assert.Equal(t, "{true  <nil>}", s.call("POST /jobs", s.bearer).Body.String())
	assert.Equal(t, "{true ann <nil>}", s.call("PUT /job?filter=a;b&user.name=ann", basic("anyone:"+token)).Body.String())
	for _, header := range []string{
		"Accept: */*", "Authorization: Bearer ", s.bearer + "x", basic(token + ":"), "Authorization: Digest " + token,
		"Cookie: howdah_session_11000=" + token, "Cookie: hadoop.auth=u=ann",
	} {
		w := s.call("GET /jobs?user.name=ann", header)
		assert.Equal(t, http.StatusUnauthorized, w.Code, header)
		assert.Contains(t, w.Body.String(), "file 'token' in the server's state folder")
	}

	s.Guard, err = New(config(Token, s.dir, local))
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, s.call("GET /jobs", s.bearer).Code, "the token outlives a restart")
}

func TestBadSetUpIsRefused(t *testing.T) {
	dir := t.TempDir()
	_, err := ReadToken(dir)
	assert.ErrorIs(t, err, fs.ErrNotExist)
	_, err = New(config("none", dir, local))
	assert.ErrorContains(t, err, `use "token" or "simple"`)

	path := filepath.Join(dir, TokenFile)
	require.NoError(t, os.WriteFile(path, []byte("\n"), 0o600))
	_, err = New(config(Token, dir, local))
	assert.ErrorContains(t, err, "at least 16 characters")
	require.NoError(t, os.Chmod(path, 0o644))
	_, err = New(config(Token, dir, local))
	assert.ErrorContains(t, err, "chmod 600")
}

func TestOptionsNeedsNoCredentialAndReachesNothing(t *testing.T) {
	w := newServer(t, Token, local).call("OPTIONS /oozie/versions")
	assert.Equal(t, http.StatusOK, w.Code)
	assert.Empty(t, w.Body.String())
}

func TestSimpleBelievesUserName(t *testing.T) {
	s := newServer(t, Simple, local)
	assert.Equal(t, "{false  <nil>}", s.call("POST /jobs").Body.String())
	assert.Equal(t, "{false ann <nil>}", s.call("POST /jobs?user.name=ann").Body.String())
	cookie := cookieFrom(s.call("OPTIONS /versions?user.name=a%26b"))
	assert.Equal(t, "{false a&b <nil>}", s.call("POST /jobs", cookie).Body.String())
	assert.Equal(t, "{false ann <nil>}", s.call("POST /jobs?user.name=ann", cookie).Body.String())
	for _, name := range []string{"..", "a/b", "a%0Ab", "%FF", strings.Repeat("a", 256)} {
		assert.Equal(t, http.StatusBadRequest, s.call("GET /jobs?user.name="+name).Code, name)
	}
	assert.Equal(t, "/console", s.LoginLink("/console"))
	assert.NoFileExists(t, filepath.Join(s.dir, TokenFile))
}

func TestLoginLinkGivesOneReadOnlySession(t *testing.T) {
	s := newServer(t, Token, local)
	assert.Equal(t, http.StatusUnauthorized, s.call("POST "+LoginLinkPath).Code)
	var link struct{ Path string }
	require.NoError(t, json.Unmarshal(s.call("POST "+LoginLinkPath+"?next=/temporal/", s.bearer).Body.Bytes(), &link))

	w := s.call("GET " + link.Path)
	assert.Equal(t, http.StatusSeeOther, w.Code)
	assert.Equal(t, "/temporal/", w.Header().Get("Location"))
	assert.Contains(t, w.Header().Get("Set-Cookie"), "HttpOnly; SameSite=Strict")
	cookie := cookieFrom(w)
	assert.Equal(t, http.StatusUnauthorized, s.call("GET "+link.Path).Code, "a second browser")
	assert.Equal(t, http.StatusSeeOther, s.call("GET "+link.Path, cookie).Code, "the same browser")

	for _, request := range []string{"GET /jobs", "HEAD /jobs", "POST /temporal/api/v1/query"} {
		assert.Equal(t, http.StatusOK, s.call(request, cookie).Code, request)
	}
	for _, request := range []string{
		"POST /jobs", "PUT /job/1", "DELETE /temporal/x", "POST " + LoginLinkPath, "POST /temporal/../jobs", "POST /jobs%2F..%2Ftemporal/x",
	} {
		assert.Equal(t, http.StatusUnauthorized, s.call(request, cookie).Code, request)
	}
	_, session, _ := strings.Cut(cookie, "=")
	assert.Equal(t, http.StatusUnauthorized, s.call("GET /jobs", "Authorization: Bearer "+session).Code)
}

func TestLoginLeadsOnlyToThisServer(t *testing.T) {
	s := newServer(t, Token, local)
	for _, next := range []string{"https://a.example", "//a.example", `/%5Ca.example`, "/%09/a.example"} {
		assert.Equal(t, "/", s.call("GET "+s.LoginLink("/")+"&next="+next).Header().Get("Location"), next)
	}
}

func TestLinksAndSessionsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, Token, local)
		link, cookie := s.LoginLink("/"), cookieFrom(s.call("GET "+s.LoginLink("/")))
		time.Sleep(codeLifetime) // On a made-up clock.
		assert.Equal(t, http.StatusUnauthorized, s.call("GET "+link).Code)
		assert.Equal(t, http.StatusOK, s.call("GET /jobs", cookie).Code)
		time.Sleep(sessionLifetime)
		assert.Equal(t, http.StatusUnauthorized, s.call("GET /jobs", cookie).Code)
	})
}

func TestOtherOriginsAreKeptOut(t *testing.T) {
	const navigate = "Sec-Fetch-Site: cross-site|Sec-Fetch-Mode: navigate|Sec-Fetch-Dest: "
	for _, mode := range []Mode{Token, Simple} {
		s := newServer(t, mode, local)
		for _, c := range []struct {
			method, headers string
			admitted        bool
		}{
			{"POST", "Sec-Fetch-Site: same-origin", true},
			{"POST", "Origin: http://" + local, true},
			{"GET", "Sec-Fetch-Site: none", true},
			{"GET", navigate + "document", true},
			{"GET", "Host: LOCALHOST:8080", true},
			{"GET", "Host: [::1]:11000", true},
			{"GET", navigate + "iframe", false},
			{"POST", navigate + "document", false},
			{"GET", "Sec-Fetch-Site: same-site|Sec-Fetch-Mode: no-cors", false},
			{"GET", "Origin: http://127.0.0.1:3000", false},
			{"PUT", "Origin: null", false},
			{"OPTIONS", "Origin: http://a.example", false},
			{"GET", "Host: a.example:11000|Sec-Fetch-Site: same-origin", false},
			{"GET", "Host: localhost.a.example", false},
			{"GET", "Host: 0.0.0.0:11000", false},
		} {
			w := s.call(c.method+" /jobs", append(strings.Split(c.headers, "|"), s.bearer)...)
			assert.Equal(t, c.admitted, w.Code == http.StatusOK, "%s: %v", mode, c)
		}
	}
}

func TestAnyHostIsAllowedOffLoopback(t *testing.T) {
	s := newServer(t, Token, "0.0.0.0:11000")
	assert.Equal(t, http.StatusOK, s.call("GET /jobs", s.bearer, "Host: howdah.example").Code)
}

func TestDoAsIsHonouredOrRefused(t *testing.T) {
	s := newServer(t, Simple, local)
	for query, want := range map[string]Caller{
		"user.name=hue&doAs=ann": {User: "ann", Proxy: &Caller{User: "hue"}},
		"doAs=a;b":               {User: "a;b", Proxy: &Caller{}},
	} {
		caller, refusal := s.identify(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/?"+query, nil))
		require.Nil(t, refusal)
		assert.Equal(t, want, caller)
	}
	for _, query := range []string{"doAs=", "doAs=..", "doAs=a/b", "doAs=a&doAs=b"} {
		_, refusal := s.identify(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/?"+query, nil))
		require.NotNil(t, refusal, query)
		assert.Equal(t, http.StatusBadRequest, refusal.Status)
	}
}
