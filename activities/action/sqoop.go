package action

import (
	"context"
	"slices"
	"strings"

	"howdah/hpdl"
	"howdah/internal/job"
)

const codeSqoopCommand = "SQOOP002"

func (l *launching) sqoop(ctx context.Context, body *hpdl.Sqoop) error {
	args, err := sqoopArguments(body, l.conf.flag("oozie.action.sqoop.shellsplitter"))
	if err != nil {
		return job.Fail(job.ClassError, codeSqoopCommand, "cannot read <command>: %v", err)
	}
	l.spec.Children.Count = true
	if err := l.gather(ctx, "sqoop"); err != nil {
		return err
	}
	if l.customMain() != "" {
		l.conf.putList("oozie.sqoop.args", args)
		return l.runJava(program{})
	}
	if !l.onYARN() {
		args = compileIntoWorkDir(args)
	}
	site := l.conf.withCredentials()
	site.put("sqoop.hbase.security.token.skip", "true")
	if err := l.generateXML("sqoop-site.xml", site); err != nil {
		return err
	}
	return l.runJava(program{class: "org.apache.sqoop.Sqoop", args: args, client: true})
}

// sqoopArguments splits a command as Oozie does: at spaces alone, quotes and all, unless it is to be read as a shell would.
func sqoopArguments(body *hpdl.Sqoop, asShell bool) (args []string, err error) {
	switch command := body.Command.Value; {
	case command == "":
		args = values(body.Args)
	case asShell:
		args, err = splitWords(command)
	default:
		args = strings.FieldsFunc(command, func(r rune) bool { return r == ' ' })
	}
	if len(args) > 1 && strings.EqualFold(args[0], "sqoop") && !strings.HasPrefix(args[1], "-") {
		args = args[1:]
	}
	return args, err
}

// compileIntoWorkDir puts the class that Sqoop generates on the class path, since a local job does not load its job's jar.
func compileIntoWorkDir(args []string) []string {
	if len(args) == 0 || !slices.Contains([]string{"import", "import-all-tables", "export"}, args[0]) || slices.Contains(args, "--bindir") {
		return args
	}
	// What follows "--" is for the database's own tool.
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	return slices.Insert(args, end, "--bindir", ".")
}
