package check

import (
	"path/filepath"
	"slices"
	"strings"

	"howdah/hpdl"
	"howdah/internal/app"
	"howdah/internal/lint"
)

// jobProperties is the usual name of a job's properties file.
const jobProperties = "job.properties"

// jobKinds are the kinds of job, each with the property that names its definition and the file of its defaults.
var jobKinds = map[hpdl.Kind]struct{ path, defaults string }{
	hpdl.KindWorkflow:    {app.WorkflowPath, "config-default.xml"},
	hpdl.KindCoordinator: {app.CoordinatorPath, "coord-config-default.xml"},
	hpdl.KindBundle:      {app.BundlePath, "bundle-config-default.xml"},
}

var kindOrder = []hpdl.Kind{hpdl.KindWorkflow, hpdl.KindCoordinator, hpdl.KindBundle}

// startAlone checks a definition that no properties file leads to.
func (c *checker) startAlone(d *document) {
	c.visit(visit{target: d.target(), job: lint.Job{Properties: c.overrides.Over(c.base)}, alone: d})
}

// startJob checks the job that a properties file describes, if it describes one.
func (c *checker) startJob(file *document, all []*document) {
	v := visit{target: file.target(), wanted: file.listed}
	v.job = lint.Job{Properties: c.overrides.Over(file.properties).Over(c.base), File: file.name, Complete: file.named}
	var kinds []hpdl.Kind
	for _, kind := range kindOrder {
		// An override alone does not make a job of every properties file in a tree.
		if path := jobKinds[kind].path; v.job.Properties.Has(path) && (file.named || file.properties.Has(path)) {
			kinds = append(kinds, kind)
		}
	}
	if len(kinds) == 0 {
		c.startWithoutPath(v, all)
		return
	}
	if len(kinds) > 1 {
		first, second := jobKinds[kinds[0]].path, jobKinds[kinds[1]].path
		value, _ := v.job.Properties.Lookup(first)
		c.found(v, hpdl.Errorf(codeTwoPaths, inFile(value.Pos, file), "both %s and %s are set; remove the one that you do not mean to run", first, second))
	}
	if file.named {
		values := file.properties.Clone()
		for _, kind := range kinds {
			values.Delete(jobKinds[kind].path) // startKind has more to say of it
		}
		c.found(v, lint.Unfilled(values, v.job)...)
	}
	for _, kind := range kinds {
		c.startKind(v, kind, all)
	}
}

// startKind follows a job's application path. One on a cluster is taken to name a definition near the properties file,
// or else those on the command line.
func (c *checker) startKind(v visit, kind hpdl.Kind, all []*document) {
	property := jobKinds[kind].path
	value, _ := v.job.Properties.Lookup(property)
	pos := inFile(value.Pos, v.document)
	text, err := v.job.Properties.Substitute(value)
	if err != nil {
		c.found(v, diagnosticOf(err))
		return
	}
	if match := lint.Reference.FindStringSubmatch(text); match != nil && (v.named || match[1] == "USER") {
		remedy := "define it"
		if match[1] == "USER" {
			remedy = "write ${user.name}, since the environment is never read"
		}
		c.found(v, hpdl.Errorf(codeBadPath, pos, "%s uses ${%s}, which is not a property; %s", property, match[1], remedy))
	}
	found, missing := c.locate(v, text, kind)
	if found.document != nil {
		c.follow(v, found, kind, pos)
		return
	}
	if missing && v.named {
		c.found(v, hpdl.Errorf(codeBadPath, pos, "there is no %s at %s; correct %s", kind, text, property))
	}
	found, v.deployment = c.guess(filepath.Dir(v.path), text, kind)
	named := namedDefinitions(v, all, kind)
	if found.document != nil && (len(named) == 0 || found.named) {
		named = []*document{found.document}
	}
	for _, d := range named {
		c.visit(v.to(d.target()))
	}
}

// startWithoutPath applies properties that name no application to the definitions on the command line, or else to the
// one beside them.
func (c *checker) startWithoutPath(v visit, all []*document) {
	if !v.named && filepath.Base(v.path) != jobProperties {
		return
	}
	definitions := namedDefinitions(v, all, kindOrder...)
	for _, kind := range slices.Backward(kindOrder) {
		if d := c.files.open(filepath.Join(filepath.Dir(v.path), usualFile(kind))); len(definitions) == 0 && d != nil && d.kind == kind {
			definitions = append(definitions, d)
		}
	}
	if len(definitions) == 0 && v.named && v.kind != hpdl.KindConfiguration {
		c.found(v, hpdl.Warnf(codeNotApplication, hpdl.Pos{File: v.name, Line: 1, Column: 1},
			"these properties lead to no application; set %s, or name the definition as well", app.WorkflowPath))
	}
	if v.kind == hpdl.KindConfiguration && strings.HasSuffix(v.path, "config-default.xml") {
		return // defaults, not a job
	}
	for _, d := range definitions {
		c.visit(v.to(d.target()))
	}
}

// namedDefinitions returns the definitions that are on the command line together with the properties file.
func namedDefinitions(v visit, all []*document, kinds ...hpdl.Kind) []*document {
	if !v.named {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(all), func(d *document) bool { return !d.named || !slices.Contains(kinds, d.kind) })
}

// inFile gives a value that came from the command line a place in the properties file.
func inFile(pos hpdl.Pos, file *document) hpdl.Pos {
	if pos.File == "" {
		return hpdl.Pos{File: file.name, Line: 1, Column: 1}
	}
	return pos
}
