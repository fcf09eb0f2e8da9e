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

// weight says which of several jobs' gaps for one name is reported.
func (g Gap) weight() int {
	switch {
	case g.severity() == hpdl.Error:
		return 3
	case g.job.Isolated:
		return 2
	case g.job.given():
		return 1
	}
	return 0
}

// maxListed is how many ordinary warnings of undefined names a file gets. More are folded into one line.
const maxListed = 3

// clusterNames are set by nearly every job, so their absence says nothing when no properties are given.
var clusterNames = []string{"namenode", "jobtracker", "resourcemanager", "queuename"}

// Explain words the gaps that any number of jobs left in this definition, each name once. A name that looks like a
// mistake has a line of its own; those that the job is merely expected to supply share one if they are many.
func (s *Survey) Explain(gaps []Gap) hpdl.Diagnostics {
	var r report
	var ordinary []Gap
	for i, gap := range gravest(gaps) {
		severity := gap.severity()
		if r.full(severity) {
			continue
		}
		meant := ""
		if i < maxCompared {
			meant = s.meant(gap)
		}
		switch {
		case severity == hpdl.Error || meant != "" || gap.operands != nil || gap.hint != "" || gap.job.Isolated:
			gap.describe(&r, meant)
		case gap.job.given() || !slices.Contains(clusterNames, folded(gap.name)):
			ordinary = append(ordinary, gap)
		}
	}
	if len(ordinary) > maxListed {
		summarise(&r, ordinary)
		return r.found
	}
	for _, gap := range ordinary {
		gap.describe(&r, "")
	}
	return r.found
}

func gravest(gaps []Gap) []Gap {
	var kept []Gap
	index := map[string]int{}
	for _, gap := range gaps {
		if i, seen := index[gap.name]; !seen {
			index[gap.name], kept = len(kept), append(kept, gap)
		} else if gap.weight() > kept[i].weight() {
			kept[i] = gap
		}
	}
	return kept
}

func summarise(r *report, gaps []Gap) {
	const mostNamed = 12
	var names []string
	for _, gap := range gaps[:min(len(gaps), mostNamed)] {
		names = append(names, gap.name)
	}
	list := strings.Join(names, ", ")
	if more := len(gaps) - mostNamed; more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	first := gaps[0]
	r.at(hpdl.Warning, codeJobMustSet, first.text, first.offset,
		"%d variables are not defined%s, so the job must set them: %s", len(gaps), first.job.circumstance(), list)
}

// maxCompared bounds the names of one file for which a misspelling is looked for, as each is compared with all.
const maxCompared = 300

// meant returns the name of which a gap is probably a misspelling: a property, or a variable that is used more often.
func (s *Survey) meant(g Gap) string {
	if g.operands != nil || g.hint != "" {
		return ""
	}
	var candidates []string
	consider := func(name string) {
		if name != g.name && resembles(g.name, name) {
			candidates = append(candidates, name)
		}
	}
	for name := range g.job.Properties.All() {
		consider(name)
	}
	for _, p := range s.parameters {
		if g.at != &inParameters {
			consider(p.Name.Value)
		}
	}
	for _, u := range s.uses {
		if g.count == 1 && u.count > 1 && !g.job.given() {
			consider(u.name)
		}
	}
	return hpdl.Nearest(g.name, candidates)
}

// resembles reports whether two names differ by a slip of the hand. Names such as start_day and end_day, or input1
// and input2, are close but were both meant.
func resembles(a, b string) bool {
	if len(a) > len(b)+3 || len(b) > len(a)+3 {
		return false
	}
	a, b = folded(a), folded(b)
	if a == b {
		return true
	}
	if min(len(a), len(b)) < 3 {
		return false
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return (swapped || len(a) <= 1 && len(b) <= 1) && strings.Trim(a+b, "0123456789") != ""
}

// folded takes away the difference between nameNode and name_node.
func folded(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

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
