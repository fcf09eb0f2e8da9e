package lint

import (
	"fmt"
	"slices"
	"strings"

	"howdah/hpdl"
	"howdah/hpdl/props"
)

// Use is a name that a definition reads as a variable, or requires as a parameter.
type Use struct {
	// Name is as the author meant it, so it is "a.b" for ${a.b}.
	Name string

	// operands are the variables that the language sees in a name with dots or dashes.
	operands []string
	text     hpdl.Text
	offset   int
	at       *place
	sure     bool // it is evaluated whenever its node is reached
	count    int
	// producer is the action whose output the author may have meant.
	producer *hpdl.Node
}

func (u *Use) gravity() int {
	switch {
	case !u.sure:
		return 0
	case !u.at.atSubmission:
		return 1
	}
	return 2
}

// dotted reports whether the use can never work: every variable is a string, which has no members.
func (u *Use) dotted() bool { return strings.Contains(u.Name, ".") && u.operands != nil }

func (u *Use) definedBy(set *props.Set) bool {
	undefined := func(name string) bool { _, ok := set.Lookup(name); return !ok }
	if u.operands == nil {
		return !undefined(u.Name)
	}
	return !u.dotted() && !slices.ContainsFunc(u.operands, undefined)
}

// Gap is a use that a job's properties do not answer.
type Gap struct {
	*Use
	Job Job
}

// Job is what is known of the properties with which a definition runs.
type Job struct {
	// Properties include the defaults of files and parameters. A value may be [Unknown].
	Properties *props.Set
	// Complete is set if the job has no other properties, so that a name that they lack is an error.
	Complete bool
	// Source says where the properties come from, such as "job.properties". It is empty if nobody has given any.
	Source string
}

// Gaps returns the variables that the job leaves undefined.
func (s *Survey) Gaps(job Job) []Gap {
	var gaps []Gap
	for _, use := range s.uses {
		if !use.definedBy(job.Properties) {
			gaps = append(gaps, Gap{use, job})
		}
	}
	return gaps
}

// severity is Error only if the use is sure to fail.
func (g Gap) severity() hpdl.Severity {
	if g.dotted() {
		// A build may yet fill it in, which helps only if Oozie would take the file as it is.
		return errorIf(g.sure && (g.at.atSubmission || g.Job.Complete && g.Job.Properties.Has(g.Name)))
	}
	return errorIf(g.sure && g.Job.Complete)
}

// describe reports the gap, with the name that was probably meant, if any.
func (g Gap) describe(r *report, meant string) {
	code, message := g.at.code, ""
	isProperty := g.Job.Properties.Has(g.Name)
	switch {
	case g.operands != nil && isProperty:
		message = fmt.Sprintf("${%s} does not read the property of that name, since . and - are operators; %s", g.Name, g.confRemedy())
	case g.dotted():
		if !g.at.atSubmission {
			code = codePlaceholder
		}
		message = fmt.Sprintf("${%s} looks like a build placeholder (Maven's) that was not filled in; check the built file, or if it is a job property, %s", g.Name, g.confRemedy())
	case g.operands != nil:
		message = fmt.Sprintf("${%s} is a subtraction of variables that are not defined; if it is one property, %s", g.Name, g.confRemedy())
	case meant != "":
		message = fmt.Sprintf("variable %q is not defined%s; did you mean %q?", g.Name, g.by(), meant)
	case g.producer != nil:
		code = codeShellOutput
		message = fmt.Sprintf("variable %q is not defined%s; if action %q prints it, write wf:actionData('%[3]s')['%[1]s'], with <capture-output/> in that action", g.Name, g.by(), g.producer.Name)
	default:
		message = fmt.Sprintf("variable %q is not defined%s; %s", g.Name, g.by(), g.remedy())
	}
	r.at(g.severity(), code, g.text, g.offset, "%s", message)
}

func (g Gap) by() string {
	if g.Job.Source == "" {
		return ""
	}
	return " by " + g.Job.Source
}

func (g Gap) remedy() string {
	return fmt.Sprintf("set it in the job's properties, or pass -D %s=VALUE", g.Name)
}

func (g Gap) confRemedy() string {
	if g.at.conf == "" {
		return "give it a name of letters, digits and _"
	}
	return fmt.Sprintf("write ${%s('%s')}", g.at.conf, g.Name)
}

// AtSubmission returns, as warnings, the faults in the expressions of a workflow's nodes and the variables that the
// job's properties leave undefined. None refuses a job, since the node may never be reached.
func AtSubmission(w *hpdl.Workflow, defaults hpdl.Defaults, properties *props.Set) hpdl.Diagnostics {
	s := &Survey{}
	s.readNodes(w, defaults, reachable(w))
	var r report
	for _, d := range s.found {
		d.Severity = hpdl.Warning
		r.add(d)
	}
	names := properties.Names()
	for _, gap := range s.Gaps(Job{Properties: properties}) {
		if r.full(hpdl.Warning) {
			break
		}
		gap.describe(&r, hpdl.Nearest(gap.Name, names))
	}
	return r.found
}
