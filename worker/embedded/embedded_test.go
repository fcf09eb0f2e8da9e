package embedded

import (
	"context"
	"database/sql"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

const queue = "test"

// failOnWrite fails a test that logs anything.
type failOnWrite struct{ t *testing.T }

func (w failOnWrite) Write(line []byte) (int, error) {
	w.t.Errorf("unexpected log: %s", line)
	return len(line), nil
}

func start(t *testing.T, cfg Config) *Server {
	cfg.Logger = slog.New(slog.NewTextHandler(failOnWrite{t}, nil))
	s, err := Start(t.Context(), cfg)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Stop()) })
	return s
}

func dial(t *testing.T, options client.Options) client.Client {
	c, err := client.Dial(options)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func startWorker(t *testing.T, c client.Client, workflows ...any) {
	w := worker.New(c, queue, worker.Options{})
	w.RegisterActivity(echo)
	for _, wf := range workflows {
		w.RegisterWorkflow(wf)
	}
	require.NoError(t, w.Start())
	t.Cleanup(w.Stop)
}

func echo(_ context.Context, text string) (string, error) { return text, nil }

func echoWorkflow(ctx workflow.Context, text string) (string, error) {
	err := workflow.ExecuteActivity(workflow.WithStartToCloseTimeout(ctx, time.Minute), echo, text).Get(ctx, &text)
	return text, err
}

func result(t *testing.T, run client.WorkflowRun) string {
	var text string
	require.NoError(t, run.Get(t.Context(), &text))
	return text
}

func TestWorkflowIDIsReusableInAFolderOfAnyName(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "a b?c#d%20é")
	c := dial(t, start(t, Config{Dir: dir}).ClientOptions())
	startWorker(t, c, echoWorkflow)
	for _, text := range []string{"first", "second", "third"} {
		run, err := c.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{ID: "same", TaskQueue: queue, EnableEagerStart: true}, echoWorkflow, text)
		require.NoError(t, err)
		assert.Equal(t, text, result(t, run))
	}
	for _, name := range []string{databaseFile, databaseFile + "-wal"} {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode(), name)
	}
}

func TestScheduleFires(t *testing.T) {
	t.Parallel()
	c := dial(t, start(t, Config{Dir: t.TempDir()}).ClientOptions())
	fired := make(chan struct{})
	once := sync.OnceFunc(func() { close(fired) })
	w := worker.New(c, queue, worker.Options{})
	w.RegisterWorkflowWithOptions(func(workflow.Context) error { once(); return nil }, workflow.RegisterOptions{Name: "tick"})
	require.NoError(t, w.Start())
	t.Cleanup(w.Stop)
	_, err := c.ScheduleClient().Create(t.Context(), client.ScheduleOptions{
		ID: "clock", TriggerImmediately: true, Action: &client.ScheduleWorkflowAction{Workflow: "tick", TaskQueue: queue},
	})
	require.NoError(t, err)
	select {
	case <-fired:
	case <-time.After(time.Minute):
		t.Fatal("the Schedule did not fire")
	}
}

func TestRetentionFollowsTheConfiguration(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for set, want := range map[time.Duration]time.Duration{0: defaultRetention, time.Hour: time.Hour} {
		s := start(t, Config{Dir: dir, Retention: set})
		reply, err := dial(t, s.ClientOptions()).WorkflowService().DescribeNamespace(t.Context(),
			&workflowservice.DescribeNamespaceRequest{Namespace: Namespace})
		require.NoError(t, err)
		assert.Equal(t, want, reply.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration())
		require.NoError(t, s.Stop())
	}
}

func TestFolderInUseIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	start(t, Config{Dir: dir})
	_, err := Start(t.Context(), Config{Dir: dir})
	assert.ErrorContains(t, err, "another Howdah is using")
}

func TestOtherSchemaIsRefused(t *testing.T) {
	t.Parallel()
	for statement, want := range map[string]string{
		"UPDATE schema_version SET curr_version = '9.9' WHERE db_name = 'main'":       "version 9.9 of Temporal's main schema",
		"UPDATE schema_version SET curr_version = '9.9' WHERE db_name = 'visibility'": "version 9.9 of Temporal's visibility schema",
		"DROP TABLE schema_version": "was not made by Howdah",
	} {
		dir := t.TempDir()
		_, err := prepareDatabase(t.Context(), dir, time.Hour)
		require.NoError(t, err)
		db, err := sql.Open("sqlite", filepath.Join(dir, databaseFile))
		require.NoError(t, err)
		_, err = db.Exec(statement)
		require.NoError(t, err)
		require.NoError(t, db.Close())

		_, err = Start(t.Context(), Config{Dir: dir})
		assert.ErrorContains(t, err, want)
	}
}

func TestStopMayFollowStartAtOnce(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for range 10 {
		require.NoError(t, start(t, Config{Dir: dir}).Stop())
	}
}
