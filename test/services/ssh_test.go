//go:build servers

package services

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/internal/runner/runnertest"
	"howdah/internal/runner/ssh/sshtest"
	"howdah/test/harness"
)

func sshSettings(host *sshtest.Server, allow string) string {
	return fmt.Sprintf("ssh: {key-file: %q, known-hosts: %q, port: %d, allow: [%s]}\n", host.Keys.KeyFile, host.Keys.KnownHosts, host.Account.Port, allow)
}

// remote returns an action that runs a script in the host's home folder.
func remote(t *testing.T, host *sshtest.Server, script, args string) string {
	require.NoError(t, os.WriteFile(filepath.Join(host.Home, "script"), []byte(script), 0o600))
	return `<ssh xmlns="uri:oozie:ssh-action:0.2"><host>` + host.Account.User + `@127.0.0.1</host><command>sh ~/script</command>` + args + `<capture-output/></ssh>`
}

func TestSSH(t *testing.T) {
	t.Parallel()
	host := sshtest.Start(t)
	s := harness.StartServer(t, sshSettings(host, host.Account.User+"@127.0.0.*"))
	// startSleeper returns the job, and the id of its command.
	startSleeper := func(t *testing.T) (job.ID, int) {
		trace := filepath.Join(t.TempDir(), "pid")
		id := s.Run(application(t, remote(t, host, `echo $$ >`+trace+`; exec sleep 300`, "")))
		pid, err := strconv.Atoi(runnertest.AwaitLine(t, trace))
		require.NoError(t, err)
		return id, pid
	}

	t.Run("args are split again and each arg is kept", func(t *testing.T) {
		const show = `printf words=; printf '[%s]' "$@"`
		assert.Equal(t, "[a][b][c]["+host.Home+"]", captured(t, perform(t, s, remote(t, host, show, `<args>"a b"</args><args>c $HOME</args>`)))["words"])
		assert.Equal(t, "[a b][c d][it's;$HOME*]", captured(t, perform(t, s, remote(t, host, show, `<arg>"a b"</arg><arg>c d</arg><arg>it's;$HOME*</arg>`)))["words"])
	})
	t.Run("14 KB are captured whole", func(t *testing.T) {
		long := strings.Repeat("0123456789", 1434)
		action := perform(t, s, remote(t, host, "echo long="+long, ""))
		assert.Equal(t, long, captured(t, action)["long"])
		assert.Equal(t, "OK", text(action.ExternalStatus))
		assert.Equal(t, host.Account.String(), text(action.TrackerURI))
	})
	t.Run("an exit status is an error", func(t *testing.T) {
		assertError(t, perform(t, s, remote(t, host, "exit 7", "")), "E1111", "Exit code:7")
	})
	t.Run("a command killed from outside is an error", func(t *testing.T) {
		id, pid := startSleeper(t)
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		_, actions := s.Finish(id)
		assertError(t, actions["a"], "E1111", "Exit code:137")
	})
	t.Run("a vanished wrapper is an error", func(t *testing.T) {
		id, pid := startSleeper(t)
		group, err := syscall.Getpgid(pid)
		require.NoError(t, err)
		require.NoError(t, syscall.Kill(-group, syscall.SIGKILL))
		_, actions := s.Finish(id)
		assertError(t, actions["a"], "E1111", "no exit status")
	})
	t.Run("killing the job ends the command", func(t *testing.T) {
		id, pid := startSleeper(t)
		_, err := s.Command(t.Context(), id, job.Kill)
		require.NoError(t, err)
		_, actions := s.Finish(id)
		assert.Equal(t, job.ActionKilled, actions["a"].Status)
		harness.Eventually(t, "the command to be reaped", func() bool { return syscall.Kill(pid, 0) != nil })
	})
	t.Run("it runs once across a dropped connection and a killed server", func(t *testing.T) {
		wait, open := gate(t)
		id := s.Run(application(t, remote(t, host, "echo ran >>~/trace; "+wait+"; echo done=yes", "")))
		runnertest.AwaitLine(t, filepath.Join(host.Home, "trace"))
		host.SetDown(true)
		harness.Eventually(t, "the drop to be noticed", func() bool { return strings.Contains(s.Log.String(), "does not answer") })
		s.Kill()
		s.Start()
		open()
		host.SetDown(false)
		_, actions := s.Finish(id)
		assert.Equal(t, "yes", captured(t, actions["a"])["done"])
		assert.Equal(t, "ran\n", read(t, host.Home, "trace"))
	})
	t.Run("a host that is down at the start suspends the job", func(t *testing.T) {
		host.SetDown(true)
		id := s.Run(application(t, remote(t, host, "true", "")), "oozie.wf.action.max.retries=0")
		s.AwaitAction(id, "a", job.StartManual)
		_, actions := s.Info(id)
		assert.Equal(t, "COULD_NOT_CONNECT", text(actions["a"].ErrorCode))
		host.SetDown(false)
		_, err := s.Command(t.Context(), id, job.Resume)
		require.NoError(t, err)
		info, _ := s.Finish(id)
		assert.Equal(t, job.Succeeded, info.Status)
	})
}

func TestSSHByDefaultReachesOnlyTheJobsOwnAccountOnAKnownHost(t *testing.T) {
	t.Parallel()
	host := sshtest.Start(t)
	s := harness.StartServer(t, sshSettings(host, ""))
	body := remote(t, host, "echo ran >>~/trace", "")
	assertError(t, perform(t, s, body), "HW020", "ssh.allow")

	known := read(t, host.Keys.KnownHosts)
	s.User = host.Account.User
	require.NoError(t, os.WriteFile(host.Keys.KnownHosts, nil, 0o600))
	assertError(t, perform(t, s, body), "HW021", "not a known host")

	require.NoError(t, os.WriteFile(host.Keys.KnownHosts, []byte(known), 0o600))
	captured(t, perform(t, s, body))
	assert.Equal(t, "ran\n", read(t, host.Home, "trace"))
}
