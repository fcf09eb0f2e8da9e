package scheduling

import (
	"howdah/coordinator"
	"howdah/coordinator/machine"
	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/job"
)

// The types in this file are recorded in Temporal's histories. Add fields freely, but never rename one or change its meaning.

// Order is a command to a coordinator or bundle.
type Order struct {
	// ID tells a repeat from a new command.
	ID string `json:"id"`
	machine.Order
	// Properties are laid over those of the workflows that a rerun starts.
	Properties *props.Set `json:"properties,omitempty"`
	// Parts are the actions that a bundle's rerun names, by coordinator.
	Parts map[job.ID][]int `json:"parts,omitempty"`
}

// Reply is what came of an order.
type Reply struct {
	job.Effect
	Refusal *hpdl.Diagnostic `json:"refusal,omitempty"`
}

// Nudge asks a coordinator or bundle to take a turn. It is only a hint: the facts are read from the store.
type Nudge struct {
	// Action's workflow job has a new Status in that run.
	Action   int        `json:"action,omitempty"`
	Workflow job.RunKey `json:"workflow,omitzero"`
	Status   job.Status `json:"status,omitempty"`
	// Check holds actions for which data may have come. They are checked before any turn is taken.
	Check []int `json:"check,omitempty"`
	// LookAtAll says that news of any workflow job may have been lost.
	LookAtAll bool `json:"lookAtAll,omitempty"`
	// Restart says that the workers which held the job's activities are gone.
	Restart bool `json:"restart,omitempty"`
}

// NudgeInput is a nudge, and whom it is for.
type NudgeInput struct {
	ID job.ID `json:"job"`
	Nudge
}

// Events are what has happened since a coordinator's last turn.
type Events struct {
	Checked   []Checked           `json:"checked,omitempty"`
	Cleaned   []machine.Ref       `json:"cleaned,omitempty"`
	Faults    []machine.Fault     `json:"faults,omitempty"`
	Commanded []machine.Commanded `json:"commanded,omitempty"`
	// Look holds the actions whose workflow jobs have news.
	Look      []int          `json:"look,omitempty"`
	LookAtAll bool           `json:"lookAtAll,omitempty"`
	Clock     *machine.Clock `json:"clock,omitempty"`
}

// Add takes in more events.
func (e *Events) Add(more Events) {
	e.Checked, e.Cleaned, e.Faults = append(e.Checked, more.Checked...), append(e.Cleaned, more.Cleaned...), append(e.Faults, more.Faults...)
	e.Commanded, e.Look, e.LookAtAll = append(e.Commanded, more.Commanded...), append(e.Look, more.Look...), e.LookAtAll || more.LookAtAll
	if more.Clock != nil {
		e.Clock = more.Clock
	}
}

// Checked is the result of a check, with the action's instances as the check left it.
type Checked struct {
	machine.Checked
	Resolved *coordinator.Materialization `json:"resolved"`
}

// TurnInput is all that a turn is to take in.
type TurnInput struct {
	ID job.ID `json:"job"`
	Events
	Orders []Order `json:"orders,omitempty"`
}

// TurnResult is what a turn has stored, and what is to be done next.
type TurnResult struct {
	Status      job.Status           `json:"status"`
	Bundle      job.ID               `json:"bundle,omitempty"`
	Transitions []machine.Transition `json:"transitions,omitempty"`
	// Replies are keyed by the id of their order.
	Replies map[string]Reply `json:"replies,omitempty"`
	machine.Work
}

// Batch names actions of a coordinator.
type Batch struct {
	ID      job.ID `json:"job"`
	Actions []int  `json:"actions"`
}

// ClockInput is how a coordinator's Schedule is to be set.
type ClockInput struct {
	ID    job.ID        `json:"job"`
	Clock machine.Clock `json:"clock"`
}
