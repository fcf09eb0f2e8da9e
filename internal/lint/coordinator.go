package lint

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"howdah/coordinator"
	"howdah/coordinator/calendar"
	"howdah/hpdl"
	"howdah/hpdl/el"
)

// Coordinator surveys a coordinator, without the files that it includes.
func Coordinator(c *hpdl.Coordinator) *Survey {
	s := readCoordinator(c)
	s.rule(func(job Job, r *report) {
		r.addAll(WithIncludes(c, nil, job))
		checkExecution(c.Controls.Execution, job, "past and late actions", r)
		checkCron(c, job, r)
	})
	return s
}

// WithIncludes finds what submission would say of a coordinator's values, as far as the job's properties decide them.
// included holds the files of datasets that were found, each under the position of the <include> that names it.
func WithIncludes(c *hpdl.Coordinator, included map[hpdl.Pos]*hpdl.Datasets, job Job) hpdl.Diagnostics {
	source := job.source()
	source.Include = func(path hpdl.Text) (*hpdl.Datasets, hpdl.Diagnostics) { return included[path.Pos], nil }
	definition, found := coordinator.Resolve(c, source)
	if definition != nil {
		found = append(found, definition.Rehearse()...)
	}
	return found
}

func (j Job) source() coordinator.Source {
	return coordinator.Source{Properties: j.Properties, Known: func(value string) bool { return !strings.Contains(value, Unknown) }}
}

// SubmitCoordinator is coordinator.Resolve for a job that is submitted at the given time, with the warnings that it deserves.
func SubmitCoordinator(c *hpdl.Coordinator, source coordinator.Source, now time.Time) (*coordinator.Definition, hpdl.Diagnostics) {
	s, include := readCoordinator(c), source.Include
	source.Include = func(path hpdl.Text) (*hpdl.Datasets, hpdl.Diagnostics) {
		file, found := include(path)
		if file != nil {
			s.readDatasets(file)
		}
		return file, found
	}
	definition, found := coordinator.Resolve(c, source)
	job := Job{Properties: source.Properties, Complete: true}
	r := s.atSubmission(found, job)
	if definition != nil {
		r.addAll(definition.Rehearse())
		skipped := "late actions"
		if n := definition.Skipped(now); n > 0 {
			skipped = fmt.Sprintf("the first %d of the %d actions, whose time has passed, and any that is late", n, definition.Count())
		}
		checkExecution(c.Controls.Execution, job, skipped, r)
		checkCron(c, job, r)
	}
	return definition, r.found
}

// atSubmission joins the survey's warnings to what evaluation found. Where both see one fault, the survey words it better.
func (s *Survey) atSubmission(found hpdl.Diagnostics, job Job) *report {
	var gaps, r report
	for _, u := range s.gaps(job.Properties) {
		if slices.ContainsFunc(found, func(d hpdl.Diagnostic) bool { return d.Pos == u.text.PosAt(u.offset) }) {
			gap := Gap{u, &job}
			gap.describe(&gaps, s.meant(gap, nil))
		}
	}
	wordings := slices.Concat(s.found, gaps.found)
	for _, d := range found {
		if i := slices.IndexFunc(wordings, func(w hpdl.Diagnostic) bool { return w.Pos == d.Pos && w.Code == d.Code }); i >= 0 {
			d.Message = wordings[i].Message
		}
		r.add(d)
	}
	for _, d := range s.found {
		if d.Severity == hpdl.Warning {
			r.add(d)
		}
	}
	return &r
}

func readCoordinator(c *hpdl.Coordinator) *Survey {
	s, tables := newSurvey(c.Parameters), coordinator.Tables
	s.read(c.Name, &place{code: hpdl.E0803, atSubmission: true})
	s.read(c.Frequency, s.inCoordinator(tables.Frequency))
	s.read(c.Controls.Timeout, s.inCoordinator(tables.Timeout))
	s.readAll(s.inCoordinator(tables.Plain), c.Start, c.End, c.Timezone, c.Controls.Concurrency, c.Controls.Execution, c.Controls.Throttle, c.AppPath)
	s.readDatasets(&c.Datasets)
	s.readEvents(c)
	s.readConfiguration(c.Configuration, s.inCoordinator(tables.Action))
	s.readSLA(c.SLA, s.inCoordinator(tables.SLA))
	s.hintAtTimeFields()
	return s
}

// Datasets surveys a file that coordinators include.
func Datasets(d *hpdl.Datasets) *Survey {
	s := &Survey{}
	s.readDatasets(d)
	s.rule(func(job Job, r *report) { r.addAll(coordinator.CheckDatasets(d, job.source())) })
	return s
}

// inCoordinator is a place in a coordinator or a dataset. Oozie evaluates them all at submission.
func (s *Survey) inCoordinator(table el.Table) *place {
	return &place{table: table, code: codeSubmitEL, conf: "coord:conf", atSubmission: true, onCall: func(text hpdl.Text, call el.Call) bool {
		if meant := coordinator.Spellings[call.Name]; meant != "" && table.Check(call) == nil {
			s.at(hpdl.Warning, hpdl.CodeSpelling, text, call.Offset, "Oozie refuses %s() here; Howdah reads it as %s()", call.Name, meant)
			return true
		}
		if _, legal := table.Functions[call.Name]; !legal && homeOf(call.Name) != "" {
			s.at(hpdl.Error, codeSubmitEL, text, call.Offset, "%s() cannot be used here; it belongs in %s", call.Name, homeOf(call.Name))
			return true
		}
		return false
	}}
}

// homeOf says where a function that is used out of place belongs, if it has one place. wf:conf has none, as coord:conf
// is the better advice.
func homeOf(function string) string {
	in := func(table el.Table) bool { _, ok := table.Functions[function]; return ok }
	switch tables := coordinator.Tables; {
	case in(tables.Plain) || in(tables.Instance) && (in(tables.Action) || in(tables.Frequency)) || function == "wf:conf":
		return ""
	case in(tables.Timeout):
		return "a frequency or a timeout"
	case in(tables.Instance):
		return "an event's instances"
	case in(tables.Action):
		return "the workflow's <configuration>"
	case in(el.WorkflowTable):
		return "a workflow"
	}
	return ""
}

// hintAtTimeFields explains ${YEAR} outside a dataset, and ${year} inside one.
func (s *Survey) hintAtTimeFields() {
	for _, u := range s.uses {
		upper := strings.ToUpper(u.name)
		if _, legal := u.at.table.Constants[upper]; slices.Contains(coordinator.TimeFields, upper) && (legal || upper == u.name) {
			u.hint = fmt.Sprintf("a dataset's time is written ${%s}, in upper case and in <uri-template> only; elsewhere use coord:formatTime()", upper)
		}
	}
}

func (s *Survey) readDatasets(d *hpdl.Datasets) {
	plain := s.inCoordinator(coordinator.Tables.Plain)
	s.readAll(plain, d.Includes...)
	for _, dataset := range d.Datasets {
		s.read(dataset.Frequency, s.inCoordinator(coordinator.Tables.Frequency))
		s.read(dataset.InitialInstance, s.inCoordinator(coordinator.Tables.InitialInstance))
		s.readAll(plain, dataset.Timezone, dataset.URITemplate, dataset.DoneFlag)
	}
	s.hintAtTimeFields()
}

func (s *Survey) readEvents(c *hpdl.Coordinator) {
	instance := s.inCoordinator(coordinator.Tables.Instance)
	inner, warned := instance.onCall, false
	instance.onCall = func(text hpdl.Text, call el.Call) bool {
		if !warned && (call.Name == "coord:latest" || call.Name == "coord:latestRange") {
			warned = true
			s.at(hpdl.Warning, codeLatest, text, call.Offset,
				"%s() counts back from when the action is created, so a backfill reads today's data for every day; use coord:current() to follow the nominal time", call.Name)
		}
		return inner(text, call)
	}
	for _, in := range c.Inputs {
		s.readAll(instance, slices.Concat([]hpdl.Text{in.Dataset}, in.Instances, []hpdl.Text{in.StartInstance, in.EndInstance})...)
	}
	for _, out := range c.Outputs {
		s.readAll(instance, out.Dataset, out.Instance)
	}
	s.readLogic(c.InputLogic, instance)
}

func (s *Survey) readLogic(nodes []hpdl.InputLogic, names *place) {
	for _, node := range nodes {
		s.readAll(names, node.Name, node.Dataset)
		s.readLogic(node.Operands, names)
	}
}

func checkExecution(execution hpdl.Text, job Job, skipped string, r *report) {
	switch order := coordinator.Execution(job.Value(execution)); order {
	case coordinator.LastOnly, coordinator.None:
		r.warn(codeSkipping, execution.Pos, "%s skips %s, and the job still ends SUCCEEDED; use FIFO to run them all", order, skipped)
	}
}

var utcNames = []string{"UTC", "GMT", "UCT", "UNIVERSAL", "ZULU", "GREENWICH", "GMT0", "GMT+0", "GMT-0", "GMT+0000", "GMT+00:00"}

func checkCron(c *hpdl.Coordinator, job Job, r *report) {
	cron, err := calendar.ParseCron(job.Value(c.Frequency))
	if err != nil {
		return
	}
	fields := strings.Fields(cron.String())
	zone := job.Value(c.Timezone)
	everyHour := fields[1] == "*" && strings.Trim(fields[2]+fields[3]+fields[4], "*?") == ""
	// Dates with an offset make that offset the processing zone, which is likely the one meant.
	offset := Known(job.Value(c.Start)) && !strings.HasSuffix(job.Value(c.Start), "Z")
	if zone != "" && Known(zone) && !everyHour && !offset && !slices.Contains(utcNames, strings.TrimPrefix(strings.ToUpper(zone), "ETC/")) {
		r.warn(codeCronZone, c.Frequency.Pos, "cron runs in UTC, whatever timezone says; for a time in %s, use ${coord:days(1)} with a start at that time", zone)
	}
	weekdays := strings.FieldsFunc(fields[4], func(r rune) bool { return r == ',' || r == '-' })
	if slices.ContainsFunc(weekdays, func(day string) bool { _, err := strconv.Atoi(day[:1]); return err == nil }) {
		r.warn(codeCronWeekday, c.Frequency.Pos, "the day of week %q counts from 1 for Sunday, unlike Unix cron; write names, such as MON-FRI", fields[4])
	}
}
