package store

import (
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/job"
)

func runOf(w job.Workflow) Run {
	return Run{Job: w, Setup: job.Setup{App: json.RawMessage(`{}`)}, Definition: []byte("<workflow-app/>")}
}

func createJob(t *testing.T, s *Store, w job.Workflow) job.RunKey {
	t.Helper()
	created, err := s.CreateWorkflow(t.Context(), runOf(w))
	require.NoError(t, err)
	require.True(t, created)
	return w.RunKey
}

func createRunning(t *testing.T, s *Store, id job.ID) job.RunKey {
	return createJob(t, s, job.Workflow{RunKey: job.RunKey{ID: id}, Status: job.Running})
}

func readJob(t *testing.T, s *Store, id job.ID) job.Workflow {
	t.Helper()
	w, err := s.Workflow(t.Context(), id)
	require.NoError(t, err)
	return w
}

// actionStates lists "name:status" in the job's order.
func actionStates(t *testing.T, s *Store, id job.ID) (states []string) {
	t.Helper()
	actions, err := s.Actions(t.Context(), id, Everything)
	require.NoError(t, err)
	for _, a := range actions {
		states = append(states, a.Name+":"+string(a.Status))
	}
	return states
}

func advanceJob(t *testing.T, s *Store, key job.RunKey, stamp int64, status job.Status, actions ...job.Action) job.Status {
	t.Helper()
	stored, err := s.Advance(t.Context(), Progress{RunKey: key, Execution: "e", Status: status, Actions: actions}, stamp)
	require.NoError(t, err)
	return stored
}

func endJob(t *testing.T, s *Store, key job.RunKey, status job.Status, stopped bool, actions ...job.Action) job.Status {
	t.Helper()
	stored, err := s.End(t.Context(), Progress{RunKey: key, Execution: "e", Status: status, Actions: actions}, stopped)
	require.NoError(t, err)
	return stored
}

func actionIn(name string, status job.ActionStatus) job.Action {
	return job.Action{Name: name, Status: status}
}

func TestOnlyOneExecutionBindsARun(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Store) {
		key := createRunning(t, s, "j")
		assert.Equal(t, job.ToStart, readJob(t, s, "j").Stage)
		again, err := s.CreateWorkflow(t.Context(), runOf(job.Workflow{RunKey: key, Status: job.Prep}))
		require.NoError(t, err)
		assert.False(t, again)

		var bound atomic.Int32
		var racers sync.WaitGroup
		for i := range 8 {
			racers.Go(func() {
				if _, err := s.Advance(t.Context(), Progress{RunKey: key, Execution: fmt.Sprint(i), Status: job.Running}, 1); err == nil {
					bound.Add(1)
				} else {
					assert.ErrorIs(t, err, ErrForeign)
				}
			})
		}
		racers.Wait()
		assert.EqualValues(t, 1, bound.Load())
		assert.Equal(t, job.Bound, readJob(t, s, "j").Stage)
	})
}

func TestALateWriteIsDropped(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Store) {
		key := createRunning(t, s, "j")
		advanceJob(t, s, key, 10, job.Running, actionIn("z", job.ActionRunning), actionIn("a", job.ActionRunning))
		seen := readJob(t, s, "j").Version
		advanceJob(t, s, key, 20, job.Suspended, actionIn("m", job.ActionPrep), actionIn("z", job.ActionOK))
		assert.Equal(t, job.Suspended, advanceJob(t, s, key, 10, job.Running, actionIn("z", job.ActionRunning)))
		assert.Equal(t, []string{"z:OK", "a:RUNNING", "m:PREP"}, actionStates(t, s, "j"))

		changed, err := s.ActionsSince(t.Context(), "j", seen)
		require.NoError(t, err)
		require.Len(t, changed, 2)
		assert.Equal(t, []string{"z", "m"}, []string{changed[0].Name, changed[1].Name})
		page, err := s.Actions(t.Context(), "j", Page{Skip: 1, Limit: 1})
		require.NoError(t, err)
		require.Len(t, page, 1)
		assert.Equal(t, "a", page[0].Name)
	})
}

func TestTheFirstEndStandsAndARerunWaitsForTheWorkToStop(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Store) {
		key := createRunning(t, s, "j")
		advanceJob(t, s, key, 1, job.Running, actionIn("a", job.ActionError), actionIn("b", job.ActionRunning), actionIn("c", job.UserRetry))
		assert.Equal(t, job.Killed, endJob(t, s, key, job.Killed, false))
		assert.Equal(t, job.Killed, advanceJob(t, s, key, 2, job.Running, actionIn("d", job.ActionRunning)))
		assert.Equal(t, []string{"a:ERROR", "b:KILLED", "c:KILLED"}, actionStates(t, s, "j"))

		next := runOf(job.Workflow{RunKey: job.RunKey{ID: "j", Run: 1}})
		rerun := func() bool {
			done, err := s.RerunWorkflow(t.Context(), next, []string{"a", "c"})
			require.NoError(t, err)
			return done
		}
		assert.False(t, rerun())
		assert.Equal(t, job.Killed, endJob(t, s, key, job.Succeeded, true, actionIn("b", job.ActionOK)))
		assert.True(t, readJob(t, s, "j").Stopped())
		assert.True(t, rerun())
		assert.False(t, rerun())

		w := readJob(t, s, "j")
		assert.Equal(t, []any{1, job.Running, job.ToStart, time.Time{}}, []any{w.Run, w.Status, w.Stage, w.Ended})
		assert.Equal(t, []string{"b:OK"}, actionStates(t, s, "j"))
		_, err := s.End(t.Context(), Progress{RunKey: key, Execution: "e", Status: job.Killed}, true)
		assert.ErrorIs(t, err, ErrForeign)
	})
}

func TestAnOrphanIsFailedOnlyIfItHasNotMovedOn(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Store) {
		key := createRunning(t, s, "j")
		advanceJob(t, s, key, 1, job.Running)
		stale := readJob(t, s, "j")
		advanceJob(t, s, key, 2, job.Running)
		orphaned, err := s.Orphan(t.Context(), stale, job.Cause{Text: "gone"})
		require.NoError(t, err)
		assert.False(t, orphaned)

		orphaned, err = s.Orphan(t.Context(), readJob(t, s, "j"), job.Cause{Text: "gone"})
		require.NoError(t, err)
		assert.True(t, orphaned)
		active, err := s.ActiveWorkflows(t.Context())
		require.NoError(t, err)
		require.Len(t, active, 1)
		assert.Equal(t, []any{job.Failed, job.ToStart, "gone"}, []any{active[0].Status, active[0].Stage, active[0].Cause.Text})
	})
}

func TestAttempts(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Store) {
		ctx, key := t.Context(), createRunning(t, s, "j")
		attempt := job.Attempt{AttemptKey: job.AttemptKey{RunKey: key, Node: "a", Number: 2}, Runner: "local", State: json.RawMessage(`1`)}
		require.NoError(t, s.SaveAttempt(ctx, attempt))
		awaited := func() []job.Attempt {
			attempts, err := s.AwaitedAttempts(ctx, key)
			require.NoError(t, err)
			return attempts
		}
		assert.Empty(t, awaited())
		advanceJob(t, s, key, 1, job.Running, job.Action{Name: "a", Status: job.ActionRunning, Awaited: 2})
		assert.Equal(t, []job.Attempt{{AttemptKey: attempt.AttemptKey, Runner: "local"}}, awaited())

		endJob(t, s, key, job.Killed, false)
		assert.ErrorIs(t, s.SaveAttempt(ctx, attempt), ErrStopped, "no work may be claimed once the job has ended")
		open, err := s.OpenAttempts(ctx, key)
		require.NoError(t, err)
		assert.Len(t, open, 1)

		attempt.Ended, attempt.Outcome = time.Now(), &job.Outcome{Data: map[string]string{"k": "first"}}
		require.NoError(t, s.SaveAttempt(ctx, attempt))
		attempt.Outcome = &job.Outcome{Killed: true}
		assert.ErrorIs(t, s.SaveAttempt(ctx, attempt), ErrStopped)
		stored, err := s.Attempt(ctx, attempt.AttemptKey)
		require.NoError(t, err)
		assert.Equal(t, &job.Outcome{Data: map[string]string{"k": "first"}}, stored.Outcome)
	})
}

func TestListingWorkflows(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Store) {
		for i, name := range []string{"load", "Load 100%", "数据", "load"} {
			createJob(t, s, job.Workflow{RunKey: job.RunKey{ID: job.ID(fmt.Sprint(i))}, AppName: name, User: fmt.Sprint("u", i%2), Status: job.Prep})
		}
		_, err := s.KillPrepared(t.Context(), "0", "by a test")
		require.NoError(t, err)
		for want, filter := range map[string]Filter{
			"3210": {},
			"320":  {Names: []string{"load", "数据"}},
			"3":    {Names: []string{"load"}, Statuses: []string{"PREP"}},
			"31":   {Users: []string{"u1"}},
			"310":  {Text: "LOAD"},
			"1":    {Text: "%"},
			"0321": {ByModified: true},
			"":     {CreatedTo: time.Unix(1, 0)},
		} {
			jobs, total, err := s.Workflows(t.Context(), filter, Everything)
			require.NoError(t, err)
			got := ""
			for _, w := range jobs {
				got += string(w.ID)
			}
			assert.Equal(t, want, got)
			assert.Len(t, want, total)
		}
		jobs, total, err := s.Workflows(t.Context(), Filter{}, Page{Skip: 3, Limit: 2})
		require.NoError(t, err)
		assert.Len(t, jobs, 1)
		assert.Equal(t, 4, total)
	})
}

func TestBlobsBelongToTheirOwner(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Store) {
		for range 2 {
			require.NoError(t, s.PutBlob(t.Context(), "j", "h", []byte{0, '1', 0xff}))
		}
		blob, err := s.Blob(t.Context(), "j", "h")
		require.NoError(t, err)
		assert.Equal(t, []byte{0, '1', 0xff}, blob)
		_, err = s.Blob(t.Context(), "other", "h")
		assert.ErrorIs(t, err, ErrNotFound)
	})
}
