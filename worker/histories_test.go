package worker

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/proxy"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"howdah/internal/job"
	"howdah/test/harness"
	"howdah/workflows"
)

var record = flag.Bool("record", false, "add the histories that workflows/testdata lacks")

// histories returns the histories of a Temporal workflow that has closed, in clear, with the first execution first.
func (p *Process) histories(t *testing.T, id string) (all []*historypb.History) {
	ctx := t.Context()
	require.NoError(t, p.engine.Temporal.GetWorkflow(ctx, id, "").Get(ctx, nil))
	for runID := ""; runID != "" || all == nil; {
		history := new(historypb.History)
		request := &workflowservice.GetWorkflowExecutionHistoryRequest{
			Namespace: p.temporal.Namespace, Execution: &commonpb.WorkflowExecution{WorkflowId: id, RunId: runID},
			HistoryEventFilterType: enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT,
		}
		for more := true; more; more = len(request.NextPageToken) > 0 {
			page, err := p.engine.Temporal.WorkflowService().GetWorkflowExecutionHistory(ctx, request)
			require.NoError(t, err)
			history.Events, request.NextPageToken = append(history.Events, page.GetHistory().GetEvents()...), page.GetNextPageToken()
		}
		require.NoError(t, proxy.VisitPayloads(ctx, history, proxy.VisitPayloadsOptions{
			Visitor: func(_ *proxy.VisitPayloadsContext, payloads []*commonpb.Payload) (decoded []*commonpb.Payload, err error) {
				for _, payload := range payloads {
					if payload, err = p.codec.Decode(ctx, payload); err != nil {
						return nil, err
					}
					payload.Data = testFolder.ReplaceAll(payload.Data, []byte("/test"))
					decoded = append(decoded, payload)
				}
				return decoded, nil
			},
		}))
		all = append([]*historypb.History{history}, all...)
		runID = history.Events[0].GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId()
	}
	return all
}

// What would tie a recorded history to the machine that made it.
var (
	testFolder = regexp.MustCompile(regexp.QuoteMeta(filepath.Clean(os.TempDir())) + `/Test\w+`)
	identity   = regexp.MustCompile(`"(identity|name)": *"[^"]*(@|:[0-9a-f]{8}-)[^"]*"`)
)

// replay holds a job's histories to the workflow code, as a worker that takes the job over would.
func (p *Process) replay(t *testing.T, id job.ID) []*historypb.History {
	histories := p.histories(t, string(id))
	for _, history := range histories {
		replayer := worker.NewWorkflowReplayer()
		workflows.Register(replayer)
		require.NoError(t, replayer.ReplayWorkflowHistory(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), history))
	}
	return histories
}

// keep replays a job and, with -record, adds its histories to those that every later release must replay.
func (p *Process) keep(t *testing.T, name string, id job.ID) {
	for i, history := range p.replay(t, id) {
		file := filepath.Join("..", "workflows", "testdata", fmt.Sprintf("%s-%d.json.gz", name, i+1))
		if _, err := os.Stat(file); err == nil || !*record {
			continue
		}
		text, err := temporalproto.CustomJSONMarshalOptions{Indent: " "}.Marshal(history)
		require.NoError(t, err)
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, err = writer.Write(identity.ReplaceAll(text, []byte(`"$1": "worker"`)))
		require.NoError(t, err)
		require.NoError(t, writer.Close())
		require.NoError(t, os.WriteFile(file, packed.Bytes(), 0o644))
	}
}

func TestWorkflowJobsReplay(t *testing.T) {
	p := startProcess(t)
	run := func(definition string, pairs ...string) job.ID {
		return p.run(t, harness.Files(t, map[string]string{"workflow.xml": definition}), pairs...)
	}
	command := func(id job.ID, command job.Command) {
		effect, err := p.engine.Command(t.Context(), id, command, "tester")
		require.NoError(t, err)
		require.True(t, effect.Changed)
	}
	await := func(id job.ID, node string, met func(job.Action) bool) {
		harness.Eventually(t, node, func() bool { return met(p.actions(t, id)[node]) })
	}
	awaited := func(a job.Action) bool { return a.Awaited > 0 }

	example, err := filepath.Abs("../examples/word-report")
	require.NoError(t, err)
	copied := filepath.Join(t.TempDir(), "word-report")
	require.NoError(t, os.CopyFS(copied, os.DirFS(example)))
	pipeline := p.run(t, copied, "output=file://"+t.TempDir())
	long := run(harness.Chain(2300, func(int) string { return "<fs/>" }))
	retried := run(harness.Workflow("a", `<action name="a" retry-max="2" retry-interval="0">`+harness.Sh("exit 3")+`<ok to="end"/><error to="fail"/></action>`))
	timedOut := run(harness.Workflow("a", harness.Action("a", harness.Sh("sleep 3600"), "end")), "howdah.action.timeout=3s")
	transient := p.run(t, harness.Files(t, map[string]string{"site.xml": "<", "workflow.xml": harness.Workflow("a", harness.Action("a",
		`<shell xmlns="uri:oozie:shell-action:1.0"><job-xml>site.xml</job-xml><exec>true</exec></shell>`, "end"))}),
		"oozie.wf.action.max.retries=1", "oozie.wf.action.retry.interval=1")
	gate := harness.Files(t, map[string]string{"workflow.xml": harness.Fork(2, func(int) string {
		return harness.Sh("until [ -e ${dir}/gate ]; do sleep 0.05; done")
	})})
	commanded := p.run(t, gate)
	killed := p.run(t, harness.Files(t, hangingChild))

	await(commanded, "a1", awaited)
	require.NoError(t, p.engine.Temporal.SignalWorkflow(t.Context(), string(commanded), "", workflows.WakeSignal, nil))
	command(commanded, job.Suspend)
	require.NoError(t, os.WriteFile(filepath.Join(gate, "gate"), nil, 0o644))
	await(commanded, "a0", func(a job.Action) bool { return a.Status == job.ActionDone })
	command(commanded, job.Resume)
	await(killed, "call", func(a job.Action) bool { return a.Child() != "" })
	killedChild := p.actions(t, killed)["call"].Child()
	await(killedChild, "hang", awaited)
	command(killed, job.Kill)
	await(transient, "a", func(a job.Action) bool { return a.Status == job.StartManual })
	command(transient, job.Kill)

	require.Equal(t, 2, len(p.histories(t, string(long))), "the chain must be long enough to continue as new")
	_, actions := p.finish(t, pipeline)
	for name, id := range map[string]job.ID{
		"pipeline": pipeline, "sub-workflow": actions["publish"].Child(), "continued": long, "user-retry": retried, "time-limit": timedOut,
		"transient": transient, "suspended-and-woken": commanded, "killed-parent": killed, "killed-child": killedChild,
	} {
		t.Run(name, func(t *testing.T) { p.keep(t, "job-"+name, id) })
	}
}
