package rpc

import (
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// digest is the client's side of one DIGEST-MD5 exchange (RFC 2831).
type digest struct {
	user, password, uri, clientNonce string
}

func tokenDigest(token Token, uri string) digest {
	encode := base64.StdEncoding.EncodeToString
	return digest{user: encode(token.Identifier), password: encode(token.Password), uri: uri, clientNonce: rand.Text()}
}

type digestAnswer struct {
	response string
	// proof is the rspauth that only a server which knows the password can send back.
	proof string
}

func (d digest) answer(challenge string) (digestAnswer, error) {
	directives := parseDirectives(challenge)
	if len(directives["nonce"]) != 1 {
		return digestAnswer{}, fmt.Errorf("%w: the login challenge must have one nonce", ErrMalformed)
	}
	offered := strings.Join(directives["qop"], ",")
	if offered != "" && !slices.Contains(strings.Split(strings.ReplaceAll(offered, " ", ""), ","), "auth") {
		return digestAnswer{}, fmt.Errorf("%w: the server demands the protection %q, and only hadoop.rpc.protection=authentication is supported", ErrUnsupported, offered)
	}
	nonce, realm := directives["nonce"][0], ""
	if realms := directives["realm"]; len(realms) > 0 {
		realm = realms[0]
	}
	secret := md5.Sum([]byte(d.user + ":" + realm + ":" + d.password))
	session := md5Hex(string(secret[:]) + ":" + nonce + ":" + d.clientNonce)
	sign := func(method string) string {
		return md5Hex(session + ":" + nonce + ":00000001:" + d.clientNonce + ":auth:" + md5Hex(method+":"+d.uri))
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	response := fmt.Sprintf(`charset=utf-8,username="%s",realm="%s",nonce="%s",nc=00000001,cnonce="%s",digest-uri="%s",response=%s,qop=auth`,
		quote(d.user), quote(realm), quote(nonce), d.clientNonce, quote(d.uri), sign("AUTHENTICATE"))
	return digestAnswer{response: response, proof: sign("")}, nil
}

func md5Hex(text string) string { return fmt.Sprintf("%x", md5.Sum([]byte(text))) }

var (
	directive  = regexp.MustCompile(`(?s)([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^,\s]*))`)
	quotedPair = regexp.MustCompile(`(?s)\\(.)`)
)

// parseDirectives reads a list of name=value and name="value".
func parseDirectives(text string) map[string][]string {
	directives := map[string][]string{}
	for _, match := range directive.FindAllStringSubmatch(text, -1) {
		name := strings.ToLower(match[1])
		directives[name] = append(directives[name], quotedPair.ReplaceAllString(match[2], "$1")+match[3])
	}
	return directives
}
