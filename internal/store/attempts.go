package store

import (
	"context"
	"errors"

	"howdah/internal/job"
)

// ErrStopped refuses to record more work for an attempt that has ended, or whose job has.
var ErrStopped = errors.New("the attempt has been stopped")

type attemptRow struct {
	Node   string
	Number int
	Runner string
	Sealed []byte
}

// Attempt returns the record of an attempt.
func (s *Store) Attempt(ctx context.Context, key job.AttemptKey) (job.Attempt, error) {
	var row attemptRow
	if err := s.read(ctx).get(&row, `SELECT runner, sealed FROM attempts WHERE job_id = ? AND run = ? AND node = ? AND number = ?`,
		key.ID, key.Run, key.Node, key.Number); err != nil {
		return job.Attempt{}, err
	}
	a := job.Attempt{AttemptKey: key, Runner: row.Runner}
	err := s.unseal(row.Sealed, &a)
	return a, err
}

// SaveAttempt claims an attempt or notes its progress, before the work that follows from it.
// With an outcome it ends the attempt, which it may do after the job's end too. The first outcome stands.
func (s *Store) SaveAttempt(ctx context.Context, a job.Attempt) error {
	sealed, err := s.seal(a)
	if err != nil {
		return err
	}
	return s.write(ctx, func(tx session) error {
		if a.Outcome == nil {
			err := tx.get(new(int), `SELECT 1 FROM workflow_jobs WHERE id = ? AND run = ? AND status IN ('RUNNING', 'SUSPENDED')`+s.shareLock, a.ID, a.Run)
			if errors.Is(err, ErrNotFound) {
				return ErrStopped
			} else if err != nil {
				return err
			}
		}
		saved, err := tx.exec(`INSERT INTO attempts (job_id, run, node, number, runner, ended, sealed) VALUES (?, ?, ?, ?, ?, ?, ?)
			ON CONFLICT (job_id, run, node, number) DO UPDATE SET runner = excluded.runner, ended = excluded.ended, sealed = excluded.sealed
			WHERE attempts.ended = 0`, a.ID, a.Run, a.Node, a.Number, a.Runner, toMicros(a.Ended), sealed)
		if err == nil && !saved {
			return ErrStopped
		}
		return err
	})
}

// OpenAttempts lists a run's attempts that have no outcome. Only their keys and runners are filled in.
func (s *Store) OpenAttempts(ctx context.Context, run job.RunKey) ([]job.Attempt, error) {
	return s.attempts(ctx, run, `SELECT node, number, runner FROM attempts WHERE job_id = ? AND run = ? AND ended = 0`)
}

// AwaitedAttempts lists the attempts whose end the job has not yet heard of. Only their keys and runners are filled in.
func (s *Store) AwaitedAttempts(ctx context.Context, run job.RunKey) ([]job.Attempt, error) {
	// CROSS JOIN makes SQLite begin with the few awaited actions, not with all the run's attempts.
	return s.attempts(ctx, run, `SELECT t.node, t.number, t.runner FROM workflow_actions a CROSS JOIN attempts t
		WHERE a.job_id = ? AND a.awaited > 0 AND t.job_id = a.job_id AND t.run = ? AND t.node = a.name AND t.number = a.awaited`)
}

func (s *Store) attempts(ctx context.Context, run job.RunKey, query string) ([]job.Attempt, error) {
	var rows []attemptRow
	if err := s.read(ctx).list(&rows, query, run.ID, run.Run); err != nil {
		return nil, err
	}
	return convert(rows, func(row attemptRow) (job.Attempt, error) {
		return job.Attempt{AttemptKey: job.AttemptKey{RunKey: run, Node: row.Node, Number: row.Number}, Runner: row.Runner}, nil
	})
}
