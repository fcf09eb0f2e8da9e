package store

import (
	"context"

	"howdah/internal/job"
)

const selectActions = `SELECT name, status, ended, awaited, sealed FROM workflow_actions WHERE job_id = ?`

type actionRow struct {
	Name    string
	Status  job.ActionStatus
	Ended   micros
	Awaited int
	Sealed  []byte
}

func (s *Store) actionRow(a job.Action) (actionRow, error) {
	sealed, err := s.seal(a)
	return actionRow{Name: a.Name, Status: a.Status, Ended: toMicros(a.Ended), Awaited: a.Awaited, Sealed: sealed}, err
}

func (s *Store) action(row actionRow) (job.Action, error) {
	a := job.Action{Name: row.Name, Status: row.Status, Ended: row.Ended.time(), Awaited: row.Awaited}
	err := s.unseal(row.Sealed, &a)
	return a, err
}

// Action returns the record of one node.
func (s *Store) Action(ctx context.Context, id job.ID, name string) (job.Action, error) {
	var row actionRow
	if err := s.read(ctx).get(&row, selectActions+` AND name = ?`, id, name); err != nil {
		return job.Action{}, err
	}
	return s.action(row)
}

// Actions returns a page of a job's actions, in the order in which they were entered.
func (s *Store) Actions(ctx context.Context, id job.ID, page Page) ([]job.Action, error) {
	return s.actions(ctx, ` ORDER BY ordinal LIMIT ? OFFSET ?`, id, page.Limit, page.Skip)
}

// ActionsSince returns the actions that have changed since the job had that version, in the order of their last changes.
func (s *Store) ActionsSince(ctx context.Context, id job.ID, version int64) ([]job.Action, error) {
	return s.actions(ctx, ` AND version > ? ORDER BY version, ordinal`, id, version)
}

func (s *Store) actions(ctx context.Context, clauses string, args ...any) ([]job.Action, error) {
	var rows []actionRow
	if err := s.read(ctx).list(&rows, selectActions+clauses, args...); err != nil {
		return nil, err
	}
	return convert(rows, s.action)
}
