package workflows

import (
	"maps"
	"slices"

	"go.temporal.io/sdk/workflow"

	"howdah/activities/scheduling"
	"howdah/internal/job"
)

// Bundle drives a bundle until it has ended, and returns the status in which it did.
func Bundle(ctx workflow.Context, in ScheduledInput) (job.Status, error) {
	var d driver
	var last scheduling.TurnResult
	if err := d.begin(ctx, in.ID); err != nil {
		return "", err
	}
	for {
		d.listen(func(scheduling.Nudge) { d.wantTurn() })
		if d.stale && d.errands == 0 {
			// One order a turn, since each is judged by the statuses that the one before has left.
			count := min(len(d.orders), 1)
			turn := scheduling.TurnInput{ID: in.ID, Orders: d.orders[:count:count]}
			d.orders = d.orders[count:]
			d.stale = len(d.orders) > 0
			d.errand(func(ctx workflow.Context) {
				var result scheduling.TurnResult
				if d.remote(ctx, "take a turn", schedActs.TurnBundle, turn, &result) != nil {
					d.orders, d.stale = slices.Concat(turn.Orders, d.orders), true
					return
				}
				last = result
				maps.Copy(d.replies, result.Replies)
				d.alarm.set(d.ctx, result.Alarm, d.wantTurn)
			})
		}
		switch {
		case d.quiet() && last.Done:
			return last.Status, nil
		case d.quiet() && d.mustContinue():
			return "", workflow.NewContinueAsNewError(ctx, BundleType, in)
		}
		if err := d.wait(); err != nil {
			return "", err
		}
	}
}
