package rest

import (
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl"
	"howdah/internal/client"
	"howdah/internal/job"
	"howdah/internal/wire"
	"howdah/test/harness"
)

func TestJobs(t *testing.T) {
	subtests(t, "", map[string]func(*testing.T, server){
		"doAs is honoured and audited":               doAs,
		"a failed job's logs, retries and graph":     failedJob,
		"bulk commands say what changed":             bulk,
		"a coordinator's rerun names what it cleans": coordinatorRerun,
		"a bulk query pages over a bundle's actions": bulkQuery,
	})
}

func doAs(t *testing.T, s server) {
	root := harness.Files(t, map[string]string{"workflow.xml": idle})
	body, err := harness.Properties("user.name=other", "oozie.wf.application.path=file://"+root).XML()
	require.NoError(t, err)
	reply, err := s.try(http.MethodPost, "v2/jobs", body, "doAs", "alice")
	require.NoError(t, err)
	id := decode[wire.Submitted](t, reply).ID
	info, _ := s.Info(id)
	assert.Equal(t, "alice", info.User)

	path := "v2/job/" + string(id)
	s.refused("E1400", http.MethodPut, path, "action", "kill", "doAs", "../bob")
	s.refused("E0303", http.MethodPut, path, "action", "nonsense")
	s.call(http.MethodPut, path, "action", "resume")
	s.call(http.MethodPut, path, "action", "kill", "doAs", "bob")
	audit := strings.Split(strings.TrimSpace(s.show(id, "auditlog")), "\n")
	require.Len(t, audit, 4)
	assert.Contains(t, audit[0], "IP [127.0.0.1], USER [tester doAs alice], GROUP [null], APP [test], JOBID ["+string(id)+"], OPERATION [submit]")
	assert.Contains(t, audit[1], "OPERATION [nonsense], PARAMETER [null], STATUS [FAILED], HTTPCODE [400], ERRORCODE [E0303]")
	assert.Regexp(t, `USER \[tester doAs bob\].*OPERATION \[kill\].*STATUS \[SUCCESS\]`, audit[3])
	assert.Regexp(t, `(?s)resume by tester changed nothing\n.*ended KILLED: killed by bob\n$`, s.show(id, "log"))
}

func failedJob(t *testing.T, s server) {
	id := s.run(harness.Workflow("choose",
		`<decision name="choose"><switch><case to="end">${'hunter2-db' eq ''}</case><default to="a"/></switch></decision>`,
		`<action name="a" retry-max="1" retry-interval="0">`+harness.Sh("echo cannot use ${password} >&2; exit 3")+`<ok to="end"/><error to="fail"/></action>`),
		"password=hunter2-db")
	s.Finish(id)

	log := s.show(id, "log")
	assert.Regexp(t, `^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}  INFO Howdah - USER\[tester\] GROUP\[-\] TOKEN\[\] APP\[test\] JOB\[`+string(id)+`\] ACTION\[\] submitted\n`, log)
	assert.Regexp(t, `(?s)@a\] started shell.*attempt 1 of run 0 failed.*\n\tcannot use \*{5}\n.*attempt 2 .*@a\] ended ERROR, going to fail.*ended KILLED at fail`, log)
	assert.NotContains(t, log, "hunter2")
	assert.Empty(t, s.show(id, "log", "logfilter", "text=hunter2"))
	assert.NotContains(t, s.show(id, "errorlog"), " INFO ")
	assert.Contains(t, s.show(id, "errorlog"), "cannot use")
	assert.Equal(t, 1, strings.Count(s.show(id, "log", "logfilter", "loglevel=WARN|ERROR;limit=1;recent=2h"), " Howdah - "))
	assert.NotContains(t, s.show(id+"@choose", "log"), "@a]")
	s.refused("E0302", http.MethodGet, "v2/job/"+string(id), "show", "log", "logfilter", "colour=red")

	stdout, _ := s.howdah("job", "-retries", id.Action("a"))
	assert.Regexp(t, `Attempt +: 1\nStart Time +: \w+, .* GMT\nEnd Time +: \w+, .* GMT\n`, stdout)
	assert.Equal(t, 1, strings.Count(stdout, "Attempt"))
	s.refused("E0605", http.MethodGet, "v2/job/"+string(id), "show", "retries")

	_, err := png.Decode(strings.NewReader(s.show(id, "graph")))
	assert.NoError(t, err)
	assert.Contains(t, s.show(id, "graph", "format", "svg"), "<svg")
	dot := s.show(id, "graph", "format", "dot")
	assert.Contains(t, dot, "fail", "an error edge that was taken is drawn without show-kill")
	assert.NotContains(t, dot, "hunter2")
	s.refused("E0303", http.MethodGet, "v2/job/"+string(id), "show", "graph", "format", "gif")
}

func bulk(t *testing.T, s server) {
	named := func(workflow string) string { return strings.Replace(workflow, `name="test"`, `name="bulk"`, 1) }
	ended, first, second, other := s.run(named(idle)), s.run(named(endless)), s.run(named(endless)), s.run(endless)
	s.Finish(ended)
	for _, everything := range []string{"", ";", "sortby=lastmodifiedtime"} {
		s.refused("E0305", http.MethodPut, "v2/jobs", "action", "kill", "filter", everything)
	}
	reply := decode[wire.Workflows](t, s.call(http.MethodPut, "v2/jobs", "action", "suspend", "filter", "name=bulk", "len", "1"))
	require.Len(t, reply.Workflows, 1)
	assert.Equal(t, []any{3, second, job.Suspended}, []any{reply.Total, reply.Workflows[0].ID, reply.Workflows[0].Status})

	stdout, stderr := s.howdah("jobs", "-kill", "-filter", "name=bulk")
	assert.Regexp(t, `(?s)^the following jobs have been killed\n.*`+string(second)+`.*KILLED.*`+string(first)+`.*KILLED`, stdout)
	assert.NotContains(t, stdout, ended)
	assert.Contains(t, stderr, "-kill changed nothing: "+string(ended)+" is SUCCEEDED")
	assert.Contains(t, s.show(first, "auditlog"), "OPERATION [kill], PARAMETER [filter=name=bulk]")
	assert.JSONEq(t, `{"status":"KILLED","changed":true}`, s.call(http.MethodPut, "v2/job/"+string(other), "action", "kill"))
	for _, id := range []job.ID{first, second, other} {
		s.Finish(id)
	}
}

func coordinatorRerun(t *testing.T, s server) {
	id, root := s.runScheduled("coord")
	stale, spared := filepath.Join(root, "out", "01", "stale"), filepath.Join(root, "out", "02", "stale")
	for _, file := range []string{stale, spared} {
		require.NoError(t, os.WriteFile(file, nil, 0o644))
	}
	cleans := id.Action("1") + ": moves file://" + root + "/out/01 to the trash\n"

	_, stderr := s.howdah("job", "-rerun", string(id), "-action", "1", "-dryrun")
	assert.Contains(t, stderr, cleans)
	assert.Contains(t, stderr, "this was a dry run, and changed nothing")
	assert.FileExists(t, stale)
	assert.JSONEq(t, `{"status":"SUCCEEDED"}`, s.show(id, "status"))

	stdout, stderr := s.howdah("job", "-rerun", string(id), "-action", "1")
	assert.Contains(t, stderr, cleans)
	assert.NotContains(t, stderr, "/out/02")
	assert.Contains(t, stdout, id.Action("1"))
	s.awaitSuccess(id)
	assert.NoFileExists(t, stale)
	assert.FileExists(t, filepath.Join(root, "out", "01", "_SUCCESS"))
	assert.FileExists(t, spared)

	stdout, _ = s.howdah("job", "-log", string(id), "-action", "2")
	assert.Regexp(t, `^.*@2\] materialized for 2021-01-02T00:00Z\n.*@2\] ended SUCCEEDED, workflow \S+-W\n$`, stdout)
	assert.Regexp(t, `coord-rerun type=action scope=1.* by `, s.show(id, "log"))
	s.refused("E0306", http.MethodGet, "v2/job/"+string(id), "show", "graph")
}

func bulkQuery(t *testing.T, s server) {
	id, _ := s.runScheduled("bundle")
	query := func(text string, page ...string) (total int, rows []string) {
		reply := decode[struct {
			Total         int
			BulkResponses []client.BulkRow
		}](t, s.call(http.MethodGet, "v2/jobs", append(page, "bulk", text)...))
		for _, row := range reply.BulkResponses {
			rows = append(rows, row.Coordinator.AppName+row.Action.ID[len(id):])
		}
		return reply.Total, rows
	}
	total, rows := query("bundle=both;actionstatus=SUCCEEDED,FAILED", "offset", "2", "len", "2")
	assert.Equal(t, 4, total)
	assert.Equal(t, []string{"first@2", "second@1"}, rows)
	_, rows = query("bundle=" + string(id) + ";coordinators=second;actionstatus=SUCCEEDED;startscheduledtime=2021-01-02T00:00Z")
	assert.Equal(t, []string{"second@2"}, rows)
	for _, none := range []string{"bundle=both", "bundle=both;actionstatus=SUCCEEDED;endcreatedtime=2021-06-01T00:00Z"} {
		total, _ = query(none)
		assert.Zero(t, total, none)
	}
	for text, code := range map[string]hpdl.Code{"coordinators=a": "E0305", "bundle=none": "E0604", "bundle=both;actionstatus=DONE": "E0420", "bundle": "E0420"} {
		s.refused(code, http.MethodGet, "v2/jobs", "bulk", text)
	}
	assert.Regexp(t, `(?s)@first\] submitted as \S+-C\n.*ACTION\[\] ended SUCCEEDED\n$`, s.show(id, "log"))
}
