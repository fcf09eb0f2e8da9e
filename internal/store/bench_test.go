package store

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"howdah/internal/job"
)

// BenchmarkStep is the store's part of one step of a chain.
func BenchmarkStep(b *testing.B) {
	s, err := OpenSQLite(b.Context(), filepath.Join(b.TempDir(), "db"), testKey)
	require.NoError(b, err)
	key := job.RunKey{ID: "j"}
	_, err = s.CreateWorkflow(b.Context(), runOf(job.Workflow{RunKey: key, Status: job.Running}))
	require.NoError(b, err)
	for i := 0; b.Loop(); i++ {
		_, err := s.Action(b.Context(), key.ID, fmt.Sprint(i+1))
		require.ErrorIs(b, err, ErrNotFound)
		_, err = s.Advance(b.Context(), Progress{RunKey: key, Execution: "e", Status: job.Running, Actions: []job.Action{
			actionIn(fmt.Sprint(i), job.ActionOK), actionIn(fmt.Sprint(i+1), job.ActionRunning),
		}}, int64(i))
		require.NoError(b, err)
	}
	require.NoError(b, s.Close())
}
