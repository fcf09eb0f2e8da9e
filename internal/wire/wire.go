// Package wire holds the JSON that the REST API sends and its client reads.
package wire

import (
	"howdah/hpdl"
	"howdah/internal/job"
)

// The headers in which Oozie reports an error.
const (
	ErrorCodeHeader    = "oozie-error-code"
	ErrorMessageHeader = "oozie-error-message"
)

// Workflow is a workflow job in Oozie's form. Clients compare its fields with Oozie's, so it has no others.
type Workflow struct {
	ID          job.ID     `json:"id"`
	AppName     string     `json:"appName"`
	AppPath     *string    `json:"appPath"`
	Status      job.Status `json:"status"`
	Run         int        `json:"run"`
	User        string     `json:"user"`
	Group       *string    `json:"group"`
	ACL         *string    `json:"acl"`
	ExternalID  *string    `json:"externalId"`
	ParentID    *string    `json:"parentId"`
	CreatedTime *string    `json:"createdTime"`
	StartTime   *string    `json:"startTime"`
	EndTime     *string    `json:"endTime"`
	LastModTime *string    `json:"lastModTime"`
	ConsoleURL  string     `json:"consoleUrl"`
	Conf        *string    `json:"conf"`
	ToString    string     `json:"toString"`
	Actions     []Action   `json:"actions"`
}

// Action is a workflow's action in Oozie's form.
type Action struct {
	ID                string           `json:"id"`
	Name              string           `json:"name"`
	Type              string           `json:"type"`
	Status            job.ActionStatus `json:"status"`
	Transition        *string          `json:"transition"`
	StartTime         *string          `json:"startTime"`
	EndTime           *string          `json:"endTime"`
	ErrorCode         *string          `json:"errorCode"`
	ErrorMessage      *string          `json:"errorMessage"`
	ExternalID        *string          `json:"externalId"`
	ExternalStatus    *string          `json:"externalStatus"`
	ExternalChildIDs  *string          `json:"externalChildIDs"`
	TrackerURI        *string          `json:"trackerUri"`
	ConsoleURL        *string          `json:"consoleUrl"`
	Cred              *string          `json:"cred"`
	Data              *string          `json:"data"`
	Stats             *string          `json:"stats"`
	Retries           int              `json:"retries"`
	UserRetryCount    int              `json:"userRetryCount"`
	UserRetryMax      int              `json:"userRetryMax"`
	UserRetryInterval int              `json:"userRetryInterval"`
	Conf              string           `json:"conf"`
	ToString          string           `json:"toString"`
}

// Workflows is a page of jobs. Offset counts from 1, and Len is the length that was asked for.
type Workflows struct {
	Total     int        `json:"total"`
	Offset    int        `json:"offset"`
	Len       int        `json:"len"`
	Workflows []Workflow `json:"workflows"`
}

// Submitted answers a submission or a rerun.
type Submitted struct {
	ID       job.ID           `json:"id"`
	Warnings hpdl.Diagnostics `json:"warnings,omitempty"`
}

// Error is the body of a refusal. Oozie's clients read only the headers, which hold the first problem.
type Error struct {
	Status      int              `json:"httpStatusCode"`
	Code        hpdl.Code        `json:"errorCode"`
	Message     string           `json:"errorMessage"`
	Diagnostics hpdl.Diagnostics `json:"diagnostics,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Progress is what has happened to a job since an earlier Version of it.
type Progress struct {
	Version int64      `json:"version"`
	Status  job.Status `json:"status"`
	// Stopped says that the job has ended, and none of its work is running any more.
	Stopped bool     `json:"stopped"`
	Actions []Change `json:"actions"`
}

// Change is the present state of an action.
type Change struct {
	Name       string           `json:"name"`
	Type       string           `json:"type"`
	Status     job.ActionStatus `json:"status"`
	Transition string           `json:"transition,omitempty"`
	Code       string           `json:"code,omitempty"`
	Message    string           `json:"message,omitempty"`
	// Waiting says what holds up a running action, such as a full queue or a cluster that is down.
	Waiting string `json:"waiting,omitempty"`
	// Millis is how long an action that has ended took.
	Millis int64 `json:"millis,omitempty"`
	// Child is a sub-workflow action's job.
	Child job.ID `json:"child,omitempty"`
	// Conf is the resolved action, if it was asked for.
	Conf string `json:"conf,omitempty"`
}

// Explanation says why a job is suspended or ended as it did.
type Explanation struct {
	ID      job.ID     `json:"id"`
	AppName string     `json:"appName"`
	Status  job.Status `json:"status"`
	// Cause tells a kill node from a kill command, and the like.
	Cause job.Cause `json:"cause,omitzero"`
	// KillMessage is that of the kill node that ended the job.
	KillMessage string `json:"killMessage,omitempty"`
	// Faults are the first actions that went wrong. A job that SUCCEEDED has some if it took an error edge on the way.
	Faults []Fault `json:"faults"`
	// MoreFaults counts those left out.
	MoreFaults int `json:"moreFaults,omitempty"`
	// Waiting are the first running actions that are held up.
	Waiting []Change `json:"waiting,omitempty"`
}

// Fault is an action that went wrong.
type Fault struct {
	Change
	// Stderr is the tail of the action's standard error, and Logs where to find the rest.
	Stderr string `json:"stderr,omitempty"`
	Logs   string `json:"logs,omitempty"`
	// Stdout is where to find its standard output, and Console the cluster's page for it.
	Stdout  string `json:"stdout,omitempty"`
	Console string `json:"console,omitempty"`
	// ChildIDs are the Hadoop jobs that it started, joined by commas.
	ChildIDs string `json:"childIds,omitempty"`
	// Within explains a sub-workflow.
	Within *Explanation `json:"within,omitempty"`
}
