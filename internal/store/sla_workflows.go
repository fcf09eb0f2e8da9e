package store

import (
	"cmp"

	"howdah/internal/job"
	"howdah/internal/sla"
)

// slaInterest is in the audience of a run that has SLAs. The others pay nothing for them.
const slaInterest = "sla"

// registerRun replaces the SLAs of the run before, except those of the nodes that this one skips.
func (s *Store) registerRun(tx session, run Run) error {
	w, kept := run.Job, map[string]bool{}
	for _, node := range run.Setup.Skip {
		kept[w.ID.Action(node)] = true
	}
	var old []string
	var err error
	if w.Run > 0 {
		err = tx.list(&old, `SELECT id FROM slas WHERE job_id = ?`, w.ID)
	}
	for i := 0; err == nil && i < len(old); i++ {
		if !kept[old[i]] {
			_, err = tx.exec(`DELETE FROM slas WHERE id = ?`, old[i])
		}
	}
	for node, terms := range run.SLAs {
		r := sla.Record{
			ID: w.ID.Action(node), ParentID: string(w.ID), AppType: sla.WorkflowAction, AppName: w.AppName, User: w.User,
			Terms: terms, Actual: sla.Actual{JobStatus: string(job.Prep)},
		}
		switch {
		case err != nil || kept[r.ID]:
		case node == "":
			// It is judged when the run is announced, with its start.
			r.ID, r.ParentID, r.AppType = string(w.ID), w.ParentID, sla.WorkflowJob
			err = s.putSLA(tx, r)
		default:
			err = s.judge(tx, r)
		}
	}
	return err
}

// observeRun judges the SLAs that the events bear on.
func (s *Store) observeRun(tx session, events []Event) error {
	for _, event := range events {
		id, news := string(event.Job.ID), workflowActual(event.Job)
		if event.Action != nil {
			id, news = event.Job.ID.Action(event.Action.Name), actionActual(*event.Action)
		}
		if err := s.reviseSLA(tx, id, func(r *sla.Record) error { r.Observe(news); return nil }); err != nil {
			return err
		}
	}
	return nil
}

func workflowActual(w job.Workflow) sla.Actual {
	return sla.Actual{JobStatus: string(w.Status), Started: w.Started, Ended: w.Ended, Succeeded: w.Status == job.Succeeded}
}

func actionActual(a job.Action) sla.Actual {
	news := sla.Actual{JobStatus: string(a.Status), Succeeded: a.Status == job.ActionOK}
	if a.Status != job.ActionPrep {
		news.Started = a.Started
	}
	if a.Status.Ended() {
		news.Ended = cmp.Or(a.Ended, now().time())
	}
	return news
}
