package ssh

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/runner"
)

func TestParseAccount(t *testing.T) {
	for text, want := range map[string]string{
		"Edge1": "etl@edge1", "ops@edge1:2222": "ops@edge1:2222", "[::1]": "etl@[::1]", "a@corp@edge1": "a@corp@edge1",
		"": "", "$user@edge1": "", "edge1 -v": "", "edge1:0": "", "edge1:70000": "", "ssh://edge1": "",
	} {
		if account, err := ParseAccount(text, "etl", 22); want == "" {
			assert.Error(t, err, text)
		} else if assert.NoError(t, err, text) {
			assert.Equal(t, want, account.String())
		}
	}
}

func FuzzAccountSurvivesItsAddress(f *testing.F) {
	f.Add("ops@[::1]:2222")
	f.Add("edge1")
	f.Fuzz(func(t *testing.T, text string) {
		if account, err := ParseAccount(text, "etl", 22); err == nil {
			again, err := ParseAccount(account.String(), "", 22)
			require.NoError(t, err)
			assert.Equal(t, account, again)
		}
	})
}

func FuzzStatusEndsOnlyWithAResult(f *testing.F) {
	f.Add([]byte("0 12 100\nwarning"), []byte("a=b"))
	f.Add([]byte("lost 12 0\n"), []byte{})
	f.Fuzz(func(t *testing.T, head, stdout []byte) {
		if status, err := parseStatus([][]byte{head, stdout}); err == nil {
			assert.Equal(t, status.State == runner.Ended, status.Result != nil)
		}
	})
}
