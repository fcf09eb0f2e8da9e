package action

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"

	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/job"
	"howdah/internal/launch"
	"howdah/internal/outbound"
	"howdah/internal/runner"
	"howdah/internal/runner/ssh"
)

const sshType = "ssh"

// OwnAccount, in a pattern of Services.Accounts, is the account that has the name of the job's user.
const OwnAccount = "$user"

// Oozie's codes for the ssh action.
const (
	codeSSHFailed  = "E1111"
	codeSSHUnknown = "UNKNOWN_ERROR"
	codeSSHSetup   = "SETUP_FAILED"
	codeSSHConnect = "COULD_NOT_CONNECT"
	codeSSHResolve = "COULD_NOT_RESOLVE_HOST"
	codeSSHLogin   = "AUTH_FAILED"
	codeSSHOutput  = "ERR_OUTPUT_EXCEED_MAX_LEN"
)

// underBash runs its arguments as those of sh -c. Commands written for Oozie were read by bash.
const underBash = `if command -v bash >/dev/null; then exec bash --norc -c "$@"; else exec sh -c "$@"; fi`

// SSH turns an ssh action into a launch. It logs in first, since only now is it certain that a failure has started nothing.
func SSH(ctx context.Context, a *Attempt, body *hpdl.SSH) (Launch, error) {
	account, err := ssh.ParseAccount(body.Host.Value, a.App.User(), a.Services.SSHPort)
	if err != nil {
		return Launch{}, job.Fail(job.ClassError, codeSSHUnknown, "<host>: %v", err)
	}
	if strings.TrimSpace(body.Command.Value) == "" {
		return Launch{}, job.Fail(job.ClassError, codeSSHUnknown, "<command> is empty")
	}
	if ip, _ := netip.ParseAddr(account.Host); a.Rehearsal && account.Host != "localhost" && !ip.IsLoopback() {
		return Launch{}, a.mustStub("run a command on " + account.Host)
	}
	if err := a.mayUseKey(account); err != nil {
		return Launch{}, err
	}
	if err := a.Services.SSH.For(account).Check(ctx); err != nil {
		return Launch{}, sshFailure(ctx, err)
	}
	spec := launch.Spec{Command: "sh"}
	for _, arg := range append([]string{"-c", underBash, "sh"}, remoteCommand(body)...) {
		spec.Args = append(spec.Args, launch.Literal(arg))
	}
	if body.CaptureOutput {
		spec.Capture = &launch.Capture{Limit: captureLimit}
	}
	return Launch{Type: sshType, Runner: account.Address(), Spec: spec}, nil
}

// remoteCommand returns a script and its arguments, from $0 on.
func remoteCommand(body *hpdl.SSH) []string {
	// Oozie makes one line of it all.
	unfold := strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace
	line, args := unfold(body.Command.Value), hpdl.Values(body.Args)
	if !body.PreserveArgs || len(args) == 0 {
		// The shell reads the line, and Oozie's wrapper then splits the words again, so quotes do not hold them together.
		return []string{`resplit() { $*; }; resplit ` + line + " " + unfold(strings.Join(args, " ")), "sh"}
	}
	for i, arg := range args {
		if last := len(arg) - 1; last > 0 && (arg[0] == '"' || arg[0] == '\'') && arg[last] == arg[0] {
			args[i] = arg[1:last]
		}
	}
	return append([]string{line + ` "$@"`, "sh"}, args...)
}

// mayUseKey refuses an account that the operator has not opened to this job's user.
func (a *Attempt) mayUseKey(account ssh.Account) error {
	err := a.Services.Accounts.Check(account.User + "@" + account.Host)
	if err == nil || account.User == a.App.User() && a.Services.Accounts.Check(OwnAccount+"@"+account.Host) == nil {
		return nil
	}
	return job.Fail(job.ClassError, codeNotAllowed, "a job of %s may not log in with the server's key: %v", a.App.User(), err)
}

func sshFailure(ctx context.Context, err error) error {
	class, code := job.ClassTransient, codeSSHConnect
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, outbound.ErrRefused):
		class, code = job.ClassError, codeNotAllowed
	case errors.Is(err, ssh.ErrHostKey):
		class, code = job.ClassError, codeHostKey
	case errors.Is(err, ssh.ErrSetup):
		class, code = job.ClassError, codeSSHSetup
	case errors.Is(err, ssh.ErrLogin):
		class, code = job.ClassNonTransient, codeSSHLogin
	case errors.As(err, new(*net.DNSError)):
		code = codeSSHResolve
	}
	return job.Fail(class, code, "%v", err)
}

func (l Launch) sshOutcome(status runner.Status) job.Outcome {
	host := strings.TrimPrefix(l.Runner, ssh.Scheme+"://")
	outcome := job.Outcome{External: job.External{ID: status.ExternalID, TrackerURI: host, ConsoleURL: host}}
	switch result := status.Result; {
	case status.State == runner.Lost:
		outcome.Failure = job.Fail(job.ClassError, codeSSHFailed, "the command on %s has no exit status: %s", host, status.Reason)
	case result.Killed:
		outcome.Killed, outcome.Failure = true, job.Fail(job.ClassError, codeSSHFailed, "the action was killed")
	case result.Failure != nil:
		outcome.Failure = job.Fail(job.ClassError, codeSSHSetup, "%v", result.Failure)
	case result.ExitCode != 0:
		// Workflows compare this message, so it is Oozie's to the letter.
		outcome.Stderr, outcome.Failure = result.StderrTail, job.Fail(job.ClassError, codeSSHFailed, "Exit code:%d", result.ExitCode)
	case result.OverLimit:
		outcome.Failure = job.Fail(job.ClassError, codeSSHOutput, "the command succeeded, but its output is over the %d bytes that are captured; print less", l.Spec.Capture.Limit)
	default:
		if data, err := props.ParseOutput(result.Captured); err != nil {
			outcome.Failure = job.Fail(job.ClassError, codeSSHUnknown, "the command succeeded, but its output is not Java properties: %v", err)
		} else {
			outcome.Data = data.Map()
		}
	}
	outcome.External.Status = serviceStatus(outcome.Failure)
	return outcome
}
