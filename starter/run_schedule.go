package starter

import (
	"context"
	"errors"
	"strings"

	"howdah/internal/job"
	"howdah/internal/wire"
)

// resumeSchedule also resumes the workflows that are suspended while their coordinator is not.
func (r *running) resumeSchedule(ctx context.Context, id job.ID) error {
	if _, err := r.server.Command(ctx, id, job.Resume); err != nil {
		return err
	}
	progress, err := r.server.ScheduleProgress(ctx, id, -1)
	for _, c := range progress.Coordinators {
		err = errors.Join(err, r.resumeSchedule(ctx, c.ID))
	}
	for _, action := range progress.Actions {
		if action.Status == job.Suspended {
			err = errors.Join(err, r.resumeFrom(ctx, action.Workflow))
		}
	}
	return err
}

func (r *running) concludeSchedule(ctx context.Context, id job.ID, f *scheduleFollower) error {
	summary, err := r.server.Summary(ctx, id)
	if err != nil {
		return err
	}
	for _, s := range append(summary.Coordinators, summary) {
		say(r.progress(), "%s", scheduleHeadline(s))
	}
	for _, fault := range f.faults {
		why, err := r.server.Why(ctx, fault.Workflow)
		if err != nil {
			return err
		}
		if why.Status != job.Succeeded && len(why.Faults)+len(why.KillMessage) > 0 {
			say(r.stderr, "\n%s: job %s is %s", fault.name, why.ID, strings.Join(strings.Fields(headline(why)), " "))
			printFaults(r.stderr, why, "")
		}
	}
	if isHeld(summary.Status) {
		say(r.stderr, "Once that is mended, go on with: howdah run --resume %s", id)
	}
	if r.asJSON {
		final, err := r.server.ScheduleInfo(ctx, id)
		if err != nil {
			return err
		}
		if err := printJSON(r.stdout, final); err != nil {
			return err
		}
	}
	good := summary.Status == job.Succeeded
	if r.stubs != nil {
		// The file may expect the workflows to fail, but not the schedule itself.
		printDiagnostics(r.stderr, f.verdict)
		good = summary.Stopped && summary.Cause == "" && f.judged == summary.Planned-summary.Counts[job.Skipped] && !f.verdict.HasErrors()
		if good {
			say(r.progress(), "as %s expects", r.own.StubFile)
		}
	}
	if !good {
		return errReported
	}
	return nil
}

func scheduleHeadline(s wire.Summary) string {
	head := headline(wire.Explanation{AppName: s.AppName, Status: s.Status, Cause: job.Cause{Text: s.Cause}})
	if counts := tally(s); counts != "" {
		head += " (" + counts + ")"
	}
	return head
}
