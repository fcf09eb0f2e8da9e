package app

import (
	"errors"

	"howdah/coordinator"
	"howdah/hpdl"
	"howdah/hpdl/el"
	"howdah/hpdl/props"
	"howdah/internal/secret"
	"howdah/internal/sla"
)

// Oozie's codes for an SLA block with a faulty expression, and for one that a submission cannot register.
const (
	codeSLAExpression   hpdl.Code = "E1004"
	codeSLARegistration hpdl.Code = "E1007"

	codeSLAIgnored hpdl.Code = "HW401"
)

// readSLAs evaluates the blocks of the workflow and its actions into SLAs.
func (w *Workflow) readSLAs(rerun bool) (diagnostics hpdl.Diagnostics) {
	code := codeSLARegistration
	if rerun {
		code = sla.CodeBadValue
	}
	var masker secret.Masker
	read := func(node string, block *hpdl.SLA) {
		if block == nil {
			return
		}
		if w.SLAs == nil {
			w.SLAs, masker = map[string]sla.Terms{}, w.Masker()
		}
		evaluated := *block
		for _, text := range evaluated.Values() {
			value, err := EvaluateSLA(*text, w.Properties)
			if fault, faulty := errors.AsType[hpdl.Diagnostic](err); faulty {
				diagnostics = append(diagnostics, fault)
				return
			}
			*text = hpdl.Text{Value: value, Pos: text.Pos}
		}
		terms, found := ReadSLA(&evaluated, code, masker)
		w.SLAs[node], diagnostics = terms, append(diagnostics, found...)
	}
	for _, node := range w.Model.Nodes {
		if node.Action != nil {
			read(node.Name, node.Action.SLA)
		}
	}
	read("", w.Model.SLA)
	return diagnostics
}

// rehearseSLA warns of what is wrong with the values of the first action's block. Rehearse reports faulty expressions.
func (c *Coordinator) rehearseSLA() hpdl.Diagnostics {
	if c.Definition == nil || c.Model.SLA == nil {
		return nil
	}
	first, _ := c.Times.At(0)
	action, err := c.Materialize(coordinator.Occasion{Number: 1, Nominal: first, Created: first})
	if err != nil {
		return nil
	}
	block, err := c.SLA(action)
	if err != nil {
		return nil
	}
	_, diagnostics := ReadSLA(block, codeSLAIgnored, c.Masker())
	for i, d := range diagnostics {
		if d.Code == codeSLAIgnored {
			diagnostics[i] = hpdl.Warnf(d.Code, d.Pos, "the actions will run without their SLA: %s", d.Message)
		}
	}
	return diagnostics
}

// EvaluateSLA evaluates a value that may use properties, MINUTES, HOURS and DAYS. The error is an hpdl.Diagnostic.
func EvaluateSLA(text hpdl.Text, properties *props.Set) (string, error) {
	result, err := Evaluate(text, el.Scope{Table: el.WorkflowSLATable, Lookup: Variables(properties, el.Trim)}, codeSLAExpression)
	return result.Text, err
}

// ReadSLA is sla.Read with the job's secrets kept out of the mail and the diagnostics.
func ReadSLA(evaluated *hpdl.SLA, code hpdl.Code, masker secret.Masker) (sla.Terms, hpdl.Diagnostics) {
	terms, diagnostics := sla.Read(evaluated, code)
	terms.Message, terms.Upstream = masker.Text(terms.Message), masker.Text(terms.Upstream)
	for name, value := range terms.Older {
		terms.Older[name] = masker.Text(value)
	}
	for i := range diagnostics {
		diagnostics[i].Message = masker.Text(diagnostics[i].Message)
	}
	return terms, diagnostics
}
