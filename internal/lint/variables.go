package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"howdah/hpdl"
	"howdah/hpdl/props"
)

// A use is a name that a definition reads as a variable, or requires as a parameter.
type use struct {
	// name is as the author meant it, so it is "a.b" for ${a.b}.
	name string
	// operands are the variables that the language sees in a name with dots or dashes.
	operands []string
	text     hpdl.Text
	offset   int
	at       *place
	sure     bool // it is evaluated whenever its node is reached
	count    int
	// parameter is the one whose default holds the name, if any.
	parameter string
	// hint is the remedy for a name that does not look like a property at all.
	hint     string
	hintCode hpdl.Code
}

func (u *use) gravity() int {
	switch {
	case !u.sure:
		return 0
	case !u.at.atSubmission:
		return 1
	}
	return 2
}

// dotted reports whether the use can never work: every variable is a string, which has no members.
func (u *use) dotted() bool { return u.operands != nil && strings.Contains(u.name, ".") }

func (u *use) definedBy(set *props.Set) bool {
	undefined := func(name string) bool { _, ok := set.Lookup(name); return !ok }
	if u.operands == nil {
		return !undefined(u.name)
	}
	return !u.dotted() && !slices.ContainsFunc(u.operands, undefined)
}

// Gap is a variable or parameter that a job's properties do not answer.
type Gap struct {
	*use
	job *Job
}

// severity is Error only if the use is sure to fail.
func (g Gap) severity() hpdl.Severity {
	if g.dotted() {
		// A build may yet fill it in, so it is an error only if Oozie refuses the file, or if it is plainly a property.
		return errorIf(g.sure && (g.at.atSubmission || g.job.Complete && g.job.Properties.Has(g.name)))
	}
	return errorIf(g.sure && g.job.Complete)
}

// describe reports the gap, with the name that was probably meant, if any.
func (g Gap) describe(r *report, meant string) {
	code, message := g.at.code, ""
	switch {
	case g.operands != nil && g.job.Properties.Has(g.name):
		message = fmt.Sprintf("${%s} does not read the property of that name, since . and - are operators; %s", g.name, g.confRemedy())
	case g.dotted():
		if !g.at.atSubmission {
			code = codePlaceholder
		}
		message = fmt.Sprintf("${%s} looks like a Maven build placeholder that was not filled in; check the built file, or if it is a job property, %s", g.name, g.confRemedy())
	case g.operands != nil:
		message = fmt.Sprintf("${%s} subtracts variables that are not all defined; if it is one property, %s", g.name, g.confRemedy())
	default:
		noun := "variable"
		if g.at == &inParameters {
			noun = "required parameter"
		}
		code = cmp.Or(g.hintCode, code)
		message = fmt.Sprintf("%s %q is not defined%s; %s", noun, g.name, g.job.circumstance(), g.remedy(meant))
	}
	r.at(g.severity(), code, g.text, g.offset, "%s", message)
}

func (g Gap) remedy(meant string) string {
	switch {
	case meant != "":
		return fmt.Sprintf("did you mean %q?", meant)
	case g.hint != "":
		return g.hint
	case g.job.Isolated:
		return "pass it in the caller's <configuration>, or add <propagate-configuration/>"
	}
	return fmt.Sprintf("set it in the job's properties, or pass -D %s=VALUE", g.name)
}

func (g Gap) confRemedy() string {
	if g.at.conf == "" {
		return "give it a name of letters, digits and _"
	}
	return fmt.Sprintf("write ${%s('%s')}", g.at.conf, g.name)
}
