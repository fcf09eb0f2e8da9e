//go:build hadoop

package clients

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"howdah/test/harness"
)

// TestPyoozie needs only Python and pip, which the testbed installs.
func TestPyoozie(t *testing.T) {
	packages := t.TempDir()
	python := func(t *testing.T, args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "python3", args...)
		// The script checks with assert, which PYTHONOPTIMIZE would turn off.
		cmd.Env = append(os.Environ(), "PYTHONPATH="+packages, "PYTHONOPTIMIZE=", "no_proxy=127.0.0.1,"+os.Getenv("no_proxy"))
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	python(t, "-m", "pip", "install", "--quiet", "--no-compile", "--target", packages, "--requirement", "testdata/requirements.txt")
	server := harness.StartServer(t, "", "--auth", "simple")
	for _, kind := range []string{"wf", "coord", "bundle"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			python(t, "testdata/drive.py", server.URL, kind, harness.Files(t, applications))
		})
	}
}
