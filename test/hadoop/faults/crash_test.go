//go:build hadoop

// Package faults shows through the real server what becomes of actions on YARN when things go wrong.
// It disturbs no other user of the testbed.
package faults

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/hadoop/yarn"
	"howdah/internal/job"
	"howdah/test/hadoop/bed"
	"howdah/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func TestAWorkerKilledAroundSubmissionRunsTheActionOnce(t *testing.T) {
	for name, at := range map[string]trap{
		"before an application has an id":    {method: "getNewApplication"},
		"before YARN gets the submission":    {method: "submitApplication"},
		"before YARN's answer to it arrives": {method: "submitApplication", deliver: true},
	} {
		t.Run(name, func(t *testing.T) {
			b := bed.New(t, "")
			line := newRelay(t, b.Cluster.ResourceManager)
			sprung := line.set(at)
			j := b.Launch(bed.Once, "resourceManager="+line.address)
			<-sprung
			b.Kill()
			b.Start()
			assert.Zero(t, j.RequireOneSuccess().Retries)
		})
	}
}

func TestAWorkerKilledAfterSubmissionRunsTheActionOnce(t *testing.T) {
	b := bed.New(t, "")
	going, ending := b.Launch(bed.Once), b.Launch(bed.Once)
	going.AwaitRun()
	run := ending.AwaitRun()
	b.Kill()
	ending.Release()
	harness.Eventually(t, "the launcher to end", func() bool { return !bed.Alive(run.Launcher) })
	b.Start()
	ending.RequireOneSuccess()
	going.RequireOneSuccess()
}

func TestALauncherThatIsKilledIsNeverASuccess(t *testing.T) {
	b := bed.New(t, "")
	for name, c := range map[string]struct {
		kill   func(bed.Job, bed.Process) error
		status job.Status
		code   string
	}{
		"with SIGKILL": {func(_ bed.Job, run bed.Process) error { return syscall.Kill(run.Launcher, syscall.SIGKILL) }, job.Failed, "JA017"},
		"in YARN": {func(j bed.Job, _ bed.Process) error {
			var id yarn.ApplicationID
			harness.Eventually(t, "the application's id", func() bool {
				_, actions := b.Info(j.ID)
				id, _ = yarn.ParseApplicationID(bed.Text(actions["a0"].ExternalID))
				return id != yarn.ApplicationID{}
			})
			return b.YARN.Kill(t.Context(), id, "An operator's reason.")
		}, job.Killed, "JA018"},
	} {
		j := b.Launch(bed.Once)
		run := j.AwaitRun()
		require.NoError(t, c.kill(j, run))
		info, actions := b.Finish(j.ID)
		// A launcher that YARN kills has a quarter of a second to say so. On a busy machine it is lost instead.
		if code := bed.Text(actions["a0"].ErrorCode); code == "JA017" {
			assert.Equal(t, job.Failed, info.Status, name)
		} else {
			assert.Equal(t, []any{c.status, c.code}, []any{info.Status, code}, name)
			assert.Contains(t, bed.Text(actions["a0"].ErrorMessage), "An operator's reason.")
		}
		assert.Len(t, j.Runs(), 1, name)
		assert.False(t, bed.Alive(run.Script), name)
	}
}

func TestASubmissionWhoseAnswerIsLostRunsOnce(t *testing.T) {
	b := bed.New(t, "")
	line := newRelay(t, b.Cluster.ResourceManager)
	sprung := line.set(trap{method: "submitApplication", deliver: true, outage: true})
	// Whether the launcher or the bar reaches the marker first, the retries outlast the outage.
	j := b.Launch(bed.Once, "resourceManager="+line.address, "oozie.wf.action.max.retries=300", "oozie.wf.action.retry.interval=1")
	<-sprung
	harness.Eventually(t, "the server to meet the fault", func() bool {
		_, actions := b.Info(j.ID)
		return actions["a0"].Retries > 0 || actions["a0"].ExternalID != nil
	})
	line.down.Store(false)
	j.RequireOneSuccess()
}

// After a crash the server cannot tell whether it has submitted the attempt, and with HDFS down it cannot bar it.
func TestAnAttemptInDoubtIsNotFailedWhileHDFSIsDown(t *testing.T) {
	b := bed.New(t, "")
	line := newRelay(t, strings.TrimPrefix(b.Cluster.NameNode, "hdfs://"))
	j := b.Launch(bed.Once, "nameNode=hdfs://"+line.address)
	j.AwaitRun()
	b.Kill()
	line.down.Store(true)
	b.Start()
	j.AwaitWaiting("the cluster cannot be reached")
	line.down.Store(false)
	j.RequireOneSuccess()
}

func TestAnActionThatIsQueuedWaitsOutAnOutage(t *testing.T) {
	b := bed.New(t, "")
	line := newRelay(t, b.Cluster.ResourceManager)
	filler := b.Launch(bed.Once, "queue=small", "memory=4096")
	filler.AwaitRun()
	j := b.Launch(bed.Once, "queue=small", "resourceManager="+line.address)
	j.AwaitWaiting("waiting for a container in the queue")
	line.down.Store(true)
	j.AwaitWaiting("the cluster cannot be reached")
	_, actions := b.Info(j.ID)
	assert.Contains(t, bed.Text(actions["a0"].ExternalID), "application_")

	filler.RequireOneSuccess()
	assert.Equal(t, actions["a0"].ExternalID, j.RequireOneSuccess().ExternalID)
}
