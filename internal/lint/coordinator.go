package lint

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"howdah/hpdl"
	"howdah/hpdl/el"
)

// Coordinator surveys a coordinator, without the files that it includes.
func Coordinator(c *hpdl.Coordinator) *Survey {
	s := newSurvey(c.Parameters)
	s.read(c.Name, &place{code: hpdl.E0803, atSubmission: true})
	s.read(c.Frequency, s.inCoordinator(frequencyTable))
	s.read(c.Controls.Timeout, s.inCoordinator(timeoutTable))
	s.readAll(s.inCoordinator(plainTable), c.Start, c.End, c.Timezone, c.Controls.Concurrency, c.Controls.Execution, c.Controls.Throttle, c.AppPath)
	s.readDatasets(&c.Datasets)
	events := s.readEvents(c)
	s.readConfiguration(c.Configuration, events.watch(s.inCoordinator(actionTable)))
	s.readSLA(c.SLA, events.watch(s.inCoordinator(coordinatorSLATable)))
	s.hintAtTimeFields()
	s.rule(func(job Job, r *report) {
		checkExecution(c.Controls.Execution, job, r)
		checkCron(c, job, r)
		for _, name := range timeFields {
			if value, _ := job.Properties.Lookup(name); value.Present() && value.Value != Unknown {
				r.fail(hpdl.E0803, value.Pos, "E0808: property %q is the name of a constant in a coordinator; give it another name", name)
			}
		}
	})
	return s
}

// Datasets surveys a file that coordinators include.
func Datasets(d *hpdl.Datasets) *Survey {
	s := &Survey{}
	s.readDatasets(d)
	s.hintAtTimeFields()
	return s
}

// Bundle surveys a bundle.
func Bundle(b *hpdl.Bundle) *Survey {
	s := newSurvey(b.Parameters)
	at := &place{table: bundleTable, code: hpdl.E1310, conf: "bundle:conf", atSubmission: true}
	s.readAll(at, b.Name, b.KickOffTime)
	for _, c := range b.Coordinators {
		s.readAll(at, c.Name, c.Critical, c.Enabled, c.AppPath)
		s.readConfiguration(c.Configuration, at)
	}
	s.rule(func(job Job, r *report) {
		seen, warned := map[string]bool{}, false
		for _, c := range b.Coordinators {
			name := job.Value(c.Name)
			if seen[name] && c.Name.Present() && Known(name) {
				r.fail(hpdl.E1310, c.Name.Pos, "two coordinators are named %q; give each its own name", name)
			}
			seen[name] = true
			if !warned && strings.EqualFold(job.Value(c.Critical), "true") {
				warned = true
				r.warn(codeCritical, c.Critical.Pos, "critical has no effect: the other coordinators go on when this one's actions fail; remove it, and alert on the failure")
			}
		}
	})
	return s
}

// inCoordinator is a place in a coordinator or a dataset. Oozie evaluates them all at submission.
func (s *Survey) inCoordinator(table el.Table) *place {
	return &place{table: table, code: codeSubmitEL, conf: "coord:conf", atSubmission: true, onCall: func(text hpdl.Text, call el.Call) bool {
		meant := call
		if meant.Name = tolerated[call.Name]; meant.Name != "" && table.Check(meant) == nil {
			s.at(hpdl.Warning, hpdl.CodeSpelling, text, call.Offset, "Oozie refuses %s() here; Howdah reads it as %s()", call.Name, meant.Name)
			return true
		}
		_, legal := table.Functions[call.Name]
		if home := functionHomes[call.Name]; !legal && home != "" {
			s.at(hpdl.Error, codeSubmitEL, text, call.Offset, "%s() cannot be used here; it belongs in %s", call.Name, home)
			return true
		}
		return false
	}}
}

// hintAtTimeFields explains ${YEAR} outside a dataset, and ${year} inside one.
func (s *Survey) hintAtTimeFields() {
	for _, u := range s.uses {
		upper := strings.ToUpper(u.name)
		if _, legal := u.at.table.Constants[upper]; slices.Contains(timeFields, upper) && (legal || upper == u.name) {
			u.hint = fmt.Sprintf("a dataset's time is written ${%s}, in upper case and in <uri-template> only; elsewhere use coord:formatTime()", upper)
		}
	}
}

func (s *Survey) readDatasets(d *hpdl.Datasets) {
	plain := s.inCoordinator(plainTable)
	s.readAll(plain, d.Includes...)
	for _, dataset := range d.Datasets {
		s.read(dataset.Frequency, s.inCoordinator(frequencyTable))
		s.read(dataset.InitialInstance, s.inCoordinator(initialInstanceTable))
		s.readAll(plain, dataset.Timezone, dataset.URITemplate, dataset.DoneFlag)
		s.rule(func(job Job, r *report) {
			if strings.HasSuffix(dataset.URITemplate.Value, "/*") || strings.HasSuffix(job.Value(dataset.URITemplate), "/*") {
				r.fail(codeDatasetGlob, dataset.URITemplate.Pos, "a dataset's URI is not a pattern, so /* is never found; name the folder, and a <done-flag> in it")
			}
			if strings.Contains(job.Value(dataset.DoneFlag), "://") {
				r.fail(codeDoneFlagURI, dataset.DoneFlag.Pos, "the done flag is a name under the dataset's URI, so a whole URI is never found; put the path in <uri-template>, and leave <done-flag/> empty")
			}
			if cronFields(job.Value(dataset.Frequency)) != nil {
				r.fail(hpdl.E1003, dataset.Frequency.Pos, "a dataset's frequency cannot be cron; give minutes, or a function such as ${coord:days(1)}")
			}
		})
	}
}

// events are the names that coord:dataIn, coord:dataOut and their kin accept.
type events struct {
	survey          *Survey
	inputs, outputs map[string]bool
}

func (s *Survey) readEvents(c *hpdl.Coordinator) events {
	e := events{s, map[string]bool{}, map[string]bool{}}
	instance := s.inCoordinator(instanceTable)
	inner, warned := instance.onCall, false
	instance.onCall = func(text hpdl.Text, call el.Call) bool {
		if !warned && (call.Name == "coord:latest" || call.Name == "coord:latestRange") {
			warned = true
			s.at(hpdl.Warning, codeLatest, text, call.Offset,
				"%s() counts back from when the action is created, so a backfill reads today's data for every day; use coord:current() to follow the nominal time", call.Name)
		}
		return inner(text, call)
	}
	read := func(names map[string]bool, name, dataset hpdl.Text, instances ...hpdl.Text) {
		if names[name.Value] && name.Present() {
			s.fail(hpdl.E0803, name.Pos, "two events are named %q; give each its own name", name.Value)
		}
		names[name.Value] = true
		s.read(dataset, instance)
		for _, text := range instances {
			if text.Present() && text.Value == "" {
				s.fail(codeBadInstance, text.Pos, "the instance is empty; write one, such as ${coord:current(0)}")
			}
			s.read(text, instance)
		}
	}
	for _, in := range c.Inputs {
		read(e.inputs, in.Name, in.Dataset, slices.Concat(in.Instances, []hpdl.Text{in.StartInstance, in.EndInstance})...)
	}
	for _, out := range c.Outputs {
		read(e.outputs, out.Name, out.Dataset, out.Instance)
	}
	e.readLogic(c.InputLogic)
	return e
}

// readLogic adds the named nodes of <input-logic> to the inputs.
func (e events) readLogic(nodes []hpdl.InputLogic) {
	for _, node := range nodes {
		e.readLogic(node.Operands)
		if node.Name.Present() {
			e.inputs[node.Name.Value] = true
		}
	}
}

// watch makes a place check the events that its calls name.
func (e events) watch(at *place) *place {
	inner := at.onCall
	at.onCall = func(text hpdl.Text, call el.Call) bool {
		names, element := e.inputs, "data-in"
		if call.Name == "coord:dataOut" {
			names, element = e.outputs, "data-out"
		} else if call.Name != "coord:dataIn" {
			return inner(text, call)
		}
		if len(call.Args) == 1 && call.Args[0].IsString && !names[call.Args[0].Text] && !e.survey.full(hpdl.Error) {
			name := call.Args[0].Text
			e.survey.at(hpdl.Error, codeSubmitEL, text, call.Args[0].Offset, "no <%s> is named %q%s", element, name, hpdl.DidYouMean(name, slices.Sorted(maps.Keys(names))))
		}
		return inner(text, call)
	}
	return at
}

// EventDatasets checks that each event names a dataset. included are all the files that the coordinator includes,
// directly or not, each as often as it is included.
func EventDatasets(c *hpdl.Coordinator, included []*hpdl.Datasets, job Job) hpdl.Diagnostics {
	var r report
	defined := map[string]bool{}
	for _, file := range included {
		for _, dataset := range file.Datasets {
			if defined[dataset.Name.Value] && dataset.Name.Present() {
				r.fail(hpdl.E0803, dataset.Name.Pos, "dataset %q is included twice by %s; keep one", dataset.Name.Value, c.Pos.File)
			}
			defined[dataset.Name.Value] = true
		}
	}
	for _, dataset := range c.Datasets.Datasets {
		defined[dataset.Name.Value] = true
	}
	check := func(dataset hpdl.Text) {
		if name := job.Value(dataset); dataset.Present() && Known(name) && !defined[name] && !r.full(hpdl.Error) {
			r.fail(hpdl.E0803, dataset.Pos, "no dataset is named %q%s", name, hpdl.DidYouMean(name, slices.Sorted(maps.Keys(defined))))
		}
	}
	for _, in := range c.Inputs {
		check(in.Dataset)
	}
	for _, out := range c.Outputs {
		check(out.Dataset)
	}
	return r.found
}

func checkExecution(execution hpdl.Text, job Job, r *report) {
	switch order := strings.ToUpper(job.Value(execution)); order {
	case "LAST_ONLY", "NONE":
		r.warn(codeSkipping, execution.Pos, "%s skips past and late actions, and the job still ends SUCCEEDED; use FIFO to run them all", order)
	}
}

// cronFields returns the fields of a frequency that is cron, or nil.
func cronFields(frequency string) []string {
	if fields := strings.Fields(frequency); Known(frequency) && len(fields) > 1 {
		return fields
	}
	return nil
}

var utcNames = []string{"UTC", "GMT", "UCT", "UNIVERSAL", "ZULU", "GREENWICH", "GMT0", "GMT+0", "GMT-0", "GMT+0000", "GMT+00:00"}

func checkCron(c *hpdl.Coordinator, job Job, r *report) {
	fields := cronFields(job.Value(c.Frequency))
	switch {
	case fields == nil:
		return
	case len(fields) == 6 && fields[0] == "0" && (fields[3] == "?" || fields[5] == "?"):
		fields = fields[1:]
		r.warn(hpdl.CodeSpelling, c.Frequency.Pos, "Oozie refuses a seconds field; Howdah reads this as %q", strings.Join(fields, " "))
	case len(fields) != 5:
		r.fail(hpdl.E1003, c.Frequency.Pos, "cron has five fields, not %d: minute, hour, day of month, month and day of week", len(fields))
		return
	}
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
