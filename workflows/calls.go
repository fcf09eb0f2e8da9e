package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"howdah/activities"
)

// acts only names the activities; the worker holds the value that runs them.
var acts *activities.Activities

const (
	// localPatience is how long a local activity may hold up the job's commands.
	localPatience = time.Second
	// heartbeatTimeout is how soon the work of a lost worker is taken up by another.
	heartbeatTimeout = 30 * time.Second
	// noLimit stands in for the time limit that Temporal demands of every activity.
	noLimit = 100 * 365 * 24 * time.Hour

	// A workflow task ends once it has run this long, or this many local activities: commands wait for it, and its
	// results must fit one message.
	taskTime   = 500 * time.Millisecond
	taskLocals = 400
)

// calls runs a workflow's activities.
type calls struct{ task taskBudget }

// remote runs an ordinary activity until it succeeds or is abandoned. An activity's errors are Howdah's own faults, such
// as a lost database; an action's failure is a result.
func (*calls) remote(ctx workflow.Context, label string, activity, in, out any) error {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:             label,
		StartToCloseTimeout: noLimit,
		HeartbeatTimeout:    heartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 200 * time.Millisecond, MaximumInterval: 10 * time.Second},
	}), activity, in).Get(ctx, out)
}

// quickly first tries a local activity, which costs Temporal no state transition.
func (c *calls) quickly(ctx workflow.Context, label string, activity, in, out any) error {
	if !c.task.spent(ctx) {
		c.task.locals++
		// A local activity is never abandoned: it ends within this task.
		local, _ := workflow.NewDisconnectedContext(ctx)
		local = workflow.WithLocalActivityOptions(local, workflow.LocalActivityOptions{
			Summary:                label,
			ScheduleToCloseTimeout: localPatience,
			RetryPolicy:            &temporal.RetryPolicy{MaximumAttempts: 1},
		})
		if workflow.ExecuteLocalActivity(local, activity, in).Get(local, out) == nil {
			return nil
		}
	}
	return c.remote(ctx, label, activity, in, out)
}

// taskBudget counts what the current workflow task has spent on local activities.
type taskBudget struct {
	// event is the history's length, which changes only between tasks.
	event  int
	began  time.Time
	locals int
}

func (b *taskBudget) spent(ctx workflow.Context) bool {
	now := workflow.Now(ctx)
	if event := workflow.GetInfo(ctx).GetCurrentHistoryLength(); event != b.event {
		*b = taskBudget{event: event, began: now}
	}
	return b.locals >= taskLocals || now.Sub(b.began) > taskTime
}
