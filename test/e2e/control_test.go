package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/test/harness"
)

// hang notes its process id in the file "pids", and never ends by itself.
var hang = harness.Sh("echo $$ >> ${dir}/pids; exec sleep 3600")

// gated notes that it ran, and ends once the file "gate" exists.
var gated = harness.Sh("echo ran >> ${dir}/ran; until [ -e ${dir}/gate ]; do sleep 0.02; done; echo answer=42")

func awaitPIDs(t *testing.T, root string, count int) {
	harness.Eventually(t, "the scripts to begin", func() bool { return len(lines(t, filepath.Join(root, "pids"))) == count })
}

func assertDead(t *testing.T, root string) {
	t.Helper()
	pids := lines(t, filepath.Join(root, "pids"))
	require.NotEmpty(t, pids)
	for _, text := range pids {
		pid, err := strconv.Atoi(text)
		require.NoError(t, err)
		assert.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH, "process %d is alive", pid)
	}
}

func command(t *testing.T, s *harness.Server, id job.ID, c job.Command) job.Effect {
	t.Helper()
	effect, err := s.Command(t.Context(), id, c)
	require.NoError(t, err)
	return effect
}

func TestControl(t *testing.T) {
	t.Parallel()
	s := harness.StartServer(t, "")
	call := `<sub-workflow><app-path>${root}/child</app-path><propagate-configuration/></sub-workflow>`

	t.Run("a time limit kills the work and takes the error edge", func(t *testing.T) {
		root := harness.Files(t, map[string]string{"workflow.xml": harness.Workflow("slow", harness.Action("slow", hang, "end"))})
		info, actions := s.Finish(s.Run(root, "howdah.action.timeout=3s"))
		assert.Equal(t, job.Killed, info.Status)
		assert.Equal(t, job.ActionError, actions["slow"].Status)
		assert.Equal(t, "HW001", *actions["slow"].ErrorCode)
		assert.Equal(t, "fail", *actions["slow"].Transition)
		assertDead(t, root)
	})

	t.Run("an action's own limit beats the job's, and reaches into a sub-workflow", func(t *testing.T) {
		limited := `<sub-workflow><app-path>${root}/child</app-path><configuration>
			<property><name>dir</name><value>${dir}</value></property>
			<property><name>howdah.action.timeout</name><value>${limit}</value></property></configuration></sub-workflow>`
		root := harness.Files(t, map[string]string{
			"workflow.xml": harness.Workflow("call", harness.Action("call", limited, "end")),
			"child/workflow.xml": harness.Workflow("slow", harness.Action("slow", strings.Replace(hang, "<exec>",
				"<configuration><property><name>howdah.action.timeout</name><value>0</value></property></configuration><exec>", 1), "end")),
		})
		_, actions := s.Finish(s.Run(root, "howdah.action.timeout=90m", "limit=3s"))
		assert.Equal(t, "HW001", *actions["call"].ErrorCode)
		child, inner := s.Info(job.ID(*actions["call"].ExternalID))
		assert.Equal(t, job.Killed, child.Status)
		assert.Equal(t, job.ActionKilled, inner["slow"].Status)
		assertDead(t, root)
	})

	t.Run("kill stops every process before a rerun may begin", func(t *testing.T) {
		root := harness.Files(t, map[string]string{
			"workflow.xml": harness.Fork(3, func(i int) string { return []string{hang, hang, call}[i] }),
			"child/workflow.xml": harness.Workflow("deaf", harness.Action("deaf",
				harness.Sh("trap '' TERM; echo $$ >> ${dir}/pids; while :; do sleep 1; done"), "end")),
		})
		id := s.Run(root)
		awaitPIDs(t, root, 3)
		assert.Equal(t, job.Effect{Status: job.Killed, Changed: true}, command(t, s, id, job.Kill))
		assert.Equal(t, job.Effect{Status: job.Killed}, command(t, s, id, job.Kill))

		require.NoError(t, os.WriteFile(filepath.Join(root, "workflow.xml"), []byte(harness.Workflow("end")), 0o644))
		_, err := s.Rerun(t.Context(), id, harness.Properties())
		require.NoError(t, err)
		assertDead(t, root)
		info, _ := s.Finish(id)
		assert.Equal(t, job.Succeeded, info.Status)
		assert.Equal(t, 1, info.Run)
	})

	t.Run("work that ends during a suspension is held, with its data", func(t *testing.T) {
		root := harness.Files(t, map[string]string{"workflow.xml": harness.Workflow("wait",
			harness.Action("wait", gated, "use"),
			harness.Action("use", `<fs><mkdir path="${root}/${wf:actionData('wait')['answer']}"/></fs>`, "end"))})
		id := s.Run(root)
		s.AwaitAction(id, "wait", job.ActionRunning)
		assert.Equal(t, job.Effect{Status: job.Running}, command(t, s, id, job.Resume))
		assert.Equal(t, job.Effect{Status: job.Suspended, Changed: true}, command(t, s, id, job.Suspend))
		require.NoError(t, os.WriteFile(filepath.Join(root, "gate"), nil, 0o644))
		s.AwaitAction(id, "wait", job.ActionDone)
		assert.NoDirExists(t, filepath.Join(root, "42"))

		assert.True(t, command(t, s, id, job.Resume).Changed)
		info, _ := s.Finish(id)
		assert.Equal(t, job.Succeeded, info.Status)
		assert.DirExists(t, filepath.Join(root, "42"))
	})

	t.Run("a suspension on one node of a fork holds the nodes beside it", func(t *testing.T) {
		root := harness.Files(t, map[string]string{"workflow.xml": harness.Fork(3, func(i int) string { return note(strconv.Itoa(i)) })})
		id := s.Run(root, "oozie.suspend.on.nodes=a1")
		harness.Eventually(t, "the job to be suspended", func() bool {
			info, _ := s.Info(id)
			return info.Status == job.Suspended
		})
		_, actions := s.Info(id)
		for _, name := range []string{"a0", "a1", "a2"} {
			assert.Equal(t, job.ActionPrep, actions[name].Status, name)
		}

		command(t, s, id, job.Resume)
		info, _ := s.Finish(id)
		assert.Equal(t, job.Succeeded, info.Status)
		assert.ElementsMatch(t, []string{"0", "1", "2"}, lines(t, filepath.Join(root, "ran")))
	})

	t.Run("a launcher that vanishes is an unknown outcome, and is not run again", func(t *testing.T) {
		root := harness.Files(t, map[string]string{"workflow.xml": harness.Workflow("lost",
			harness.Action("lost", harness.Sh("echo ran >> ${dir}/ran; kill -9 $PPID; sleep 3600"), "end"))})
		info, actions := s.Finish(s.Run(root))
		assert.Equal(t, job.Failed, info.Status)
		assert.Equal(t, "JA017", *actions["lost"].ErrorCode)
		assert.Len(t, lines(t, filepath.Join(root, "ran")), 1)
	})

	t.Run("a handler that two failed paths share runs once", func(t *testing.T) {
		broken := func(name string) string {
			return `<action name="` + name + `"><fs><move source="${root}/none" target="${root}/x"/></fs><ok to="join"/><error to="handle"/></action>`
		}
		for next, want := range map[string]job.Status{"fail": job.Killed, "join": job.Failed} {
			root := harness.Files(t, map[string]string{"workflow.xml": harness.Workflow("fork",
				`<fork name="fork"><path start="a"/><path start="b"/></fork>`, broken("a"), broken("b"),
				harness.Action("handle", note("handle"), next), `<join name="join" to="end"/>`)})
			info, _ := s.Finish(s.Run(root))
			assert.Equal(t, want, info.Status)
			assert.Equal(t, []string{"handle"}, lines(t, filepath.Join(root, "ran")))
		}
	})

	t.Run("howdah run uses the server that holds the state folder", func(t *testing.T) {
		root := harness.Files(t, map[string]string{"workflow.xml": harness.Workflow("end")})
		id, _, wait := startRun(t, s.StateDir, root)
		require.NoError(t, wait())
		info, _ := s.Info(job.ID(id))
		assert.Equal(t, job.Succeeded, info.Status)
		assert.NoDirExists(t, filepath.Join(s.StateDir, "runs"))
	})

	t.Run("a second server is refused the state folder", func(t *testing.T) {
		output, err := harness.Howdah(t, s.StateDir, "server", "--listen", "127.0.0.1:0").CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(output), "another howdah process is using it")
	})
}

func TestAServerTakesUpItsJobsAfterAnyEnd(t *testing.T) {
	t.Parallel()
	s := harness.StartServer(t, "")
	root := harness.Files(t, map[string]string{"workflow.xml": harness.Workflow("wait", harness.Action("wait", gated, "end"))})
	id := s.Run(root)
	harness.Eventually(t, "the script to begin", func() bool { return len(lines(t, filepath.Join(root, "ran"))) > 0 })
	s.Stop()
	s.Start()
	harness.Eventually(t, "the action to be awaited", func() bool {
		_, actions := s.Info(id)
		return actions["wait"].ExternalID != nil
	})
	s.Kill()
	require.NoError(t, os.WriteFile(filepath.Join(root, "gate"), nil, 0o644))
	s.Start()

	info, actions := s.Finish(id)
	assert.Equal(t, job.Succeeded, info.Status)
	assert.Equal(t, "answer=42\n", *actions["wait"].Data)
	assert.Len(t, lines(t, filepath.Join(root, "ran")), 1)
	assert.NotContains(t, s.Log.String(), "level=ERROR")
}

func TestAKillOutlivesTheServer(t *testing.T) {
	t.Parallel()
	s := harness.StartServer(t, "")
	root := harness.Files(t, map[string]string{"workflow.xml": harness.Workflow("deaf",
		harness.Action("deaf", harness.Sh("trap '' TERM; echo $$ >> ${dir}/pids; while :; do sleep 1; done"), "end"))})
	id := s.Run(root)
	awaitPIDs(t, root, 1)
	command(t, s, id, job.Kill)
	s.Kill()
	s.Start()
	info, _ := s.Finish(id)
	assert.Equal(t, job.Killed, info.Status)
	assertDead(t, root)
}

func TestCtrlCKillsTheJob(t *testing.T) {
	t.Parallel()
	root := harness.Files(t, map[string]string{"workflow.xml": harness.Fork(2, func(int) string { return hang })})
	run := harness.Howdah(t, t.TempDir(), "run", root, "-D", "dir="+root)
	output := new(harness.Buffer)
	run.Stdout, run.Stderr = output, output
	require.NoError(t, run.Start())
	awaitPIDs(t, root, 2)
	require.NoError(t, run.Process.Signal(os.Interrupt))

	require.Error(t, run.Wait())
	assert.Regexp(t, `(?m)^KILLED +test: killed by `, output.String())
	assertDead(t, root)
}

// A child that succeeds just as its parent is killed is recorded first as killed and then as OK.
func TestRunFollowsChildrenThatRaceAKillNode(t *testing.T) {
	t.Parallel()
	root := harness.Files(t, map[string]string{
		"workflow.xml": harness.Fork(12, func(i int) string {
			return `<sub-workflow><app-path>${wf:appPath()}/` + []string{"bad", "good"}[min(i, 1)] + `.xml</app-path></sub-workflow>`
		}),
		"good.xml": harness.Chain(3, func(int) string { return "<fs/>" }),
		"bad.xml":  harness.Workflow("fail"),
	})
	output, err := harness.Howdah(t, t.TempDir(), "run", root).CombinedOutput()
	require.Error(t, err)
	assert.Regexp(t, `(?m)^KILLED +test at fail: a0 failed$`, string(output))
}
