package store

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/job"
)

func TestOnlyOneWorkerClaimsALaunch(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Store) {
		claim := job.Attempt{AttemptKey: job.AttemptKey{RunKey: createRunning(t, s, "j"), Node: "a", Number: 1}, Runner: "there"}
		var claimed atomic.Int32
		var racers sync.WaitGroup
		for range 8 {
			racers.Go(func() {
				if err := s.SaveAttemptIf(t.Context(), claim, func(stored job.Attempt) bool { return stored.Runner == "" }); err == nil {
					claimed.Add(1)
				} else {
					assert.ErrorIs(t, err, ErrChanged)
				}
			})
		}
		racers.Wait()
		assert.EqualValues(t, 1, claimed.Load())
	})
}

func TestNewsReachesOnlyAnActionThatAwaitsIt(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Store) {
		run := createRunning(t, s, "j")
		advanceJob(t, s, run, 1, job.Running, job.Action{Name: "a", Status: job.ActionRunning, Awaited: 2})
		note := func(attempt int, news job.External) job.External {
			require.NoError(t, s.NoteExternal(t.Context(), job.AttemptKey{RunKey: run, Node: "a", Number: attempt}, news))
			action, err := s.Action(t.Context(), "j", "a")
			require.NoError(t, err)
			return action.External
		}
		seen := readJob(t, s, "j").Version
		assert.Zero(t, note(1, job.External{ID: "old"}))
		assert.Equal(t, job.External{ID: "new"}, note(2, job.External{ID: "new"}))
		assert.Equal(t, job.External{ID: "new", Waiting: "down"}, note(2, job.External{Waiting: "down"}))
		changed, err := s.ActionsSince(t.Context(), "j", seen)
		require.NoError(t, err)
		assert.Len(t, changed, 1)

		advanceJob(t, s, run, 2, job.Running, actionIn("a", job.ActionOK))
		assert.Zero(t, note(2, job.External{ID: "late"}))
	})
}

func TestAFolderIsSpentOnceItsRunHasStopped(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Store) {
		run := createJob(t, s, job.Workflow{RunKey: job.RunKey{ID: "j"}, Status: job.Running, User: "etl"})
		for node, runner := range map[string]string{"a": "cluster", "b": "cluster", "c": "local"} {
			claim := job.Attempt{AttemptKey: job.AttemptKey{RunKey: run, Node: node, Number: 1}, Runner: runner, LeavesFolder: runner != "local"}
			require.NoError(t, s.SaveAttempt(t.Context(), claim))
		}
		spent := func() []Folder {
			folders, err := s.SpentFolders(t.Context())
			require.NoError(t, err)
			return folders
		}
		endJob(t, s, run, job.Killed, false)
		assert.Empty(t, spent())
		endJob(t, s, run, job.Killed, true)
		folders := spent()
		require.Len(t, folders, 1)
		assert.Equal(t, Folder{RunKey: run, Runner: "cluster", User: "etl", Made: folders[0].Made}, folders[0])
		require.NoError(t, s.ForgetFolder(t.Context(), folders[0]))
		assert.Empty(t, spent())
	})
}
