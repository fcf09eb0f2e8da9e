package action

import (
	"path"
	"strings"

	"howdah/hpdl"
	"howdah/internal/job"
	"howdah/internal/launch"
)

// ShellType is the shell action's element, and ShellFailed its error code for every exit status but 0.
const (
	ShellType   = "shell"
	ShellFailed = "1"
)

// shell runs the base name of <exec>, as Oozie does: from the working directory if it is there, else from the PATH.
func (l *launching) shell(body *hpdl.Shell) error {
	if body.Exec.Value == "" {
		return job.Fail(job.ClassError, codeBadPath, "<exec> is empty")
	}
	l.spec.Command = path.Base(body.Exec.Value)
	for _, argument := range body.Arguments {
		l.spec.Args = append(l.spec.Args, launch.Literal(argument.Value))
	}
	for _, pair := range body.EnvVars {
		name, value, _ := strings.Cut(pair.Value, "=")
		// Java's split drops empty pieces at the end, so Oozie sees no value in "A==" either.
		if name == "" || strings.Trim(value, "=") == "" {
			return job.Fail(job.ClassFailed, codeBadSetting, "<env-var> is %q; write NAME=value, with a value that is not empty", pair.Value)
		}
		l.spec.Env[name] = launch.Literal(value)
	}
	l.spec.Env["OOZIE_ACTION_CONF_XML"] = launch.InWorkDir("", actionConfFile)
	l.capture("")
	return nil
}
