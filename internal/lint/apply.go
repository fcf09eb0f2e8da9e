package lint

import (
	"errors"

	"howdah/hpdl"
	"howdah/hpdl/props"
)

// Outcome is what comes of running a definition with one job's properties.
type Outcome struct {
	// Job has the parameters' defaults as well, is flattened, and holds Unknown for each gap.
	Job Job
	// Gaps are for [Explain], which words those of all jobs together.
	Gaps []Gap
	// Diagnostics hold for these properties. [Job.Soften] says which of them are sure.
	Diagnostics hpdl.Diagnostics
}

// AnyJob returns a job of which nothing is known. An error that shows with it owes nothing to properties.
func (s *Survey) AnyJob() Job {
	job := Job{Properties: new(props.Set)}
	for _, p := range s.parameters {
		job.Properties.Put(p.Name.Value, Unknown)
	}
	return job
}

// Apply holds the definition against a job's properties.
func (s *Survey) Apply(job Job) Outcome {
	var gaps []Gap
	given, supplied := job, job.Properties
	defaults := props.FromParameters(s.parameters)
	given.Properties = job.Properties.Over(defaults)
	job.Properties = given.Properties.Clone()
	for _, p := range s.parameters {
		name := p.Name.Value
		fallback, defaulted := defaults.Lookup(name)
		// A default of ${name} is a way to say that the job must set it.
		if name == "" || supplied.Has(name) || defaulted && fallback.Value != "${"+name+"}" {
			continue
		}
		job.Properties.Put(name, Unknown)
		if job.given() {
			gaps = append(gaps, Gap{&use{name: name, text: p.Name, at: &inParameters, sure: true}, &given})
		}
	}
	for _, u := range s.gaps(job.Properties) {
		if supplied.Has(u.parameter) && u.count == 1 {
			continue // the default is not used
		}
		gaps = append(gaps, Gap{u, &given})
		if u.operands == nil {
			job.Properties.Put(u.name, Unknown)
		}
	}
	var r report
	flat, err := job.Properties.Resolve()
	if d, failed := errors.AsType[hpdl.Diagnostic](err); failed {
		r.add(d)
	} else {
		job.Properties = flat
	}
	for _, rule := range s.rules {
		rule(job, &r)
	}
	return Outcome{Job: job, Gaps: gaps, Diagnostics: r.found}
}

var inParameters = place{code: hpdl.E0738, atSubmission: true}

// gaps returns the uses that the properties do not answer.
func (s *Survey) gaps(set *props.Set) []*use {
	var gaps []*use
	for _, u := range s.uses {
		if !u.definedBy(set) {
			gaps = append(gaps, u)
		}
	}
	return gaps
}
