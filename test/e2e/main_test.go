// Package e2e tests workflow jobs from outside, through the real programs.
package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"howdah/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", harness.BinDir()+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("HOWDAH_STATE_DIR", filepath.Join(env.WorkDir, "state"))
			env.Setenv("EXAMPLES", examples)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"windows": saveAsOnWindows},
	})
}

// saveAsOnWindows gives files a byte-order mark and CRLF line ends.
func saveAsOnWindows(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte("\uFEFF"+strings.ReplaceAll(ts.ReadFile(file), "\n", "\r\n")), 0o644))
	}
}

func lines(t *testing.T, file string) []string {
	t.Helper()
	content, err := os.ReadFile(file)
	if os.IsNotExist(err) {
		return nil
	}
	require.NoError(t, err)
	return strings.Fields(string(content))
}
