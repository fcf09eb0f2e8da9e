// Package check finds every problem in a tree of applications, with no server and no cluster. It reads the files,
// follows one definition to the next with the properties that each would get, and prints what lint says of them.
package check

import (
	"cmp"
	"context"
	"fmt"
	"os/user"
	"slices"

	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/app"
	"howdah/internal/lint"
)

// Oozie's codes, and Howdah's. docs/check.md explains each.
const (
	codeTwoPaths       hpdl.Code = "E0302"
	codeBadPath        hpdl.Code = "E0307"
	codeUnreadable     hpdl.Code = "HW250"
	codeNotApplication hpdl.Code = "HW251"
	codeNotFound       hpdl.Code = "HW252"
)

// Report is the result of a check.
type Report struct {
	// Diagnostics are sorted by file and position, and none repeats.
	Diagnostics hpdl.Diagnostics
	// Files is the number of workflows, coordinators, bundles and dataset files that were checked.
	Files int
}

type checker struct {
	ctx  context.Context
	site *app.Site
	// base is what every job starts from, and overrides what it ends with.
	base, overrides *props.Set
	files           *library
	findings        []*finding
}

// Run checks the files and folders that paths name, and whatever their applications refer to. overrides, which may be
// nil, lie over every job's properties, as -D does.
//
// Other file systems are reached only through site.Files, which must therefore hold mapped folders and no back end of
// a cluster. A path that it does not serve is passed over. The error is for a path that cannot be checked at all.
func Run(ctx context.Context, site *app.Site, paths []string, overrides *props.Set) (Report, error) {
	c := &checker{ctx: ctx, site: site, base: new(props.Set), overrides: overrides.Trim(), files: newLibrary(site)}
	if account, err := user.Current(); err == nil {
		c.base.Put(app.UserName, account.Username)
	}
	documents, err := c.files.gather(ctx, paths)
	if err != nil {
		return Report{}, err
	}
	// Callers come first, so that a definition is checked with no properties only if nothing gives it any.
	for _, named := range []bool{true, false} {
		for _, d := range documents {
			if d.properties != nil && d.named == named {
				c.startJob(d, documents)
			}
		}
	}
	for _, kind := range slices.Backward(kindOrder) {
		for _, d := range documents {
			if d.kind == kind && len(d.visits) == 0 && (d.listed || kind != hpdl.KindWorkflow) {
				c.startAlone(d)
			}
		}
	}
	return c.report(), ctx.Err()
}

// A finding is what one visit to a document found.
type finding struct {
	// alone is the document that was started with no properties on the way here, if any.
	alone       *document
	document    *document
	gaps        []lint.Gap
	diagnostics hpdl.Diagnostics
}

func (c *checker) report() Report {
	var report Report
	gaps := map[*lint.Survey][]lint.Gap{}
	for _, f := range c.findings {
		if f.alone == nil || !f.alone.called {
			if survey := f.document.survey; survey != nil {
				gaps[survey] = append(gaps[survey], f.gaps...)
			}
			report.Diagnostics = append(report.Diagnostics, f.diagnostics...)
		}
	}
	report.Diagnostics = append(report.Diagnostics, lint.Explain(gaps)...)
	for _, d := range c.files.byPath {
		if !d.listed && !d.reached {
			continue
		}
		report.Diagnostics = append(report.Diagnostics, d.faults(c.site)...)
		if d.isDefinition() {
			report.Files++
		}
	}
	// "error" sorts before "warning", so of two that say the same the error stays.
	slices.SortFunc(report.Diagnostics, func(a, b hpdl.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Severity, b.Severity))
	})
	report.Diagnostics = slices.CompactFunc(report.Diagnostics, func(a, b hpdl.Diagnostic) bool {
		return a.Pos == b.Pos && a.Code == b.Code && a.Message == b.Message
	})
	report.Diagnostics = foldAbsent(report.Diagnostics)
	return report
}

// foldAbsent keeps one of many warnings of absent files: they mean a tree that a build has yet to assemble.
func foldAbsent(all hpdl.Diagnostics) hpdl.Diagnostics {
	absent := func(d hpdl.Diagnostic) bool { return d.Code == codeNotFound && d.Severity == hpdl.Warning }
	first := slices.IndexFunc(all, absent)
	rest := slices.DeleteFunc(slices.Clone(all[first+1:]), absent)
	folded := len(all[first+1:]) - len(rest)
	if folded+1 < lint.Widespread {
		return all
	}
	all[first].Message += fmt.Sprintf(" (%d more like this are not shown)", folded)
	return append(all[:first+1], rest...)
}
