package scheduler

import (
	"bufio"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/internal/wire"
	"howdah/test/harness"
)

func TestRunFollowsTheExampleBundle(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	output, err := harness.Howdah(t, t.TempDir(), "run", "../../examples/daily-sales", "-D", "data="+data).CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "SUCCEEDED    report@2 2024-01-02T00:00Z")
	assert.Contains(t, string(output), "SUCCEEDED    daily-sales (10 succeeded)")
	totals, err := os.ReadFile(data + "/reports/2024-01-02/totals.txt")
	require.NoError(t, err)
	assert.Equal(t, "coffee 84\ntea 76\n", string(totals))
}

func runArgs(root string, more ...string) []string {
	return append([]string{"run", root + "/app/coordinator.xml", "-D", "root=file://" + root, "-D", "dir=" + root}, more...)
}

func TestRunExplainsFailuresAndPrintsJSON(t *testing.T) {
	t.Parallel()
	root := daily(2).files(t, awaitsGate)
	write(t, root, "gate", "fail")
	var stderr strings.Builder
	cmd := harness.Howdah(t, t.TempDir(), runArgs(root, "--json")...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	require.Error(t, err)
	var final wire.Coordinator
	require.NoError(t, json.Unmarshal(output, &final), stderr.String())
	assert.Equal(t, job.Killed, final.Status)
	assert.Len(t, final.Actions, 2)
	assert.Contains(t, stderr.String(), "a failed")
}

func TestRunWithStubs(t *testing.T) {
	t.Parallel()
	root := daily(2).files(t, logsItself)
	write(t, root, "stubs.yaml", "actions:\n  a: ok\n")
	output, err := harness.Howdah(t, t.TempDir(), runArgs(root, "--stub", root+"/stubs.yaml")...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "echo 2021-01-02T00:00Z")
	assert.NoFileExists(t, root+"/log")
}

func TestRunResumesAfterACrashAndKillsOnInterrupt(t *testing.T) {
	t.Parallel()
	plan, state := daily(1), t.TempDir()
	plan.input = "in"
	root := plan.files(t, idle)
	// stopWhenWaiting returns all that the command printed.
	stopWhenWaiting := func(signal os.Signal, args ...string) (printed string) {
		cmd := harness.Howdah(t, state, args...)
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			if printed += lines.Text() + "\n"; strings.HasPrefix(lines.Text(), "WAITING") {
				require.NoError(t, cmd.Process.Signal(signal))
			}
		}
		require.Error(t, cmd.Wait())
		return printed
	}
	id := strings.Fields(stopWhenWaiting(os.Kill, runArgs(root)...))[1]
	assert.Contains(t, stopWhenWaiting(os.Interrupt, "run", "--resume", id), "KILLED       c: killed by")
}
