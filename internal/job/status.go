package job

// Status is the state of a job.
type Status string

// The states of a workflow job. A pipeline that reaches a kill node ends Killed; Failed is a fault in the definition itself.
const (
	Prep      Status = "PREP"
	Running   Status = "RUNNING"
	Suspended Status = "SUSPENDED"
	Succeeded Status = "SUCCEEDED"
	Killed    Status = "KILLED"
	Failed    Status = "FAILED"
)

// WorkflowStatuses lists every state of a workflow job.
var WorkflowStatuses = []Status{Prep, Running, Suspended, Succeeded, Killed, Failed}

// Ended reports whether only a rerun can change the state.
func (s Status) Ended() bool { return s == Succeeded || s == Killed || s == Failed }

// ActionStatus is the state of a workflow's action.
type ActionStatus string

// The states of an action.
const (
	ActionPrep    ActionStatus = "PREP" // held by oozie.suspend.on.nodes
	ActionRunning ActionStatus = "RUNNING"
	ActionDone    ActionStatus = "DONE" // the work ended while the job was suspended
	ActionOK      ActionStatus = "OK"
	ActionError   ActionStatus = "ERROR"
	ActionKilled  ActionStatus = "KILLED"
	ActionFailed  ActionStatus = "FAILED"
	UserRetry     ActionStatus = "USER_RETRY"   // waiting out retry-interval
	StartRetry    ActionStatus = "START_RETRY"  // waiting after a transient fault
	StartManual   ActionStatus = "START_MANUAL" // waiting for someone to resume the job
)

// Transitioned reports whether the action ended by taking one of its edges.
func (s ActionStatus) Transitioned() bool { return s == ActionOK || s == ActionError }

// Ended reports whether the action has nothing more to do in this run.
func (s ActionStatus) Ended() bool { return s.Transitioned() || s == ActionKilled || s == ActionFailed }

// Stage says how a job's run stands with Temporal.
type Stage string

// The stages, in order. A job that is not started, or whose work has all stopped, is Idle.
const (
	Idle    Stage = "idle"
	ToStart Stage = "to-start" // stored, but no Temporal execution has claimed it yet
	Bound   Stage = "bound"
)

// Command is something that a person asks of a running job.
type Command string

// The commands, spelt as in Oozie's REST API.
const (
	Start   Command = "start"
	Suspend Command = "suspend"
	Resume  Command = "resume"
	Kill    Command = "kill"
)

// Effect is what a command did.
type Effect struct {
	Status  Status `json:"status"`
	Changed bool   `json:"changed"`
}
