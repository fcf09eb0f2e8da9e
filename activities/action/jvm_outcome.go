package action

import (
	"regexp"
	"strconv"
	"strings"

	"howdah/internal/job"
	"howdah/internal/jvm"
	"howdah/internal/launch"
)

const (
	// codeMinusOne is Oozie's for System.exit(-1).
	codeMinusOne = "JA019"
	// maxCauseLength bounds the line of a tool's output that joins a message.
	maxCauseLength = 1000
)

// causeLine finds where Hive, Beeline, or any tool through its log, says why it gives up.
var causeLine = regexp.MustCompile(`(?m)^(?:FAILED: |Error: |ERROR ).*`)

// javaFailure reads the failure of a JVM, and returns nil for any other command.
func (l Launch) javaFailure(result launch.Result) *job.Failure {
	args := l.Spec.Args
	if len(args) < 2 || plain(args[len(args)-2]) != jvm.MainClass || result.Signal != "" {
		return nil
	}
	class, verdict := plain(args[len(args)-1]), jvm.ReadVerdict(result)
	if verdict.Threw {
		return job.Fail(job.ClassError, codeException, "%s%s", verdict.Message, l.remedy(class, verdict.Message))
	}
	code := strconv.Itoa(verdict.Status)
	switch {
	case l.Type == "distcp":
		code = codeException
	case verdict.Status == -1:
		code = codeMinusOne
	}
	cause := ""
	if lines := causeLine.FindAllString(result.StderrTail, -1); lines != nil {
		cause = lines[len(lines)-1]
		cause = ": " + strings.ToValidUTF8(cause[:min(len(cause), maxCauseLength)], "")
	}
	return job.Fail(job.ClassError, code, "Main Class [%s], exit code [%d]%s", class, verdict.Status, cause)
}

// remedy says where a missing class comes from.
func (l Launch) remedy(class, message string) string {
	fromSharelib := "; set " + keyUseSharelib + "=true, and see that \"howdah sharelib list\" shows a library for " + l.Type + " actions"
	switch {
	case strings.Contains(message, "NoClassDefFoundError: org/apache/pig/"):
		return fromSharelib
	case strings.Contains(message, "NoClassDefFoundError: org/apache/hadoop/") && l.Runner == LocalRunner:
		return "; install Hadoop on this machine, and set HADOOP_HOME or HADOOP_CLASSPATH"
	case strings.Contains(message, "NoClassDefFoundError: org/apache/oozie/"):
		return "; that class is in the jars of Oozie's own sharelib, which this action does not get"
	case !strings.HasSuffix(message, "Class "+class+" not found"):
		return ""
	case l.Type == "java" || !strings.HasPrefix(class, "org.apache."):
		return "; put its jar in the application's lib folder"
	}
	return fromSharelib
}

// withStats moves the statistics that a JVM has written, which come in place of captured output.
func (l Launch) withStats(result launch.Result) launch.Result {
	if l.Spec.Capture != nil && l.Spec.Capture.File == statsFile && len(result.Captured) > 0 {
		result.Counters, result.Captured = string(result.Captured), nil
	}
	return result
}

func plain(text launch.Text) string { return text.Expand(nil, func(string) string { return "" }) }
