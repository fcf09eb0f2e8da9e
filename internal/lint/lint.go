// Package lint finds what is wrong or risky in a definition that its schema lets through: faults in expressions,
// variables that no property defines, and the defaults of Oozie that lose data or mislead.
//
// The package is pure. A definition is read once, into a [Survey]; the survey can then be held against the properties
// of any number of jobs.
package lint

import "howdah/hpdl"

// Oozie's codes.
const (
	codeExpression        hpdl.Code = "EL_ERROR"
	codeKillMessage       hpdl.Code = "E0756"
	codeSubmitEL          hpdl.Code = "E1004"
	codeForbiddenProperty hpdl.Code = "JA010"
	codeNoCredential      hpdl.Code = "JA021"
)

// Howdah's codes. docs/check.md explains each, and none is ever given another meaning.
const (
	codeTooMany     hpdl.Code = "HW200"
	codePlaceholder hpdl.Code = "HW201"
	codeJobMustSet  hpdl.Code = "HW202"
	codeMethod      hpdl.Code = "HW203"
	codeNoSuchNode  hpdl.Code = "HW204"
	codeNoOutput    hpdl.Code = "HW205"
	codeShellOutput hpdl.Code = "HW206"
	codeNeverTrue   hpdl.Code = "HW207"
	codeJobXML      hpdl.Code = "HW208"
	codeUnfilled    hpdl.Code = "HW209"

	codeEmptyDelete hpdl.Code = "HW210"
	codeWideDelete  hpdl.Code = "HW211"
	codeManyRetries hpdl.Code = "HW212"
	codeShellRetry  hpdl.Code = "HW213"
	codeErrorHidden hpdl.Code = "HW214"
	codeUnreachable hpdl.Code = "HW215"
	codeHive2Queue  hpdl.Code = "HW216"
	codeSqoopQuotes hpdl.Code = "HW217"

	codeSkipping    hpdl.Code = "HW230"
	codeLatest      hpdl.Code = "HW231"
	codeCronZone    hpdl.Code = "HW232"
	codeCronWeekday hpdl.Code = "HW233"
	codeCritical    hpdl.Code = "HW234"
)

// maxFindings bounds the errors, and apart from them the warnings, of one kind of check on one definition. Each costs
// a search for its position and for a suggestion.
const maxFindings = 100

// report collects diagnostics up to maxFindings, and says so if there are more.
type report struct {
	found hpdl.Diagnostics
	count map[hpdl.Severity]int
}

// full reports whether no more of this severity are taken.
func (r *report) full(severity hpdl.Severity) bool { return r.count[severity] > maxFindings }

func (r *report) add(d hpdl.Diagnostic) {
	if r.full(d.Severity) {
		return
	}
	if r.count == nil {
		r.count = map[hpdl.Severity]int{}
	}
	if r.count[d.Severity]++; r.full(d.Severity) {
		d = tooMany(d.Pos)
	}
	r.found = append(r.found, d)
}

func (r *report) addAll(found hpdl.Diagnostics) {
	for _, d := range found {
		r.add(d)
	}
}

// at reports a problem at an offset in a text.
func (r *report) at(severity hpdl.Severity, code hpdl.Code, text hpdl.Text, offset int, format string, args ...any) {
	if !r.full(severity) {
		d := hpdl.Errorf(code, text.PosAt(offset), format, args...)
		d.Severity = severity
		r.add(d)
	}
}

func (r *report) warn(code hpdl.Code, pos hpdl.Pos, format string, args ...any) {
	r.add(hpdl.Warnf(code, pos, format, args...))
}

func (r *report) fail(code hpdl.Code, pos hpdl.Pos, format string, args ...any) {
	r.add(hpdl.Errorf(code, pos, format, args...))
}

func tooMany(pos hpdl.Pos) hpdl.Diagnostic {
	return hpdl.Warnf(codeTooMany, pos, "there are more problems like these; put the first %d right and check again", maxFindings)
}

func errorIf(sure bool) hpdl.Severity {
	if sure {
		return hpdl.Error
	}
	return hpdl.Warning
}
