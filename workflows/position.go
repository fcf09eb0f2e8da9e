package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"howdah/activities"
	"howdah/internal/job"
)

const positionVersion = 1

// Position is where a run stands in its graph. It holds only the nodes at work: what has ended is in the store.
type Position struct {
	Version   int        `json:"version"`
	Status    job.Status `json:"status"`
	Cause     job.Cause  `json:"cause,omitzero"`
	Stamp     int64      `json:"stamp"`
	LastError string     `json:"lastError,omitempty"`
	// Taken is a node that two paths of a fork both reached. The second path stopped there.
	Taken string `json:"taken,omitempty"`
	// Paths are keyed by their ID, and Forks by their node.
	Paths map[string]*Path `json:"paths"`
	Forks map[string]*Fork `json:"forks"`
}

// Branch places a path among the forks. The zero value is the path that begins at the start node.
type Branch struct {
	// ID comes from the graph, not from a counter, so that it is the same when a crashed workflow task is done again.
	ID   string `json:"id,omitempty"`
	Fork string `json:"fork,omitempty"`
}

// Fork is a fork whose paths have not all reached a join.
type Fork struct {
	// Outer is the branch that goes on after the join.
	Outer Branch `json:"outer,omitzero"`
	Open  int    `json:"open"`
}

// Path is one line of execution, at one node.
type Path struct {
	Branch
	Node     string           `json:"node"`
	Phase    Phase            `json:"phase"`
	Released bool             `json:"released,omitempty"`
	Task     *activities.Task `json:"task,omitempty"`

	Attempt     int `json:"attempt,omitempty"`
	Retries     int `json:"retries,omitempty"`
	UserRetries int `json:"userRetries,omitempty"`
	// Due is when a retry may begin, or when the attempt runs out of time.
	Due time.Time `json:"due,omitzero"`
	// Outcome is kept here until a suspended job is resumed.
	Outcome *job.Outcome `json:"outcome,omitempty"`

	queued bool
}

// Phase is what a path waits for.
type Phase string

const (
	arriving Phase = "arriving" // its node to be entered
	starting Phase = "starting" // the Attempt activity
	awaited  Phase = "awaited"  // the Await activity
	calling  Phase = "calling"  // a signal from its sub-workflow
	overdue  Phase = "overdue"  // the Kill activity
	resting  Phase = "resting"  // the time of its next attempt
	done     Phase = "done"     // the job to be resumed
)

// working reports whether the path's attempt may be under way.
func (p *Path) working() bool {
	return p.Phase == starting || p.Phase == awaited || p.Phase == calling || p.Phase == overdue
}

func firstPosition() *Position {
	return &Position{
		Version: positionVersion,
		Status:  job.Running,
		Paths:   map[string]*Path{"": {Node: job.StartNode, Phase: arriving}},
		Forks:   map[string]*Fork{},
	}
}

func (p *Position) check() error {
	if p.Version != positionVersion {
		return fmt.Errorf("the job's position has format %d, and this Howdah reads %d: run the newer release", p.Version, positionVersion)
	}
	return nil
}

func (p *Position) sortedPaths() []*Path {
	paths := make([]*Path, 0, len(p.Paths))
	for _, id := range workflow.DeterministicKeys(p.Paths) {
		paths = append(paths, p.Paths[id])
	}
	return paths
}
