// Package stub reads the file of `howdah run --stub`: outcomes that stand in for actions, and the result that is expected.
//
// A node inside a sub-workflow is named through the actions that call it, as in "load/check".
package stub

import (
	"cmp"
	"slices"
	"strings"

	"howdah/hpdl"
	"howdah/internal/job"
)

// defaultCode is what Oozie gives an action whose main class throws.
const defaultCode = "JA018"

// File is a stub file.
type File struct {
	// all is nil unless every action is stubbed.
	all     *stub
	types   map[string]*stub
	actions map[string]*stub

	status hpdl.Text
	// path is nil if none is expected.
	path    []hpdl.Text
	pathPos hpdl.Pos
}

type kind string

const (
	succeeds kind = "ok"
	errs     kind = "error"
	fails    kind = "failed"
	runs     kind = "run"
)

type stub struct {
	pos           hpdl.Pos
	kind          kind
	code, message string
	data          map[string]string
	// counters is JSON.
	counters string
}

// choose finds the most specific stub: by the longest name, then by type. "all" leaves sub-workflows to be interpreted.
func (f *File) choose(name, actionType string) *stub {
	for more := true; more; _, name, more = strings.Cut(name, "/") {
		if s := f.actions[name]; s != nil {
			return s
		}
	}
	if s := f.types[actionType]; s != nil || actionType == job.TypeSubWorkflow {
		return s
	}
	return f.all
}

// Outcome returns what stands in for an action. It reports false for one that is to run.
func (f *File) Outcome(name, actionType string) (job.Outcome, bool) {
	s := f.choose(name, actionType)
	if s == nil || s.kind == runs {
		return job.Outcome{}, false
	}
	outcome := job.Outcome{External: job.External{ID: job.NoExternal, TrackerURI: job.NoExternal, ConsoleURL: job.NoExternal}}
	good, bad := externalStatuses(actionType)
	if s.kind == succeeds {
		outcome.External.Status, outcome.Data, outcome.Stats = good, s.data, s.counters
		if outcome.Stats == "" && (actionType == "map-reduce" || actionType == "pig") {
			// Every counter then reads as null, and no expression fails for want of one.
			outcome.Stats = "{}"
		}
		return outcome, true
	}
	class := job.ClassError
	if s.kind == fails {
		class = job.ClassFailed
	}
	outcome.External.Status = bad
	outcome.Failure = &job.Failure{Class: class, Code: cmp.Or(s.code, defaultCode), Message: cmp.Or(s.message, "stubbed at "+s.pos.String())}
	return outcome, true
}

// externalStatuses are what wf:actionExternalStatus gives for the real action.
func externalStatuses(actionType string) (good, bad string) {
	switch actionType {
	case "fs", "email", "ssh":
		return "OK", "ERROR"
	case job.TypeSubWorkflow:
		return string(job.Succeeded), string(job.Killed)
	}
	return "SUCCEEDED", "FAILED/KILLED"
}

// Check refuses a stub for an action that the workflow does not have, since the action that was meant would run for real.
// Names that may belong to a sub-workflow can be judged only after the run, by Verdict.
func (f *File) Check(w *hpdl.Workflow) hpdl.Diagnostics {
	var names []string
	calls := false
	for _, node := range w.Nodes {
		if node.Action != nil {
			names, calls = append(names, node.Name), calls || node.Action.Type == job.TypeSubWorkflow
		}
	}
	var found hpdl.Diagnostics
	for name, s := range f.actions {
		if !calls && !slices.Contains(names, name) {
			found = append(found, hpdl.Errorf(codeBadFile, s.pos, "the workflow has no action %q%s", name, hpdl.DidYouMean(name, names)))
		}
	}
	return sorted(found)
}

func sorted(found hpdl.Diagnostics) hpdl.Diagnostics {
	slices.SortStableFunc(found, func(a, b hpdl.Diagnostic) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return found
}
