package machine

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"howdah/coordinator"
	"howdah/internal/job"
)

// chaos gives a machine any mix of events and commands. Events come late, twice or never.
type chaos struct {
	*world
	late []func(*Turn)
}

// checked takes a turn, and holds it to the rules that no mix may break.
func (c *chaos) checked(t *rapid.T, do func(*Turn)) {
	var waitingBefore, lastBefore int
	changes := c.turn(func(turn *Turn) {
		do(turn)
		waitingBefore, lastBefore = turn.Tally[job.Waiting], turn.Last
	})
	slots, tally := 0, map[job.Status]int{}
	for _, a := range c.stored {
		if tally[a.Status]++; a.holdsSlot() {
			slots++
		}
		require.Equal(t, hour(a.Number-1), a.Nominal)
		require.Equal(t, a.Live(), c.Action(a.Number) != nil, "the machine holds the live actions, and no others")
		if a.Live() {
			require.Equal(t, a, *c.Action(a.Number), "every change is stored")
		}
	}
	require.True(t, maps.Equal(tally, c.Tally), "%v is not %v", c.Tally, tally)
	require.Len(t, c.stored, c.Last, "each nominal time has one action")
	if c.Last > lastBefore {
		require.False(t, c.Held || c.Closed && c.Verdict != job.Failed)
		require.LessOrEqual(t, tally[job.Waiting], max(c.Controls.Throttle, waitingBefore), "throttle")
		require.Less(t, waitingBefore-tally[job.Skipped]-tally[job.Ready]-slots, c.Controls.Throttle, "throttle")
		require.True(t, hour(c.Last-1).Before(c.horizon()) && !hour(c.Last-1).After(c.now), "nothing is made early, or past the end or pause")
	}
	for _, transition := range changes.Transitions {
		if transition.Status == job.Submitted {
			c.checkStart(t, c.stored[transition.Number], slots)
		}
	}
	if !c.Held && tally[job.Ready] > 0 {
		require.True(t, c.Controls.Concurrency >= 0 && slots >= c.Controls.Concurrency, "no slot is left idle")
	}
}

func (c *chaos) checkStart(t *rapid.T, started Action, slots int) {
	require.False(t, c.Held)
	require.True(t, started.Satisfied && !started.Unclean)
	if c.Controls.Concurrency >= 0 {
		require.LessOrEqual(t, slots, c.Controls.Concurrency, "concurrency")
	}
	for _, other := range c.Actions() {
		if other.Status == job.Ready {
			require.Equal(t, c.Controls.Execution == coordinator.LIFO, other.Number < started.Number, "order")
		}
	}
	switch c.Controls.Execution {
	case coordinator.None:
		require.Less(t, c.now.Sub(started.Nominal), time.Minute)
	case coordinator.LastOnly:
		require.True(t, c.now.Before(started.Superseded) || started.Superseded.After(c.End))
	}
}

var (
	anyNumber   = rapid.IntRange(1, 12)
	anyControls = rapid.Custom(func(t *rapid.T) coordinator.Controls {
		orders := []coordinator.Execution{coordinator.FIFO, coordinator.LIFO, coordinator.LastOnly, coordinator.None}
		return controls(rapid.SampledFrom(orders).Draw(t, "execution"), rapid.IntRange(-1, 3).Draw(t, "concurrency"), rapid.IntRange(1, 4).Draw(t, "throttle"))
	})
	anyOrder = rapid.Custom(func(t *rapid.T) Order {
		at, some := hour(rapid.IntRange(0, 14).Draw(t, "hour")), rapid.SliceOfNDistinct(anyNumber, 1, 2, rapid.ID).Draw(t, "actions")
		return rapid.SampledFrom([]Order{
			{Command: job.Suspend}, {Command: job.Resume}, {Command: job.Resume}, {Command: job.Kill},
			{Command: job.Kill, Actions: some}, {Command: job.Ignore, Actions: some},
			{Command: job.Rerun, Actions: some}, {Command: job.Rerun, Actions: some, Failed: true}, {Command: job.Rerun, Actions: some, Refresh: true},
			{Command: job.Update, Controls: anyControls.Draw(t, "controls")},
			{Command: job.Change, Change: Change{End: at}}, {Command: job.Change, Change: Change{Pause: &at}},
			{Command: job.Change, Change: Change{Pause: new(time.Time)}}, {Command: job.Change, Change: Change{Concurrency: &some[0]}},
			{Command: job.Change, Change: Change{Status: job.Running}}, {Command: job.Change, Change: Change{Status: job.Ignored}},
		}).Draw(t, "order")
	})
)

func (c *chaos) moves() map[string]func(*rapid.T) {
	deliver := func(t *rapid.T) {
		if len(c.late) > 0 {
			c.checked(t, rapid.SampledFrom(c.late).Draw(t, "event"))
		}
	}
	work := func(t *rapid.T) {
		for _, event := range c.errands() {
			if c.late = append(c.late, event); rapid.IntRange(0, 3).Draw(t, "prompt") > 0 {
				c.checked(t, event)
			}
		}
	}
	return map[string]func(*rapid.T){
		"time passes": func(t *rapid.T) {
			c.now = c.now.Add(time.Duration(rapid.SampledFrom([]int{1, 59, 60, 180}).Draw(t, "minutes")) * time.Minute)
			c.checked(t, func(*Turn) {})
		},
		"data arrives": func(t *rapid.T) {
			number := anyNumber.Draw(t, "action")
			c.data[number] = true
			c.checked(t, c.check(number))
		},
		"a workflow changes": func(t *rapid.T) {
			number := anyNumber.Draw(t, "action")
			action := c.stored[number]
			if s := c.jobs[action.Target().ID]; s != nil {
				if s.Stopped {
					s.Run++
				}
				s.Status = rapid.SampledFrom(job.WorkflowStatuses[1:]).Draw(t, "status")
				s.Stopped = s.Status.Ended()
			}
			c.checked(t, func(turn *Turn) { c.look(turn, number) })
		},
		"a command": func(t *rapid.T) {
			order := anyOrder.Draw(t, "order")
			c.checked(t, func(turn *Turn) { _, _ = c.obey(turn, order) })
		},
		"work is done": work, "more work is done": work, "an old event comes": deliver,
		"the server restarts": func(*rapid.T) { c.restart() },
	}
}

func TestAnyMixKeepsTheControls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := &chaos{world: newWorld(t, 10, anyControls.Draw(t, "controls"), hour(rapid.IntRange(-1, 12).Draw(t, "now")))}
		c.inputs = rapid.Bool().Draw(t, "inputs")
		t.Repeat(c.moves())

		// Whatever has happened, a kill brings it to rest with no workflow left running.
		_, err := c.order(Order{Command: job.Kill})
		require.NoError(t, err)
		c.settle()
		for _, a := range slices.Clone(c.Actions()) {
			if s := c.jobs[a.Target().ID]; c.Verdict == job.Ignored && s != nil {
				c.end(a.Number, job.Succeeded)
			}
		}
		require.True(t, c.Work(c.now).Done)
		require.True(t, c.Clock.IsZero())
	})
}

func TestEachNominalTimeRunsOnceWhateverIsLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := &chaos{world: newWorld(t, 10, controls(coordinator.FIFO, rapid.IntRange(1, 3).Draw(t, "concurrency"), 2), hour(20))}
		moves := c.moves()
		delete(moves, "a command")
		moves["a workflow changes"] = func(t *rapid.T) {
			if a := c.stored[anyNumber.Draw(t, "action")]; a.Status == job.Running {
				c.end(a.Number, job.Succeeded)
			}
		}
		t.Repeat(moves)
		c.finish()
		require.Equal(t, []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, c.started)
		require.Equal(t, job.Succeeded, c.Status)
	})
}
