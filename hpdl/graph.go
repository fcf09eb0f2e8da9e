package hpdl

import (
	"slices"
	"strings"
)

const (
	maxNodeName = 128
	// maxCompared bounds the names compared in search of suggestions, for a huge graph with many faults.
	maxCompared = 100_000
)

// checkGraph indexes the nodes and makes the checks that Oozie always makes, in its order: those on
// every node, and then those on the nodes that can be reached. A transition to a refused name, that
// of an element which the schema refused, is not reported again.
func (w *Workflow) checkGraph(refused map[string]bool, r *report) {
	w.byName = make(map[string]*Node, len(w.Nodes))
	g := graphWalk{workflow: w, report: r, refused: refused, state: make(map[*Node]walkState, len(w.Nodes))}
	w.sound = true
	for _, n := range w.Nodes {
		g.define(n)
	}
	if start := w.Node(StartName); start != nil {
		g.visit(start)
	} else {
		w.sound = false
	}
}

type walkState int

const (
	unseen walkState = iota
	onPath
	done
)

type graphWalk struct {
	*report
	workflow *Workflow
	refused  map[string]bool
	names    []string
	state    map[*Node]walkState
	path     []*Node
}

func (g *graphWalk) define(n *Node) {
	if a := n.Action; a != nil && a.Body == nil && g.passedSchema(a.element) {
		advice := ""
		if a.Type == "http" {
			advice = "; " + noHTTPAction
		}
		g.errorf(E0723, a.element.Pos(), "action %s has the type <%s>, which cannot be run%s", quote(n.Name), a.Type, advice)
	}
	switch first := g.workflow.byName[n.Name]; {
	case n.Name == "" || first != nil && n.Kind == StartNode: // the schema has refused these
		g.workflow.sound = false
	case first != nil:
		g.workflow.sound = false
		g.errorf(E0705, n.Pos, "there is already a node named %s, on line %d; rename one", quote(n.Name), first.Pos.Line)
	default:
		g.workflow.byName[n.Name] = n
		g.names = append(g.names, n.Name)
	}
	for _, to := range n.Transitions() {
		if to.Value == n.Name && n.Name != "" {
			g.errorf(E0706, to.Pos, "node %s goes to itself; a workflow cannot loop (to try an action again, set retry-max)", quote(n.Name))
		}
	}
}

// passedSchema reports whether e exists and the schema had nothing against it as a whole.
func (g *graphWalk) passedSchema(e Element) bool {
	return e.Present() && !slices.ContainsFunc(g.found, func(d Diagnostic) bool { return d.Severity == Error && d.Pos == e.Pos() })
}

// visit recurses as deep as the longest path, which MaxNodes keeps to a few megabytes of stack.
func (g *graphWalk) visit(n *Node) {
	if len(n.Name) > maxNodeName {
		g.errorf(E0724, n.Pos, "the name of node %s has %d characters; the limit is %d", quote(n.Name), len(n.Name), maxNodeName)
	}
	if !n.complete() {
		g.workflow.sound = false
	}
	g.state[n] = onPath
	g.path = append(g.path, n)
	for _, to := range n.Transitions() {
		switch next := g.workflow.Node(to.Value); {
		case next == nil || g.state[next] == onPath:
			g.workflow.sound = false
			g.refuse(n, to, next)
		case g.state[next] == unseen:
			g.visit(next)
		}
	}
	g.path = g.path[:len(g.path)-1]
	g.state[n] = done
}

// complete reports whether n has every transition that its kind must have.
func (n *Node) complete() bool {
	switch n.Kind {
	case EndNode, KillNode:
		return true
	case ForkNode:
		return len(n.Paths) > 1
	case ActionNode:
		return n.To.Present() && n.ErrorTo.Present()
	}
	return n.To.Present()
}

// refuse reports a transition that leads nowhere or back, unless that has been done.
func (g *graphWalk) refuse(from *Node, to Text, next *Node) {
	switch {
	case g.full() || next == from:
	case next != nil:
		g.errorf(E0707, to.Pos, "%s goes back to %s, and a workflow cannot loop: %s", from.describe(), quote(next.Name), g.cycleFrom(next))
	case !g.refused[to.Value] && nodeName.allows(to.Value):
		suggestion := ""
		if g.errors*len(g.names) < maxCompared {
			suggestion = DidYouMean(to.Value, g.names)
		}
		g.errorf(E0708, to.Pos, "%s goes to %s, which does not exist%s", from.describe(), quote(to.Value), suggestion)
	}
}

// cycleFrom spells out the path from first back to itself; of a long one, only the ends.
func (g *graphWalk) cycleFrom(first *Node) string {
	const shown = 5
	var names []string
	cycle := g.path[slices.Index(g.path, first):]
	for i, n := range cycle {
		if i < shown || i >= len(cycle)-shown {
			names = append(names, shorten(n.Name))
		} else if i == shown {
			names = append(names, "...")
		}
	}
	return strings.Join(append(names, names[0]), " -> ")
}

func (n *Node) describe() string {
	if n.Kind == StartNode {
		return "<start>"
	}
	return "node " + quote(n.Name)
}
