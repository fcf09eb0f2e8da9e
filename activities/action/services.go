package action

import (
	"howdah/internal/gitclone"
	"howdah/internal/job"
	"howdah/internal/mail"
	"howdah/internal/outbound"
	"howdah/internal/runner"
	"howdah/internal/runner/ssh"
)

// Howdah's codes for the actions that need no cluster.
const (
	codeNotAllowed = "HW020"
	codeHostKey    = "HW021"
	codeNotStubbed = "HW022"
	codeNoProgram  = "HW023"
)

// Services is what the server gives the actions that need no cluster.
type Services struct {
	Mail *mail.Relay
	// AttachmentLimit is the most bytes that one mail's attachments may have together.
	AttachmentLimit int64

	SSH     *ssh.Runners
	SSHKeys ssh.Keys
	SSHPort int
	// Accounts are the user@host at which a job may use the server's key. OwnAccount stands for the job's user.
	Accounts outbound.AllowList

	Git *gitclone.Cloner
	// AllowLocal lets a job clone the server's own files.
	AllowLocal bool

	// Custom maps a namespace to its program and arguments.
	Custom map[string][]string
}

// serviceOutcome reads the end of an ssh or custom action, and reports false for any other.
func (l Launch) serviceOutcome(status runner.Status) (job.Outcome, bool) {
	switch {
	case l.Runner == customRunner:
		return l.customOutcome(status), true
	case l.Type == sshType:
		return l.sshOutcome(status), true
	}
	return job.Outcome{}, false
}

// serviceStatus is the external status of an action that Oozie runs without a launcher.
func serviceStatus(failure *job.Failure) string {
	if failure != nil {
		return "ERROR"
	}
	return "OK"
}

// mustStub refuses an action that could reach beyond this machine while a job is being tested.
func (a *Attempt) mustStub(reach string) error {
	return job.Fail(job.ClassFailed, codeNotStubbed,
		"%s would %s, and a run with stubs sends nothing; stub it by its name, or by its type %q", a.Key.Node, reach, a.Node.Action.Type)
}
