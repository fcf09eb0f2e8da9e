package action

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl"
)

func TestSqoopArguments(t *testing.T) {
	for _, c := range []struct {
		command string
		asShell bool
		want    []string
	}{
		{`import  --where "a b"`, false, []string{"import", "--where", `"a`, `b"`}},
		{"import\n --table\tx", false, []string{"import\n", "--table\tx"}},
		{`SQOOP import`, false, []string{"import"}},
		{`sqoop --connect x`, false, []string{"sqoop", "--connect", "x"}},
		{"sqoop import\n --where \"a 'b'\" '\\t' \\$X a\\ b '' end", true, []string{"import", "--where", "a 'b'", `\t`, "$X", "a b", "", "end"}},
	} {
		got, err := sqoopArguments(&hpdl.Sqoop{Command: hpdl.Text{Value: c.command}}, c.asShell)
		require.NoError(t, err)
		assert.Equal(t, c.want, got, c.command)
	}
	for _, command := range []string{`"open`, `last\`} {
		_, err := sqoopArguments(&hpdl.Sqoop{Command: hpdl.Text{Value: command}}, true)
		assert.Error(t, err, command)
	}
}

func FuzzSplitWords(f *testing.F) {
	f.Add(`a "b c" 'd\' e\ f ''`)
	f.Fuzz(func(t *testing.T, command string) {
		words, err := splitWords(command)
		if err != nil || !utf8.ValidString(command) {
			return
		}
		quoted := ""
		for _, word := range words {
			quoted += " '" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		again, err := splitWords(quoted)
		require.NoError(t, err)
		assert.Equal(t, words, again)
	})
}

func TestALocalSqoopJobCompilesIntoTheWorkingDirectory(t *testing.T) {
	for command, want := range map[string]string{
		"import -Da=b --table t":   "import -Da=b --table t --bindir .",
		"export --direct -- --opt": "export --direct --bindir . -- --opt",
		"import --bindir mine":     "import --bindir mine",
		"eval -e 1":                "eval -e 1",
	} {
		got := launchRig{local: true}.build(t, rigAction("sqoop", "<command>"+command+"</command>"))
		assert.Equal(t, want, strings.Join(got.arguments(), " "))
	}
}
