// Package scheduler tests coordinators and bundles from outside, against the real server.
package scheduler

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"howdah/internal/client"
	"howdah/internal/job"
	"howdah/internal/wire"
	"howdah/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

const dateLayout = "2006-01-02T15:04Z"

var epoch = time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)

// schedule is a coordinator whose workflow gets the properties nominal and, with outputs, out.
type schedule struct {
	frequency, zone string
	start, end      time.Time
	controls        string
	// input and output are templates below the job's root, or empty.
	input, output string
}

// daily has that many actions, all in the past.
func daily(days int) schedule {
	return schedule{frequency: "${coord:days(1)}", zone: "UTC", start: epoch, end: epoch.AddDate(0, 0, days)}
}

func (s schedule) xml() string {
	var datasets, events, conf string
	for _, event := range [][2]string{{"in", s.input}, {"out", s.output}} {
		if name := event[0]; event[1] != "" {
			datasets += fmt.Sprintf(`<dataset name=%q frequency=%q initial-instance=%q timezone="UTC"><uri-template>${root}/%s</uri-template></dataset>`,
				name, s.frequency, s.start.Format(dateLayout), event[1])
			events += fmt.Sprintf(`<%[1]sput-events><data-%[1]s name=%[1]q dataset=%[1]q><instance>${coord:current(0)}</instance></data-%[1]s></%[1]sput-events>`, name)
		}
	}
	if s.output != "" {
		conf = `<property><name>out</name><value>${coord:dataOut('out')}</value></property>`
	}
	if datasets != "" {
		datasets = "<datasets>" + datasets + "</datasets>"
	}
	return fmt.Sprintf(`<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="c" frequency=%q start=%q end=%q timezone=%q>
<controls>%s</controls>%s%s
<action><workflow><app-path>${root}/app</app-path><configuration>
<property><name>nominal</name><value>${coord:nominalTime()}</value></property>%s
</configuration></workflow></action></coordinator-app>`,
		s.frequency, s.start.Format(dateLayout), s.end.Format(dateLayout), s.zone, s.controls, datasets, events, conf)
}

// The workflows that the tests schedule.
var (
	idle       = harness.Workflow("end")
	writesOut  = harness.Workflow("a", harness.Action("a", `<fs><touchz path="${out}/_SUCCESS"/></fs>`, "end"))
	logsItself = harness.Workflow("a", harness.Action("a", harness.Sh("echo ${nominal} >>${dir}/log"), "end"))
	// awaitsGate fails if the file "gate" says so.
	awaitsGate = harness.Workflow("a", harness.Action("a", harness.Sh("until [ -s ${dir}/gate ]; do sleep 0.05; done; grep -q pass ${dir}/gate"), "end"))
)

func (s schedule) files(t testing.TB, workflow string) (root string) {
	return harness.Files(t, map[string]string{"app/coordinator.xml": s.xml(), "app/workflow.xml": workflow})
}

func write(t testing.TB, root, name, content string) {
	file := filepath.Join(root, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
	require.NoError(t, os.WriteFile(file, []byte(content), 0o644))
}

type server struct {
	*harness.Server
	t testing.TB
}

func start(t testing.TB, settings string) server { return server{harness.StartServer(t, settings), t} }

func (s server) submit(root string, pairs ...string) job.ID {
	s.t.Helper()
	uri := "file://" + root
	properties := harness.Properties(append([]string{"root=" + uri, "dir=" + root, "oozie.coord.application.path=" + uri + "/app"}, pairs...)...)
	submitted, err := s.Submit(s.t.Context(), properties, false)
	require.NoError(s.t, err)
	return submitted.ID
}

func (s server) try(method, path string, reply any, query ...string) error {
	body, err := s.Send(s.t.Context(), client.Request{Method: method, Path: path, Query: query})
	if err != nil {
		return err
	}
	defer func() { require.NoError(s.t, body.Close()) }()
	return json.NewDecoder(body).Decode(reply)
}

func (s server) put(id job.ID, query ...string) (reply wire.ActionsReply) {
	s.t.Helper()
	require.NoError(s.t, s.try(http.MethodPut, "v2/job/"+string(id), &reply, query...))
	return reply
}

func (s server) coordinator(id job.ID) (info wire.Coordinator) {
	s.t.Helper()
	require.NoError(s.t, s.try(http.MethodGet, "v2/job/"+string(id), &info, "len", "1000"))
	return info
}

func (s server) await(id job.ID, what string, met func(wire.Summary) bool) (summary wire.Summary) {
	s.t.Helper()
	harness.Eventually(s.t, what, func() bool {
		var err error
		summary, err = s.Summary(s.t.Context(), id)
		require.NoError(s.t, err)
		return met(summary)
	})
	return summary
}

func (s server) finish(id job.ID) wire.Summary {
	s.t.Helper()
	return s.await(id, "the end of "+string(id), func(now wire.Summary) bool { return now.Stopped })
}

// awaitAction returns the action's workflow job, if it has one.
func (s server) awaitAction(id job.ID, number int, status job.Status) (workflow job.ID) {
	s.t.Helper()
	harness.Eventually(s.t, fmt.Sprintf("%s to be %s", id.Action(strconv.Itoa(number)), status), func() bool {
		actions := s.coordinator(id).Actions
		if len(actions) < number {
			return false
		}
		if external := actions[number-1].ExternalID; external != nil {
			workflow = job.ID(*external)
		}
		return actions[number-1].Status == status
	})
	return workflow
}

// temporal reads what the Temporal Web UI reads.
func (s server) temporal(path string, reply any) error {
	ui := s
	ui.Server = &harness.Server{Client: s.Client}
	ui.URL = strings.TrimSuffix(s.URL, "/oozie")
	return ui.try(http.MethodGet, "temporal/api/v1/namespaces/howdah/"+path, reply)
}

// requireEachOnce holds the log of logsItself, and the server's workflow jobs, to one for each nominal time.
func (s server) requireEachOnce(root string, id job.ID, first time.Time, step time.Duration, count int) {
	var want []string
	for i := range count {
		want = append(want, first.Add(time.Duration(i)*step).Format(dateLayout))
	}
	log, err := os.ReadFile(filepath.Join(root, "log"))
	require.NoError(s.t, err)
	require.ElementsMatch(s.t, want, strings.Fields(string(log)))
	var runs wire.Workflows
	require.NoError(s.t, s.try(http.MethodGet, "v2/jobs", &runs))
	require.Equal(s.t, count, runs.Total)
	require.Equal(s.t, map[job.Status]int{job.Succeeded: count}, s.finish(id).Counts)
}
