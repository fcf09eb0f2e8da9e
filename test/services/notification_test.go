package services

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/test/harness"
)

// receiver notes the query of each call. While it is stalled it answers none.
type receiver struct {
	url     string
	heard   harness.Buffer
	stalled atomic.Bool
}

func newReceiver(t *testing.T) *receiver {
	r := new(receiver)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		stalled := r.stalled.Load()
		_, _ = r.heard.Write([]byte(request.URL.RawQuery + "\n"))
		if stalled {
			<-request.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) properties() []string {
	return []string{"oozie.wf.workflow.notification.url=" + r.url + "/$jobId?$status", "oozie.wf.action.notification.url=" + r.url + "?$nodeName=$status"}
}

func (r *receiver) await(t *testing.T, last string) []string {
	harness.Eventually(t, "the notification "+last, func() bool { return strings.HasSuffix(r.heard.String(), last+"\n") })
	return strings.Fields(r.heard.String())
}

func TestCommandsAreNotified(t *testing.T) {
	t.Parallel()
	r, s := newReceiver(t), harness.StartServer(t, "")
	wait, _ := gate(t)
	id := s.Run(application(t, harness.Sh(wait)), r.properties()...)
	s.AwaitAction(id, "a", job.ActionRunning)
	for _, command := range []job.Command{job.Suspend, job.Suspend, job.Resume, job.Kill} {
		_, err := s.Command(t.Context(), id, command)
		require.NoError(t, err)
	}
	s.Finish(id)
	assert.Equal(t, []string{"RUNNING", ":start:=T:a", "a=S:RUNNING", "SUSPENDED", "RUNNING", "a=T:null", "KILLED"}, r.await(t, "KILLED"))
}

func TestNotificationsOutliveAKilledServer(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	s := harness.StartServer(t, "notifications: {timeout: 10m}")
	r.stalled.Store(true)
	s.Finish(s.Run(application(t, harness.Sh("true")), r.properties()...))
	r.await(t, "RUNNING")
	s.Kill()
	r.stalled.Store(false)
	s.Start()
	assert.Equal(t, []string{"RUNNING", ":start:=T:a", "a=S:RUNNING", "a=T:end", "end=T:null", "SUCCEEDED"}, slices.Compact(r.await(t, "SUCCEEDED")))
}

func TestRunDeliversBeforeItExits(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	var heard harness.Buffer
	flaky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		_, _ = heard.Write([]byte(r.URL.RawQuery + " "))
	}))
	defer flaky.Close()
	output, err := run(t, "notifications: {retry-interval: 1h}", application(t, harness.Sh("true")), "-Doozie.wf.workflow.notification.url="+flaky.URL+"?$status")
	require.NoError(t, err, output)
	assert.Equal(t, "RUNNING SUCCEEDED ", heard.String())
}
