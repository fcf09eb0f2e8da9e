package coordinator

import (
	"maps"
	"slices"
	"strings"
	"time"

	"howdah/coordinator/calendar"
	"howdah/hpdl"
	"howdah/hpdl/el"
)

const (
	// maxIncludes bounds the files of datasets that one coordinator includes, directly or not.
	maxIncludes = 1000
	// maxEvents bounds its events and the nodes of its input logic, together.
	maxEvents = 2000
)

// A catalog is the datasets that events may name.
type catalog struct {
	// byName holds nil for a dataset that is faulty, or not fully known.
	byName map[string]*Dataset
	// open is set if a file could not be read, so that there may be more.
	open     bool
	includes int
}

// CheckDatasets finds the faults in a file of datasets that show without the coordinator that includes it.
func CheckDatasets(model *hpdl.Datasets, source Source) hpdl.Diagnostics {
	r := newResolver(source)
	for _, dataset := range model.Datasets {
		r.dataset(dataset)
	}
	return r.found
}

// allDatasets lays a coordinator's own datasets over those that it includes. Of two of its own with one name, the later wins.
func (r *resolver) allDatasets(model *hpdl.Datasets) *catalog {
	c := &catalog{byName: map[string]*Dataset{}}
	own := map[string]*Dataset{}
	for _, dataset := range model.Datasets {
		own[dataset.Name.Value] = r.dataset(dataset)
	}
	for _, text := range model.Includes {
		if path, ok := r.value(text, Tables.Plain); ok {
			r.include(c, hpdl.Text{Value: path, Pos: text.Pos}, nil)
		} else {
			c.open = true
		}
	}
	maps.Copy(c.byName, own)
	return c
}

// include adds the datasets of a file, which the files in way have led to.
func (r *resolver) include(c *catalog, path hpdl.Text, way []string) {
	var file *hpdl.Datasets
	switch c.includes++; {
	case c.includes > maxIncludes:
		r.fail(codeTooManyParts, path.Pos, "a coordinator may include at most %d files; merge some", maxIncludes)
	case slices.Contains(way, path.Value):
		r.fail(hpdl.E0803, path.Pos, "%s includes itself; remove this <include>", path.Value)
	case way != nil && strings.Contains(path.Value, "${"):
		r.fail(codeBadInclude, path.Pos, "an <include> in an included file is not evaluated; write the path out, or move it to the coordinator")
	case r.source.Include != nil:
		var found hpdl.Diagnostics
		file, found = r.source.Include(path)
		for _, d := range found {
			r.report(d)
		}
	}
	if file == nil {
		c.open, r.partial = true, true
		return
	}
	for _, dataset := range file.Datasets {
		if _, twice := c.byName[dataset.Name.Value]; twice {
			r.fail(hpdl.E0803, dataset.Name.Pos, "dataset %q is included twice, this time from %s; keep one", dataset.Name.Value, path.Pos)
			continue
		}
		c.byName[dataset.Name.Value] = r.dataset(dataset)
	}
	for _, nested := range file.Includes {
		r.include(c, nested, append(slices.Clip(way), path.Value))
	}
}

func (r *resolver) dataset(model hpdl.Dataset) *Dataset {
	frequency, _, frequencyOK := r.frequency(model.Frequency)
	if frequency.Cron != nil {
		r.fail(hpdl.E1003, model.Frequency.Pos, "a dataset's frequency cannot be cron; give minutes, or a function such as ${coord:days(1)}")
	}
	r.anyZone = !r.zoned
	initial, initialOK := r.date(model.InitialInstance, "initial-instance", Tables.InitialInstance)
	if initialOK && initial.Before(time.Unix(0, 0)) {
		r.fail(codeBadInstance, model.InitialInstance.Pos, "the initial-instance is %s; it must be 1970-01-01T00:00Z or later", r.processing.Format(initial))
	}
	zone, zoneOK := r.zone(model.Timezone, model.Pos)
	uri, uriOK := r.value(model.URITemplate, Tables.Plain)
	if strings.HasSuffix(uri, "/*") || strings.HasSuffix(model.URITemplate.Value, "/*") {
		r.fail(codeDatasetGlob, model.URITemplate.Pos, "a dataset's URI is not a pattern, so /* is never found; name the folder, and a <done-flag> in it")
	}
	flag, flagOK := r.value(model.DoneFlag, Tables.Plain)
	if strings.Contains(flag, "://") || strings.HasPrefix(flag, "file:/") {
		r.fail(codeDoneFlagURI, model.DoneFlag.Pos, "the done flag is a name under the dataset's URI, so a whole URI is never found; put the path in <uri-template>, and leave <done-flag/> empty")
	}
	if !model.DoneFlag.Present() {
		flag = defaultDoneFlag
	}
	if !frequencyOK || !initialOK || !zoneOK || !uriOK || !flagOK {
		return nil
	}
	return &Dataset{
		Name:     model.Name.Value,
		Times:    calendar.Series{Start: initial, Frequency: frequency, Zone: zone, Processing: r.processing},
		Template: el.Trim(uri), DoneFlag: el.Trim(flag), pos: model.URITemplate.Pos,
	}
}

func (r *resolver) events(d *Definition, datasets *catalog) {
	r.inputs, r.outputs = map[string]bool{}, map[string]bool{}
	if len(d.model.Inputs)+len(d.model.Outputs)+countNodes(d.model.InputLogic) > maxEvents {
		r.fail(codeTooManyParts, d.model.Pos, "a coordinator may have at most %d events and nodes of input logic; use ranges, or split it", maxEvents)
	}
	for _, in := range d.model.Inputs {
		d.inputs = append(d.inputs, r.event(in, r.inputs, datasets))
	}
	for _, out := range d.model.Outputs {
		e := r.event(hpdl.DataIn{Pos: out.Pos, Name: out.Name, Dataset: out.Dataset, Instances: []hpdl.Text{out.Instance}}, r.outputs, datasets)
		e.noCleanup = out.NoCleanup
		d.outputs = append(d.outputs, e)
	}
	d.logic = r.logic(d.model.InputLogic, maps.Clone(r.inputs))
}

func countNodes(nodes []hpdl.InputLogic) int {
	n := len(nodes)
	for _, node := range nodes {
		n += countNodes(node.Operands)
	}
	return n
}

// event checks an event, and adds its name to names.
func (r *resolver) event(model hpdl.DataIn, names map[string]bool, datasets *catalog) event {
	if names[model.Name.Value] && model.Name.Present() {
		r.fail(hpdl.E0803, model.Name.Pos, "two events are named %q; give each its own name", model.Name.Value)
	}
	names[model.Name.Value] = true
	for _, text := range slices.Concat(model.Instances, []hpdl.Text{model.StartInstance, model.EndInstance}) {
		r.instance(text)
	}
	name, ok := r.value(model.Dataset, Tables.Instance)
	dataset, defined := datasets.byName[name]
	if ok && !defined && !datasets.open && model.Dataset.Present() && len(r.found) < maxFaults {
		r.fail(hpdl.E0803, model.Dataset.Pos, "no dataset is named %q%s", name, hpdl.DidYouMean(name, slices.Sorted(maps.Keys(datasets.byName))))
	}
	r.partial = r.partial || dataset == nil
	return event{DataIn: model, dataset: dataset}
}

func (r *resolver) instance(text hpdl.Text) {
	if text.Present() && text.Value == "" {
		r.fail(codeBadInstance, text.Pos, "the instance is empty; write one, such as ${coord:current(0)}")
	}
	r.value(text, Tables.Instance)
	if template := r.parsed[text.Value]; template != nil && strings.Contains(template.Static(), ",") {
		r.fail(codeBadInstance, text.Pos, "this is more than one instance; give each an <instance> of its own, or write a range")
	}
}

// logic evaluates the names in <input-logic>, and makes those of its nodes legal in coord:dataIn.
func (r *resolver) logic(nodes []hpdl.InputLogic, events map[string]bool) []hpdl.InputLogic {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		node := &nodes[i]
		var named, known bool
		node.Name.Value, named = r.value(node.Name, Tables.Instance)
		node.Dataset.Value, known = r.value(node.Dataset, Tables.Instance)
		r.anyInput = r.anyInput || !named
		if node.Name.Value != "" {
			r.inputs[node.Name.Value] = true
		}
		if name := node.Dataset.Value; node.Op == hpdl.LogicDataIn && known && !events[name] && len(r.found) < maxFaults {
			r.report(hpdl.Warnf(codeNeverMet, node.Dataset.Pos, "this is never met, since no <data-in> of <input-events> is named %q%s",
				name, hpdl.DidYouMean(name, slices.Sorted(maps.Keys(events)))))
		}
		node.Operands = r.logic(node.Operands, events)
	}
	return nodes
}
