// Package coordinator works out all that follows from the definition of a coordinator or bundle: its times and
// controls, each action's inputs and outputs, what an action still waits for, and the properties of its workflow.
//
// The package is pure. Files and the time come in as arguments.
package coordinator

import (
	"time"

	"howdah/coordinator/calendar"
	"howdah/hpdl"
	"howdah/hpdl/el"
	"howdah/hpdl/props"
)

// Oozie's codes.
const (
	codeBadInclude  hpdl.Code = "E1002"
	codeExpression  hpdl.Code = "E1004"
	codeBadRange    hpdl.Code = "E1010"
	codeBadInstance hpdl.Code = "E1021"
	codeBadLogic    hpdl.Code = "E1028"
	codeBadURI      hpdl.Code = "E0906"
)

// Howdah's codes. docs/check.md explains each.
const (
	codeDatasetGlob  hpdl.Code = "HW235"
	codeDoneFlagURI  hpdl.Code = "HW236"
	codeCannotRun    hpdl.Code = "HW300"
	codeOddInstance  hpdl.Code = "HW301"
	codeNeverMet     hpdl.Code = "HW302"
	codeTooManyParts hpdl.Code = "HW303"
)

// The properties that a coordinator or bundle reads or sets.
const (
	userName        = "user.name"
	workflowPath    = "oozie.wf.application.path"
	coordinatorPath = "oozie.coord.application.path"
)

// Source is what a definition is resolved against.
type Source struct {
	// Properties are the job's, flattened, with the defaults of its parameters.
	Properties *props.Set
	// Name, if set, is that of a bundle's entry, and replaces the coordinator's own.
	Name string
	// Include reads the file of datasets at an evaluated path. If it gives nil, or is nil, the file's datasets are unknown.
	Include func(path hpdl.Text) (*hpdl.Datasets, hpdl.Diagnostics)
	// HadoopConf answers hadoop:conf. If it is nil, every setting is unset.
	HadoopConf func(hostPort, name string) (string, error)
	// Known is set to check a definition without all its properties, and tells a value that is final. Whatever depends on
	// any other value, or on a missing property, is passed over. So are the faults that show without evaluating an
	// expression, which the caller can find with [Tables].
	Known func(value string) bool
}

// Definition is a coordinator with its job's properties. It does not change, and may be shared.
type Definition struct {
	Name       string
	Start, End time.Time
	// Times are the nominal times. They go on past End, which a command can move.
	Times    calendar.Series
	Controls Controls
	// AppPath names the workflow that each action runs.
	AppPath string

	model  *hpdl.Coordinator
	source Source
	parsed map[string]*el.Template
	// ownName is what coord:name() gives, even in a bundle.
	ownName         string
	inputs, outputs []event
	// logic has its names evaluated.
	logic []hpdl.InputLogic
	// configuration has its names evaluated.
	configuration hpdl.Configuration
}

// An event is a <data-in> or <data-out> with its dataset.
type event struct {
	hpdl.DataIn
	dataset   *Dataset
	noCleanup bool
}

// Execution is the order in which ready actions start.
type Execution string

// The execution orders.
const (
	FIFO Execution = "FIFO"
	LIFO Execution = "LIFO"
	// LastOnly skips an action that has not started by the next nominal time.
	LastOnly Execution = "LAST_ONLY"
	// None skips an action that has not started soon after its own.
	None Execution = "NONE"
)

// noneTolerance is how late an action may be under None.
const noneTolerance = time.Minute

// Oozie's defaults and ceilings for the controls.
const (
	defaultTimeout     = 120
	maxTimeout         = 60 * 24 * 60
	defaultConcurrency = 1
	defaultThrottle    = 12
	maxThrottle        = 500
)

// Controls is a coordinator's <controls>, with defaults and ceilings applied.
type Controls struct {
	// Timeout is how many minutes an action may wait for its inputs.
	Timeout int `json:"timeout"`
	// Concurrency is how many actions may run at once; a negative one is no limit.
	Concurrency int `json:"concurrency"`
	// Throttle is how many actions may wait at once.
	Throttle  int       `json:"throttle"`
	Execution Execution `json:"execution"`
}

// Count returns how many actions there are.
func (d *Definition) Count() int { return d.Times.CountBefore(d.End) }

// Skipped returns how many of the first actions are skipped if the coordinator is submitted at the given time.
func (d *Definition) Skipped(now time.Time) int {
	switch d.Controls.Execution {
	case LastOnly:
		// The next nominal time counts even if it is the end.
		return max(0, min(d.Times.CountBefore(now), d.Times.CountBefore(d.End.Add(time.Minute)))-1)
	case None:
		return min(d.Times.CountBefore(now.Add(-noneTolerance)), d.Count())
	}
	return 0
}

// ConfigurationNames lists, each once, the properties that the workflow's <configuration> sets.
func (d *Definition) ConfigurationNames() []string {
	return props.FromConfiguration(d.configuration).Names()
}
