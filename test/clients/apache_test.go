//go:build hadoop

package clients

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/client"
	"howdah/internal/job"
	"howdah/test/harness"
	"howdah/test/testbed"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

var applications = map[string]string{
	// The workflow runs until the file "gate" exists, or the test's folders go.
	"workflow.xml": harness.Workflow("wait", harness.Action("wait", harness.Sh("until [ -e ${dir}/gate -o ! -d ${dir} ]; do sleep 0.2; done"), "end")),
	"coordinator.xml": `<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="daily" frequency="${coord:days(1)}"
  start="2021-01-01T00:00Z" end="2021-01-03T00:00Z" timezone="UTC">
<action><workflow><app-path>file://${dir}</app-path></workflow></action></coordinator-app>`,
	"script.pig": "fs -touchz $OUT;",
	"bundle.xml": `<bundle-app xmlns="uri:oozie:bundle:0.2" name="all">
<coordinator name="first"><app-path>file://${dir}/coordinator.xml</app-path></coordinator></bundle-app>`,
}

// session is Apache's command line, which is built on its Java client, with one job on Howdah.
type session struct {
	t           *testing.T
	bed         testbed.Cluster
	server      *harness.Server
	dir, config string
	id          string
}

func TestApachesCommandLine(t *testing.T) {
	bed, server := testbed.Get(t), harness.NewServer(t, "", "--auth", "simple")
	server.Env = []string{"HADOOP_CONF_DIR=" + bed.ConfDir}
	server.Start()
	for kind, test := range map[string]func(*session){"wf": workflow, "coord": coordinator, "bundle": bundle, "pig": pig} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := &session{t: t, bed: bed, server: server, dir: harness.Files(t, applications)}
			s.config = filepath.Join(s.dir, "job.properties")
			s.configure("dir="+s.dir, "oozie."+kind+".application.path=file://"+s.dir)
			test(s)
		})
	}
}

func (s *session) configure(pairs ...string) {
	require.NoError(s.t, os.WriteFile(s.config, []byte(strings.Join(pairs, "\n")), 0o644))
}

// oozie runs a command, in which JOB and CONFIG stand for the job and its properties, and matches patterns with its output.
func (s *session) oozie(command string, patterns ...string) string {
	s.t.Helper()
	args, fill := strings.Fields(command), strings.NewReplacer("JOB", s.id, "CONFIG", s.config, "DIR", s.dir)
	for i := range args {
		args[i] = fill.Replace(args[i])
	}
	output := s.bed.Run(s.t, append([]string{"oozie", args[0], "-oozie", s.server.URL}, args[1:]...)...)
	for _, pattern := range patterns {
		assert.Regexp(s.t, fill.Replace(pattern), output, command)
	}
	return output
}

func (s *session) submit(command string) {
	s.t.Helper()
	s.id = strings.TrimSpace(strings.TrimPrefix(s.oozie(command, `^job: \S+\n$`), "job:"))
}

// await waits for the job, or with a suffix such as @1 for one of its actions, to have a status.
func (s *session) await(suffix, status string) {
	s.t.Helper()
	harness.Eventually(s.t, s.id+suffix+" to be "+status, func() bool {
		body, err := s.server.Send(s.t.Context(), client.Request{Method: http.MethodGet, Path: "v2/job/" + s.id + suffix, Query: []string{"show", "status"}})
		if err != nil {
			return false
		}
		var reply struct{ Status string }
		require.NoError(s.t, json.NewDecoder(body).Decode(&reply))
		require.NoError(s.t, body.Close())
		return reply.Status == status
	})
}

func (s *session) suspendAndResume() {
	s.oozie("job -suspend JOB")
	s.oozie("job -info JOB", `Status +: SUSPENDED`)
	s.oozie("job -resume JOB")
	s.await("", "RUNNING")
}

func (s *session) killAndOpenGate() {
	s.oozie("job -kill JOB")
	s.await("", "KILLED")
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, "gate"), nil, 0o644))
}

func workflow(s *session) {
	s.oozie("validate DIR/workflow.xml", "^Valid workflow-app")
	s.submit("job -submit -config CONFIG -doas alice")
	s.oozie("job -start JOB")
	s.await("@wait", "RUNNING")
	s.oozie("job -info JOB", `Status +: RUNNING`, `User +: alice`, `JOB@wait +RUNNING`)
	s.suspendAndResume()
	s.killAndOpenGate()
	s.oozie("job -rerun JOB -config CONFIG -Doozie.wf.rerun.failnodes=true")
	s.await("", "SUCCEEDED")
	s.oozie("jobs -filter id=JOB", `JOB *test +SUCCEEDED`)
	s.oozie("job -retries JOB@wait", "No Retries")
	s.oozie("job -log JOB", `run 1 started`, `JOB@wait\] ended OK`)
	s.oozie("job -auditlog JOB", `OPERATION \[suspend\]`)
	s.oozie("admin -version", `"build.version":"5.2.1`)
	s.oozie("admin -metrics", `jobs.workflow.SUCCEEDED : \d`)
	s.oozie("admin -queuedump", `Server Queue Dump`)
	s.oozie("admin -sharelibupdate", `host = http`)
}

func coordinator(s *session) {
	s.submit("job -run -config CONFIG")
	s.await("@1", "RUNNING")
	s.oozie("job -change JOB -value endtime=2021-01-04T00:00Z;concurrency=2")
	s.await("@3", "READY")
	s.oozie("job -info JOB", `Status +: RUNNING`, `End Time +: 2021-01-04 00:00 GMT`, `Concurrency +: 2`, `JOB@1 +RUNNING`, `JOB@3 +READY`)
	s.suspendAndResume()
	s.killAndOpenGate()
	s.oozie("job -rerun JOB -action 1-3", `JOB@1\s+202`, `JOB@3`)
	s.await("", "SUCCEEDED")
	s.oozie("job -info JOB@2", `Status +: SUCCEEDED`)
	s.oozie("jobs -jobtype coordinator -filter id=JOB", `JOB *daily +SUCCEEDED`)
}

func bundle(s *session) {
	s.submit("job -run -config CONFIG")
	s.await("", "RUNNING")
	s.oozie("job -change JOB -value endtime=2021-01-04T00:00Z")
	s.oozie("job -info JOB", `Status +: RUNNING`, `-C +(RUNNING|PREP)`)
	s.oozie("jobs -suspend -jobtype bundle -filter id=JOB", `have been suspended`, `JOB *all +SUSPENDED`)
	s.oozie("job -resume JOB")
	s.suspendAndResume()
	s.killAndOpenGate()
	s.oozie("jobs -bulk bundle=JOB", `all +JOB.* first .*@3 +KILLED`)
	s.oozie("job -rerun JOB -coordinator first")
	s.await("", "SUCCEEDED")
	s.oozie("job -info JOB", `Status +: SUCCEEDED`, `-C +SUCCEEDED`)
}

// pig submits a script with no workflow.
func pig(s *session) {
	root := s.bed.NameNode + s.bed.TempDir(s.t)
	s.configure("fs.default.name="+s.bed.NameNode, "yarn.resourcemanager.address="+s.bed.ResourceManager, "oozie.libpath="+root,
		"oozie.use.system.libpath=true", "oozie.launcher.memory.mb=1024")
	s.submit("pig -config CONFIG -file DIR/script.pig -X -param OUT=" + root + "/made -Dpig.exec.reducers.max=1")
	info, actions := s.server.Finish(job.ID(s.id))
	require.Equal(s.t, job.Succeeded, info.Status, s.oozie("job -errorlog JOB"))
	assert.Contains(s.t, actions["pig1"].Conf, "pig.exec.reducers.max")
	s.bed.Run(s.t, "fs", "-test", "-e", root+"/made")
}
