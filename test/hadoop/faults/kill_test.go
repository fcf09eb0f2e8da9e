//go:build hadoop

package faults

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/filesystem"
	"howdah/internal/job"
	"howdah/test/hadoop/bed"
	"howdah/test/harness"
)

func TestKillingAJobLeavesNoApplicationAlive(t *testing.T) {
	b := bed.New(t, "")
	b.Cluster.Run(t, "start", "engines")
	input, err := b.HDFS.Create(t.Context(), b.Home.Join("input"), filesystem.Exclusive)
	require.NoError(t, err)
	_, err = input.Write([]byte("a line\n"))
	require.NoError(t, errors.Join(err, input.Close()))
	bodies := []string{bed.Held, bed.Held, `<map-reduce><streaming><mapper>sleep 600</mapper></streaming><configuration>
		<property><name>mapred.input.dir</name><value>input</value></property>
		<property><name>mapred.output.dir</name><value>output</value></property>
		<property><name>mapred.reduce.tasks</name><value>0</value></property>
	</configuration></map-reduce>`}
	j := b.Launch(harness.Fork(len(bodies), func(i int) string { return bodies[i] }), "memory=512", "oozie.use.system.libpath=true")
	harness.Eventually(t, "the MapReduce job", func() bool {
		info, actions := b.Info(j.ID)
		require.Equal(t, job.Running, info.Status, bed.Text(actions["a2"].ErrorMessage))
		return len(j.Runs()) == 2 && strings.HasPrefix(bed.Text(actions["a2"].ExternalChildIDs), "job_")
	})
	require.GreaterOrEqual(t, len(b.Live()), 3)

	j.Command(job.Kill)
	info, _ := b.Finish(j.ID)
	assert.Equal(t, job.Killed, info.Status)
	for _, run := range j.Runs() {
		assert.False(t, bed.Alive(run.Script))
	}
	assert.Empty(t, b.Live())
}

func TestAKillOutlastsAnOutageAndACrash(t *testing.T) {
	b := bed.New(t, "")
	line := newRelay(t, b.Cluster.ResourceManager)
	j := b.Launch(bed.Once, "resourceManager="+line.address)
	run := j.AwaitRun()
	sprung := line.set(trap{method: "forceKillApplication", outage: true})
	j.Command(job.Kill)
	<-sprung
	progress, err := b.Progress(t.Context(), j.ID, -1, false)
	require.NoError(t, err)
	assert.Equal(t, job.Killed, progress.Status)
	assert.False(t, progress.Stopped, "a rerun must wait for the work to stop")

	b.Kill()
	line.down.Store(false)
	b.Start()
	b.Finish(j.ID)
	assert.False(t, bed.Alive(run.Script))
	assert.Empty(t, b.Live())
}

func TestATimeLimitKillsTheLauncher(t *testing.T) {
	b := bed.New(t, "")
	j := b.Launch(bed.Once, "howdah.action.timeout=3s")
	_, actions := b.Finish(j.ID)
	assert.Equal(t, job.CodeTimeout, bed.Text(actions["a0"].ErrorCode))
	for _, run := range j.Runs() {
		assert.False(t, bed.Alive(run.Script))
	}
}
