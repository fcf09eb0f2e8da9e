package lint

import (
	"maps"
	"slices"
	"strings"

	"howdah/hpdl"
	"howdah/hpdl/el"
	"howdah/hpdl/props"
)

// Unknown stands, in a value, for a part that only a run can tell. It is never empty in that run, as far as is known.
const Unknown = "⁇"

// Known reports whether a value is fully worked out.
func Known(value string) bool {
	return !strings.Contains(value, Unknown) && !strings.Contains(value, "${")
}

// Job is what is known of the properties with which a definition runs.
type Job struct {
	Properties *props.Set
	// File is the properties file that the job starts from, if any.
	File string
	// Complete is set if the job has no other properties, so that a name that they lack is an error.
	Complete bool
	// Caller is the place in another definition that starts this one, if any.
	Caller hpdl.Pos
	// Isolated is set if a caller on the way here does not propagate its properties.
	Isolated bool
}

// given reports whether the properties are meant to be all, or nearly all, that the definition gets.
func (j Job) given() bool { return j.File != "" || j.Isolated }

// circumstance ends the words "is not defined".
func (j Job) circumstance() string {
	var words string
	if j.File != "" && !j.Isolated {
		words = " by " + j.File
	}
	if j.Caller.File != "" {
		words += " when called from " + hpdl.Pos{File: j.Caller.File, Line: j.Caller.Line}.String()
	}
	return words
}

// Soften makes warnings of errors that follow from the job's properties, unless those are complete.
func (j Job) Soften(found hpdl.Diagnostics) hpdl.Diagnostics {
	var softened hpdl.Diagnostics
	for _, d := range found {
		if !j.Complete {
			d.Severity = hpdl.Warning
		}
		softened = append(softened, d)
	}
	return softened
}

// Value evaluates a text as far as properties decide it. The rest is Unknown.
func (j Job) Value(text hpdl.Text) string {
	if !strings.Contains(text.Value, "${") {
		return text.Value
	}
	result, ok := j.evaluate(text, staticTable)
	if !ok {
		return Unknown
	}
	return result.Text
}

// Values evaluates each name and value of a configuration. The last value of a name that is not empty counts.
func (j Job) Values(c hpdl.Configuration) hpdl.Configuration {
	evaluated := make(hpdl.Configuration, len(c))
	for i, p := range c {
		evaluated[i] = hpdl.Property{
			Name:  hpdl.Text{Value: j.Value(p.Name), Pos: p.Name.Pos},
			Value: hpdl.Text{Value: j.Value(p.Value), Pos: p.Value.Pos},
		}
	}
	return evaluated
}

func (j Job) evaluate(text hpdl.Text, table el.Table) (el.Result, bool) {
	template, err := el.Parse(text.Value)
	if err != nil {
		return el.Result{}, false
	}
	result, err := template.EvalParts(el.Scope{Table: table, Env: j, Lookup: func(name string) (string, bool) {
		value, ok := j.Properties.Lookup(name)
		if !ok {
			return Unknown, true
		}
		return el.Trim(value.Value), true
	}})
	if err != nil {
		return result, false
	}
	// A test of an unknown value comes out one way or the other, and so looks known.
	chooses := slices.ContainsFunc(result.Parts, func(part el.Part) bool { return strings.Contains(part.Source, "?") })
	return result, !chooses || j.knowsAll(template.Uses())
}

// knowsAll reports whether the template has no call, and only variables with known values.
func (j Job) knowsAll(uses el.Uses) bool {
	for _, v := range uses.Variables {
		if value, ok := j.Properties.Lookup(v.Name); !ok || !Known(value.Value) {
			return false
		}
	}
	return len(uses.Calls) == 0
}

// staticTable has the functions that need nothing but properties.
var staticTable = func() el.Table {
	conf := el.Func(func(j Job, a el.Args) (el.Value, error) { return j.property(a.Text(0)), nil }, el.String)
	user := el.Func(func(j Job, _ el.Args) (el.Value, error) { return j.property("user.name"), nil })
	unknown := el.PureFunc(func(el.Args) (el.Value, error) { return Unknown, nil })
	return el.Table{Functions: map[string]el.Function{
		"wf:conf": conf, "coord:conf": conf, "bundle:conf": conf,
		"wf:user": user, "coord:user": user,
		"wf:appPath": el.Func(func(j Job, _ el.Args) (el.Value, error) { return j.property(workflowPath), nil }),
		"wf:id":      unknown, "wf:name": unknown, "wf:run": unknown, "timestamp": unknown,
		"concat": el.WorkflowTable.Functions["concat"], "trim": el.WorkflowTable.Functions["trim"],
	}}
}()

const workflowPath = "oozie.wf.application.path"

func (j Job) property(name string) string {
	if value, ok := j.Properties.Lookup(name); ok {
		return value.Value
	}
	return Unknown
}

// leanTable is staticTable for the run in which whatever may be missing is missing.
var leanTable = func() el.Table {
	functions := maps.Clone(staticTable.Functions)
	functions["firstNotNull"] = el.WorkflowTable.Functions["firstNotNull"]
	functions["wf:conf"] = el.Func(func(j Job, a el.Args) (el.Value, error) {
		if value := j.Properties.Get(a.Text(0)); value != "" {
			return value, nil
		}
		return nil, nil
	}, el.String)
	functions["wf:actionData"] = el.PureFunc(func(el.Args) (el.Value, error) { return map[string]string{}, nil }, el.String)
	return el.Table{Functions: functions}
}()
