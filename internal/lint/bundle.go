package lint

import (
	"strings"

	"howdah/coordinator"
	"howdah/hpdl"
)

// Bundle surveys a bundle.
func Bundle(b *hpdl.Bundle) *Survey {
	s := readBundle(b)
	s.rule(func(job Job, r *report) {
		_, found := coordinator.ResolveBundle(b, job.source())
		r.addAll(found)
		checkCritical(b, job, r)
	})
	return s
}

// SubmitBundle is coordinator.ResolveBundle, with the warnings that the job deserves.
func SubmitBundle(b *hpdl.Bundle, source coordinator.Source) (*coordinator.Bundle, hpdl.Diagnostics) {
	bundle, found := coordinator.ResolveBundle(b, source)
	job := Job{Properties: source.Properties, Complete: true}
	r := readBundle(b).atSubmission(found, job)
	checkCritical(b, job, r)
	return bundle, r.found
}

func readBundle(b *hpdl.Bundle) *Survey {
	s := newSurvey(b.Parameters)
	at := &place{table: coordinator.Tables.Bundle, code: hpdl.E1310, conf: "bundle:conf", atSubmission: true}
	s.readAll(at, b.Name, b.KickOffTime)
	for _, c := range b.Coordinators {
		s.readAll(at, c.Name, c.Critical, c.Enabled, c.AppPath)
		s.readConfiguration(c.Configuration, at)
	}
	return s
}

func checkCritical(b *hpdl.Bundle, job Job, r *report) {
	for _, c := range b.Coordinators {
		if strings.EqualFold(job.Value(c.Critical), "true") {
			r.warn(codeCritical, c.Critical.Pos, "critical has no effect: the other coordinators go on when this one's actions fail; remove it, and alert on the failure")
			return
		}
	}
}
