// Package runnertest is the contract that every runner.Runner must keep. Its commands must run
// on the test's own machine, where they leave traces in its temporary folders.
package runnertest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/launch"
	"howdah/internal/runner"
)

// patience only keeps a broken test from hanging.
const patience = 2 * time.Minute

// Run holds a runner to the contract. The factory makes a fresh one for each test.
func Run(t *testing.T, factory func(*testing.T, runner.Hint) runner.Runner) {
	for name, test := range map[string]func(*testing.T, runner.Runner, <-chan string){
		"reports the result and hints":   testResult,
		"runs an attempt once":           testOnce,
		"bars a submit after a kill":     testKillFirst,
		"kills a running attempt":        testKillRunning,
		"settles a kill racing a submit": testKillRace,
	} {
		t.Run(name, func(t *testing.T) {
			hints := make(chan string, 1)
			test(t, factory(t, func(jobID string) {
				select {
				case hints <- jobID:
				default:
				}
			}), hints)
		})
	}
}

// Attempt returns the first attempt at a node.
func Attempt(node string) runner.Attempt {
	return runner.Attempt{JobID: "0000001-250101000000000-oozie-test-W", Node: node, Number: 1, User: "etl"}
}

// Script returns a spec that runs text under sh, with args as $1 and on, and captures its output.
func Script(text string, args ...string) launch.Spec {
	spec := launch.Spec{Command: "sh", Capture: &launch.Capture{Limit: 1 << 16}}
	for _, arg := range append([]string{"-c", text, "sh"}, args...) {
		spec.Args = append(spec.Args, launch.Literal(arg))
	}
	return spec
}

// Submit submits the attempt, which must be accepted.
func Submit(t *testing.T, r runner.Runner, attempt runner.Attempt, spec launch.Spec) runner.Status {
	t.Helper()
	status, err := r.Submit(t.Context(), attempt, spec)
	require.NoError(t, err)
	require.NotEqual(t, runner.NotSubmitted, status.State)
	return status
}

// Await polls until the attempt is neither queued nor running.
func Await(t *testing.T, r runner.Runner, attempt runner.Attempt) (status runner.Status) {
	t.Helper()
	var err error
	require.Eventually(t, func() bool {
		status, err = r.Poll(t.Context(), attempt)
		return err != nil || status.State != runner.Queued && status.State != runner.Running
	}, patience, 2*time.Millisecond)
	require.NoError(t, err)
	return status
}

// AwaitLine returns a file's content once a command has written a whole line to it.
func AwaitLine(t *testing.T, name string) string {
	t.Helper()
	var content []byte
	require.Eventually(t, func() bool {
		content, _ = os.ReadFile(name)
		return strings.HasSuffix(string(content), "\n")
	}, patience, 2*time.Millisecond)
	return strings.TrimSpace(string(content))
}

func testResult(t *testing.T, r runner.Runner, hints <-chan string) {
	attempt := Attempt("fail")
	require.Equal(t, runner.NotSubmitted, Await(t, r, attempt).State)
	Submit(t, r, attempt, Script("echo out; echo cause >&2; exit 7"))
	assert.Equal(t, attempt.JobID, <-hints)
	status, err := r.Poll(t.Context(), attempt)
	require.NoError(t, err)
	require.Equal(t, runner.Ended, status.State)
	assert.NotEmpty(t, status.ExternalID)
	assert.Equal(t, 7, status.Result.ExitCode)
	assert.Equal(t, "cause\n", status.Result.StderrTail)
	assert.Empty(t, status.Result.Captured)

	require.NoError(t, r.Clean(t.Context(), attempt))
	killed, err := r.Kill(t.Context(), attempt)
	require.NoError(t, err)
	assert.Equal(t, status, killed)
}

func testOnce(t *testing.T, r runner.Runner, _ <-chan string) {
	trace := filepath.Join(t.TempDir(), "trace")
	attempt, spec := Attempt("once"), Script(`echo ran >>"$1"`, trace)
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			_, err := r.Submit(t.Context(), attempt, spec)
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	require.Equal(t, runner.Ended, Await(t, r, attempt).State)
	require.NoError(t, r.Clean(t.Context(), attempt))
	assert.Equal(t, runner.Ended, Submit(t, r, attempt, spec).State)
	assert.Equal(t, "ran", AwaitLine(t, trace))

	attempt.Number++
	Submit(t, r, attempt, spec)
	Await(t, r, attempt)
	assert.Equal(t, "ran\nran", AwaitLine(t, trace))
}

func kill(t *testing.T, r runner.Runner, attempt runner.Attempt) runner.Status {
	status, err := r.Kill(t.Context(), attempt)
	require.NoError(t, err)
	require.Equal(t, runner.Ended, status.State)
	assert.True(t, status.Result.Killed)
	return status
}

func testKillFirst(t *testing.T, r runner.Runner, _ <-chan string) {
	trace, attempt := filepath.Join(t.TempDir(), "trace"), Attempt("barred")
	status := kill(t, r, attempt)
	assert.Equal(t, status, Submit(t, r, attempt, Script(`echo >"$1"`, trace)))
	assert.Equal(t, status, kill(t, r, attempt))
	assert.NoFileExists(t, trace)
}

func testKillRunning(t *testing.T, r runner.Runner, _ <-chan string) {
	trace, attempt := filepath.Join(t.TempDir(), "trace"), Attempt("long")
	Submit(t, r, attempt, Script(`trap 'echo tidied >"$1"; exit 0' TERM; echo up >"$1"; while :; do sleep 0.05; done`, trace))
	AwaitLine(t, trace)
	assert.ErrorIs(t, r.Clean(t.Context(), attempt), runner.ErrActive)
	assert.False(t, kill(t, r, attempt).Result.Succeeded())
	assert.Equal(t, "tidied", AwaitLine(t, trace))
}

func testKillRace(t *testing.T, r runner.Runner, _ <-chan string) {
	for i := range 30 {
		attempt := Attempt(fmt.Sprint("race", i))
		var submitter sync.WaitGroup
		submitter.Go(func() {
			_, err := r.Submit(t.Context(), attempt, Script("exec sleep 600"))
			assert.NoError(t, err)
		})
		// The kill lands at a later step of the start each time.
		time.Sleep(time.Duration(i) * 300 * time.Microsecond)
		status := kill(t, r, attempt)
		submitter.Wait()
		assert.Equal(t, status, Await(t, r, attempt))
	}
}
