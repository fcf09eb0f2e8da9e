package action

import (
	"regexp"
	"strconv"
	"strings"

	"howdah/hpdl"
	"howdah/internal/job"
	"howdah/internal/launch"
	"howdah/internal/runner"
)

// CustomScheme is that of the runner for custom actions, which no job can name for a program of its own.
const CustomScheme = "custom"

const (
	customRunner = CustomScheme + "://" + LocalRunner
	jobConfFile  = "job.xml"
)

// ownError is the line on standard error by which a program names its failure.
var ownError = regexp.MustCompile(`(?m)^howdah-error: *([\w.-]{1,64})(?:: *(.*))?\r?$`)

// Custom turns an action into a launch of the program that the operator has given its namespace.
// What the job wrote reaches the program as files and values, and never as a command or an argument.
func Custom(a *Attempt, body *hpdl.Custom) (Launch, error) {
	namespace := body.Element.Namespace()
	command, configured := a.Services.Custom[namespace]
	if !configured {
		return Launch{}, job.Fail(job.ClassNonTransient, codeNoProgram, "the setting custom-actions has no program for %s any more; add it, then resume the job", namespace)
	}
	if a.Rehearsal {
		return Launch{}, a.mustStub("run the program for " + namespace + ", which may reach other machines")
	}
	properties, err := a.App.Properties.XML()
	if err != nil {
		return Launch{}, job.Fail(job.ClassFailed, codeBadSetting, "%v", err)
	}
	spec := launch.Spec{
		Command: command[0], Capture: &launch.Capture{Limit: captureLimit},
		Files: []launch.File{{Name: actionConfFile, Content: []byte(a.Resolved.Conf)}, {Name: jobConfFile, Content: []byte(properties)}},
		Env: map[string]launch.Text{
			"HOWDAH_ACTION_XML":  launch.InWorkDir("", actionConfFile),
			"HOWDAH_JOB_XML":     launch.InWorkDir("", jobConfFile),
			"HOWDAH_JOB_ID":      launch.Literal(string(a.Key.ID)),
			"HOWDAH_JOB_NAME":    launch.Literal(a.App.Name),
			"HOWDAH_JOB_USER":    launch.Literal(a.App.User()),
			"HOWDAH_JOB_RUN":     launch.Literal(strconv.Itoa(a.Key.Run)),
			"HOWDAH_APP_PATH":    launch.Literal(a.App.Dir().String()),
			"HOWDAH_ACTION_NAME": launch.Literal(a.Key.Node),
			"HOWDAH_ACTION_TYPE": launch.Literal(a.Node.Action.Type),
			"HOWDAH_ATTEMPT":     launch.Literal(strconv.Itoa(a.Key.Number)),
		},
	}
	for _, arg := range command[1:] {
		spec.Args = append(spec.Args, launch.Literal(arg))
	}
	return Launch{Type: a.Node.Action.Type, Runner: customRunner, Spec: spec}, nil
}

func (l Launch) customOutcome(status runner.Status) job.Outcome {
	l.Runner, l.Type = LocalRunner, CustomScheme
	outcome := l.Outcome(status)
	if result := status.Result; result != nil && !result.Killed && result.ExitCode != 0 {
		if lines := ownError.FindAllStringSubmatch(result.StderrTail, -1); lines != nil {
			last := lines[len(lines)-1]
			if outcome.Failure.Code = last[1]; strings.TrimSpace(last[2]) != "" {
				outcome.Failure.Message = strings.TrimSpace(last[2])
			}
		}
	}
	outcome.External.Status = serviceStatus(outcome.Failure)
	return outcome
}
