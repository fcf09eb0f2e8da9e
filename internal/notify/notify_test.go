package notify_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl/props"
	"howdah/internal/app"
	"howdah/internal/job"
	"howdah/internal/mail"
	"howdah/internal/mail/mailtest"
	"howdah/internal/notify"
	"howdah/internal/outbound"
	"howdah/internal/secret"
	"howdah/internal/store"
)

type fixture struct {
	*testing.T
	store   *store.Store
	url     string
	senders map[string]notify.Sender
	log     strings.Builder

	mu    sync.Mutex
	heard []string
}

func setup(t *testing.T, answer http.HandlerFunc) *fixture {
	s, err := store.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"), secret.NewKey([secret.KeySize]byte{1}))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	s.Subscribe(notify.KindURL, notify.WorkflowURLs{})
	f := &fixture{T: t, store: s}
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		f.heard = append(f.heard, r.RequestURI)
		f.mu.Unlock()
		if answer != nil {
			answer(w, r)
		}
	}))
	t.Cleanup(receiver.Close)
	hosts, err := outbound.NewAllowList("notifications.allow", []string{"127.0.0.1"})
	require.NoError(t, err)
	f.url, f.senders = receiver.URL, map[string]notify.Sender{notify.KindURL: notify.URLSender(hosts, time.Minute, notify.Retry{Max: 3, Interval: time.Hour})}
	return f
}

// flush runs that many outboxes, as so many processes would, until the store's is empty.
func (f *fixture) flush(processes int) error {
	ctx, stop := context.WithCancel(f.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	log := slog.New(slog.NewTextHandler(&f.log, nil))
	var last *notify.Outbox
	for range processes {
		outbox := notify.New(f.store, f.senders, log)
		running.Go(func() { outbox.Run(ctx) })
		last = outbox
	}
	return last.Flush(ctx)
}

func (f *fixture) post(id job.ID, urls ...string) {
	for _, url := range urls {
		require.NoError(f, f.store.Post(f.Context(), notify.URLEntry(id, url, "", nil)))
	}
}

func (f *fixture) run(number int, status job.Status, url string) store.Run {
	properties := new(props.Set)
	if url != "" {
		properties.Put("oozie.wf.workflow.notification.url", url+"/$jobId/$status?p=$parentId")
		properties.Put("oozie.wf.action.notification.url", url+"/$nodeName/$status")
	}
	snapshot, err := json.Marshal(app.Snapshot{Properties: properties})
	require.NoError(f, err)
	return store.Run{Job: job.Workflow{RunKey: job.RunKey{ID: "j", Run: number}, ParentID: "a&b c@1", Status: status}, Setup: job.Setup{App: snapshot}}
}

func TestEveryChangeIsToldOnceAndInOrder(t *testing.T) {
	f, ctx := setup(t, nil), t.Context()
	must := func(_ any, err error) { t.Helper(); require.NoError(t, err) }
	progress := func(run int, status job.Status, actions ...job.Action) store.Progress {
		return store.Progress{RunKey: job.RunKey{ID: "j", Run: run}, Execution: "e", Status: status, Actions: actions}
	}
	running := func(name, kind string) job.Action {
		return job.Action{Name: name, Type: kind, Status: job.ActionRunning}
	}
	for stamp, p := range []store.Progress{
		progress(0, job.Running, running("a", "shell"), running("b", "fs")),
		progress(0, job.Suspended, job.Action{Name: "b", Status: job.ActionDone}),
		progress(0, job.Running, job.Action{Name: "b", Status: job.ActionOK, Transition: "join"}),
	} {
		// Every write is repeated, as after a crash.
		for range 2 {
			must(f.store.CreateWorkflow(ctx, f.run(0, job.Prep, f.url)))
			must(f.store.StartPrepared(ctx, "j"))
			must(f.store.Advance(ctx, p, int64(stamp)))
		}
	}
	must(f.store.End(ctx, progress(0, job.Killed), false))
	must(f.store.End(ctx, progress(0, job.Killed), true))
	must(f.store.RerunWorkflow(ctx, f.run(1, job.Running, f.url+"/again"), nil))
	must(f.store.End(ctx, progress(1, job.Failed, job.Action{Name: "c", Status: job.ActionFailed}), true))
	must(f.store.RerunWorkflow(ctx, f.run(2, job.Running, ""), nil))
	must(f.store.End(ctx, progress(2, job.Succeeded), true))

	require.NoError(t, f.flush(1))
	const parent = "?p=a%26b%20c@1"
	assert.Equal(t, []string{
		"/j/RUNNING" + parent, "/a/S:RUNNING", "/j/SUSPENDED" + parent, "/j/RUNNING" + parent, "/b/T:join", "/a/T:null", "/j/KILLED" + parent,
		"/again/j/RUNNING" + parent, "/again/c/S:FAILED", "/again/j/FAILED" + parent,
	}, f.heard)
}

func TestJobsDoNotWaitForEachOtherAndProcessesDoNotRepeat(t *testing.T) {
	const jobs = 20
	var arrived sync.WaitGroup
	arrived.Add(jobs)
	f := setup(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "0" {
			arrived.Done()
			arrived.Wait()
		}
	})
	for i := range jobs {
		base := fmt.Sprint(f.url, "/", i)
		f.post(job.ID(fmt.Sprint(i)), base+"?0", base+"?1", base+"?2")
	}
	require.NoError(t, f.flush(3))
	order := map[string]string{}
	for _, uri := range f.heard {
		id, step, _ := strings.Cut(uri, "?")
		order[id] += step
	}
	require.Len(t, order, jobs)
	for _, steps := range order {
		assert.Equal(t, "012", steps)
	}
}

func TestAFailureIsRetriedThreeTimesAndItsURLIsNotLogged(t *testing.T) {
	f := setup(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/good" {
			w.WriteHeader(http.StatusNoContent)
		}
	})
	f.post("j", f.url+"/hush", f.url+"/behind", f.url+"/good")
	require.ErrorContains(t, f.flush(1), "2 of the notifications")
	assert.Equal(t, []string{"/hush", "/hush", "/hush", "/hush", "/behind", "/good"}, f.heard)
	assert.Contains(t, f.log.String(), "answered 204")
	assert.NotContains(t, f.log.String(), "hush")
}

func TestWhatIsNotAllowedIsNotCalledEvenByRedirect(t *testing.T) {
	f := setup(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1)+"/elsewhere", http.StatusFound)
	})
	f.post("j", f.url+"/moved", strings.Replace(f.url, "http", "ftp", 1), "http://[hush")
	require.ErrorContains(t, f.flush(1), "3 of the notifications")
	assert.Equal(t, []string{"/moved"}, f.heard)
	assert.Contains(t, f.log.String(), "localhost is not in the setting notifications.allow")
	assert.NotContains(t, f.log.String(), "hush")
}

func TestAProxyIsUsed(t *testing.T) {
	f := setup(t, nil)
	require.NoError(t, f.store.Post(t.Context(), notify.URLEntry("j", f.url+"/x", "http@"+strings.TrimPrefix(f.url, "http://"), nil)))
	require.NoError(t, f.flush(1))
	assert.Equal(t, []string{f.url + "/x"}, f.heard, "only a proxy is asked for a whole URL")
}

func TestMailGoesThroughTheOutbox(t *testing.T) {
	f, server := setup(t, nil), mailtest.Start(t, mail.StartTLS)
	relay, err := mail.New(server.Config)
	require.NoError(t, err)
	f.senders[notify.KindMail] = notify.MailSender(relay, notify.Retry{})
	require.NoError(t, f.store.Post(t.Context(), notify.MailEntry("j", mail.Message{To: []string{"ops@example.org"}, Subject: "late"})))
	require.NoError(t, f.flush(1))
	assert.Contains(t, (<-server.Inbox).Data, "Subject: late")
}
