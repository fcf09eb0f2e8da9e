package action

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseMode(t *testing.T) {
	for text, want := range map[string]fs.FileMode{
		"750":        0o750,
		"-rwxr-x---": 0o750,
		"drwxrwsr-x": 0o775,
		"-rwSr-Sr--": 0o644,
		"drwxrwxrwt": 0o777 | fs.ModeSticky,
		"drwxrwxrwT": 0o776 | fs.ModeSticky,
		"-wrxr-xr-x": 0o755,
	} {
		mode, err := parseMode(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, mode, text)
	}
	// Oozie would read the last as 777.
	for _, text := range []string{"", "0755", "789", "rwxr-xr-x", "u+rwx,go+r"} {
		_, err := parseMode(text)
		assert.ErrorContains(t, err, "write three digits", text)
	}
}
