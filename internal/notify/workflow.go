package notify

import (
	"cmp"
	"encoding/json"
	"strings"

	"howdah/hpdl/props"
	"howdah/internal/job"
	"howdah/internal/store"
)

// WorkflowURLs is the store.Subscriber that calls a workflow job's notification URLs when Oozie would.
type WorkflowURLs struct{}

type workflowInterest struct {
	Job    string `json:"job,omitempty"`
	Action string `json:"action,omitempty"`
	Proxy  string `json:"proxy,omitempty"`
}

// Interest implements store.Subscriber.
func (WorkflowURLs) Interest(run store.Run) (json.RawMessage, error) {
	var snapshot struct{ Properties props.Set }
	if err := json.Unmarshal(run.Setup.App, &snapshot); err != nil {
		return nil, err
	}
	get := func(name string) string { return strings.TrimSpace(snapshot.Properties.Get(name)) }
	interest := workflowInterest{
		Job: get("oozie.wf.workflow.notification.url"), Action: get("oozie.wf.action.notification.url"),
		Proxy: get("oozie.wf.workflow.notification.proxy"),
	}
	if interest.Job == "" && interest.Action == "" {
		return nil, nil
	}
	return json.Marshal(interest)
}

// Entries implements store.Subscriber.
func (WorkflowURLs) Entries(stored json.RawMessage, event store.Event) ([]store.Entry, error) {
	var interest workflowInterest
	if err := json.Unmarshal(stored, &interest); err != nil {
		return nil, err
	}
	template := interest.Job
	values := map[string]string{"jobId": string(event.Job.ID), "parentId": event.Job.ParentID, "status": string(event.Job.Status)}
	if event.Action != nil {
		template, values["nodeName"], values["status"] = interest.Action, event.Action.Name, actionStatus(*event.Action)
	}
	if template == "" || values["status"] == "" || event.Job.Status == job.Prep {
		return nil, nil
	}
	return []store.Entry{URLEntry(event.Job.ID, template, interest.Proxy, values)}, nil
}

// actionStatus is empty for a change that Oozie does not tell of.
func actionStatus(action job.Action) string {
	// Oozie does these within the call that starts them, so they are never seen to run.
	instant := action.Type == "fs" || action.Type == "email" || action.Type == job.TypeDecision
	switch {
	case action.Status.Transitioned() || action.Status == job.ActionKilled:
		// Java spells a missing transition out.
		return "T:" + cmp.Or(action.Transition, "null")
	case action.Status == job.ActionFailed || action.Status == job.ActionRunning && !instant:
		return "S:" + string(action.Status)
	}
	return ""
}
