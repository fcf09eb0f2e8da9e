package lint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"howdah/hpdl"
)

const (
	// maxListed is how many ordinary warnings of undefined names a file gets. More are folded into one line.
	maxListed = 3
	// Widespread is the number of files in which one finding shows a convention of the estate, and is said only once.
	Widespread = 5
	// maxCompared bounds the names among which a misspelling is looked for, as each is compared with all.
	maxCompared = 300
)

// clusterNames are set by nearly every job, so their absence says nothing when no properties are given.
var clusterNames = []string{"nameNode", "jobTracker", "resourceManager", "queueName"}

// Explain words the gaps that any number of jobs left in each definition, each name once in a file. A name that looks
// like a mistake has a line of its own. Those that a job is merely expected to supply share lines if they are many.
func Explain(gaps map[*Survey][]Gap) hpdl.Diagnostics {
	kept := map[*Survey][]Gap{}
	expected := map[string][]Gap{}
	for s, all := range gaps {
		kept[s] = gravest(all)
		for _, gap := range kept[s] {
			if gap.ordinary() && !gap.job.given() && !isClusterName(gap.name) {
				expected[gap.name] = append(expected[gap.name], gap)
			}
		}
	}
	maps.DeleteFunc(expected, func(_ string, gaps []Gap) bool { return len(gaps) < Widespread })
	conventions := slices.Sorted(maps.Keys(expected))
	var shared report
	for _, name := range conventions {
		first := slices.MinFunc(expected[name], func(a, b Gap) int { return cmp.Compare(a.text.File, b.text.File) })
		shared.at(hpdl.Warning, codeJobMustSet, first.text, first.offset,
			"variable %q is not defined here or in %d more files, so their jobs must set it", name, len(expected[name])-1)
	}
	found := shared.found
	conventions = slices.Concat(clusterNames, conventions[:min(len(conventions), maxCompared)])
	for s, gaps := range kept {
		gaps = slices.DeleteFunc(gaps, func(g Gap) bool {
			if !g.ordinary() || g.job.given() {
				return false
			}
			return expected[g.name] != nil || slices.Contains(clusterNames, g.name) || isClusterName(g.name) && s.meant(g, nil) == ""
		})
		found = append(found, s.explain(gaps, conventions)...)
	}
	return found
}

func isClusterName(name string) bool {
	return slices.ContainsFunc(clusterNames, func(usual string) bool { return folded(usual) == folded(name) })
}

// ordinary reports whether the name may well be a property that is given only at submission.
func (g Gap) ordinary() bool {
	return g.severity() == hpdl.Warning && g.operands == nil && g.hint == "" && !g.job.Isolated
}

func (s *Survey) explain(gaps []Gap, conventions []string) hpdl.Diagnostics {
	var r report
	var ordinary []Gap
	for i, gap := range gaps {
		meant := ""
		if i < maxCompared {
			meant = s.meant(gap, conventions)
		}
		if meant == "" && gap.ordinary() {
			ordinary = append(ordinary, gap)
		} else {
			gap.describe(&r, meant)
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

// meant returns the name of which a gap is probably a misspelling. Where no properties are given, that may be any other
// name in use, in this file or by convention.
func (s *Survey) meant(g Gap, conventions []string) string {
	if g.operands != nil || g.hint != "" {
		return ""
	}
	meant := ""
	consider := func(name string) {
		if meant == "" && name != g.name && resembles(g.name, name) {
			meant = name
		}
	}
	for name := range g.job.Properties.All() {
		consider(name)
	}
	if g.at != &inParameters {
		for _, p := range s.parameters {
			consider(p.Name.Value)
		}
	}
	if g.count == 1 && !g.job.given() {
		for _, u := range s.uses[:min(len(s.uses), maxCompared)] {
			consider(u.name)
		}
		for _, name := range conventions {
			// Two applications may well write one word in different ways.
			if folded(name) != folded(g.name) {
				consider(name)
			}
		}
	}
	return meant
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
