package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"howdah/internal/hint"
	"howdah/internal/job"
	"howdah/internal/sla"
)

// An SLA is judged in the transaction that changes its job, and by JudgeOverdue when a deadline passes without one.
// Either holds the lock on the job's row, and posts the alert with the verdict, so that each miss is posted once.

// slas is what the store keeps in memory for SLAs.
type slas struct {
	alert     func(sla.Record, sla.Event) []Entry
	deadlines hint.Hub[struct{}]
}

// AlertWith says what to post for a miss that should be mailed. Without it nothing is. Call it before the store is in use.
func (s *Store) AlertWith(alert func(sla.Record, sla.Event) []Entry) { s.slas.alert = alert }

// WatchDeadlines gives a hint whenever this process has stored an SLA that has a deadline.
func (s *Store) WatchDeadlines() *hint.Watch { return s.slas.deadlines.Watch(struct{}{}) }

// NextDeadline returns the earliest deadline of any SLA, or the zero time.
func (s *Store) NextDeadline(ctx context.Context) (time.Time, error) {
	var due micros
	err := s.read(ctx).get(&due, `SELECT COALESCE(MIN(due), 0) FROM slas WHERE due > 0`)
	return due.time(), err
}

// JudgeOverdue judges a batch of the SLAs whose deadline has passed.
func (s *Store) JudgeOverdue(ctx context.Context) (err error) {
	const batch = 200
	var ids []string
	if err := s.read(ctx).list(&ids, `SELECT id FROM slas WHERE due > 0 AND due < ? ORDER BY due LIMIT ?`, now(), batch); err != nil {
		return err
	}
	byJob := map[job.ID][]string{}
	for _, id := range ids {
		owner, _ := job.SplitID(id)
		byJob[owner] = append(byJob[owner], id)
	}
	for owner, ids := range byJob {
		err = errors.Join(err, s.write(ctx, func(tx session) error {
			err := s.lockJob(tx, owner)
			if errors.Is(err, ErrNotFound) {
				// The job is being purged.
				_, err = tx.exec(`DELETE FROM slas WHERE job_id = ?`, owner)
				return err
			}
			for i := 0; err == nil && i < len(ids); i++ {
				err = s.judgeAgain(tx, ids[i])
			}
			return err
		}))
	}
	return err
}

func (s *Store) lockJob(tx session, id job.ID) error {
	table := "workflow_jobs"
	if id.Kind() == job.KindCoordinator {
		table = "scheduled_jobs"
	}
	return tx.get(new(int), `SELECT 1 FROM `+table+` WHERE id = ?`+s.updateLock, id)
}

func (s *Store) judgeAgain(tx session, id string) error {
	return s.reviseSLA(tx, id, func(r *sla.Record) error {
		if r.AppType != sla.CoordinatorAction {
			return nil
		}
		// The action's workflow may have started or ended in time without the coordinator having heard of it.
		action, err := s.slaAction(tx, id)
		if err != nil {
			return err
		}
		return observeCoordinatorAction(tx, r, &action)
	})
}

// reviseSLA changes and judges a record, if there is one.
func (s *Store) reviseSLA(tx session, id string, revise func(*sla.Record) error) error {
	records, err := unsealAll[sla.Record](s, tx, `SELECT sealed FROM slas WHERE id = ?`, id)
	if len(records) == 0 {
		return err
	}
	if err := revise(&records[0]); err != nil {
		return err
	}
	return s.judge(tx, records[0])
}

func unsealAll[Value any](s *Store, from session, query string, args ...any) ([]Value, error) {
	var rows [][]byte
	if err := from.list(&rows, query, args...); err != nil {
		return nil, err
	}
	return convert(rows, func(sealed []byte) (value Value, err error) {
		err = s.unseal(sealed, &value)
		return value, err
	})
}

// judge stores a record with the verdicts that it has come to, and posts their alerts.
func (s *Store) judge(tx session, r sla.Record) error {
	r.Modified = now().time()
	if r.Created.IsZero() {
		r.Created = r.Modified
	}
	for _, event := range r.Judge(r.Modified) {
		if err := s.reportVerdict(tx, r, event); err != nil {
			return err
		}
		if s.slas.alert == nil || !r.Alerts(event) {
			continue
		}
		if err := s.post(tx, s.slas.alert(r, event)...); err != nil {
			return err
		}
	}
	if err := s.feed(tx, r.Feed()); err != nil {
		return err
	}
	return s.putSLA(tx, r)
}

func (s *Store) putSLA(tx session, r sla.Record) error {
	sealed, err := s.seal(r)
	if err != nil {
		return err
	}
	due, expected, actual := micros(0), int64(-1), int64(-1)
	if deadline, found := r.Deadline(); found {
		due, *tx.dated = toMicros(deadline), true
	}
	if r.MaxDuration != nil {
		expected = r.MaxDuration.Milliseconds()
	}
	if d, known := r.Duration(); known {
		actual = d.Milliseconds()
	}
	owner, _ := job.SplitID(r.ID)
	if _, err := tx.exec(`DELETE FROM slas WHERE id = ?`, r.ID); err != nil {
		return err
	}
	_, err = tx.exec(`INSERT INTO slas (id, job_id, parent_id, app_type, app_name, user_name, job_status, sla_status, duration_event,
		nominal, expected_start, expected_end, expected_duration, actual_start, actual_end, actual_duration, due, created, modified, sealed)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		r.ID, owner, r.ParentID, r.AppType, r.AppName, r.User, r.JobStatus, r.Status(), r.DurationEvent,
		toMicros(r.Nominal), nullable(r.ExpectedStart()), toMicros(r.ExpectedEnd()), expected, nullable(r.Started), nullable(r.Ended), actual,
		due, toMicros(r.Created), toMicros(r.Modified), sealed)
	return err
}

// nullable makes a time that there is not match no comparison.
func nullable(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMicro(), Valid: !t.IsZero()}
}
