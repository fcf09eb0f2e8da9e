package action

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"howdah/hpdl"
	"howdah/internal/app"
	"howdah/internal/filesystem"
	"howdah/internal/job"
	"howdah/internal/jvm"
	"howdah/internal/launch"
)

const (
	codeUberJar = "MR003"
	// codeLocalCustomMain is Howdah's, for a job that would die with the class that submits it.
	codeLocalCustomMain = "HW060"

	keyUberJar = "oozie.mapreduce.uber.jar"
)

// mapReduce submits a job that is built from configuration alone. On YARN the launcher then ends, and the runner follows the job.
func (l *launching) mapReduce(ctx context.Context, body *hpdl.MapReduce) (err error) {
	kind, sharelib := "plain", ""
	switch {
	case body.Streaming != nil:
		sharelib, err = "mapreduce-streaming", l.streaming(body.Streaming)
	case body.Pipes != nil:
		kind, err = "pipes", l.pipes(body.Pipes)
	default:
		err = l.uberJar()
	}
	if err != nil {
		return err
	}
	if l.customMain() != "" && !l.onYARN() {
		return job.Fail(job.ClassError, codeLocalCustomMain,
			"oozie.launcher.action.main.class is %s, which would exit before a local job ends; give the action a cluster's resource manager, or use <config-class>", l.customMain())
	}
	const keyConfigClass = "oozie.action.config.class"
	l.conf.putDefault(keyConfigClass, body.ConfigClass.Value)
	l.conf.put("mapreduce.job.complete.cancel.delegation.tokens", "true")
	if err := l.gather(ctx, sharelib); err != nil {
		return err
	}
	if l.onYARN() {
		l.spec.Children.Role = launch.Submits
	}
	return l.runJava(program{class: jvm.SubmitClass, args: []string{kind, l.conf.Get(keyConfigClass), strconv.FormatBool(!l.onYARN())}, client: true})
}

// uberJar makes a jar with its own lib folder the job's jar.
func (l *launching) uberJar() error {
	const enable = "oozie.action.mapreduce.uber.jar.enable"
	text := l.conf.Get(keyUberJar)
	if text == "" {
		return nil
	}
	if !app.Flag(l.serverProperties(), enable, false) {
		return job.Fail(job.ClassError, codeUberJar, "%s is not allowed; add %s=true to the server's setting launcher.properties", keyUberJar, enable)
	}
	jar, err := l.qualify(text)
	l.conf.put(keyUberJar, jar.String())
	l.conf.put("mapreduce.job.jar", jar.String())
	return err
}

// qualify puts a relative path in the application's folder, and an absolute one on the action's name node.
func (l *launching) qualify(text string) (filesystem.Path, error) {
	if strings.HasPrefix(text, "/") {
		return l.place.Root.Join(text), nil
	}
	path, err := l.App.Locate(text)
	if err != nil {
		return path, job.Fail(job.ClassError, codeBadPath, "%v", err)
	}
	return path, nil
}

// streaming sets what Hadoop's streaming command would, beneath the action's own configuration.
func (l *launching) streaming(body *hpdl.Streaming) error {
	if l.customMain() != "" {
		l.conf.put("oozie.streaming.mapper", body.Mapper.Value)
		l.conf.put("oozie.streaming.reducer", body.Reducer.Value)
		l.conf.put("oozie.streaming.record-reader", body.RecordReader.Value)
		l.conf.putList("oozie.streaming.record-reader-mapping", values(body.RecordReaderMappings))
		l.conf.putList("oozie.streaming.env", values(body.Env))
		return nil
	}
	for _, property := range [][2]string{
		{"mapred.mapper.class", "org.apache.hadoop.streaming.PipeMapper"},
		{"mapred.reducer.class", "org.apache.hadoop.streaming.PipeReducer"},
		{"mapred.map.runner.class", "org.apache.hadoop.streaming.PipeMapRunner"},
		{"mapred.input.format.class", "org.apache.hadoop.mapred.TextInputFormat"},
		{"mapred.output.format.class", "org.apache.hadoop.mapred.TextOutputFormat"},
		{"mapreduce.job.output.key.class", "org.apache.hadoop.io.Text"},
		{"mapreduce.job.output.value.class", "org.apache.hadoop.io.Text"},
		{"mapreduce.client.genericoptionsparser.used", "true"},
		{"stream.map.streamprocessor", body.Mapper.Value},
		{"stream.reduce.streamprocessor", body.Reducer.Value},
		{"stream.recordreader.class", body.RecordReader.Value},
		{"stream.addenvironment", strings.Join(values(body.Env), " ")},
	} {
		l.conf.putDefault(property[0], property[1])
	}
	for _, mapping := range body.RecordReaderMappings {
		name, value, _ := strings.Cut(mapping.Value, "=")
		if name == "" || value == "" {
			return job.Fail(job.ClassError, codeException, "<record-reader-mapping> is %q; write NAME=value", mapping.Value)
		}
		l.conf.putDefault("stream.recordreader."+name, value)
	}
	return nil
}

// pipes names the program, and the parts of the job that are Java all the same. Hadoop's Submitter derives the rest.
func (l *launching) pipes(body *hpdl.Pipes) error {
	for _, part := range []struct {
		element, class, isJava string
		value                  hpdl.Text
	}{
		{"map", "mapred.mapper.class", "hadoop.pipes.java.mapper", body.Map},
		{"reduce", "mapred.reducer.class", "hadoop.pipes.java.reducer", body.Reduce},
		{"inputformat", "mapred.input.format.class", "hadoop.pipes.java.recordreader", body.InputFormat},
		{"writer", "mapred.output.format.class", "hadoop.pipes.java.recordwriter", body.Writer},
		{"partitioner", "mapred.partitioner.class", "", body.Partitioner},
	} {
		l.conf.put("oozie.pipes."+part.element, part.value.Value)
		l.conf.putDefault(part.class, part.value.Value)
		if part.value.Value != "" && part.isJava != "" {
			l.conf.putDefault(part.isJava, "true")
		}
	}
	if body.Program.Value == "" {
		return nil
	}
	text, link, _ := strings.Cut(body.Program.Value, "#")
	source, err := l.qualify(text)
	program := cached{Resource: launch.Resource{Source: source, Name: cmp.Or(link, source.Base())}}.uri()
	l.conf.put("oozie.pipes.program", program)
	l.conf.putDefault("hadoop.pipes.executable", program)
	return err
}
