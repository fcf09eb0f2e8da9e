package events

import (
	"encoding/json"
	"maps"
	"strings"
	"time"

	"howdah/internal/app"
	"howdah/internal/job"
	"howdah/internal/secret"
	"howdah/internal/sla"
	"howdah/internal/store"
)

const (
	typeJob = "JOB"
	typeSLA = "SLA"

	workflowJob       = sla.WorkflowJob
	workflowAction    = sla.WorkflowAction
	coordinatorAction = sla.CoordinatorAction
)

// message is one event. JMS carries its two parts apart, and the webhook as one object.
type message struct {
	selectors
	body
}

// selectors are the properties by which a JMS consumer filters.
type selectors struct {
	MessageType string      `json:"msgType"`
	AppType     sla.AppType `json:"appType"`
	EventStatus string      `json:"eventStatus"`
	SLAStatus   sla.Status  `json:"slaStatus,omitempty"`
	AppName     string      `json:"appName"`
	User        string      `json:"user"`
}

// body may hold only what Oozie's class for the message has, since its client refuses any other field.
// Times and durations are in milliseconds.
type body struct {
	ID                string `json:"id"`
	ParentID          string `json:"parentId,omitempty"`
	Status            string `json:"status,omitempty"`
	Start             int64  `json:"startTime,omitempty"`
	End               int64  `json:"endTime,omitempty"`
	Nominal           int64  `json:"nominalTime,omitempty"`
	MissingDependency string `json:"missingDependency,omitempty"`
	ErrorCode         string `json:"errorCode,omitempty"`
	ErrorMessage      string `json:"errorMessage,omitempty"`

	ExpectedStart    int64  `json:"expectedStartTime,omitempty"`
	ActualStart      int64  `json:"actualStartTime,omitempty"`
	ExpectedEnd      int64  `json:"expectedEndTime,omitempty"`
	ActualEnd        int64  `json:"actualEndTime,omitempty"`
	ExpectedDuration *int64 `json:"expectedDuration,omitempty"`
	ActualDuration   *int64 `json:"actualDuration,omitempty"`
	Notification     string `json:"notificationMessage,omitempty"`
	Upstream         string `json:"upstreamApps,omitempty"`
}

// owner is the job that the message is about, or whose action it is about.
func (m message) owner() job.ID {
	id, _ := job.SplitID(m.ID)
	return id
}

// eventStatuses sums up the states of jobs and actions alike. The other states make no event.
var eventStatuses = map[string]string{
	"WAITING": "WAITING", "RUNNING": "STARTED", "SUSPENDED": "SUSPEND", "START_MANUAL": "SUSPEND", "SUCCEEDED": "SUCCESS", "OK": "SUCCESS",
	"KILLED": "FAILURE", "FAILED": "FAILURE", "ERROR": "FAILURE", "TIMEDOUT": "FAILURE",
}

func (p *Publisher) statusEntries(appType sla.AppType, appName, user string, b body) []store.Entry {
	status, told := eventStatuses[b.Status]
	if !told {
		return nil
	}
	return p.entries(message{selectors{MessageType: typeJob, AppType: appType, EventStatus: status, AppName: appName, User: user}, b})
}

// Interest implements store.Subscriber. It keeps the run's secrets, with which to mask its messages.
func (*Publisher) Interest(run store.Run) (json.RawMessage, error) {
	var snapshot app.Snapshot
	if err := json.Unmarshal(run.Setup.App, &snapshot); err != nil {
		return nil, err
	}
	own, masker := snapshot.Properties.Map(), snapshot.Masker()
	maps.DeleteFunc(own, func(name, value string) bool { return masker.Property(name, value) == value })
	return json.Marshal(append(snapshot.Secrets, own))
}

// Entries implements store.Subscriber.
func (p *Publisher) Entries(interest json.RawMessage, event store.Event) ([]store.Entry, error) {
	w, failed := event.Job, event.Culprit
	appType, b := workflowJob, body{ID: string(w.ID), ParentID: w.ParentID, Status: string(w.Status), Start: millis(w.Started), End: millis(w.Ended)}
	if a := event.Action; a != nil {
		if strings.HasPrefix(a.Type, ":") || a.Type == job.TypeDecision {
			return nil, nil
		}
		appType, failed = workflowAction, a
		b = body{ID: w.ID.Action(a.Name), ParentID: string(w.ID), Status: string(a.Status), Start: millis(a.Started), End: millis(a.Ended)}
	}
	if failed != nil && (failed.ErrorCode != "" || failed.ErrorMessage != "") {
		var secrets []map[string]string
		if err := json.Unmarshal(interest, &secrets); err != nil {
			return nil, err
		}
		b.ErrorCode, b.ErrorMessage = failed.ErrorCode, job.CutMessage(secret.NewMasker(secrets...).Text(failed.ErrorMessage))
	}
	return p.statusEntries(appType, w.AppName, w.User, b), nil
}

// CoordinatorAction implements store.Reporter.
func (p *Publisher) CoordinatorAction(e store.ActionEvent) []store.Entry {
	b := body{
		ID: job.ActionKey{Coordinator: e.Job.ID, Number: e.Action.Number}.String(), ParentID: string(e.Job.ID), Status: string(e.Action.Status),
		Nominal: millis(e.Action.Nominal), Start: millis(e.Started), End: millis(e.Ended), MissingDependency: e.Missing,
		ErrorCode: e.Action.ErrorCode, ErrorMessage: e.Action.ErrorMessage,
	}
	return p.statusEntries(coordinatorAction, e.Job.AppName, e.Job.User, b)
}

// Verdict implements store.Reporter.
func (p *Publisher) Verdict(r sla.Record, event sla.Event) []store.Entry {
	if r.Muted {
		return nil
	}
	// Oozie's client reads a missing duration as zero, and -1 as unknown.
	expected, actual := int64(-1), int64(-1)
	if r.MaxDuration != nil {
		expected = r.MaxDuration.Milliseconds()
	}
	if d, known := r.Duration(); known {
		actual = d.Milliseconds()
	}
	return p.entries(message{
		selectors{MessageType: typeSLA, AppType: r.AppType, EventStatus: string(event), SLAStatus: r.Status(), AppName: r.AppName, User: r.User},
		body{
			ID: r.ID, ParentID: r.ParentID, Nominal: millis(r.Nominal), Notification: r.Message, Upstream: r.Upstream,
			ExpectedStart: millis(r.ExpectedStart()), ActualStart: millis(r.Started), ExpectedEnd: millis(r.ExpectedEnd()), ActualEnd: millis(r.Ended),
			ExpectedDuration: &expected, ActualDuration: &actual,
		},
	})
}

func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
