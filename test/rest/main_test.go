// Package rest tests the REST API's administration, logs and bulk commands from outside, against the real server.
package rest

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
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

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

var (
	idle = harness.Workflow("end")
	// endless runs until it is killed, or the test's folders go.
	endless = harness.Workflow("a", harness.Action("a", harness.Sh("while [ -d ${dir} ]; do sleep 0.2; done"), "end"))
)

type server struct {
	*harness.Server
	t *testing.T
}

// subtests runs tests that share a server, since one takes a while to start.
func subtests(t *testing.T, settings string, tests map[string]func(*testing.T, server)) {
	t.Parallel()
	shared := harness.StartServer(t, settings)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { test(t, server{shared, t}) })
	}
}

func (s server) try(method, path, body string, query ...string) (string, error) {
	reply, err := s.Send(s.t.Context(), client.Request{Method: method, Path: path, Query: query, Body: body})
	if err != nil {
		return "", err
	}
	defer func() { require.NoError(s.t, reply.Close()) }()
	content, err := io.ReadAll(reply)
	return string(content), err
}

func (s server) call(method, path string, query ...string) string {
	s.t.Helper()
	reply, err := s.try(method, path, "", query...)
	require.NoError(s.t, err)
	return reply
}

func (s server) show(id job.ID, what string, query ...string) string {
	s.t.Helper()
	return s.call(http.MethodGet, "v2/job/"+string(id), append(query, "show", what)...)
}

func decode[Reply any](t *testing.T, text string) (reply Reply) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &reply), text)
	return reply
}

// refused requires a call with no body to be refused with that code, and returns the HTTP status.
func (s server) refused(code hpdl.Code, method, path string, query ...string) int {
	s.t.Helper()
	_, err := s.try(method, path, "", query...)
	var refusal *wire.Error
	require.ErrorAs(s.t, err, &refusal, "%s %s %v", method, path, query)
	assert.Equal(s.t, code, refusal.Code, refusal.Message)
	return refusal.Status
}

func (s server) run(workflow string, pairs ...string) job.ID {
	return s.Run(harness.Files(s.t, map[string]string{"workflow.xml": workflow}), pairs...)
}

// howdah runs the command line, which has to succeed.
func (s server) howdah(args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, errs strings.Builder
	cmd := harness.Howdah(s.t, s.StateDir, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "OOZIE_URL="+s.URL), &out, &errs
	require.NoError(s.t, cmd.Run(), "%v: %s", args, &errs)
	return out.String(), errs.String()
}

// runScheduled runs a "coord" of two days, each of which writes out/DAY, or a "bundle" of two such, and waits for its end.
func (s server) runScheduled(kind string) (id job.ID, root string) {
	root = harness.Files(s.t, map[string]string{
		"app/bundle.xml": `<bundle-app xmlns="uri:oozie:bundle:0.2" name="both">
<coordinator name="first"><app-path>${root}/app</app-path></coordinator>
<coordinator name="second"><app-path>${root}/app</app-path><configuration>
  <property><name>out</name><value>other</value></property></configuration></coordinator></bundle-app>`,
		"app/workflow.xml": harness.Workflow("a", harness.Action("a", `<fs><touchz path="${output}/_SUCCESS"/></fs>`, "end")),
		"app/coordinator.xml": `<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="c" frequency="${coord:days(1)}"
  start="2021-01-01T00:00Z" end="2021-01-03T00:00Z" timezone="UTC">
<datasets><dataset name="d" frequency="${coord:days(1)}" initial-instance="2021-01-01T00:00Z" timezone="UTC">
  <uri-template>${root}/${out}/${DAY}</uri-template></dataset></datasets>
<output-events><data-out name="out" dataset="d"><instance>${coord:current(0)}</instance></data-out></output-events>
<action><workflow><app-path>${root}/app</app-path><configuration>
  <property><name>output</name><value>${coord:dataOut('out')}</value></property>
</configuration></workflow></action></coordinator-app>`,
	})
	submitted, err := s.Submit(s.t.Context(), harness.Properties("root=file://"+root, "out=out", "oozie."+kind+".application.path=file://"+root+"/app"), false)
	require.NoError(s.t, err)
	s.awaitSuccess(submitted.ID)
	return submitted.ID, root
}

func (s server) awaitSuccess(id job.ID) {
	var summary wire.Summary
	harness.Eventually(s.t, "the end of "+string(id), func() bool {
		summary = decode[wire.Summary](s.t, s.show(id, "summary"))
		return summary.Stopped
	})
	require.Equal(s.t, job.Succeeded, summary.Status)
}
