package namespace

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseUmask(t *testing.T) {
	for text, want := range map[string]int64{"022": 0o22, "0077": 0o77, "2": 2, "u=rwx,g=rx,o=": 0o27, "a=rx, u=w": 0o22, "ug=rw": 0o117} {
		got, err := parseUmask(text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "18", "1022", "-22", "u+x", "z=r", "u=q"} {
		_, err := parseUmask(text)
		assert.ErrorContains(t, err, "fs.permissions.umask-mode", text)
	}
}

func FuzzParseUmask(f *testing.F) {
	f.Add("022")
	f.Add("u=rwx,go=")
	f.Fuzz(func(t *testing.T, text string) {
		umask, _ := parseUmask(text)
		assert.Zero(t, umask&^0o777)
	})
}
