package events

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/test/harness"
)

// receiver keeps the events that it accepts, without repeats. While it is moved it redirects to a page that answers 200.
type receiver struct {
	journal
	settings string
	moved    atomic.Bool
	seen     sync.Map
}

func newReceiver(t *testing.T) *receiver {
	r := new(receiver)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var e event
		if json.NewDecoder(request.Body).Decode(&e) != nil {
			return
		}
		assert.Equal(t, "Bearer open-sesame", request.Header.Get("Authorization"))
		if r.moved.Load() {
			http.Redirect(w, request, "/login", http.StatusFound)
			return
		}
		if _, repeat := r.seen.LoadOrStore(e["eventId"], true); !repeat {
			r.add(e)
		}
		w.WriteHeader(http.StatusNoContent)
	}))
	t.Cleanup(server.Close)
	r.settings = fmt.Sprintf("events: {retry-interval: 100ms, webhook: {url: %s/hidden-path, token: open-sesame}}", server.URL)
	return r
}

func TestWebhook(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	s := harness.StartServer(t, r.settings)

	t.Run("commands", func(t *testing.T) {
		id := s.Run(workflow(t, `while [ -d ${dir} ]; do sleep 0.05; done`, ""))
		s.AwaitAction(id, "a", job.ActionRunning)
		for _, command := range []job.Command{job.Suspend, job.Resume, job.Kill} {
			_, err := s.Command(t.Context(), id, command)
			require.NoError(t, err)
		}
		s.Finish(id)
		events := r.await(t, id, 6)
		assert.Equal(t, []string{
			"WORKFLOW_JOB STARTED", "WORKFLOW_ACTION STARTED", "WORKFLOW_JOB SUSPEND", "WORKFLOW_JOB STARTED", "WORKFLOW_ACTION FAILURE", "WORKFLOW_JOB FAILURE",
		}, outline(events))
		assert.Subset(t, events[1], event{"id": id.Action("a"), "parentId": string(id), "status": "RUNNING", "msgType": "JOB", "appName": "test", "user": "tester"})
		assert.NotContains(t, events[0], "endTime")
		assert.GreaterOrEqual(t, events[5]["endTime"], events[0]["startTime"])
	})

	t.Run("a failure is explained and masked", func(t *testing.T) {
		definition := strings.Replace(harness.Workflow("fail"), "${wf:lastErrorNode()}", "${db_password}", 1)
		id := s.Run(harness.Files(t, map[string]string{"workflow.xml": definition}), "db_password=swordfish")
		assert.Subset(t, r.await(t, id, 2)[1], event{"status": "KILLED", "eventStatus": "FAILURE", "errorCode": "E0729", "errorMessage": "***** failed"})
	})

	t.Run("sla", func(t *testing.T) {
		id := s.Run(workflow(t, "true", lateSLA))
		s.Finish(id)
		assert.Subset(t, r.await(t, id, 5)[0], event{
			"msgType": "SLA", "eventStatus": "END_MISS", "slaStatus": "MISS", "notificationMessage": "late",
			"nominalTime": nominalMillis, "expectedEndTime": nominalMillis + 600_000, "expectedDuration": -1.0, "actualDuration": -1.0,
		})
	})

	t.Run("coordinator", func(t *testing.T) {
		id, root := coordinate(t, s, "absent")
		assert.Subset(t, r.await(t, id, 1)[0], event{
			"id": id.Action("1"), "parentId": string(id), "eventStatus": "WAITING", "appName": "c", "user": "tester",
			"nominalTime": nominalMillis, "missingDependency": "file://" + root + "/absent",
		})
		_, err := s.Command(t.Context(), id, job.Kill)
		require.NoError(t, err)
		assert.Subset(t, r.await(t, id, 2)[1], event{"status": "KILLED", "eventStatus": "FAILURE"})

		id, _ = coordinate(t, s, "there")
		events := r.await(t, id, 2)
		// The workflow may end before its coordinator has seen it run.
		if events[1]["eventStatus"] == "STARTED" {
			events = r.await(t, id, 3)
		}
		last := events[len(events)-1]
		assert.Subset(t, last, event{"appType": "COORDINATOR_ACTION", "eventStatus": "SUCCESS"})
		assert.GreaterOrEqual(t, last["endTime"], last["startTime"])
	})

	shown := fmt.Sprint(get(t, s, "v2/admin/configuration"))
	assert.NotContains(t, shown, "hidden-path")
	assert.NotContains(t, shown, "open-sesame")
}

func TestEventsOutliveAKilledServer(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	r.moved.Store(true)
	s := harness.StartServer(t, r.settings)
	id := s.Run(workflow(t, "true", ""))
	s.Finish(id)
	harness.Eventually(t, "a failed call", func() bool { return strings.Contains(s.Log.String(), "answered 302") })
	s.Kill()
	r.moved.Store(false)
	s.Start()
	assert.Equal(t, []string{"WORKFLOW_JOB STARTED", "WORKFLOW_ACTION STARTED", "WORKFLOW_ACTION SUCCESS", "WORKFLOW_JOB SUCCESS"}, outline(r.await(t, id, 4)))
	assert.NotContains(t, s.Log.String(), "hidden-path")
}
