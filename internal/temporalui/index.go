package temporalui

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io/fs"
	"strings"
)

// indexPage moves the UI's start page under our prefix. The page's content security policy admits its one script
// by hash, so that is brought up to date; the UI server would drop the policy instead.
func indexPage(assets fs.FS) (string, error) {
	content, err := fs.ReadFile(assets, "index.html")
	if err != nil {
		return "", err
	}
	page := string(content)
	_, script, _ := strings.Cut(page, "<script>")
	script, _, _ = strings.Cut(script, "</script>")
	if !strings.Contains(page, scriptHash(script)) {
		return "", errors.New("its start page does not have the expected script and security policy")
	}
	move := strings.NewReplacer(`base: ""`, `base: "`+base+`"`, `"/_app/`, `"`+base+`/_app/`)
	return strings.Replace(move.Replace(page), scriptHash(script), scriptHash(move.Replace(script)), 1), nil
}

func scriptHash(script string) string {
	sum := sha256.Sum256([]byte(script))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
