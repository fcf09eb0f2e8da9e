package workflows

import (
	"go.temporal.io/sdk/workflow"

	"howdah/activities/scheduling"
	"howdah/coordinator/machine"
	"howdah/internal/job"
)

// The names by which Temporal knows coordinators, bundles and their messages. Both answer a CommandUpdate, which takes a
// scheduling.Order, with a scheduling.Reply once that is in the store.
const (
	CoordinatorType = "Coordinator"
	BundleType      = "Bundle"
	TickType        = "Tick"
	// NudgeSignal takes a scheduling.Nudge.
	NudgeSignal = "nudge"
)

// schedActs only names the activities, as acts does.
var schedActs *scheduling.Activities

// ScheduledInput starts the workflow of a coordinator or bundle. The job's state is in the store, so any execution may take
// it up: the first, one that continues as new, or one that a command or a nudge starts after the job has ended.
type ScheduledInput struct {
	ID job.ID `json:"job"`
	// Check holds the actions whose data had been sighted when the last execution continued as new.
	Check []int `json:"check,omitempty"`
}

// Tick is what a coordinator's Schedule starts at each nominal time.
func Tick(ctx workflow.Context, id job.ID) error {
	return new(calls).quickly(ctx, "wake "+string(id), schedActs.Nudge, scheduling.NudgeInput{ID: id}, nil)
}

// driver is what the workflows of coordinators and bundles share: they gather news and orders for the next turn of a
// machine, which an activity takes against the store.
type driver struct {
	calls
	id job.ID
	// ctx outlives a cancellation, which only kills the job. work is the context of the activities in flight.
	ctx, work  workflow.Context
	cancelWork workflow.CancelFunc
	nudges     workflow.ReceiveChannel
	alarm      alarm

	orders  []scheduling.Order
	replies map[string]scheduling.Reply
	// errands counts the calls in flight. stale asks for a turn, and stirred tells the main loop to look again.
	errands        int
	stale, stirred bool
}

func (d *driver) begin(ctx workflow.Context, id job.ID) error {
	d.id, d.stale, d.replies, d.nudges = id, true, map[string]scheduling.Reply{}, workflow.GetSignalChannel(ctx, NudgeSignal)
	d.ctx, _ = workflow.NewDisconnectedContext(ctx)
	d.work, d.cancelWork = workflow.WithCancel(d.ctx)
	workflow.Go(d.ctx, func(own workflow.Context) {
		ctx.Done().Receive(own, nil)
		d.queue(scheduling.Order{
			ID: "cancel-" + workflow.GetInfo(own).WorkflowExecution.RunID, Order: machine.Order{Command: job.Kill, User: "a cancellation in Temporal"},
		})
	})
	return workflow.SetUpdateHandler(d.ctx, CommandUpdate, d.command)
}

func (d *driver) wantTurn() { d.stale, d.stirred = true, true }

func (d *driver) queue(order scheduling.Order) {
	d.orders = append(d.orders, order)
	d.wantTurn()
}

// command only queues the order, then waits for the main loop to store it.
func (d *driver) command(ctx workflow.Context, order scheduling.Order) (reply scheduling.Reply, err error) {
	d.queue(order)
	err = workflow.Await(ctx, func() (answered bool) {
		reply, answered = d.replies[order.ID]
		return answered
	})
	d.stirred = true
	return reply, err
}

// listen reads the nudges that have come.
func (d *driver) listen(hear func(scheduling.Nudge)) {
	d.stirred = false
	for nudge := (scheduling.Nudge{}); d.nudges.ReceiveAsync(&nudge); nudge = (scheduling.Nudge{}) {
		if nudge.Restart {
			// Each errand then puts back what it took, and its work is asked for again.
			d.cancelWork()
			d.work, d.cancelWork = workflow.WithCancel(d.ctx)
		}
		hear(nudge)
	}
}

// errand runs a call beside the main loop.
func (d *driver) errand(call func(ctx workflow.Context)) {
	d.errands++
	workflow.Go(d.work, func(ctx workflow.Context) {
		call(ctx)
		d.errands--
		d.stirred = true
	})
}

// quiet reports whether the execution may close without losing anything.
func (d *driver) quiet() bool {
	return d.errands == 0 && !d.stale && workflow.AllHandlersFinished(d.ctx)
}

func (d *driver) mustContinue() bool { return workflow.GetInfo(d.ctx).GetContinueAsNewSuggested() }

func (d *driver) wait() error {
	return workflow.Await(d.ctx, func() bool { return d.stirred || d.nudges.Len() > 0 })
}
