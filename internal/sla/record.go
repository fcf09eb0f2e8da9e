package sla

import (
	"cmp"
	"slices"
	"time"
)

// AppType says what an SLA is about.
type AppType string

// The kinds of work that may have an SLA.
const (
	WorkflowJob       AppType = "WORKFLOW_JOB"
	WorkflowAction    AppType = "WORKFLOW_ACTION"
	CoordinatorAction AppType = "COORDINATOR_ACTION"
)

// Status sums an SLA up. Only its end decides between Met and Miss.
type Status string

// The states of an SLA.
const (
	NotStarted Status = "NOT_STARTED"
	InProcess  Status = "IN_PROCESS"
	Met        Status = "MET"
	Miss       Status = "MISS"
)

// Statuses lists every state.
var Statuses = []Status{NotStarted, InProcess, Met, Miss}

// Actual is what the work has done so far.
type Actual struct {
	// JobStatus is the state of the job or action.
	JobStatus string    `json:"jobStatus"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`
	Succeeded bool      `json:"succeeded,omitempty"`
}

// Duration is known once work that started has ended.
func (a Actual) Duration() (_ time.Duration, known bool) {
	return a.Ended.Sub(a.Started), !a.Started.IsZero() && !a.Ended.IsZero()
}

// Record is the SLA of one job or action.
type Record struct {
	// ID is that of the job or action.
	ID       string  `json:"id"`
	ParentID string  `json:"parentId,omitempty"`
	AppType  AppType `json:"appType"`
	AppName  string  `json:"appName"`
	User     string  `json:"user"`
	Terms
	Actual
	// Muted keeps its misses from being mailed.
	Muted bool `json:"muted,omitempty"`

	// Each verdict is empty until it is reached, and then stands.
	StartEvent    Event `json:"startEvent,omitempty"`
	DurationEvent Event `json:"durationEvent,omitempty"`
	EndEvent      Event `json:"endEvent,omitempty"`

	// Fed counts the entries that Feed has returned.
	Fed int `json:"fed"`

	Created  time.Time `json:"created"`
	Modified time.Time `json:"modified"`
}

// Status returns the SLA's state.
func (r *Record) Status() Status {
	switch {
	case r.EndEvent == EndMet:
		return Met
	case r.EndEvent == EndMiss:
		return Miss
	case r.Started.IsZero():
		return NotStarted
	}
	return InProcess
}

// Observe takes in news of the work. The first start and the first end stand, whatever is tried again.
func (r *Record) Observe(news Actual) {
	r.JobStatus = news.JobStatus
	if r.Ended.IsZero() {
		r.Started, r.Ended, r.Succeeded = cmp.Or(r.Started, news.Started), news.Ended, news.Succeeded
	}
}

// A promise is a deadline for something to happen.
type promise struct {
	verdict            *Event
	met, miss          Event
	deadline, happened time.Time
	// broken is a miss whatever the time.
	broken bool
}

// open returns the promises that have a deadline and no verdict yet.
func (r *Record) open() []promise {
	var all []promise
	if r.ShouldStart != nil {
		all = append(all, promise{&r.StartEvent, StartMet, StartMiss, r.ExpectedStart(), r.Started, false})
	}
	if r.MaxDuration != nil && !r.Started.IsZero() {
		all = append(all, promise{&r.DurationEvent, DurationMet, DurationMiss, r.Started.Add(*r.MaxDuration), r.Ended, false})
	}
	all = append(all, promise{&r.EndEvent, EndMet, EndMiss, r.ExpectedEnd(), r.Ended, !r.Ended.IsZero() && !r.Succeeded})
	return slices.DeleteFunc(all, func(p promise) bool { return *p.verdict != "" })
}

// Judge reaches the verdicts that can be reached by now, and returns those that are new.
func (r *Record) Judge(now time.Time) (events []Event) {
	for _, p := range r.open() {
		switch {
		case p.broken || cmp.Or(p.happened, now).After(p.deadline):
			*p.verdict = p.miss
		case !p.happened.IsZero():
			*p.verdict = p.met
		default:
			continue
		}
		events = append(events, *p.verdict)
	}
	return events
}

// Deadline returns the next time after which Judge finds a miss, unless there is news before.
func (r *Record) Deadline() (next time.Time, found bool) {
	for _, p := range r.open() {
		if !found || p.deadline.Before(next) {
			next, found = p.deadline, true
		}
	}
	return next, found
}

// Alerts reports whether the event is one to mail.
func (r *Record) Alerts(event Event) bool {
	return event.Missed() && !r.Muted && len(r.Contacts) > 0 && slices.Contains(r.AlertEvents, event)
}
