package local

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/filesystem"
	localfs "howdah/internal/filesystem/local"
	"howdah/internal/launch"
	"howdah/internal/launcher"
	"howdah/internal/runner"
	"howdah/internal/runner/runnertest"
)

func TestMain(m *testing.M) {
	launcher.RunIfAsked()
	if len(os.Args) == 3 && os.Args[1] == submitterArg {
		submitForEver(os.Args[2])
	}
	os.Exit(m.Run())
}

func newRunner(t testing.TB, config Config) *Runner {
	if config.Dir == "" {
		config.Dir = t.TempDir()
	}
	config.FileSystems = &filesystem.Registry{}
	require.NoError(t, localfs.Register(config.FileSystems, t.TempDir()))
	r, err := New(config)
	require.NoError(t, err)
	t.Cleanup(r.Close)
	return r
}

func resultOf(t *testing.T, spec launch.Spec) launch.Result {
	t.Helper()
	r, attempt := newRunner(t, Config{}), runnertest.Attempt("node")
	runnertest.Submit(t, r, attempt, spec)
	status := runnertest.Await(t, r, attempt)
	require.Equal(t, runner.Ended, status.State)
	return *status.Result
}

func outputOf(t *testing.T, spec launch.Spec) string {
	t.Helper()
	result := resultOf(t, spec)
	require.True(t, result.Succeeded(), "%+v %v", result, result.Failure)
	return string(result.Captured)
}

func program(content string) launch.Spec {
	return launch.Spec{Command: "run", Files: []launch.File{{Name: "run", Content: []byte(content)}}, Capture: &launch.Capture{Limit: 1000}}
}

func TestContract(t *testing.T) {
	runnertest.Run(t, func(t *testing.T, hint runner.Hint) runner.Runner { return newRunner(t, Config{Hint: hint}) })
}

func TestArgumentsAndEnvironment(t *testing.T) {
	t.Setenv("HOWDAH_SECRET", "leaked")
	t.Setenv("HADOOP_CONF_DIR", "/conf")
	spec := program(`printf '[%s]' "$@" "$RAW" "$HOWDAH_SECRET" "$HADOOP_CONF_DIR" "${PATH%%:*}" "${CONF#"$PWD"}" "$(cat)"`)
	spec.Args = []launch.Text{launch.Literal("$HOME *"), launch.Literal("")}
	spec.Env = map[string]launch.Text{"RAW": launch.Literal("$PWD"), "CONF": launch.InWorkDir("", "action.xml")}
	assert.Equal(t, "[$HOME *][][$PWD][][/conf][.][/action.xml][]", outputOf(t, spec))
}

func TestTheWorkingDirectoryLeadsThePath(t *testing.T) {
	spec := program("#!/bin/sh\necho mine")
	spec.Command, spec.Files[0].Name = "true", "true"
	spec.Env = map[string]launch.Text{"PATH": launch.Literal("/bin")}
	assert.Equal(t, "mine\n", outputOf(t, spec))
}

func TestCannotStart(t *testing.T) {
	missing := program("true")
	missing.Resources = []launch.Resource{{Source: filesystem.LocalPath(t.TempDir()).Join("gone.sh"), Name: "gone.sh"}}
	for _, c := range []struct {
		spec    launch.Spec
		cause   launch.Cause
		message string
	}{
		{launch.Spec{Command: "no-such-program"}, launch.CommandNotFound, "no-such-program"},
		{launch.Spec{}, launch.CannotStart, "no command"},
		{program("#!/bin/sh\r\ntrue\r\n"), launch.CannotStart, "CRLF"},
		{program("#!/usr/bin/env sh\r\ntrue\r\n"), launch.CannotStart, "CRLF"},
		{program("#!/no/such/shell\n"), launch.CannotStart, "/no/such/shell"},
		{program("\x7fELF\x00\x00"), launch.CannotStart, "exec format error"},
		{missing, launch.SourceMissing, "gone.sh"},
	} {
		result := resultOf(t, c.spec)
		require.NotNil(t, result.Failure, c.message)
		assert.Equal(t, c.cause, result.Failure.Cause)
		assert.Contains(t, result.Failure.Message, c.message)
	}
}

func TestABrokenLauncherIsAResult(t *testing.T) {
	r, attempt := newRunner(t, Config{}), runnertest.Attempt("node")
	r.launcher = []string{"/bin/sh", "-c", "echo broken >&2; exit 3"}
	runnertest.Submit(t, r, attempt, program("true"))
	result := runnertest.Await(t, r, attempt).Result
	require.NotNil(t, result)
	assert.Equal(t, launch.CannotStart, result.Failure.Cause)
	assert.Equal(t, "broken\n", result.StderrTail)
}

func TestCapture(t *testing.T) {
	spec := program("printf 12345 >out; printf 123456")
	spec.Capture = &launch.Capture{Limit: 5}
	assert.True(t, resultOf(t, spec).OverLimit)
	spec.Capture = &launch.Capture{File: "out", Limit: 5}
	assert.Equal(t, "12345", outputOf(t, spec))
	spec.Capture = &launch.Capture{File: "unwritten", Limit: 5}
	assert.Empty(t, outputOf(t, spec))
}

func TestASignalIsNotAKill(t *testing.T) {
	result := resultOf(t, program("seq 9999 >&2; kill 0"))
	assert.False(t, result.Killed)
	assert.Equal(t, "SIGTERM", result.Signal)
	assert.Equal(t, 143, result.ExitCode)
	assert.Len(t, result.StderrTail, launch.StderrTailSize)
	assert.True(t, strings.HasSuffix(result.StderrTail, "\n9999\n"))
}

func TestCleanKeepsOnlyTheRecord(t *testing.T) {
	r, attempt := newRunner(t, Config{}), runnertest.Attempt("../a/b")
	runnertest.Submit(t, r, attempt, program("mkdir -p a/b; chmod 500 a"))
	folder := filepath.Dir(runnertest.Await(t, r, attempt).Stdout)
	require.NoError(t, r.Clean(t.Context(), attempt))
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	assert.Equal(t, []string{"result.json", "started", "stderr", "stdout"}, names)
}

func TestQueueIsInOrderAndCountsReattachedAttempts(t *testing.T) {
	config, trace := Config{Dir: t.TempDir(), MaxRunning: 1}, filepath.Join(t.TempDir(), "trace")
	first, blocker := newRunner(t, config), runnertest.Attempt("blocker")
	runnertest.Submit(t, first, blocker, runnertest.Script(`echo up >"$1"; exec sleep 600`, trace))
	runnertest.AwaitLine(t, trace)
	first.Close()

	r := newRunner(t, config)
	assert.Equal(t, runner.Running, runnertest.Submit(t, r, blocker, program("true")).State)
	for _, node := range []string{"a", "b", "c", "d"} {
		status := runnertest.Submit(t, r, runnertest.Attempt(node), runnertest.Script(`echo $2 >>"$1"`, trace, node))
		assert.Equal(t, runner.Queued, status.State)
	}
	for _, attempt := range []runner.Attempt{runnertest.Attempt("b"), blocker} {
		status, err := r.Kill(t.Context(), attempt)
		require.NoError(t, err)
		assert.True(t, status.Result.Killed)
	}
	runnertest.Await(t, r, runnertest.Attempt("d"))
	assert.Equal(t, "up\na\nc\nd", runnertest.AwaitLine(t, trace))
}

// Each attempt runs a file written while others fork, which is how ETXTBSY arises.
func TestAWideForkSucceeds(t *testing.T) {
	width := 2000
	if testing.Short() {
		width = 100
	}
	r := newRunner(t, Config{})
	for i := range width {
		runnertest.Submit(t, r, runnertest.Attempt(fmt.Sprint(i)), program("#!/bin/sh\n"))
	}
	for i := range width {
		result := runnertest.Await(t, r, runnertest.Attempt(fmt.Sprint(i))).Result
		require.NotNil(t, result)
		require.True(t, result.Succeeded(), "%+v %v", result, result.Failure)
	}
}

func BenchmarkSubmitToHint(b *testing.B) {
	ended := make(chan string, 1)
	r, attempt := newRunner(b, Config{Hint: func(jobID string) { ended <- jobID }}), runnertest.Attempt("node")
	for b.Loop() {
		attempt.Number++
		_, err := r.Submit(b.Context(), attempt, launch.Spec{Command: "true"})
		require.NoError(b, err)
		<-ended
	}
}
