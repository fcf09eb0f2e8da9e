package stub

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"howdah/hpdl"
	"howdah/internal/job"
)

// Entered is a node that a job entered.
type Entered struct{ Name, Type string }

// Verdict compares a run with what the file expects, which is SUCCEEDED unless it says otherwise or its path has a kill
// node. The nodes are in the order in which they were entered. What is not met is an error, and a stub by name that was
// never used is a warning.
func (f *File) Verdict(status job.Status, entered []Entered) hpdl.Diagnostics {
	var found hpdl.Diagnostics
	implied := job.Succeeded
	for _, node := range entered {
		if node.Type == job.TypeKill && path.Dir(node.Name) == "." && slices.Contains(hpdl.Values(f.path), node.Name) {
			implied = job.Killed
		}
	}
	if want := cmp.Or(job.Status(f.status.Value), implied); status != want {
		found = append(found, hpdl.Errorf(codeUnmet, f.status.Pos, "the job ended %s, and %s is expected", status, want))
	}
	if f.path != nil {
		found = append(found, f.comparePath(entered)...)
	}
	used, names := map[*stub]bool{}, []string(nil)
	for _, node := range entered {
		used[f.choose(node.Name, node.Type)], names = true, append(names, node.Name, path.Base(node.Name))
	}
	for name, s := range f.actions {
		if !used[s] {
			found = append(found, hpdl.Warnf(codeUnmet, s.pos, "the stub for %q was not used%s", name, hpdl.DidYouMean(name, names)))
		}
	}
	return sorted(found)
}

// comparePath needs every action and kill node of a workflow to be listed, if the path lists any node of that workflow.
// Other control nodes may be left out. Order does not count between a fork and its join, where paths run side by side.
func (f *File) comparePath(entered []Entered) (found hpdl.Diagnostics) {
	listed, checked := map[string]bool{}, map[string]bool{".": true}
	var names []string
	for _, node := range entered {
		names = append(names, node.Name)
	}
	stages := stages(entered)
	last := map[string]hpdl.Text{}
	for _, node := range f.path {
		workflow := path.Dir(node.Value)
		listed[node.Value], checked[workflow] = true, true
		if _, ok := stages[node.Value]; !ok {
			found = append(found, hpdl.Errorf(codeUnmet, node.Pos, "the job did not enter %q%s", node.Value, hpdl.DidYouMean(node.Value, names)))
			continue
		}
		if before, ok := last[workflow]; ok && stages[node.Value] < stages[before.Value] {
			found = append(found, hpdl.Errorf(codeUnmet, node.Pos, "the job entered %q before %q", node.Value, before.Value))
		}
		last[workflow] = node
	}
	var extra []string
	for _, node := range entered {
		optional := node.Type == job.TypeDecision || node.Type != job.TypeKill && strings.HasPrefix(node.Type, ":")
		if !optional && !listed[node.Name] && checked[path.Dir(node.Name)] {
			extra = append(extra, node.Name)
		}
	}
	if extra != nil {
		found = append(found, hpdl.Errorf(codeUnmet, f.pathPos, "the job also entered %s", strings.Join(extra, ", ")))
	}
	return found
}

// stages numbers each workflow's nodes in order. All those between a fork and its join have one number.
func stages(entered []Entered) map[string]int {
	stage, openForks := map[string]int{}, map[string]int{}
	next := map[string]int{}
	for _, node := range entered {
		workflow := path.Dir(node.Name)
		if node.Type == job.TypeJoin {
			openForks[workflow]--
		}
		if openForks[workflow] <= 0 {
			next[workflow]++
		}
		stage[node.Name] = next[workflow]
		if node.Type == job.TypeFork {
			openForks[workflow]++
		}
	}
	return stage
}
