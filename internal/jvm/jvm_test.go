package jvm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/launch"
)

func TestFiles(t *testing.T) {
	files, err := Files([]string{"a b", "", "é"})
	require.NoError(t, err)
	assert.Equal(t, launch.File{Name: argumentsFile, Content: []byte("a b\x00\x00é\x00")}, files[0])
	require.Greater(t, len(files), 1)
	for _, class := range files[1:] {
		assert.True(t, strings.HasPrefix(class.Name, ClassDir+"/"), class.Name)
		assert.Equal(t, "\xca\xfe\xba\xbe\x00\x00\x00\x34", string(class.Content[:8]), "%s is not for Java 8", class.Name)
	}
	_, err = Files([]string{"a\x00b"})
	assert.ErrorContains(t, err, "NUL")
}

func TestReadVerdict(t *testing.T) {
	for _, c := range []struct {
		exit   int
		stderr string
		want   Verdict
	}{
		{1, "trace" + verdictPrefix + "threw: no: input\ntoday\n", Verdict{Threw: true, Message: "no: input\ntoday"}},
		{1, verdictPrefix + "threw: 42\n", Verdict{Threw: true, Message: "42"}},
		{1, verdictPrefix + "exited: 40000\n", Verdict{Status: 40000}},
		{1, "Error: Could not create the Java Virtual Machine.\n", Verdict{Status: 1}},
		{3, verdictPrefix + "threw: printed by a child\n", Verdict{Status: 3}},
		{255, "", Verdict{Status: -1}},
	} {
		assert.Equal(t, c.want, ReadVerdict(launch.Result{ExitCode: c.exit, StderrTail: c.stderr}), c.stderr)
	}
}
