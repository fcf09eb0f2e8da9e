package local

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/launch"
	"howdah/internal/launcher"
	"howdah/internal/runner"
	"howdah/internal/runner/runnertest"
)

const (
	submitterArg = "__submitter"
	batchSize    = 6
)

// offspring starts a child that ignores SIGTERM and one with no environment, and notes every pid.
const offspring = `trap '' TERM; sleep 600 & a=$!; trap - TERM; env -i sleep 600 & echo $PPID $$ $a $! >"$1"; `

func pidsIn(t *testing.T, trace string) (pids []int) {
	for _, field := range strings.Fields(runnertest.AwaitLine(t, trace)) {
		pid, err := strconv.Atoi(field)
		require.NoError(t, err)
		pids = append(pids, pid)
	}
	return pids
}

// assertDead accepts a zombie, since a container's first process may never collect it.
func assertDead(t *testing.T, pids []int) {
	for _, pid := range pids {
		state, err := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
		require.NotErrorIs(t, err, exec.ErrNotFound)
		assert.Regexp(t, `^\s*(Z|$)`, string(state), "process %d", pid)
	}
}

func TestLeftoversDieWithTheCommand(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "trace")
	assert.Equal(t, "done\n", outputOf(t, runnertest.Script(offspring+"echo done", trace)))
	assertDead(t, pidsIn(t, trace)[1:])
}

func TestKillOutlastsAnIgnoredSignal(t *testing.T) {
	r, attempt, trace := newRunner(t, Config{}), runnertest.Attempt("node"), filepath.Join(t.TempDir(), "trace")
	runnertest.Submit(t, r, attempt, runnertest.Script(offspring+"wait", trace))
	pids := pidsIn(t, trace)
	status, err := r.Kill(t.Context(), attempt)
	require.NoError(t, err)
	assert.True(t, status.Result.Killed)
	assertDead(t, pids)
}

func TestOrphansOfAKilledLauncherDie(t *testing.T) {
	config, attempt, trace := Config{Dir: t.TempDir()}, runnertest.Attempt("node"), filepath.Join(t.TempDir(), "trace")
	first := newRunner(t, config)
	runnertest.Submit(t, first, attempt, runnertest.Script(offspring+"wait", trace))
	pids := pidsIn(t, trace)
	first.Close()
	require.NoError(t, syscall.Kill(pids[0], syscall.SIGKILL))

	r := newRunner(t, config)
	assert.Equal(t, runner.Lost, runnertest.Await(t, r, attempt).State)
	assertDead(t, pids)
	assert.Equal(t, runner.Lost, runnertest.Submit(t, r, attempt, program("true")).State)
}

func TestARecycledPIDIsLeftAlone(t *testing.T) {
	stranger := exec.Command("sleep", "600")
	stranger.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	require.NoError(t, stranger.Start())
	r, attempt := newRunner(t, Config{}), runnertest.Attempt("node")
	folder := placeOf(r.config.Dir, attempt).folder
	require.NoError(t, os.MkdirAll(string(folder), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(string(folder), "started"), []byte(strconv.Itoa(stranger.Process.Pid)), 0o600))

	asked, err := folder.Terminate()
	assert.NoError(t, err)
	assert.False(t, asked)
	status, err := r.Kill(t.Context(), attempt)
	assert.NoError(t, err)
	assert.Equal(t, runner.Lost, status.State)
	require.NoError(t, stranger.Process.Signal(syscall.SIGUSR1))
	assert.ErrorContains(t, stranger.Wait(), syscall.SIGUSR1.String())
}

func traced(dir string, i int) (runner.Attempt, launch.Spec, string) {
	trace := filepath.Join(dir, fmt.Sprint("trace", i))
	return runnertest.Attempt(fmt.Sprint(i)), runnertest.Script(`echo ran >>"$1"`, trace), trace
}

// submitForEver is the process that TestSubmitterKilledAtRandom kills.
func submitForEver(dir string) {
	r, err := New(Config{Dir: dir, MaxRunning: 3})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("ready")
	for i := range batchSize {
		attempt, spec, _ := traced(dir, i)
		if _, err := r.Submit(context.Background(), attempt, spec); err != nil {
			log.Fatal(err)
		}
	}
	_, err = io.ReadAll(os.Stdin)
	log.Fatal("outlived the test: ", err)
}

// finish submits for as long as the runner asks for it.
func finish(t *testing.T, r *Runner, attempt runner.Attempt, spec launch.Spec) runner.Status {
	for {
		runnertest.Submit(t, r, attempt, spec)
		if status := runnertest.Await(t, r, attempt); status.State.Final() {
			return status
		}
	}
}

func TestSubmitterKilledAtRandom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 25 {
		dir := t.TempDir()
		submitter := exec.Command(os.Args[0], submitterArg, dir)
		_, err := submitter.StdinPipe()
		require.NoError(t, err)
		output, err := submitter.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, submitter.Start())
		require.True(t, bufio.NewScanner(output).Scan())
		time.Sleep(time.Duration(random.IntN(25_000)) * time.Microsecond)
		require.NoError(t, submitter.Process.Kill())
		require.ErrorContains(t, submitter.Wait(), "killed")

		r := newRunner(t, Config{Dir: dir})
		for i := range batchSize {
			attempt, spec, trace := traced(dir, i)
			status := finish(t, r, attempt, spec)
			require.Equal(t, runner.Ended, status.State)
			require.True(t, status.Result.Succeeded())
			require.Equal(t, "ran", runnertest.AwaitLine(t, trace))
		}
	}
}

func TestLauncherKilledAtRandom(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(3, 4)), t.TempDir()
	r := newRunner(t, Config{})
	for i := range 40 {
		// The launcher is started by hand, as only its parent can kill it safely at any moment.
		attempt, spec, trace := traced(dir, i)
		p := placeOf(r.config.Dir, attempt)
		lock, err := p.lock(t.Context())
		require.NoError(t, err)
		cmd, err := r.start(t.Context(), &task{place: p, attempt: attempt, spec: &spec}, lock)
		require.NoError(t, err)
		require.NoError(t, lock.Close())
		require.Contains(t, cmd.Args, launcher.HiddenArg)
		time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond)
		require.NoError(t, cmd.Process.Kill())
		_ = cmd.Wait()

		status := finish(t, r, attempt, spec)
		runs, _ := os.ReadFile(trace)
		if status.State == runner.Lost {
			require.Contains(t, []string{"", "ran\n"}, string(runs))
		} else {
			require.Equal(t, "ran\n", string(runs))
		}
	}
}
