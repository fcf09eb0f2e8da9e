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

// The further states of a coordinator or bundle. As in Oozie by default, a job with failures is plain Running until it ends.
const (
	PrepSuspended Status = "PREPSUSPENDED"
	PrepPaused    Status = "PREPPAUSED"
	Paused        Status = "PAUSED"
	DoneWithError Status = "DONEWITHERROR"
	Ignored       Status = "IGNORED"
)

// The further states of a coordinator's action, which otherwise has its workflow's state, or is Ignored.
const (
	Waiting   Status = "WAITING"
	Ready     Status = "READY"
	Submitted Status = "SUBMITTED"
	TimedOut  Status = "TIMEDOUT"
	Skipped   Status = "SKIPPED"
)

// ScheduledStatuses lists the states that Oozie knows for a coordinator or bundle, with those that it hides.
var ScheduledStatuses = []Status{
	Prep, PrepSuspended, PrepPaused, Running, Suspended, Paused, Succeeded, DoneWithError, Killed, Failed, Ignored,
	"PREMATER", "RUNNINGWITHERROR", "SUSPENDEDWITHERROR", "PAUSEDWITHERROR",
}

// CoordinatorActionStatuses lists every state of a coordinator's action, in the order of its life.
var CoordinatorActionStatuses = []Status{Waiting, Ready, Submitted, Running, Suspended, Succeeded, Failed, Killed, TimedOut, Skipped, Ignored}

// Ended reports whether only a command can change the state.
func (s Status) Ended() bool {
	switch s {
	case Succeeded, Killed, Failed, DoneWithError, Ignored, TimedOut, Skipped:
		return true
	}
	return false
}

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

// The further commands of coordinators and bundles.
const (
	Rerun  Command = "rerun"
	Change Command = "change"
	Update Command = "update"
	Ignore Command = "ignore"
)

// Effect is what a command did.
type Effect struct {
	Status  Status `json:"status"`
	Changed bool   `json:"changed"`
}
