package coordinator

import (
	"errors"
	"strings"
	"time"

	"howdah/coordinator/calendar"
	"howdah/hpdl"
	"howdah/hpdl/el"
	"howdah/hpdl/props"
)

// Bundle is a bundle with its job's properties. It does not change, and may be shared.
type Bundle struct {
	Name string
	// KickOff is zero for a bundle that starts when it is submitted.
	KickOff time.Time
	Entries []BundleEntry
}

// BundleEntry is one coordinator of a bundle.
type BundleEntry struct {
	Name    string
	Enabled bool
	// Critical is reported, and has no effect.
	Critical bool
	AppPath  string

	configuration, inherited *props.Set
}

// Properties returns all that the entry's coordinator is submitted with: its configuration over the bundle's
// properties, and its path.
func (e BundleEntry) Properties() *props.Set { return e.configuration.Over(e.inherited) }

// ResolveBundle evaluates and checks a bundle, but not its coordinators. The bundle is nil if there are errors, or values
// that are not known.
func ResolveBundle(model *hpdl.Bundle, source Source) (*Bundle, hpdl.Diagnostics) {
	r := newResolver(source)
	// Oozie evaluates a bundle as XML text, so entities in a property are decoded.
	r.read = el.NodeVariable
	r.checkNames(hpdl.E1310)
	b := new(Bundle)
	b.Name, _ = r.inBundle(model.Name)
	if text, _ := r.inBundle(model.KickOffTime); text != "" {
		var err error
		if b.KickOff, _, err = calendar.ParseDate(text); err != nil {
			r.fail(hpdl.E1310, model.KickOffTime.Pos, "kick-off-time: %v", err)
		}
	}
	names := map[string]bool{}
	for _, c := range model.Coordinators {
		entry := r.entry(c)
		if names[entry.Name] && entry.Name != "" {
			r.fail(hpdl.E1310, c.Name.Pos, "two coordinators are named %q; give each its own name", entry.Name)
		}
		names[entry.Name] = true
		b.Entries = append(b.Entries, entry)
	}
	if r.partial {
		return nil, r.found
	}
	return b, r.found
}

func (r *resolver) inBundle(text hpdl.Text) (string, bool) {
	return r.valueAs(hpdl.E1310, text, Tables.Bundle)
}

func (r *resolver) entry(model hpdl.BundleCoordinator) BundleEntry {
	entry := BundleEntry{inherited: r.source.Properties}
	entry.Name, _ = r.inBundle(model.Name)
	critical, _ := r.inBundle(model.Critical)
	enabled, _ := r.inBundle(model.Enabled)
	entry.Critical = strings.EqualFold(critical, "true")
	entry.Enabled = !model.Enabled.Present() || strings.EqualFold(enabled, "true")
	path, _ := r.inBundle(model.AppPath)
	entry.AppPath = el.Trim(path)
	var configuration hpdl.Configuration
	for _, p := range model.Configuration {
		name, _ := r.inBundle(p.Name)
		value, _ := r.inBundle(p.Value)
		configuration = append(configuration, hpdl.Property{
			Name: hpdl.Text{Value: el.Trim(name), Pos: p.Name.Pos}, Value: hpdl.Text{Value: el.Trim(value), Pos: p.Value.Pos}})
	}
	entry.configuration = props.FromConfiguration(configuration)
	entry.configuration.PutText(coordinatorPath, hpdl.Text{Value: entry.AppPath, Pos: model.AppPath.Pos})
	fault, changesUser := errors.AsType[hpdl.Diagnostic](keepsUser(entry.configuration, r.source.Properties, hpdl.E1310))
	if changesUser && r.source.Known == nil {
		r.report(fault)
	}
	return entry
}
