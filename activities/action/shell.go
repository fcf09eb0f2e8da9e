package action

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"howdah/hpdl"
	"howdah/internal/app"
	"howdah/internal/filesystem"
	"howdah/internal/job"
	"howdah/internal/launch"
)

// ShellType is the shell action's element, and ShellFailed its error code for every exit status but 0.
const (
	ShellType   = "shell"
	ShellFailed = "1"
)

const (
	keyShellConfDir = "oozie.action.shell.setup.hadoop.conf.dir"
	shellConfDir    = "oozie-hadoop-conf"
	// shellLogging keeps standard output clear for what is captured.
	shellLogging = `log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d %p %c{2}: %m%n
`
	// maxScriptRead is the largest script that is searched for commands.
	maxScriptRead = 256 << 10
)

// jobCommand matches the commands that start YARN applications and wait for them.
var jobCommand = regexp.MustCompile(`\b(?:(?:hadoop|yarn|mapred)\s+(?:--config\s+\S+\s+)?(?:jar|distcp|archive|streaming|pipes)|spark\d?-(?:submit|sql|shell)|(?:pyspark|hive|beeline|sqoop|pig)(?:\s|$))`)

// shell runs the base name of <exec>, as Oozie does: from the working directory if it is there, else from the PATH.
func (l *launching) shell(ctx context.Context, body *hpdl.Shell) error {
	if body.Exec.Value == "" {
		return job.Fail(job.ClassError, codeBadPath, "<exec> is empty")
	}
	command, arguments := path.Base(body.Exec.Value), values(body.Arguments)
	variables := map[string]string{}
	for _, pair := range body.EnvVars {
		name, value, _ := strings.Cut(pair.Value, "=")
		// Java's split drops empty pieces at the end, so Oozie sees no value in "A==" either.
		if name == "" || strings.Trim(value, "=") == "" {
			return job.Fail(job.ClassFailed, codeBadSetting, "<env-var> is %q; write NAME=value, with a value that is not empty", pair.Value)
		}
		variables[name] = value
	}
	if err := l.gather(ctx, ""); err != nil {
		return err
	}
	if l.customMain() != "" {
		l.conf.put("oozie.shell.exec", command)
		l.conf.putList("oozie.shell.args", arguments)
		l.conf.putList("oozie.shell.envs", values(body.EnvVars))
		l.conf.put("oozie.shell.capture-output", strconv.FormatBool(body.CaptureOutput))
		l.conf.putDefault(keyShellConfDir+".log4j.content", shellLogging)
		return l.runJava(program{})
	}
	l.spec.Command = command
	for _, argument := range arguments {
		l.spec.Args = append(l.spec.Args, launch.Literal(argument))
	}
	if slices.ContainsFunc(l.spec.Resources, isJar) {
		l.setClassPath()
	}
	for name, value := range variables {
		l.spec.Env[name] = launch.Literal(value)
	}
	l.spec.Env["OOZIE_ACTION_CONF_XML"] = launch.InWorkDir("", actionConfFile)
	l.capture("")
	if l.onYARN() && l.startsJobs(ctx, append([]string{command}, arguments...)) {
		l.spec.Children.Role = launch.Awaits
	}
	return l.shellConfDir()
}

// startsJobs guesses from the command line, and from the scripts that it names and the action ships.
func (l *launching) startsJobs(ctx context.Context, words []string) bool {
	if l.conf.flag(keyShellConfDir) || jobCommand.MatchString(strings.Join(words, " ")) {
		return true
	}
	// The script is the command itself, or what an interpreter is given first.
	return slices.ContainsFunc(words[:min(len(words), 2)], func(word string) bool {
		script, shipped := l.resource(path.Base(word))
		if !shipped {
			return false
		}
		fsys, err := l.place.Files.For(ctx, l.place.User, script.Source)
		if err != nil {
			return false
		}
		// One that cannot be read here is left to the launcher to report.
		content, err := filesystem.ReadFile(ctx, fsys, script.Source, maxScriptRead)
		return err == nil && jobCommand.Match(content)
	})
}

// shellConfDir gives the script's Hadoop commands the action's configuration, and so its tag, if the action asks for that.
func (l *launching) shellConfDir() error {
	if !l.conf.flag(keyShellConfDir) {
		return nil
	}
	l.spec.Env["HADOOP_CONF_DIR"] = launch.InWorkDir("", shellConfDir)
	l.spec.Env["YARN_CONF_DIR"] = launch.InWorkDir("", shellConfDir)
	if app.Flag(l.conf.Set, keyShellConfDir+".write.log4j.properties", true) {
		l.generate(shellConfDir+"/log4j.properties", []byte(cmp.Or(l.conf.Get(keyShellConfDir+".log4j.content"), shellLogging)))
	}
	return l.generateSiteFiles(shellConfDir + "/")
}
