//go:build hadoop && disruptive

// Package outage takes parts of the testbed away from under the real server. It must have the testbed to itself.
package outage

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"howdah/internal/job"
	"howdah/test/hadoop/bed"
	"howdah/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func TestAResourceManagerThatRestartsRunsNothingTwice(t *testing.T) {
	b := bed.New(t, "")
	ending, cut := b.Launch(bed.Once), b.Launch(bed.Once, "queue=small", "memory=4096")
	ending.AwaitRun()
	run := cut.AwaitRun()
	queued := b.Launch(bed.Once, "queue=small")
	queued.AwaitWaiting("waiting for a container")

	b.Cluster.Run(t, "stop", "resourcemanager")
	t.Cleanup(func() { b.Cluster.Run(t, "start", "resourcemanager") })
	ending.RequireOneSuccess()
	late := b.Launch(bed.Once)
	assert.Equal(t, "JA006", bed.Text(late.AwaitSuspension().ErrorCode))
	queued.AwaitWaiting("the cluster cannot be reached")

	// It comes back with no memory of any application.
	b.Cluster.Run(t, "start", "resourcemanager")
	_, actions := b.Finish(cut.ID)
	assert.Contains(t, []string{"JA017", "JA018"}, bed.Text(actions["a0"].ErrorCode))
	assert.False(t, bed.Alive(run.Script))
	assert.Len(t, cut.Runs(), 1)
	queued.RequireOneSuccess()
	late.Command(job.Resume)
	late.RequireOneSuccess()
	assert.Len(t, ending.Runs(), 1)
}

// The testbed's second HDFS is the one in safe mode.
func TestSafeMode(t *testing.T) {
	const nameNode = "hdfs://127.0.0.1:8021"
	b := bed.New(t, "")
	b.Cluster.Run(t, "start", "ha")
	t.Cleanup(func() { b.Cluster.Run(t, "stop", "ha") })
	b.Cluster.Run(t, "failover", "nn1")
	safeMode := func(verb string) { b.Cluster.Run(t, "dfsadmin", "-fs", nameNode, "-safemode", verb) }
	launch := func() bed.Job { return b.Launch(bed.Once, "nameNode="+nameNode) }
	b.User = b.Cluster.User

	ending, killed := launch(), launch()
	ending.AwaitRun()
	run := killed.AwaitRun()
	safeMode("enter")
	ending.Release()
	late := launch()
	action := late.AwaitSuspension()
	assert.Equal(t, "JA005", bed.Text(action.ErrorCode))
	assert.Contains(t, bed.Text(action.ErrorMessage), "safe mode")
	killed.Command(job.Kill)
	harness.Eventually(t, "the killed script to die", func() bool { return !bed.Alive(run.Script) })

	safeMode("leave")
	ending.RequireOneSuccess()
	b.Finish(killed.ID)
	late.Command(job.Resume)
	late.RequireOneSuccess()
}
