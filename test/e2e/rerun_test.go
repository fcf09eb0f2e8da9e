package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/internal/wire"
	"howdah/test/harness"
)

func TestRerunOfFailedNodes(t *testing.T) {
	t.Parallel()
	s := harness.StartServer(t, "")
	needs := func(name, ok string) string {
		return harness.Action(name, `<fs><chmod path="${root}/`+name+`" permissions="755"/></fs>`, ok)
	}
	rerun := func(t *testing.T, id job.ID) (wire.Workflow, map[string]wire.Action) {
		_, err := s.Rerun(t.Context(), id, harness.Properties("oozie.wf.rerun.failnodes=true"))
		require.NoError(t, err)
		return s.Finish(id)
	}

	t.Run("the kill node tells of the new failure", func(t *testing.T) {
		root := harness.Files(t, map[string]string{"workflow.xml": harness.Workflow("first", needs("first", "second"), needs("second", "end"))})
		id := s.Run(root)
		_, actions := s.Finish(id)
		assert.Equal(t, "first failed", *actions["fail"].ErrorMessage)

		require.NoError(t, os.WriteFile(filepath.Join(root, "first"), nil, 0o644))
		info, actions := rerun(t, id)
		assert.Equal(t, job.Killed, info.Status)
		assert.Equal(t, "second failed", *actions["fail"].ErrorMessage)
	})

	t.Run("a skipped action keeps its record, and takes its edge as it is now", func(t *testing.T) {
		root := harness.Files(t, map[string]string{"workflow.xml": harness.Workflow("once", harness.Action("once", note("once"), "old"), needs("old", "end"))})
		id := s.Run(root)
		s.Finish(id)

		mended := harness.Workflow("once", harness.Action("once", note("once"), "new"),
			harness.Action("new", `<fs><mkdir path="${root}/went-to-${wf:transition('once')}"/></fs>`, "end"))
		require.NoError(t, os.WriteFile(filepath.Join(root, "workflow.xml"), []byte(mended), 0o644))
		info, actions := rerun(t, id)
		assert.Equal(t, job.Succeeded, info.Status)
		assert.Equal(t, "old", *actions["once"].Transition)
		assert.DirExists(t, filepath.Join(root, "went-to-new"))
		assert.Equal(t, []string{"once"}, lines(t, filepath.Join(root, "ran")))
	})
}
