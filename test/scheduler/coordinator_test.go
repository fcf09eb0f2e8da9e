package scheduler

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl"
	"howdah/internal/job"
	"howdah/internal/wire"
	"howdah/test/harness"
)

func TestCoordinators(t *testing.T) {
	t.Parallel()
	shared := start(t, "")
	for name, test := range map[string]func(*testing.T, server){
		"commands to a workflow reach its action":   commandsToAWorkflow,
		"commands to the job reach its workflows":   commandsToTheJob,
		"a rerun cleans up through the trash":       rerunCleansUp,
		"a rerun keeps what others need":            rerunKeeps,
		"a rerun refuses to remove the application": rerunRefuses,
		"each status is notified":                   notifies,
		"one node is shown for each action":         showsANode,
		"actions are paged and filtered":            listsActions,
		"a bundle passes its commands on":           bundleCommands,
		"a refused coordinator ends its bundle":     bundleRefused,
		"data starts the action":                    dataStarts,
		"an update shows a diff without secrets":    updates,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, server{shared.Server, t})
		})
	}
}

func commandsToAWorkflow(t *testing.T, s server) {
	root := daily(1).files(t, awaitsGate)
	id := s.submit(root)
	workflow := s.awaitAction(id, 1, job.Running)
	info, _ := s.Info(workflow)
	assert.Equal(t, id.Action("1"), *info.ParentID)
	assert.Regexp(t, `oozie.coord.action.nominal_time</name>\s*<value>1609459200000<`, *info.Conf)
	for _, step := range []struct {
		command job.Command
		want    job.Status
	}{{job.Suspend, job.Suspended}, {job.Resume, job.Running}, {job.Kill, job.Killed}} {
		_, err := s.Command(t.Context(), workflow, step.command)
		require.NoError(t, err)
		s.awaitAction(id, 1, step.want)
		assert.Equal(t, step.want, s.coordinator(id).Status)
	}
	s.finish(id)
	_, err := s.Rerun(t.Context(), workflow, harness.Properties())
	require.NoError(t, err)
	s.awaitAction(id, 1, job.Running)
	write(t, root, "gate", "pass")
	assert.Equal(t, job.Succeeded, s.finish(id).Status)
}

func commandsToTheJob(t *testing.T, s server) {
	id := s.submit(daily(2).files(t, awaitsGate))
	workflow := s.awaitAction(id, 1, job.Running)
	for _, step := range []struct {
		command string
		want    job.Status
	}{{"suspend", job.Suspended}, {"resume", job.Running}, {"kill", job.Killed}} {
		assert.Equal(t, job.Effect{Status: step.want, Changed: true}, s.put(id, "action", step.command).Effect)
		harness.Eventually(t, "the workflow to follow", func() bool { info, _ := s.Info(workflow); return info.Status == step.want })
	}
	assert.Equal(t, map[job.Status]int{job.Killed: 2}, s.finish(id).Counts)
	assert.Equal(t, job.Effect{Status: job.Killed}, s.put(id, "action", "resume").Effect)
}

func rerunCleansUp(t *testing.T, s server) {
	plan := daily(2)
	plan.output = "out/${DAY}"
	root := plan.files(t, writesOut)
	id := s.submit(root)
	s.finish(id)
	write(t, root, "out/01/precious", "rows")
	write(t, root, "out/02/other", "")
	want := []wire.Removal{{Action: id.Action("1"), Trashed: "file://" + root + "/out/01"}}

	assert.Equal(t, want, s.put(id, "action", "coord-rerun-dryrun", "type", "action", "scope", "1").Cleanup)
	assert.FileExists(t, root+"/out/01/precious")

	assert.Equal(t, want, s.put(id, "action", "coord-rerun", "type", "action", "scope", "1").Cleanup)
	assert.Equal(t, job.Succeeded, s.finish(id).Status)
	assert.NoFileExists(t, root+"/out/01/precious")
	assert.FileExists(t, root+"/out/01/_SUCCESS")
	assert.FileExists(t, root+"/out/02/other")
	var trashed []string
	require.NoError(t, filepath.WalkDir(s.StateDir, func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, root+"/out/01/precious") {
			trashed = append(trashed, path)
		}
		return nil
	}))
	assert.Len(t, trashed, 1)
}

func rerunKeeps(t *testing.T, s server) {
	for _, row := range []struct{ input, output, kept, trashed string }{
		{"", "data/${MONTH}", "data/01", "data/01/_SUCCESS"},
		{"data/${DAY}/raw", "data/${DAY}", "data/01", "data/01/_SUCCESS"},
		{"data/${DAY}", "data/${DAY}", "data/01", ""},
	} {
		plan := daily(2)
		plan.input, plan.output = row.input, row.output
		root := plan.files(t, writesOut)
		for _, name := range []string{"01/raw/_SUCCESS", "02/raw/_SUCCESS", "01/_SUCCESS", "02/_SUCCESS"} {
			write(t, root, "data/"+name, "")
		}
		id := s.submit(root)
		s.finish(id)
		cleanup := s.put(id, "action", "coord-rerun", "type", "action", "scope", "1").Cleanup
		require.Len(t, cleanup, 1)
		assert.Equal(t, row.kept, strings.TrimPrefix(cleanup[0].Kept, "file://"+root+"/"))
		assert.Equal(t, row.trashed, strings.TrimPrefix(cleanup[0].Trashed, "file://"+root+"/"))
		s.finish(id)
		assert.FileExists(t, root+"/data/01/raw/_SUCCESS")
	}
}

func rerunRefuses(t *testing.T, s server) {
	plan := daily(1)
	plan.output = "app"
	root := plan.files(t, idle)
	id := s.submit(root)
	before := s.finish(id)
	var refusal *wire.Error
	require.ErrorAs(t, s.try(http.MethodPut, "v2/job/"+string(id), nil, "action", "coord-rerun", "type", "action", "scope", "1"), &refusal)
	assert.Equal(t, hpdl.Code("HW350"), refusal.Code)
	assert.Equal(t, before, s.finish(id))
	assert.FileExists(t, root+"/app/workflow.xml")
}

func notifies(t *testing.T, s server) {
	calls := make(chan string, 10)
	listener := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		calls <- r.URL.Query().Get("id") + " " + r.URL.Query().Get("status")
	}))
	defer listener.Close()
	root := daily(1).files(t, awaitsGate)
	id := s.submit(root, "oozie.coord.action.notification.url="+listener.URL+"/?id=$actionId&status=$status")
	for _, status := range []string{"WAITING", "READY", "SUBMITTED", "RUNNING"} {
		assert.Equal(t, id.Action("1")+" "+status, <-calls)
	}
	write(t, root, "gate", "fail")
	assert.Equal(t, id.Action("1")+" KILLED", <-calls)
}

func dataStarts(t *testing.T, s server) {
	plan := daily(2)
	plan.input = "in/${DAY}"
	root := plan.files(t, idle)
	id := s.submit(root)
	harness.Eventually(t, "the watcher to know both waits", func() bool {
		var announced wire.Announced
		require.NoError(t, s.try(http.MethodPost, "v2/data", &announced, "uri", "file:"+root+"/in"))
		return announced.Waiting == 2
	})
	assert.Equal(t, "file://"+root+"/in/01/_SUCCESS", s.coordinator(id).Actions[0].MissingDependencies, "an announcement is not data")
	write(t, root, "in/02/_SUCCESS", "")
	s.awaitAction(id, 2, job.Succeeded)
	s.awaitAction(id, 1, job.Waiting)
}

func updates(t *testing.T, s server) {
	const password = "hunter2-hunter2"
	plan := daily(1)
	plan.controls, plan.input = "<concurrency>0</concurrency>", "in/${db_password}"
	root := plan.files(t, idle)
	id := s.submit(root, "db_password="+password)
	s.awaitAction(id, 1, job.Waiting)
	plan.controls = "<concurrency>5</concurrency>"
	write(t, root, "app/coordinator.xml", plan.xml())
	var updated wire.Updated
	require.NoError(t, s.try(http.MethodPut, "v2/job/"+string(id), &updated, "action", "update"))
	assert.Regexp(t, `(?m)^\+ *<concurrency>5<`, updated.Update.Diff)
	info := s.coordinator(id)
	assert.Equal(t, 5, info.Concurrency)
	assert.NotContains(t, *info.Conf+info.Actions[0].MissingDependencies+updated.Update.Diff+s.Log.String(), password)
	databases, err := filepath.Glob(s.StateDir + "/*/*.db*")
	require.NoError(t, err)
	require.NotEmpty(t, databases)
	for _, file := range databases {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.False(t, strings.Contains(string(content), password), file)
	}
}

func showsANode(t *testing.T, s server) {
	const password = "hunter2-hunter2"
	plan := daily(3)
	plan.input = "in/${DAY}"
	root := plan.files(t, harness.Workflow("a", harness.Action("a", `<fs><mkdir path="file://${dir}/${db_password}"/></fs>`, "end")))
	write(t, root, "in/02/_SUCCESS", "")
	id := s.submit(root, "db_password="+password)
	s.awaitAction(id, 2, job.Succeeded)
	s.awaitAction(id, 3, job.Waiting)
	show := func(query ...string) []wire.NodeRun {
		var reply wire.NodeRuns
		require.NoError(t, s.try(http.MethodGet, "v2/job/"+string(id), &reply, append(query, "show", "wf-actions")...))
		assert.Equal(t, id, reply.ID)
		return reply.Actions
	}
	runs := show("action-name", "a")
	require.Len(t, runs, 3)
	assert.Equal(t, wire.NodeRun{Number: 1, NullReason: new("Could not get workflow action, workflow instance is null")}, runs[0])
	require.NotNil(t, runs[1].Action)
	assert.Nil(t, runs[1].NullReason)
	assert.Equal(t, job.ActionOK, runs[1].Action.Status)
	assert.Contains(t, runs[1].Action.Conf, "/*****")
	runs = show("action-name", "b", "offset", "2", "len", "1")
	require.Len(t, runs, 1)
	assert.Equal(t, 2, runs[0].Number)
	assert.Regexp(t, `no action named b in workflow \S+-W$`, *runs[0].NullReason)
	assert.ErrorContains(t, s.try(http.MethodGet, "v2/job/"+string(id), nil, "show", "wf-actions"), "E0305")
	assert.ErrorContains(t, s.try(http.MethodGet, "v1/job/"+string(id), nil, "show", "wf-actions", "action-name", "a"), "E0302")
}

func listsActions(t *testing.T, s server) {
	id := s.submit(daily(5).files(t, idle))
	s.finish(id)
	s.put(id, "action", "coord-rerun", "type", "date", "scope", "2021-01-02T08:00+0800")
	s.finish(id)
	for _, row := range []struct {
		query []string
		total int
		want  []int
	}{
		{nil, 5, nil},
		{[]string{"len", "2", "offset", "2", "order", "desc"}, 5, []int{4, 3}},
		{[]string{"len", "-1", "filter", "status=succeeded;nominaltime>2021-01-02T00:00Z;nominaltime!=2021-01-04T00:00Z"}, 2, []int{3, 5}},
	} {
		var info wire.Coordinator
		require.NoError(t, s.try(http.MethodGet, "v2/job/"+string(id), &info, row.query...))
		var numbers []int
		for _, action := range info.Actions {
			numbers = append(numbers, action.Number)
		}
		assert.Equal(t, row.total, info.Total, row.query)
		assert.Equal(t, row.want, numbers, row.query)
	}
	assert.ErrorContains(t, s.try(http.MethodGet, "v2/job/"+string(id), nil, "filter", "status<FAILED"), "E0421")
	var runs wire.Workflows
	require.NoError(t, s.try(http.MethodGet, "v2/job/"+id.Action("2"), &runs, "show", "allruns"))
	assert.Len(t, runs.Workflows, 2)
	var listed wire.Coordinators
	require.NoError(t, s.try(http.MethodGet, "v2/jobs", &listed, "jobtype", "coordinator", "filter", "frequency=1;unit=days;id="+string(id)))
	assert.Equal(t, 1, listed.Total)
}
