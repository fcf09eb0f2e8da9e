package coordinator

import (
	"slices"
	"strconv"
	"time"

	"howdah/hpdl"
)

// Logic is a node of an action's <input-logic>.
type Logic struct {
	Op   hpdl.LogicOp `json:"op"`
	Name string       `json:"name,omitempty"`
	// Events are the one input of a data-in, or those of a combine.
	Events []string `json:"events,omitempty"`
	// Min is how many of their instances will do; a negative one is all.
	Min int `json:"min"`
	// Wait is how many minutes to hold out for all the same.
	Wait int `json:"wait,omitempty"`
	// Operands are those of an and, or an or.
	Operands []*Logic `json:"operands,omitempty"`
}

// maxWait is a century in minutes, which keeps a duration from overflowing.
const maxWait = 100 * 365 * 24 * 60

// wholeLogic makes one node of the children of <input-logic>, all of which are needed.
func (z *materializer) wholeLogic(nodes []hpdl.InputLogic) (*Logic, error) {
	if len(nodes) == 0 {
		return nil, nil
	}
	return z.logic(hpdl.InputLogic{Op: hpdl.LogicAnd, Operands: nodes}, &Logic{Min: -1})
}

// logic evaluates a node. As in Oozie, min passes down to every node below, and wait only to a <data-in> directly below.
func (z *materializer) logic(model hpdl.InputLogic, parent *Logic) (*Logic, error) {
	node := &Logic{Op: model.Op, Name: model.Name.Value, Min: parent.Min}
	if model.Op == hpdl.LogicDataIn {
		node.Events, node.Wait = []string{model.Dataset.Value}, parent.Wait
	}
	if err := z.override(&node.Min, model.Min, "min"); err != nil {
		return nil, err
	}
	if err := z.override(&node.Wait, model.Wait, "wait"); err != nil {
		return nil, err
	}
	for _, operand := range model.Operands {
		if model.Op == hpdl.LogicCombine {
			if named(z.action.Inputs, operand.Dataset.Value).Searches != nil {
				return nil, hpdl.Errorf(codeBadLogic, operand.Pos, "<combine> cannot take an input that uses coord:latest() or coord:future(); use <or>")
			}
			node.Events = append(node.Events, operand.Dataset.Value)
			continue
		}
		child, err := z.logic(operand, node)
		if err != nil {
			return nil, err
		}
		node.Operands = append(node.Operands, child)
	}
	return node, nil
}

// override sets n to an attribute's value, if it has one.
func (z *materializer) override(n *int, text hpdl.Text, what string) error {
	value, err := z.text(text, actionTable)
	if err != nil || value == "" {
		return err
	}
	parsed, err := strconv.ParseInt(value, 10, 32)
	if err != nil {
		return hpdl.Errorf(codeBadLogic, text.Pos, "%s is %.60q; it must be a whole number", what, value)
	}
	*n = int(parsed)
	return nil
}

// logic reports whether a node is met, and with which URIs.
func (c *checker) logic(node *Logic) (uris []string, met bool) {
	switch node.Op {
	case hpdl.LogicAnd:
		var branches [][]string
		for _, operand := range node.Operands {
			if uris, met = c.logic(operand); !met {
				return nil, false
			}
			branches = append(branches, uris)
		}
		slices.Reverse(branches)
		return slices.Concat(branches...), true
	case hpdl.LogicOr:
		for _, operand := range node.Operands {
			if uris, met = c.logic(operand); met {
				return uris, true
			}
		}
		return nil, false
	}
	uris, whole := c.gather(node)
	if whole {
		return uris, true
	}
	enough := node.Min >= 0 && len(uris) >= node.Min
	until := c.waitingSince().Add(time.Duration(min(node.Wait, maxWait)) * time.Minute)
	if enough && c.exists != nil && node.Wait > 0 && c.now.Before(until) {
		if c.result.Recheck.IsZero() || until.Before(c.result.Recheck) {
			c.result.Recheck = until
		}
		return nil, false
	}
	return uris, enough
}

func (m *Materialization) waitingSince() time.Time {
	if m.Created.After(m.Nominal) {
		return m.Created
	}
	return m.Nominal
}

// gather returns the ready instances of a data-in or a combine, and whether those are all. As in Oozie, an input whose
// instances have all been dropped is never whole.
func (c *checker) gather(node *Logic) (uris []string, whole bool) {
	events := make([]*Event, len(node.Events))
	for i, name := range node.Events {
		events[i] = named(c.Inputs, name)
	}
	if len(events) == 0 {
		return nil, false
	}
	first, thorough := events[0], node.Min >= 0
	if node.Op == hpdl.LogicDataIn {
		whole = c.fixed(first, thorough) && c.searches(first)
		uris = first.uris(func(i Instance) bool { return i.Seen })
		return uris, whole && len(uris) > 0
	}
	missing := 0
	for i := range first.Instances {
		having := slices.DeleteFunc(slices.Clone(events), func(e *Event) bool { return i >= len(e.Instances) })
		if j := slices.IndexFunc(having, func(e *Event) bool { return c.see(e, i) }); j >= 0 {
			uris = append(uris, having[j].Instances[i].URI)
			continue
		}
		for _, e := range having {
			c.watch(e.Flag(e.Instances[i].URI), missing)
		}
		if missing++; !thorough {
			break
		}
	}
	return uris, missing == 0 && len(uris) > 0
}

// find returns the first node of that name, or nil.
func (node *Logic) find(name string) *Logic {
	if node == nil || node.Name == name {
		return node
	}
	for _, operand := range node.Operands {
		if found := operand.find(name); found != nil {
			return found
		}
	}
	return nil
}

// dataIn returns the URIs of an input, or of a node of the input logic. It reports false for a node that is not met, and
// for a search that has not ended. An input with fixed instances hides a node of its name.
func (m *Materialization) dataIn(name string) ([]string, bool) {
	e := named(m.Inputs, name)
	if node := m.Logic.find(name); node != nil && len(e.Instances) == 0 {
		return (&checker{Materialization: m}).logic(node)
	}
	return e.URIs(), e.unresolved() == nil
}
