//go:build hadoop && disruptive

package yarn

import (
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/runner"
	"howdah/internal/runner/runnertest"
)

// This ends every application on the testbed, so it has a build tag of its own and must run alone.
func TestAResourceManagerThatForgetsRunsNothingTwice(t *testing.T) {
	b := newBed(t)
	r := b.runner()
	release, finishing, cut, waiting := newTrace(t), newTrace(t), newTrace(t), newTrace(t)
	finishingSpec := script(`echo ran >>"$1"; until [ -e "$2" ]; do sleep 0.01; done; echo done`, finishing, release)
	cutSpec := script(`trap 'exit 0' TERM; echo $$ >>"$1"; sleep 600 & wait`, cut)
	cutSpec.Container.Queue, cutSpec.Container.MemoryMB = "small", 4096
	waitingSpec := tracing(waiting, "ran")
	waitingSpec.Container.Queue = "small"

	finishingAttempt, _ := b.submit(r, "finishes meanwhile", finishingSpec)
	cutAttempt, _ := b.submit(r, "cut short", cutSpec)
	runnertest.AwaitLine(t, finishing)
	command := awaitPID(t, cut)
	waitingAttempt, status := b.submit(r, "waits for room", waitingSpec)
	require.Equal(t, runner.Queued, status.State)

	b.Run(t, "stop", "resourcemanager")
	t.Cleanup(func() { b.Run(t, "start", "resourcemanager") })
	require.NoError(t, os.WriteFile(release, nil, 0o600))
	assert.Equal(t, "done\n", outputOf(t, b.await(r, finishingAttempt, final)))
	assert.Equal(t, runner.Running, runnertest.Submit(t, r, cutAttempt, cutSpec).State)
	_, err := r.Submit(t.Context(), waitingAttempt, waitingSpec)
	fault, ok := errors.AsType[*runner.Fault](err)
	require.True(t, ok, err)
	assert.Equal(t, runner.Unreachable, fault.Kind)

	b.Run(t, "start", "resourcemanager")
	status = b.await(r, cutAttempt, final)
	t.Logf("the attempt that was cut short: %s %s %+v", status.State, status.Reason, status.Result)
	assert.True(t, status.State == runner.Lost || status.Result.Killed)
	assert.False(t, isAlive(command))
	assert.Equal(t, status, runnertest.Submit(t, b.runner(), cutAttempt, cutSpec))
	assert.Equal(t, command, awaitPID(t, cut))
	assert.Equal(t, runner.Ended, runnertest.Submit(t, b.runner(), finishingAttempt, finishingSpec).State)
	assert.Equal(t, "ran", runnertest.AwaitLine(t, finishing))

	assert.Equal(t, runner.NotSubmitted, runnertest.Await(t, r, waitingAttempt).State)
	runnertest.Submit(t, r, waitingAttempt, waitingSpec)
	outputOf(t, b.await(r, waitingAttempt, final))
	assert.Equal(t, "ran", runnertest.AwaitLine(t, waiting))
}
