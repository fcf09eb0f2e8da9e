package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"howdah/internal/secret"
)

// TokenFile is the name of the token's file in the state folder.
const TokenFile = "token"

const minTokenLength = 16

// howToAuthenticate leaves out the state folder's path, which is no business of a stranger's.
const howToAuthenticate = "send the text of the file '" + TokenFile + "' in the server's state folder as 'Authorization: Bearer TOKEN', " +
	"or as the password of Basic authentication; in a browser, open the login link that the server printed"

// ReadToken returns the token of the server that uses stateDir. The error matches fs.ErrNotExist if there is none.
func ReadToken(stateDir string) (string, error) {
	path := filepath.Join(stateDir, TokenFile)
	content, err := secret.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("read the server's token: %w", err)
	}
	return parseToken(path, content)
}

func readOrCreateToken(stateDir string) (string, error) {
	path := filepath.Join(stateDir, TokenFile)
	content, err := secret.ReadOrCreateFile(path, []byte(rand.Text()+"\n"))
	if err != nil {
		return "", fmt.Errorf("the server's token: %w", err)
	}
	return parseToken(path, content)
}

func parseToken(path string, content []byte) (string, error) {
	words := strings.Fields(string(content))
	if len(words) != 1 || len(words[0]) < minTokenLength {
		return "", fmt.Errorf("%s must hold one word of at least %d characters; delete it and start the server, which makes a new one",
			path, minTokenLength)
	}
	return words[0], nil
}

func (g *Guard) checkCredential(r *http.Request) *Refusal {
	header := r.Header.Get("Authorization")
	if header == "" {
		return g.checkSession(r)
	}
	_, offered, _ := r.BasicAuth()
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		offered = strings.TrimSpace(token)
	}
	if hash := sha256.Sum256([]byte(offered)); subtle.ConstantTimeCompare(hash[:], g.tokenHash[:]) != 1 {
		return unauthorized("The credential is wrong: " + howToAuthenticate)
	}
	return nil
}
