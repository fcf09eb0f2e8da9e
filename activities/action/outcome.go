package action

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"howdah/hpdl/props"
	"howdah/internal/job"
	"howdah/internal/launch"
	"howdah/internal/runner"
)

// External says how a launch that has not ended is known outside.
func External(address string, status runner.Status) job.External {
	external := job.External{
		ID: status.ExternalID, Status: "RUNNING", TrackerURI: address, ConsoleURL: cmp.Or(status.ConsoleURL, status.Stderr),
		ChildIDs: strings.Join(status.ChildIDs, ","), Stdout: status.Stdout, Stderr: status.Stderr,
	}
	if resourceManager, _, ok := OnYARN(address); ok {
		external.TrackerURI = resourceManager
	}
	if !status.State.Final() {
		external.Waiting = status.Reason
	}
	return external
}

// Outcome reads the end of a launch as Oozie would.
func (l Launch) Outcome(status runner.Status) job.Outcome {
	if outcome, own := l.serviceOutcome(status); own {
		return outcome
	}
	outcome := job.Outcome{External: External(l.Runner, status)}
	if status.State == runner.Lost {
		outcome.Failure = job.Fail(job.ClassFailed, codeLost,
			"the action began, but its launcher is gone and left no result, so its outcome is unknown; see what it did, then rerun the job%s",
			aside(status.Reason))
	} else {
		result := l.withStats(*status.Result)
		outcome.Data, outcome.Failure = l.read(result)
		outcome.Killed, outcome.Stats = result.Killed, result.Counters
	}
	outcome.External.Status = "SUCCEEDED"
	if outcome.Failure != nil {
		outcome.External.Status = "FAILED/KILLED"
		if status.Result != nil {
			outcome.Stderr = status.Result.StderrTail
		}
	}
	return outcome
}

func (l Launch) read(result launch.Result) (map[string]string, *job.Failure) {
	switch {
	case result.Killed:
		return nil, job.Fail(job.ClassError, codeException, "the action was killed%s", aside(result.Diagnostics))
	case result.Failure != nil && result.Failure.Cause == launch.Withdrawn:
		return nil, ClusterFailure(result.Failure)
	case result.Failure != nil && result.Failure.Cause == launch.JobFailed:
		// Oozie gives no code, so retry-max does not apply.
		return nil, job.Fail(job.ClassError, "", "%v", result.Failure)
	case result.Failure != nil && result.Failure.Cause == launch.SourceMissing:
		return nil, job.Fail(job.ClassError, codeNotFound, "%v", result.Failure)
	case result.Failure != nil:
		return nil, job.Fail(job.ClassError, codeException, "%v", result.Failure)
	case !result.Succeeded():
		return nil, l.exitFailure(result)
	case result.OverLimit:
		return nil, job.Fail(job.ClassError, codeException,
			"the action succeeded, but its output is over the %d bytes that are captured; print less, or raise oozie.action.max.output.data", l.Spec.Capture.Limit)
	}
	data, err := props.ParseOutput(result.Captured)
	if err != nil {
		return nil, job.Fail(job.ClassError, codeException, "the action succeeded, but its output is not Java properties: %v", err)
	}
	return data.Map(), nil
}

func (l Launch) exitFailure(result launch.Result) *job.Failure {
	if failure := l.javaFailure(result); failure != nil {
		return failure
	}
	code, how := strconv.Itoa(result.ExitCode), fmt.Sprintf("exited with status %d", result.ExitCode)
	if l.Type == ShellType {
		code = ShellFailed
	}
	if result.Signal != "" {
		how = "was ended by " + result.Signal
	}
	return job.Fail(job.ClassError, code, "%s %s", l.Spec.Command, how)
}

// aside adds the cluster's own account, if there is one, to a message.
func aside(account string) string {
	if account = strings.TrimSpace(account); account == "" {
		return ""
	}
	return " (" + account + ")"
}
