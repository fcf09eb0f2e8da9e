package activities

import (
	"slices"
	"time"

	"howdah/internal/job"
)

// The types in this file are recorded in Temporal's histories. Add fields freely, but never rename one or change its meaning.

// Writer identifies the Temporal execution that writes a run's record. The store accepts only the first to write.
type Writer struct {
	job.RunKey
	Execution string `json:"execution"`
}

// AdvanceInput records what has happened since the last call, and enters more nodes.
type AdvanceInput struct {
	Writer
	// Stamp orders the calls, so that one which was given up cannot overwrite a later one.
	Stamp     int64      `json:"stamp"`
	Status    job.Status `json:"status"`
	Cause     job.Cause  `json:"cause,omitzero"`
	LastError string     `json:"lastError,omitempty"`
	Changes   []Change   `json:"changes,omitempty"`
	Visits    []Visit    `json:"visits,omitempty"`
}

// Change is the new state of an action.
type Change struct {
	Node        string           `json:"node"`
	Status      job.ActionStatus `json:"status"`
	Transition  string           `json:"transition,omitempty"`
	Outcome     job.Outcome      `json:"outcome,omitzero"`
	Awaited     int              `json:"awaited,omitempty"`
	Retries     int              `json:"retries,omitempty"`
	UserRetries int              `json:"userRetries,omitempty"`
}

// Visit is the arrival of a path at a node.
type Visit struct {
	Node string `json:"node"`
	Path string `json:"path,omitempty"`
	// Released says that the job has already been suspended for this node, and resumed.
	Released bool `json:"released,omitempty"`
}

// AdvanceResult holds a step for each visit, unless the store refused the call.
type AdvanceResult struct {
	Steps []Step `json:"steps,omitempty"`
	// Foreign says that the run belongs to another execution.
	Foreign bool `json:"foreign,omitempty"`
	// Ended is the job's status, if the store already knows it as ended.
	Ended job.Status `json:"ended,omitempty"`
}

// Step is what a node, once evaluated, asks of the interpreter. One field is set, except that Failure comes with Task.
type Step struct {
	Next *Edge   `json:"next,omitempty"`
	Fork []Edge  `json:"fork,omitempty"`
	End  *Ending `json:"end,omitempty"`
	Task *Task   `json:"task,omitempty"`
	// Failure is a fault in the node's expressions.
	Failure *job.Failure `json:"failure,omitempty"`
	// Held says that oozie.suspend.on.nodes names the node.
	Held bool `json:"held,omitempty"`
	// Deferred says that a node entered together with this one is held, so this one does not begin either.
	Deferred bool `json:"deferred,omitempty"`
	// Taken says that another path of a fork has already entered the node.
	Taken bool `json:"taken,omitempty"`
}

// Edge is a transition. Join tells the interpreter to count the arrival before it enters the node.
type Edge struct {
	To   string `json:"to"`
	Join bool   `json:"join,omitempty"`
}

// Ending is how a job ends.
type Ending struct {
	Status job.Status `json:"status"`
	Cause  job.Cause  `json:"cause,omitzero"`
}

// Task is an action that is ready to be attempted.
type Task struct {
	job.Resolved
	OK    Edge `json:"ok"`
	Error Edge `json:"error"`
	// Quick work is safe to repeat after a crash, and likely to be done within a second.
	Quick bool `json:"quick,omitempty"`
	// Timeout limits each attempt. Zero is no limit.
	Timeout   time.Duration `json:"timeout,omitempty"`
	UserRetry Retry         `json:"userRetry,omitzero"`
	Transient Retry         `json:"transient,omitzero"`
}

// Retry says how often a failed action is attempted again.
type Retry struct {
	Max         int           `json:"max,omitempty"`
	Interval    time.Duration `json:"interval,omitempty"`
	Exponential bool          `json:"exponential,omitempty"`
	// Codes are the error codes that qualify for a user retry. AnyCode among them admits all.
	Codes []string `json:"codes,omitempty"`
}

// AnyCode is Oozie's word for every error code.
const AnyCode = "ALL"

// longestDelay keeps an exponential delay from overflowing.
const longestDelay = 10 * 365 * 24 * time.Hour

// Admits reports whether the error code qualifies.
func (r Retry) Admits(code string) bool {
	return slices.Contains(r.Codes, code) || slices.Contains(r.Codes, AnyCode)
}

// Delay is the wait before the next attempt, after that many retries.
func (r Retry) Delay(retries int) time.Duration {
	delay := r.Interval
	for ; r.Exponential && retries > 0 && delay > 0 && delay < longestDelay; retries-- {
		delay *= 2
	}
	return min(delay, longestDelay)
}

// AttemptInput is one attempt at a resolved action.
type AttemptInput struct {
	job.AttemptKey
	job.Resolved
	LastError string `json:"lastError,omitempty"`
}

// Report is how far an attempt has come.
type Report struct {
	Node    string `json:"node"`
	Attempt int    `json:"attempt"`
	State   State  `json:"state"`
	// Outcome holds only External until the attempt has ended.
	Outcome job.Outcome `json:"outcome,omitzero"`
}

// State says how the interpreter will learn of an attempt's end.
type State string

// The states of a report.
const (
	Ended   State = "ended"
	Awaited State = "awaited" // from Await
	Called  State = "called"  // from the child job's signal
)

// KillInput names the attempts to stop.
type KillInput struct {
	job.RunKey
	Attempts []job.AttemptKey `json:"attempts,omitempty"`
	// All adds every other attempt of the run that has not ended.
	All bool `json:"all,omitempty"`
}

// EndInput records the end of a job.
type EndInput struct {
	Writer
	Ending
	Changes []Change `json:"changes,omitempty"`
	// Stopped says that none of the job's work is running any more, so that it may be rerun.
	Stopped bool `json:"stopped,omitempty"`
}

// ChildOutcome is the outcome of a sub-workflow action whose job has ended. As in Oozie, a failure has no code or message.
func ChildOutcome(child job.ID, status job.Status) job.Outcome {
	outcome := job.Outcome{External: job.External{ID: string(child), Status: string(status), TrackerURI: localTracker}}
	if status != job.Succeeded {
		outcome.Failure = &job.Failure{Class: job.ClassError}
	}
	return outcome
}

// localTracker is Oozie's tracker URI for a sub-workflow on the same server.
const localTracker = "local"
