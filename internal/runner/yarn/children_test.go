//go:build hadoop

package yarn

import (
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/filesystem"
	"howdah/internal/hadoop/yarn"
	"howdah/internal/launch"
	"howdah/internal/runner"
)

// java returns a spec that runs one of Hadoop's own classes, with a tag for its children.
func java(role launch.Role, args ...string) launch.Spec {
	spec := launch.Spec{Java: true, Container: launch.Container{MemoryMB: 512}, Children: launch.Children{Tag: newTag(), Role: role},
		Env: map[string]launch.Text{"CLASSPATH": launch.FromNode(launch.HadoopClassPath)}}
	for _, arg := range append([]string{"-XX:TieredStopAtLevel=1"}, args...) {
		spec.Args = append(spec.Args, launch.Literal(arg))
	}
	return spec
}

// smallJob holds the settings of a job that reads two lines and needs 1 GB of its queue.
func (b *bed) smallJob(name, tag string) map[string]string {
	return map[string]string{
		"mapreduce.job.tags": tag, "mapreduce.job.maps": "1", "mapreduce.job.reduces": "0", "mapreduce.map.maxattempts": "1",
		"mapreduce.input.fileinputformat.inputdir": b.put(name+".in", "one\ntwo\n").String(), "mapreduce.output.fileoutputformat.outputdir": b.homes + "/" + name + ".out",
		"yarn.app.mapreduce.am.resource.mb": "512", "yarn.app.mapreduce.am.command-opts": "-Xmx300m -XX:TieredStopAtLevel=1",
		"mapreduce.map.memory.mb": "512", "mapreduce.map.java.opts": "-Xmx300m -XX:TieredStopAtLevel=1",
		"mapred.mapper.new-api": "false", "mapred.reducer.new-api": "false",
	}
}

// submitting returns a spec that submits a job and exits.
func (b *bed) submitting(name string, extra map[string]string) launch.Spec {
	spec := java(launch.Submits, "org.apache.hadoop.mapred.JobClient", "-submit", "job.xml")
	settings := b.smallJob(name, spec.Children.Tag)
	maps.Copy(settings, extra)
	xml := "<configuration>"
	for name, value := range settings {
		xml += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", name, html.EscapeString(value))
	}
	spec.Files = []launch.File{{Name: "job.xml", Content: []byte(xml + "</configuration>")}}
	return spec
}

func (b *bed) streamingJar() filesystem.Path {
	shareLib, err := filesystem.ParsePath(b.ShareLib)
	require.NoError(b.t, err)
	dir := shareLib.Join(b.names(shareLib)[0], "mapreduce-streaming")
	names := b.names(dir)
	return dir.Join(names[slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "hadoop-streaming") })])
}

// awaiting returns a spec that runs a streaming job in a queue, and waits for it there.
func (b *bed) awaiting(name, queue, mapper string) launch.Spec {
	spec := java(launch.Awaits, "org.apache.hadoop.streaming.HadoopStreaming", "streamjob", "-Dmapreduce.job.queuename="+queue)
	settings := b.smallJob(name, spec.Children.Tag)
	var args []string
	for name, value := range settings {
		if !strings.HasSuffix(name, "putdir") {
			args = append(args, "-D"+name+"="+value)
		}
	}
	for _, arg := range append(args, "-mapper", mapper,
		"-input", settings["mapreduce.input.fileinputformat.inputdir"], "-output", settings["mapreduce.output.fileoutputformat.outputdir"]) {
		spec.Args = append(spec.Args, launch.Literal(arg))
	}
	spec.Container.Queue = queue
	spec.Resources = []launch.Resource{{Source: b.streamingJar(), Name: "streaming.jar"}}
	spec.Env["CLASSPATH"] = launch.Join(launch.InWorkDir("", "streaming.jar:"), spec.Env["CLASSPATH"])
	return spec
}

func TestAFollowedJobGivesItsCounters(t *testing.T) {
	b := newBed(t)
	first := b.runner()
	attempt, _ := b.submit(first, "follow", b.submitting("job", nil))
	b.await(first, attempt, func(s runner.Status) bool { return len(s.ChildIDs) > 0 })
	first.clusters.Close()

	status := b.await(b.runner(), attempt, final)
	outputOf(t, status)
	require.Len(t, status.ChildIDs, 1)
	assert.Regexp(t, `^job_\d+_\d+$`, status.ChildIDs[0])
	assert.Equal(t, yarn.OutcomeSucceeded, b.report(status.ChildIDs[0]).Outcome)
	var counters struct {
		Type    string           `json:"ACTION_TYPE"`
		Current map[string]int64 `json:"org.apache.hadoop.mapreduce.TaskCounter"`
		Former  map[string]int64 `json:"org.apache.hadoop.mapred.Task$Counter"`
	}
	require.NoError(t, json.Unmarshal([]byte(status.Result.Counters), &counters))
	assert.Equal(t, []any{"MAP_REDUCE", int64(2), int64(2)}, []any{counters.Type, counters.Current["MAP_INPUT_RECORDS"], counters.Former["MAP_OUTPUT_RECORDS"]})
}

func TestAFollowedJobThatFailsNamesTheTasksError(t *testing.T) {
	b := newBed(t)
	failure := b.run("fails", b.submitting("job", map[string]string{"mapred.mapper.class": "com.example.Missing"})).Result.Failure
	require.NotNil(t, failure)
	assert.Equal(t, launch.JobFailed, failure.Cause)
	assert.Contains(t, failure.Message, "com.example.Missing")
}

func TestACommandThatSubmitsNoJobIsNoSuccess(t *testing.T) {
	spec := script("true")
	spec.Children = launch.Children{Tag: newTag(), Role: launch.Submits}
	status := newBed(t).run("idle", spec)
	assert.Equal(t, runner.Lost, status.State)
	assert.Contains(t, status.Reason, spec.Children.Tag)
}

func TestKillStopsAFollowedJob(t *testing.T) {
	b := newBed(t)
	r := b.runner()
	attempt, _ := b.submit(r, "follow", b.submitting("job", map[string]string{
		"mapred.mapper.class": "org.apache.hadoop.streaming.PipeMapper", "stream.map.streamprocessor": "sleep+600", "tmpjars": b.streamingJar().String(),
	}))
	b.await(r, attempt, func(s runner.Status) bool { return len(s.ChildIDs) > 0 && b.report(s.ExternalID).State.Final() })
	status, err := r.Kill(t.Context(), attempt)
	require.NoError(t, err)
	assert.True(t, status.Result.Killed)
	assert.Equal(t, yarn.Killed, b.report(status.ChildIDs[0]).State)
}

func TestKillReturnsOnceTheChildrensTasksAreDead(t *testing.T) {
	b, trace := newBed(t), newTrace(t)
	r := b.runner()
	attempt, _ := b.submit(r, "parent", b.awaiting("job", "default", `sh -c "echo $$ >`+trace+`; exec sleep 600"`))
	task := awaitPID(t, trace)
	status, err := b.runner().Kill(t.Context(), attempt)
	require.NoError(t, err)
	assert.True(t, status.Result.Killed)
	require.Len(t, status.ChildIDs, 1)
	assert.Equal(t, yarn.Killed, b.report(status.ChildIDs[0]).State)
	assert.Equal(t, yarn.Killed, b.report(status.ExternalID).State)
	assert.False(t, isAlive(task))
}

// Four launchers of 1 GB would fill the queue's 4 GB, and none of their children could start.
func TestAWideForkDoesNotFillASmallQueue(t *testing.T) {
	b := newBed(t)
	workers := []*Runner{b.runner(), b.runner()}
	var attempts []runner.Attempt
	for i := range 5 {
		spec := b.awaiting(fmt.Sprint("job", i), "small", "cat")
		spec.Container.MemoryMB = 1024
		attempt, status := b.submit(workers[i%2], fmt.Sprint("branch", i), spec)
		attempts = append(attempts, attempt)
		assert.Equal(t, i >= 2, strings.HasPrefix(status.Reason, "Held back"), "%d: %+v", i, status)
	}
	plain := script("true")
	plain.Container.Queue = "small"
	plainAttempt, status := b.submit(workers[0], "shell", plain)
	assert.NotEmpty(t, status.ExternalID, "a plain command is not held back")

	status, err := workers[0].Kill(t.Context(), attempts[4])
	require.NoError(t, err)
	assert.True(t, status.Result.Killed)
	assert.Empty(t, status.ExternalID)

	for i, attempt := range append(attempts[:4], plainAttempt) {
		outputOf(t, b.await(workers[i%2], attempt, final))
	}
}
