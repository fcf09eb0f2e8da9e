package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"
)

// alarm keeps a workflow's one timer at the earliest time that it has been set to. It may so ring with nothing to do.
type alarm struct {
	at     time.Time
	cancel workflow.CancelFunc
}

// set ignores the zero time.
func (a *alarm) set(ctx workflow.Context, at time.Time, ring func()) {
	if at.IsZero() || !a.at.IsZero() && !at.Before(a.at) {
		return
	}
	if a.cancel != nil {
		a.cancel()
	}
	var timed workflow.Context
	timed, a.cancel = workflow.WithCancel(ctx)
	a.at = at
	timer := workflow.NewTimer(timed, min(at.Sub(workflow.Now(ctx)), noLimit))
	workflow.Go(ctx, func(ctx workflow.Context) {
		if timer.Get(ctx, nil) == nil && a.at.Equal(at) {
			*a = alarm{}
			ring()
		}
	})
}
