package worker

import (
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"howdah/internal/job"
	"howdah/internal/launcher"
	"howdah/internal/store"
	"howdah/test/harness"
	"howdah/worker/settings"
	"howdah/workflows"
)

// These tests need a hand on Temporal itself. All others go through the real programs, under test/.

func TestMain(m *testing.M) {
	launcher.RunIfAsked()
	m.Run()
}

func startProcess(t *testing.T) *Process {
	flags := pflag.NewFlagSet("", pflag.PanicOnError)
	flags.String("state-dir", "", "")
	flags.String("listen", "", "")
	require.NoError(t, flags.Parse([]string{"--state-dir", t.TempDir(), "--listen", "127.0.0.1:0"}))
	s, _, err := settings.Load(flags)
	require.NoError(t, err)
	p, err := Start(t.Context(), s, s.StateDir, nil, slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.Close()) })
	return p
}

func (p *Process) run(t *testing.T, root string, pairs ...string) job.ID {
	properties := harness.Properties(append([]string{"user.name=tester", "dir=" + root, "oozie.wf.application.path=" + root}, pairs...)...)
	id, _, err := p.engine.Submit(t.Context(), properties, true)
	require.NoError(t, err)
	return id
}

func (p *Process) finish(t *testing.T, id job.ID) (job.Workflow, map[string]job.Action) {
	w, err := p.engine.Await(t.Context(), id, job.Workflow.Stopped)
	require.NoError(t, err)
	return w, p.actions(t, id)
}

func (p *Process) actions(t *testing.T, id job.ID) map[string]job.Action {
	list, err := p.store.Actions(t.Context(), id, store.Everything)
	require.NoError(t, err)
	actions := map[string]job.Action{}
	for _, action := range list {
		actions[action.Name] = action
	}
	return actions
}

var hangingChild = map[string]string{
	"workflow.xml": harness.Workflow("call", harness.Action("call",
		`<sub-workflow><app-path>${dir}/child</app-path><propagate-configuration/></sub-workflow>`, "end")),
	"child/workflow.xml": harness.Workflow("hang", harness.Action("hang", harness.Sh("mkfifo ${dir}/alive; exec sleep 3600 3<> ${dir}/alive"), "end")),
}

// alive reports whether hangingChild's script holds its pipe open.
func alive(root string) bool {
	pipe, err := os.OpenFile(filepath.Join(root, "alive"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	return err == nil && pipe.Close() == nil
}

func TestAJobThatIsEndedInTemporalStopsItsWorkAndTellsItsParent(t *testing.T) {
	p := startProcess(t)
	for how, want := range map[string]job.Status{"terminated": job.Failed, "cancelled": job.Killed} {
		root := harness.Files(t, hangingChild)
		parent := p.run(t, root)
		harness.Eventually(t, "the script", func() bool { return alive(root) && p.actions(t, parent)["call"].Child() != "" })
		child := p.actions(t, parent)["call"].Child()
		if how == "terminated" {
			require.NoError(t, p.engine.Temporal.TerminateWorkflow(t.Context(), string(child), "", "a test"))
			// The reconciler would notice within a minute. A command does so at once.
			effect, err := p.engine.Command(t.Context(), child, job.Suspend, "tester")
			require.NoError(t, err)
			assert.Equal(t, job.Effect{Status: job.Failed}, effect)
		} else {
			require.NoError(t, p.engine.Temporal.CancelWorkflow(t.Context(), string(child), ""))
		}
		_, actions := p.finish(t, parent)
		assert.Equal(t, string(want), actions["call"].External.Status)
		w, actions := p.finish(t, child)
		assert.Contains(t, w.Cause.Text, how)
		assert.Equal(t, job.ActionKilled, actions["hang"].Status)
		assert.False(t, alive(root))
	}
}

func TestAJobThatTemporalNeverHeardOfIsStartedOnce(t *testing.T) {
	p := startProcess(t)
	root := harness.Files(t, map[string]string{"workflow.xml": harness.Workflow("a", harness.Action("a", harness.Sh("echo ran >> ${dir}/ran"), "end"))})
	id, _, err := p.engine.Submit(t.Context(), harness.Properties("user.name=tester", "dir="+root, "oozie.wf.application.path="+root), false)
	require.NoError(t, err)
	// This is all that a start has done when a crash comes between the store and Temporal.
	_, err = p.store.StartPrepared(t.Context(), id)
	require.NoError(t, err)
	w, _ := p.finish(t, id)
	assert.Equal(t, job.Succeeded, w.Status)
	require.NoError(t, p.engine.Temporal.GetWorkflow(t.Context(), string(id), "").Get(t.Context(), nil))

	// A start that arrives late finds the run bound, and leaves.
	late, err := p.engine.Temporal.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{ID: string(id), TaskQueue: taskQueue},
		workflows.JobType, workflows.Input{RunKey: w.RunKey})
	require.NoError(t, err)
	require.NoError(t, late.Get(t.Context(), nil))
	after, _ := p.finish(t, id)
	assert.Equal(t, w, after)
	ran, err := os.ReadFile(filepath.Join(root, "ran"))
	require.NoError(t, err)
	assert.Equal(t, "ran\n", string(ran))
}
