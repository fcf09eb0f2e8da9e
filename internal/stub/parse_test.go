package stub_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/stub"
)

func TestAFileHoldsOneDocument(t *testing.T) {
	for _, src := range []string{"all: error", "---\nall: error\n", "all: error\n---\n", "all: error\n...\n# the end\n"} {
		f, err := stub.Parse("s.yaml", []byte(src), false)
		require.NoError(t, err, src)
		outcome, stubbed := f.Outcome("load", "shell")
		require.True(t, stubbed, src)
		assert.Equal(t, "JA018", outcome.Failure.Code, src)
	}
	for src, want := range map[string]string{
		"all: ok\n---\nexpect: {status: KILLED}\n": "s.yaml:2:1: a second document",
		"":                 "the file is empty",
		"---\n# nothing\n": "the file is empty",
		"all: [":           "line 1",
	} {
		_, err := stub.Parse("s.yaml", []byte(src), false)
		assert.ErrorContains(t, err, want, src)
	}
}
