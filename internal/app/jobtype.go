package app

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"path"
	"slices"
	"strconv"
	"strings"

	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/filesystem"
)

// JobType names the one action of a job that is submitted with no workflow. It is empty for any other job.
type JobType string

// JobTypes lists them all.
var JobTypes = []JobType{"pig", "hive", "sqoop", "mapreduce"}

const codeIncomplete hpdl.Code = "E0305"

// The properties from which such a job's workflow is written.
const (
	resourceManagerProperty = "yarn.resourcemanager.address"
	nameNodeProperty        = "fs.defaultFS"
	oldNameNodeProperty     = "fs.default.name"
	filesProperty           = "oozie.files"
	archivesProperty        = "oozie.archives"
)

// ScriptProperty holds the text of the job's script.
func (t JobType) ScriptProperty() string { return "oozie." + string(t) + ".script" }

// writeDefinition stands in for readDefinition. As in Oozie, the first library folder serves as the application's,
// and is set in given as its path.
func (t JobType) writeDefinition(ctx context.Context, place Place, given *props.Set) (file filesystem.Path, definition []byte, err error) {
	properties, err := given.Resolve()
	if err != nil {
		return file, nil, err
	}
	w := &actionWriter{properties: properties}
	w.writeAction(t)
	libraries := props.SplitList(properties.Get(libPath))
	if len(libraries) == 0 {
		w.fail("set %s", libPath)
	}
	if w.fault != nil {
		return file, nil, w.fault
	}
	_, dir, err := place.Find(ctx, libraries[0])
	if err != nil {
		return file, nil, hpdl.Errorf(codeBadPath, hpdl.Pos{}, "cannot use %s: %v", libPath, err)
	}
	given.Put(WorkflowPath, libraries[0])
	return dir.Join("workflow.xml"), fmt.Appendf(nil, `<workflow-app xmlns="uri:oozie:workflow:0.2" name="oozie-%[1]s">
  <start to="%[1]s1"/>
  <action name="%[1]s1">
%[2]s    <ok to="end"/>
    <error to="fail"/>
  </action>
  <kill name="fail">
    <message>%[1]s failed, error message[${wf:errorMessage(wf:lastErrorNode())}]</message>
  </kill>
  <end name="end"/>
</workflow-app>
`, t, w.xml.String()), nil
}

// actionWriter writes an action's XML from a job's properties, and keeps the first fault in them.
type actionWriter struct {
	properties *props.Set
	xml        strings.Builder
	fault      error
}

func (w *actionWriter) fail(format string, args ...any) {
	if w.fault == nil {
		w.fault = hpdl.Errorf(codeIncomplete, hpdl.Pos{}, "for a job with no workflow, "+format, args...)
	}
}

// need returns the value of the first of the properties that has one.
func (w *actionWriter) need(names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, w.properties.Get(name))
	}
	if value == "" {
		w.fail("set %s", names[0])
	}
	return value
}

// list reads NAME.size, NAME.0, NAME.1 and so on.
func (w *actionWriter) list(name string) (values []string) {
	size, err := strconv.Atoi(cmp.Or(w.properties.Get(name+".size"), "0"))
	if err != nil {
		w.fail("%s.size must be a whole number", name)
	}
	for i := 0; i < size && w.fault == nil; i++ {
		values = append(values, w.need(name+"."+strconv.Itoa(i)))
	}
	return values
}

func (w *actionWriter) elements(tag string, values ...string) {
	for _, value := range values {
		fmt.Fprintf(&w.xml, "      <%s>%s</%[1]s>\n", tag, html.EscapeString(value))
	}
}

func (w *actionWriter) writeAction(t JobType) {
	tag, namespace := string(t), map[JobType]string{"hive": "hive-action:0.5", "sqoop": "sqoop-action:0.4"}[t]
	if t == "mapreduce" {
		tag = "map-reduce"
	}
	fmt.Fprintf(&w.xml, "    <%s xmlns=\"uri:oozie:%s\">\n", tag, cmp.Or(namespace, "workflow:0.2"))
	w.elements("job-tracker", w.need(resourceManagerProperty))
	w.elements("name-node", w.need(nameNodeProperty, oldNameNodeProperty))
	configuration, arguments := w.options(t)
	w.writeConfiguration(configuration)
	switch t {
	case "pig", "hive":
		w.need(t.ScriptProperty())
		w.elements("script", "dummy."+string(t))
		w.elements("param", w.list(t.ScriptProperty()+".params")...)
		w.elements("argument", arguments...)
	case "sqoop":
		// Oozie drops the options that are not -D.
		w.elements("arg", slices.Concat(strings.Split(w.need("oozie.sqoop.command"), "\n"), arguments)...)
	}
	for _, kind := range [][2]string{{"file", filesProperty}, {"archive", archivesProperty}} {
		for _, name := range props.SplitList(w.properties.Get(kind[1])) {
			if !strings.Contains(name, "#") {
				name += "#" + path.Base(name)
			}
			w.elements(kind[0], name)
		}
	}
	fmt.Fprintf(&w.xml, "    </%s>\n", tag)
}

// options separates the -D options from the rest. A MapReduce job has none: its properties are its configuration.
func (w *actionWriter) options(t JobType) (configuration *props.Set, arguments []string) {
	configuration = new(props.Set)
	if t == "mapreduce" {
		own := []string{
			resourceManagerProperty, nameNodeProperty, oldNameNodeProperty, libPath, filesProperty, archivesProperty, UserName, "mapreduce.job.user.name",
		}
		for name, value := range w.properties.All() {
			if !slices.Contains(own, name) {
				configuration.Put(name, value.Value)
			}
		}
		return configuration, nil
	}
	for _, option := range w.list("oozie." + string(t) + ".options") {
		if pair, found := strings.CutPrefix(option, "-D"); found {
			name, value, _ := strings.Cut(pair, "=")
			configuration.Put(name, value)
		} else {
			arguments = append(arguments, option)
		}
	}
	return configuration, arguments
}

func (w *actionWriter) writeConfiguration(configuration *props.Set) {
	var entries strings.Builder
	for name, value := range configuration.All() {
		fmt.Fprintf(&entries, "        <property><name>%s</name><value>%s</value></property>\n", html.EscapeString(name), html.EscapeString(value.Value))
	}
	if entries.Len() > 0 {
		fmt.Fprintf(&w.xml, "      <configuration>\n%s      </configuration>\n", entries.String())
	}
}
