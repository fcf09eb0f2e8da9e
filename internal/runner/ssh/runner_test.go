//go:build servers

package ssh_test

import (
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skeema/knownhosts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"howdah/internal/runner"
	"howdah/internal/runner/runnertest"
	"howdah/internal/runner/ssh"
	"howdah/internal/runner/ssh/sshtest"
)

var attempt = runnertest.Attempt("remote")

func connect(t *testing.T, server *sshtest.Server, lostAfter time.Duration, hint runner.Hint) *ssh.Runner {
	if hint == nil {
		hint = func(string) {}
	}
	runners := ssh.New(ssh.Config{Keys: server.Keys, LostAfter: lostAfter, Hint: hint, Log: slog.New(slog.DiscardHandler)})
	t.Cleanup(runners.Close)
	return runners.For(server.Account)
}

// startSleeper returns the ids of the wrapper, and of a command that would run for long.
func startSleeper(t *testing.T, r runner.Runner, before string) (wrapper, command int) {
	trace := filepath.Join(t.TempDir(), "pid")
	wrapper, err := strconv.Atoi(runnertest.Submit(t, r, attempt, runnertest.Script(before+`echo $$ >"$1"; exec sleep 300`, trace)).ExternalID)
	require.NoError(t, err)
	command, err = strconv.Atoi(runnertest.AwaitLine(t, trace))
	require.NoError(t, err)
	return wrapper, command
}

func alive(pid int) bool {
	state, err := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return err == nil && !strings.HasPrefix(strings.TrimSpace(string(state)), "Z")
}

func TestContract(t *testing.T) {
	runnertest.Run(t, func(t *testing.T, hint runner.Hint) runner.Runner {
		return connect(t, sshtest.Start(t), time.Hour, hint)
	})
}

func TestOutputAndArgumentsPassUnchanged(t *testing.T) {
	server := sshtest.Start(t)
	require.NoError(t, os.WriteFile(filepath.Join(server.Home, ".bashrc"), []byte("printf welcome"), 0o600))
	r, text := connect(t, server, time.Hour, nil), strings.Repeat("it's $HOME `x` \\ é\n", 1000)
	spec := runnertest.Script(`printf %s "$1"`, text)
	spec.Capture.Limit = int64(len(text))
	runnertest.Submit(t, r, attempt, spec)
	assert.Equal(t, text, string(runnertest.Await(t, r, attempt).Result.Captured))

	spec.Capture.Limit--
	runnertest.Submit(t, r, runnertest.Attempt("over"), spec)
	assert.True(t, runnertest.Await(t, r, runnertest.Attempt("over")).Result.OverLimit)
}

func TestACommandKilledFromOutsideFails(t *testing.T) {
	r := connect(t, sshtest.Start(t), time.Hour, nil)
	_, command := startSleeper(t, r, "")
	require.NoError(t, syscall.Kill(command, syscall.SIGKILL))
	assert.Equal(t, 137, runnertest.Await(t, r, attempt).Result.ExitCode)
}

func TestAVanishedWrapperIsLostAndLeavesNothingRunning(t *testing.T) {
	r := connect(t, sshtest.Start(t), time.Hour, nil)
	wrapper, command := startSleeper(t, r, "")
	require.NoError(t, syscall.Kill(wrapper, syscall.SIGKILL))
	assert.Equal(t, runner.Lost, runnertest.Await(t, r, attempt).State)
	assert.False(t, alive(command))
}

func TestARemovedFolderIsNotAReasonToRunAgain(t *testing.T) {
	server := sshtest.Start(t)
	r := connect(t, server, time.Hour, nil)
	_, command := startSleeper(t, r, "")
	require.NoError(t, os.RemoveAll(filepath.Join(server.Home, ".howdah")))
	assert.Equal(t, runner.Lost, runnertest.Await(t, r, attempt).State)
	require.NoError(t, syscall.Kill(command, syscall.SIGKILL))
}

func TestKillEndsAGroupThatIgnoresSIGTERMAfterADroppedConnection(t *testing.T) {
	server, trace := sshtest.Start(t), filepath.Join(t.TempDir(), "child")
	r := connect(t, server, time.Hour, nil)
	_, command := startSleeper(t, r, `trap '' TERM; sleep 300 & echo $! >'`+trace+`'; `)
	child, err := strconv.Atoi(runnertest.AwaitLine(t, trace))
	require.NoError(t, err)
	server.SetDown(true)
	_, err = r.Kill(t.Context(), attempt)
	require.Error(t, err)
	require.True(t, alive(command))

	server.SetDown(false)
	status, err := r.Kill(t.Context(), attempt)
	require.NoError(t, err)
	assert.True(t, status.Result.Killed)
	assert.False(t, alive(command) || alive(child))
}

func TestAHostThatStaysAwayLosesItsAttempts(t *testing.T) {
	server := sshtest.Start(t)
	r := connect(t, server, time.Nanosecond, nil)
	wrapper, command := startSleeper(t, r, "")
	server.SetDown(true)
	assert.Contains(t, runnertest.Await(t, r, attempt).Reason, "may still be running")
	require.NoError(t, syscall.Kill(wrapper, syscall.SIGKILL))
	require.NoError(t, syscall.Kill(command, syscall.SIGKILL))
}

func TestOnlyOldCollectedFoldersArePruned(t *testing.T) {
	server := sshtest.Start(t)
	base, longAgo := filepath.Join(server.Home, ".howdah", "ssh"), time.Now().AddDate(0, 0, -8)
	for _, name := range []string{"old/collected", "uncollected/stdout"} {
		file := filepath.Join(base, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
		require.NoError(t, os.WriteFile(file, nil, 0o600))
		require.NoError(t, os.Chtimes(file, longAgo, longAgo))
	}
	require.NoError(t, connect(t, server, time.Hour, nil).Clean(t.Context(), attempt))
	assert.NoDirExists(t, filepath.Join(base, "old"))
	assert.DirExists(t, filepath.Join(base, "uncollected"))
}

func TestLoginFaults(t *testing.T) {
	server := sshtest.Start(t)
	r := connect(t, server, time.Hour, nil)
	known, err := os.ReadFile(server.Keys.KnownHosts)
	require.NoError(t, err)
	other := sshtest.NewKey(t, server.Keys.KeyFile)
	for _, c := range []struct {
		known, says string
		is          error
	}{
		{"", "not a known host", ssh.ErrHostKey},
		{knownhosts.Line([]string{"127.0.0.1:" + strconv.Itoa(server.Account.Port)}, other), "has changed", ssh.ErrHostKey},
		{string(known), "authorized_keys", ssh.ErrLogin},
	} {
		require.NoError(t, os.WriteFile(server.Keys.KnownHosts, []byte(c.known), 0o600))
		err := r.Check(t.Context())
		assert.ErrorIs(t, err, c.is)
		assert.ErrorContains(t, err, c.says)
	}
}

func TestTheAgentsKeyIsUsed(t *testing.T) {
	server, keyring := sshtest.Start(t), agent.NewKeyring()
	content, err := os.ReadFile(server.Keys.KeyFile)
	require.NoError(t, err)
	key, err := gossh.ParseRawPrivateKey(content)
	require.NoError(t, err)
	require.NoError(t, keyring.Add(agent.AddedKey{PrivateKey: key}))
	listener, err := net.Listen("unix", filepath.Join(t.TempDir(), "a"))
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_ = agent.ServeAgent(keyring, conn)
		}
	}()
	t.Setenv("SSH_AUTH_SOCK", listener.Addr().String())
	t.Setenv("HOME", t.TempDir())
	server.Keys.KeyFile = ""
	assert.NoError(t, connect(t, server, time.Hour, nil).Check(t.Context()))
}
