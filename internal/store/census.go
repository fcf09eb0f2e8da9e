package store

import (
	"context"

	"howdah/internal/job"
)

// Tally is how many jobs of one kind have one status.
type Tally struct {
	Kind   job.Kind
	Status job.Status
	Jobs   int
}

// Census counts all jobs.
func (s *Store) Census(ctx context.Context) (tallies []Tally, err error) {
	err = s.read(ctx).list(&tallies, `SELECT 'W' AS kind, status, CAST(sum(jobs) AS BIGINT) AS jobs FROM workflow_tallies
		WHERE named = 0 GROUP BY status
		UNION ALL SELECT kind, status, count(*) AS jobs FROM scheduled_jobs GROUP BY kind, status`)
	return tallies, err
}

// Backlog is a queue of the outbox, with the number of its entries.
type Backlog struct {
	Queue
	Entries int
}

// Backlogs lists what the outbox has yet to send.
func (s *Store) Backlogs(ctx context.Context) (backlogs []Backlog, err error) {
	err = s.read(ctx).list(&backlogs, `SELECT kind, name, count(*) AS entries FROM outbox GROUP BY kind, name ORDER BY kind, name`)
	return backlogs, err
}

// JobIDs returns the ids on a page of a list of jobs, and how many match in all.
func (s *Store) JobIDs(ctx context.Context, kind job.Kind, filter Filter, page Page) (ids []job.ID, total int, err error) {
	where, args := filter.where()
	if kind == job.KindWorkflow {
		total, err = s.read(ctx).countWorkflows(filter)
	} else {
		where, args = where+" AND kind = ?", append(args, kind)
		err = s.read(ctx).get(&total, `SELECT count(*) FROM scheduled_jobs`+where, args...)
	}
	if err == nil {
		err = s.read(ctx).list(&ids, `SELECT id FROM `+jobTable(kind)+where+filter.order()+` LIMIT ? OFFSET ?`, append(args, page.Limit, page.Skip)...)
	}
	return ids, total, err
}
