//go:build hadoop

package clients

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/client"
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
	bed, server := testbed.Get(t), harness.StartServer(t, "", "--auth", "simple")
	for kind, test := range map[string]func(*session){"wf": workflow, "coord": coordinator, "bundle": bundle} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := &session{t: t, bed: bed, server: server, dir: harness.Files(t, applications)}
			s.config = filepath.Join(s.dir, "job.properties")
			require.NoError(t, os.WriteFile(s.config, fmt.Appendf(nil, "dir=%s\noozie.%s.application.path=file://%[1]s\n", s.dir, kind), 0o644))
			test(s)
		})
	}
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
	s.oozie("job -rerun JOB -action 1-3", `JOB@1\s+2021-01-01 00:00 GMT`, `JOB@3`)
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
	s.oozie("job -rerun JOB -coordinator first")
	s.await("", "SUCCEEDED")
	s.oozie("job -info JOB", `Status +: SUCCEEDED`, `-C +SUCCEEDED`)
}
