//go:build hadoop

package yarn

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/filesystem"
	"howdah/internal/launch"
	"howdah/internal/runner"
	"howdah/internal/runner/runnertest"
)

const workerArg = "be-a-worker"

func tracing(trace, node string) launch.Spec { return script(`echo "$2" >>"$1"`, trace, node) }

// submitForEver is a worker that says when it is about to submit, and then waits to be killed.
func submitForEver(args []string) {
	confDir, homes, manager, node, trace := args[0], args[1], args[2], args[3], args[4]
	config, err := configFor(confDir, homes)
	if err != nil {
		log.Fatal(err)
	}
	clusters := NewClusters(config)
	r, err := clusters.For(manager, filesystem.Path{})
	if err == nil {
		err = clusters.binary.load("")
	}
	if err == nil {
		fmt.Println("ready")
		_, err = r.Submit(context.Background(), runnertest.Attempt(node), tracing(trace, node))
	}
	if err != nil {
		log.Fatal(err)
	}
	time.Sleep(patience)
	os.Exit(1)
}

func TestAWorkerKilledAtAnyMomentRunsTheCommandOnce(t *testing.T) {
	b, trace := newBed(t), newTrace(t)
	outputOf(t, b.run("upload", script("true")))
	var nodes []string
	for i := range 16 {
		node := fmt.Sprint("crash", i)
		nodes = append(nodes, node)
		worker := exec.Command(os.Args[0], workerArg, b.ConfDir, b.homes, b.ResourceManager, node, trace)
		worker.Stderr = os.Stderr
		stdout, err := worker.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, worker.Start())
		require.True(t, bufio.NewScanner(stdout).Scan())
		// The kill lands at a later step of the submission each time.
		time.Sleep(time.Duration(i*i) * time.Millisecond / 2)
		require.NoError(t, worker.Process.Kill())
		require.Error(t, worker.Wait())
		outputOf(t, b.run(node, tracing(trace, node)))
	}
	assert.Equal(t, nodes, strings.Fields(runnertest.AwaitLine(t, trace)))
}

func TestWorkersThatSubmitTogetherRunTheCommandOnce(t *testing.T) {
	b, trace := newBed(t), newTrace(t)
	attempt, results := runnertest.Attempt("shared"), make(chan error)
	runners := []*Runner{b.runner(), b.runner(), b.runner(), b.runner()}
	for _, r := range runners {
		go func() {
			_, err := r.Submit(t.Context(), attempt, tracing(trace, "ran"))
			results <- err
		}()
	}
	for range runners {
		require.NoError(t, <-results)
	}
	status := b.await(runners[0], attempt, final)
	outputOf(t, status)
	for _, r := range runners {
		assert.Equal(t, status, b.await(r, attempt, final))
	}
	assert.Equal(t, "ran", runnertest.AwaitLine(t, trace))
}

func TestAKilledLauncherIsLostForGood(t *testing.T) {
	b, launcherPID, commandPID := newBed(t), newTrace(t), newTrace(t)
	r, spec := b.runner(), script(`trap '' TERM; echo $$ >>"$2"; echo $PPID >"$1"; exec sleep 600`, launcherPID, commandPID)
	attempt, _ := b.submit(r, "orphan", spec)
	require.NoError(t, syscall.Kill(awaitPID(t, launcherPID), syscall.SIGKILL))

	status := b.await(r, attempt, final)
	assert.Equal(t, runner.Lost, status.State)
	assert.Contains(t, status.Reason, "137")
	assert.False(t, isAlive(awaitPID(t, commandPID)))
	assert.Equal(t, status, runnertest.Submit(t, b.runner(), attempt, spec))
}

func TestAKillFromOutsideIsNoSuccess(t *testing.T) {
	b, trace, escaped := newBed(t), newTrace(t), newTrace(t)
	r := b.runner()
	attempt, status := b.submit(r, "outside", script(`setsid sleep 600 & echo $! >"$2"; trap 'exit 0' TERM; echo >"$1"; wait`, trace, escaped))
	runnertest.AwaitLine(t, trace)
	require.NoError(t, b.client.Kill(t.Context(), b.report(status.ExternalID).ID, "an operator's reason"))

	// A launcher that is starved of time may be killed before it has left its result.
	status = b.await(r, attempt, final)
	if status.State == runner.Lost {
		assert.Contains(t, status.Reason, "an operator's reason")
		return
	}
	assert.True(t, status.Result.Killed)
	assert.Contains(t, status.Result.Diagnostics, "an operator's reason")
	assert.False(t, isAlive(awaitPID(t, escaped)))
}
