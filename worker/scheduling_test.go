package worker

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"howdah/activities/scheduling"
	"howdah/coordinator/machine"
	"howdah/internal/job"
	"howdah/internal/store"
	"howdah/test/harness"
	"howdah/workflows"
)

// scheduledApp is a bundle of one coordinator. Its first two actions are in the past and wait for ${dir}/in/DAY, and their
// workflows then wait for ${dir}/gate.
func scheduledApp(t *testing.T, end string) (root string) {
	return harness.Files(t, map[string]string{
		"bundle.xml": `<bundle-app xmlns="uri:oozie:bundle:0.2" name="b"><coordinator name="c"><app-path>${dir}</app-path></coordinator></bundle-app>`,
		"coordinator.xml": `<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="c" frequency="${coord:days(1)}"
	start="2021-01-01T00:00Z" end="` + end + `" timezone="UTC">
<controls><throttle>2</throttle></controls>
<datasets><dataset name="in" frequency="${coord:days(1)}" initial-instance="2021-01-01T00:00Z" timezone="UTC">
	<uri-template>file://${dir}/in/${DAY}</uri-template><done-flag/></dataset></datasets>
<input-events><data-in name="in" dataset="in"><instance>${coord:current(0)}</instance></data-in></input-events>
<action><workflow><app-path>${dir}</app-path></workflow></action></coordinator-app>`,
		"workflow.xml": harness.Workflow("a", harness.Action("a", harness.Sh("until [ -e ${dir}/gate ]; do sleep 0.05; done"), "end")),
	})
}

func provide(t *testing.T, root string, names ...string) {
	for _, name := range names {
		require.NoError(t, os.MkdirAll(filepath.Join(root, name), 0o755))
	}
}

func (p *Process) schedule(t *testing.T, root string) job.ID {
	id, _, err := p.engine.SubmitCoordinator(t.Context(), harness.Properties("user.name=tester", "dir="+root, "oozie.coord.application.path="+root))
	require.NoError(t, err)
	return id
}

// awaitAction returns the action's workflow job.
func (p *Process) awaitAction(t *testing.T, id job.ID, number int, status job.Status) job.ID {
	var action store.CoordinatorAction
	harness.Eventually(t, string(status), func() bool {
		action, _ = p.store.CoordinatorAction(t.Context(), job.ActionKey{Coordinator: id, Number: number})
		return action.Status == status
	})
	return action.Workflow.ID
}

func (p *Process) finishScheduled(t *testing.T, id job.ID) job.Status {
	record, err := p.engine.AwaitScheduled(t.Context(), id, func(now store.Scheduled) bool { return !now.Active })
	require.NoError(t, err)
	return record.Status
}

func TestScheduledJobsReplay(t *testing.T) {
	p, ctx := startProcess(t), t.Context()
	command := func(id job.ID, command job.Command) {
		effect, err := p.engine.Command(ctx, id, command, "tester")
		require.NoError(t, err)
		require.True(t, effect.Changed)
	}
	root := scheduledApp(t, "2021-01-03T00:00Z")
	bundle, _, err := p.engine.SubmitBundle(ctx, harness.Properties("user.name=tester", "dir="+root, "oozie.bundle.application.path="+root), false)
	require.NoError(t, err)
	record, err := p.store.Bundle(ctx, bundle)
	require.NoError(t, err)
	commanded := record.State.Entries[0].ID
	provide(t, root, "in/01")
	workflow := p.awaitAction(t, commanded, 1, job.Running)
	command(bundle, job.Suspend)
	require.NoError(t, p.engine.Nudge(ctx, commanded, scheduling.Nudge{LookAtAll: true, Restart: true}))
	command(bundle, job.Resume)
	provide(t, root, "gate")
	p.awaitAction(t, commanded, 1, job.Succeeded)
	_, err = p.engine.OrderActions(ctx, commanded, []machine.Span{{First: 1, Last: 1}}, scheduling.Order{Order: machine.Order{Command: job.Rerun}}, false)
	require.NoError(t, err)
	provide(t, root, "in/02")
	require.Equal(t, job.Succeeded, p.finishScheduled(t, bundle))

	root = scheduledApp(t, "2090-01-01T00:00Z")
	continued := p.schedule(t, root)
	provide(t, root, "in/01")
	p.awaitAction(t, continued, 1, job.Running)
	tick, err := p.engine.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: taskQueue}, workflows.TickType, continued)
	require.NoError(t, err)
	harness.Eventually(t, "continue-as-new", func() bool {
		for range 100 {
			require.NoError(t, p.engine.Temporal.SignalWorkflow(ctx, string(continued), "", workflows.NudgeSignal, nil))
		}
		described, err := p.engine.Temporal.DescribeWorkflowExecution(ctx, string(continued), "")
		require.NoError(t, err)
		return described.GetWorkflowExecutionInfo().GetFirstRunId() != described.GetWorkflowExecutionInfo().GetExecution().GetRunId()
	})
	provide(t, root, "gate", "in/02")
	p.awaitAction(t, continued, 2, job.Succeeded)
	require.NoError(t, p.engine.Temporal.CancelWorkflow(ctx, string(continued), ""))
	require.Equal(t, job.Killed, p.finishScheduled(t, continued))

	for name, id := range map[string]job.ID{
		"bundle": bundle, "coordinator-commanded": commanded, "coordinator-continued": continued, "job-of-a-coordinator": workflow, "tick": job.ID(tick.GetID()),
	} {
		t.Run(name, func(t *testing.T) { p.keep(t, name, id) })
	}
}

func TestTerminatingInTemporalLosesNoAction(t *testing.T) {
	p, ctx := startProcess(t), t.Context()
	root := scheduledApp(t, "2021-01-03T00:00Z")
	id := p.schedule(t, root)
	provide(t, root, "in/01", "in/02")
	workflow := p.awaitAction(t, id, 1, job.Running)
	p.awaitAction(t, id, 2, job.Ready)
	for _, victim := range []job.ID{id, workflow} {
		require.NoError(t, p.engine.Temporal.TerminateWorkflow(ctx, string(victim), "", "a slip"))
	}
	// A command finds out at once what the reconciler would within a minute or two.
	_, err := p.engine.Command(ctx, workflow, job.Resume, "tester")
	require.NoError(t, err)
	p.awaitAction(t, id, 1, job.Failed)
	provide(t, root, "gate")
	assert.Equal(t, job.DoneWithError, p.finishScheduled(t, id))
	p.awaitAction(t, id, 2, job.Succeeded)
}

func TestARepeatedOrderIsObeyedOnce(t *testing.T) {
	p, ctx := startProcess(t), t.Context()
	root := scheduledApp(t, "2021-01-02T00:00Z")
	provide(t, root, "in/01", "gate")
	id := p.schedule(t, root)
	p.finishScheduled(t, id)
	for range 3 {
		effect, err := p.engine.Deliver(ctx, id, scheduling.Order{ID: "once", Order: machine.Order{Command: job.Rerun, Actions: []int{1}}})
		require.NoError(t, err)
		assert.Equal(t, job.Effect{Status: job.Running, Changed: true}, effect)
		p.finishScheduled(t, id)
	}
	runs, err := p.store.ActionWorkflows(ctx, job.ActionKey{Coordinator: id, Number: 1})
	require.NoError(t, err)
	assert.Len(t, runs, 2)
}
