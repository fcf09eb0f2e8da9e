package lint

import (
	"strings"

	"howdah/hpdl"
	"howdah/hpdl/el"
)

// Survey is what can be learnt of a definition without a job's properties.
type Survey struct {
	report
	parameters []hpdl.Parameter
	// uses has the gravest use of each name, in the order of first appearance.
	uses   []*use
	byName map[string]*use
	// rules are the checks that need the values of properties.
	rules []func(Job, *report)
}

// Faults returns the problems that hold whatever the properties are.
func (s *Survey) Faults() hpdl.Diagnostics { return s.found }

// A place is a part of a definition, with the rules for expressions there.
type place struct {
	table el.Table
	code  hpdl.Code // Oozie's, for a fault here
	conf  string    // the function that reads a property here, if any
	// atSubmission is set where a fault makes Oozie refuse the job.
	atSubmission bool
	// skippable is set where the value may never be evaluated.
	skippable bool
	// node is the workflow node that holds the value, if any.
	node *hpdl.Node
	// onCall, if set, sees each call first, and returns true if it has dealt with it.
	onCall func(hpdl.Text, el.Call) bool
}

// read checks the expressions in a value, and notes its variables.
func (s *Survey) read(text hpdl.Text, at *place) {
	if !strings.Contains(text.Value, "${") {
		return
	}
	severity := errorIf(!at.skippable)
	template, err := el.Parse(text.Value)
	if fault, ok := err.(el.Error); ok {
		s.at(severity, at.code, text, fault.Offset(), "%v", fault)
		return
	}
	uses := template.Uses()
	tested := map[string]bool{}
	for _, call := range uses.Calls {
		if call.Name == at.conf && len(call.Args) == 1 {
			tested[call.Args[0].Text] = true
		}
		if at.onCall != nil && at.onCall(text, call) || s.full(severity) {
			continue
		}
		if err := at.table.Check(call); err != nil {
			s.at(severity, at.code, text, call.Offset, "%v", err)
		}
	}
	for _, method := range uses.Methods {
		s.at(hpdl.Warning, codeMethod, text, method.Offset,
			"Oozie never runs a method such as .%s(): it comes out empty, or fails; use a function or an operator", method.Name)
	}
	s.readVariables(text, uses.Variables, tested, at)
}

// readVariables notes the variables of a value. tested are the names that it also reads as properties.
func (s *Survey) readVariables(text hpdl.Text, variables []el.Variable, tested map[string]bool, at *place) {
	var found []*use
	var dashed *use
	end := 0
	for _, v := range variables {
		_, constant := at.table.Constants[v.Name]
		// In ${wf:conf('x') eq '' ? 'none' : x} the author has allowed for a missing x.
		if constant || v.Conditional && tested[v.Name] {
			continue
		}
		u := &use{name: v.Name, text: text, offset: v.Offset, at: at, sure: !v.Conditional && !at.skippable}
		if v.Offset < end {
			dashed.operands = append(dashed.operands, v.Name)
			continue
		}
		if compound := compoundName(text.Value, v); compound != "" {
			u.name, u.operands = compound, []string{v.Name}
			dashed, end = u, v.Offset+len(compound)
		}
		found = append(found, u)
	}
	for _, u := range found {
		s.note(u)
	}
}

func (s *Survey) readAll(at *place, texts ...hpdl.Text) {
	for _, text := range texts {
		s.read(text, at)
	}
}

func (s *Survey) readConfiguration(c hpdl.Configuration, at *place) {
	for _, p := range c {
		s.readAll(at, p.Name, p.Value)
	}
}

func (s *Survey) readSLA(sla *hpdl.SLA, at *place) {
	for _, text := range sla.Values() {
		s.read(*text, at)
	}
}

// compoundName returns the dotted or dashed name that v starts, unless that is a method call or a sum such as n-1.
func compoundName(text string, v el.Variable) string {
	if v.Compound == "" || strings.HasPrefix(text[v.Offset+len(v.Compound):], "(") ||
		strings.Trim(v.Compound[len(v.Name):], "-.0123456789") == "" {
		return ""
	}
	return v.Compound
}

func (s *Survey) note(u *use) {
	if s.byName == nil {
		s.byName = map[string]*use{}
	}
	first := s.byName[u.name]
	if first == nil {
		first = u
		s.byName[u.name], s.uses = u, append(s.uses, u)
	} else if u.gravity() > first.gravity() {
		u.count = first.count
		*first = *u
	}
	first.count++
}

func (s *Survey) rule(check func(Job, *report)) { s.rules = append(s.rules, check) }
