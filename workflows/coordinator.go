package workflows

import (
	"fmt"
	"maps"
	"slices"

	"go.temporal.io/sdk/workflow"

	"howdah/activities/scheduling"
	"howdah/internal/job"
)

// lane is a kind of errand. One of each is under way at a time, from its call until a turn has taken its events.
type lane int

const (
	cleaning lane = iota
	checking
	launching
	commanding
	winding
	lanes
)

// coordination drives one coordinator.
type coordination struct {
	driver
	// last is the result of the latest turn, less the work that has been taken up.
	last    scheduling.TurnResult
	turning bool
	// events and finished are for the next turn.
	events   scheduling.Events
	finished []lane
	busy     [lanes]bool
	// sighted holds the actions for which data may have come.
	sighted []int
	// told is the status of which the coordinator's bundle has been told.
	told job.Status
}

// Coordinator drives a coordinator until it has ended, and returns the status in which it did.
func Coordinator(ctx workflow.Context, in ScheduledInput) (job.Status, error) {
	c := &coordination{sighted: in.Check, events: scheduling.Events{LookAtAll: true}}
	if err := c.begin(ctx, in.ID); err != nil {
		return "", err
	}
	for {
		c.listen(c.hear)
		if !c.mustContinue() {
			c.dispatch()
		}
		if c.stale && !c.turning {
			c.turn()
		}
		switch {
		case c.quiet() && c.last.Done:
			return c.last.Status, nil
		case c.quiet() && c.mustContinue():
			return "", workflow.NewContinueAsNewError(ctx, CoordinatorType, ScheduledInput{ID: in.ID, Check: c.sighted})
		}
		if err := c.wait(); err != nil {
			return "", err
		}
	}
}

func (c *coordination) hear(nudge scheduling.Nudge) {
	if len(nudge.Check) > 0 {
		c.sighted = append(c.sighted, nudge.Check...)
		return
	}
	if nudge.Action > 0 {
		c.events.Look = append(c.events.Look, nudge.Action)
	}
	c.events.LookAtAll = c.events.LookAtAll || nudge.LookAtAll
	c.wantTurn()
}

// turn hands the machine all that has happened. Only one such call is in flight, which orders the writes.
func (c *coordination) turn() {
	in, finished := scheduling.TurnInput{ID: c.id, Events: c.events, Orders: c.orders}, c.finished
	c.events, c.orders, c.finished, c.stale, c.turning = scheduling.Events{}, nil, nil, false, true
	c.errand(func(ctx workflow.Context) {
		var result scheduling.TurnResult
		err := c.quickly(ctx, "take a turn", schedActs.TurnCoordinator, in, &result)
		c.turning = false
		if err != nil {
			c.events.Add(in.Events)
			c.orders, c.finished = slices.Concat(in.Orders, c.orders), append(c.finished, finished...)
			c.wantTurn()
			return
		}
		c.last, c.stale = result, c.stale || result.Again && !c.mustContinue()
		maps.Copy(c.replies, result.Replies)
		for _, l := range finished {
			c.busy[l] = false
		}
		c.alarm.set(c.ctx, result.Alarm, c.wantTurn)
		if result.Bundle != "" && result.Status != c.told {
			c.told = result.Status
			// The only failure is a restart, after which the bundle is nudged anyway.
			_ = c.quickly(ctx, "tell the bundle", schedActs.Nudge, scheduling.NudgeInput{ID: result.Bundle}, nil)
		}
	})
}

// dispatch takes up the work that the last turn asked for.
func (c *coordination) dispatch() {
	c.run(launching, &c.last.Start, "start", c.quickly, schedActs.StartJobs)
	c.run(commanding, &c.last.Command, "command", c.remote, schedActs.CommandJobs)
	c.run(cleaning, &c.last.Clean, "clean up for", c.remote, schedActs.Clean)
	if !c.busy[checking] && len(c.sighted) > 0 {
		c.last.Check, c.sighted = slices.Compact(slices.Sorted(slices.Values(append(c.sighted, c.last.Check...)))), nil
	}
	c.run(checking, &c.last.Check, "check the inputs of", c.quickly, schedActs.CheckInputs)
	if clock := c.last.Clock; clock != nil && !c.busy[winding] {
		c.last.Clock = nil
		c.send(winding, "set the Schedule", c.remote, schedActs.SetClock, scheduling.ClockInput{ID: c.id, Clock: *clock})
	}
}

type call func(ctx workflow.Context, label string, activity, in, out any) error

func (c *coordination) run(l lane, actions *[]int, verb string, how call, activity any) {
	in := scheduling.Batch{ID: c.id, Actions: *actions}
	if c.busy[l] || len(in.Actions) == 0 {
		return
	}
	*actions = nil
	label := fmt.Sprintf("%s action %d", verb, in.Actions[0])
	if more := len(in.Actions) - 1; more > 0 {
		label += fmt.Sprintf(" and %d more", more)
	}
	c.send(l, label, how, activity, in)
}

func (c *coordination) send(l lane, label string, how call, activity, in any) {
	c.busy[l] = true
	c.errand(func(ctx workflow.Context) {
		var events scheduling.Events
		if how(ctx, label, activity, in, &events) == nil {
			c.events.Add(events)
		}
		c.finished = append(c.finished, l)
		c.wantTurn()
	})
}
