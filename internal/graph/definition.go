package graph

import (
	"strings"

	"howdah/hpdl"
	"howdah/internal/job"
)

// Options say how to draw a workflow.
type Options struct {
	// ShowKill is Oozie's show-kill. Without it, error edges to kill nodes are left out, except
	// from an action whose status is ERROR; so is a kill node that only such edges lead to.
	ShowKill bool
	// Status colours nodes by name. The start node's name is hpdl.StartName.
	Status map[string]job.ActionStatus
}

var nodeKinds = map[hpdl.NodeKind]kind{
	hpdl.StartNode: startKind, hpdl.EndNode: endKind, hpdl.KillNode: killKind,
	hpdl.DecisionNode: decisionKind, hpdl.ForkNode: forkKind, hpdl.JoinNode: joinKind,
	hpdl.ActionNode: actionKind,
}

// FromWorkflow gives a workflow's nodes and transitions. The workflow may have come with errors:
// a transition to a node that does not exist is left out.
func FromWorkflow(w *hpdl.Workflow, opts Options) *Graph {
	var shown []transition
	hidden := map[*hpdl.Node]bool{}
	for _, t := range transitions(w) {
		if t.onError && t.to.Kind == hpdl.KillNode && !opts.ShowKill && opts.Status[t.from.Name] != job.ActionError {
			hidden[t.to] = opts.Status[t.to.Name] == ""
			continue
		}
		shown = append(shown, t)
	}
	for _, t := range shown {
		delete(hidden, t.to)
	}

	g := &Graph{title: w.Name.Value}
	index := make(map[*hpdl.Node]int, len(w.Nodes))
	for _, n := range w.Nodes {
		if hidden[n] {
			continue
		}
		drawn := node{kind: nodeKinds[n.Kind], name: n.Name, status: opts.Status[n.Name]}
		if n.Kind == hpdl.StartNode {
			drawn.name = "start"
		}
		if n.Action != nil {
			drawn.detail = n.Action.Type
		}
		index[n] = g.add(drawn)
	}
	for _, t := range shown {
		g.edges = append(g.edges, edge{from: index[t.from], to: index[t.to], label: t.label, onError: t.onError})
	}
	return g
}

type transition struct {
	from, to *hpdl.Node
	label    string
	onError  bool
}

func transitions(w *hpdl.Workflow) []transition {
	var all []transition
	for _, n := range w.Nodes {
		add := func(to hpdl.Text, label string, onError bool) {
			if target := w.Node(to.Value); target != nil && to.Value != "" {
				all = append(all, transition{n, target, label, onError})
			}
		}
		for _, path := range n.Paths {
			add(path, "", false)
		}
		for _, c := range n.Cases {
			add(c.To, bare(c.Condition.Value), false)
		}
		if n.Kind == hpdl.DecisionNode {
			add(n.To, "default", false)
		} else {
			add(n.To, "", false)
		}
		add(n.ErrorTo, "", true)
	}
	return all
}

// FromCoordinator gives a coordinator's input datasets, its workflow and its output datasets, with
// each event's instances on its edge. A dataset that is both read and written appears twice.
func FromCoordinator(c *hpdl.Coordinator) *Graph {
	g := &Graph{title: c.Name.Value}
	workflow := g.add(node{kind: applicationKind, name: c.AppPath.Value, detail: "workflow, frequency " + coordValue(c.Frequency)})
	dataset := func(seen map[string]int, name, detail string) int {
		if _, ok := seen[name]; !ok {
			seen[name] = g.add(node{kind: datasetKind, name: name, detail: detail})
		}
		return seen[name]
	}
	inputs, outputs := map[string]int{}, map[string]int{}
	for _, in := range c.Inputs {
		g.edges = append(g.edges, edge{from: dataset(inputs, in.Dataset.Value, "input"), to: workflow, label: instances(in)})
	}
	for _, out := range c.Outputs {
		g.edges = append(g.edges, edge{from: workflow, to: dataset(outputs, out.Dataset.Value, "output"), label: coordValue(out.Instance)})
	}
	return g
}

func instances(in hpdl.DataIn) string {
	if in.StartInstance.Present() {
		return coordValue(in.StartInstance) + " to " + coordValue(in.EndInstance)
	}
	each := make([]string, len(in.Instances))
	for i, t := range in.Instances {
		each[i] = coordValue(t)
	}
	return strings.Join(each, ", ")
}

// coordValue shortens ${coord:current(0)} to current(0).
func coordValue(t hpdl.Text) string {
	return strings.TrimPrefix(bare(t.Value), "coord:")
}

// FromBundle gives a bundle and its coordinators.
func FromBundle(b *hpdl.Bundle) *Graph {
	g := &Graph{title: b.Name.Value}
	bundle := g.add(node{kind: applicationKind, name: b.Name.Value, detail: "bundle"})
	for _, c := range b.Coordinators {
		detail := "coordinator"
		if c.Critical.Value == "true" {
			detail += ", critical"
		}
		if c.Enabled.Value == "false" {
			detail += ", disabled"
		}
		g.edges = append(g.edges, edge{from: bundle, to: g.add(node{kind: applicationKind, name: c.Name.Value, detail: detail})})
	}
	return g
}

// bare takes the ${ and } off a value that is one whole expression.
func bare(value string) string {
	inner, opens := strings.CutPrefix(value, "${")
	inner, closes := strings.CutSuffix(inner, "}")
	if !opens || !closes || strings.Contains(inner, "${") {
		return value
	}
	return strings.TrimSpace(inner)
}
