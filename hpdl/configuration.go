package hpdl

import "slices"

// Property is one name and value of a configuration.
type Property struct {
	Name  Text `json:"name"`
	Value Text `json:"value"`
}

// Configuration is a list of properties as written, trimmed. A name may repeat and a value may be
// empty: the last value that is not empty counts. Get and props.FromConfiguration apply that rule.
type Configuration []Property

// Get returns the value of name, or the zero Text if it has none but empty ones.
func (c Configuration) Get(name string) Text {
	for _, p := range slices.Backward(c) {
		if p.Name.Value == name && p.Value.Value != "" {
			return p.Value
		}
	}
	return Text{}
}

// merge stacks configurations, weakest first, into one in which each name occurs once, where it
// first had a value. Empty names and values are dropped.
func merge(layers ...Configuration) Configuration {
	var merged Configuration
	index := map[string]int{}
	for _, layer := range layers {
		for _, p := range layer {
			if p.Name.Value == "" || p.Value.Value == "" {
				continue
			}
			if i, ok := index[p.Name.Value]; ok {
				merged[i] = p
				continue
			}
			index[p.Name.Value] = len(merged)
			merged = append(merged, p)
		}
	}
	return merged
}

func propertiesOf(e Element) Configuration {
	return each(e, "property", func(p Element) Property {
		return Property{Name: p.value("name"), Value: p.value("value")}
	})
}

// launcherKeys are the properties that the children of <launcher> stand for.
var launcherKeys = []struct{ element, key string }{
	{"memory.mb", "oozie.launcher.memory.mb"},
	{"vcores", "oozie.launcher.vcores"},
	{"java-opts", "oozie.launcher.javaopts"},
	{"env", "oozie.launcher.env"},
	{"queue", "oozie.launcher.queue"},
	{"sharelib", "oozie.launcher.sharelib"},
	{"view-acl", "oozie.launcher.view.acl"},
	{"modify-acl", "oozie.launcher.modify.acl"},
}

// launcherOf returns the <launcher> child of e as properties. Of a repeated setting, Oozie reads the first.
func launcherOf(e Element) Configuration {
	var c Configuration
	launcher := e.Child("launcher")
	for _, k := range launcherKeys {
		if setting := launcher.Child(k.element); setting.Present() {
			c = append(c, Property{Name: Text{Value: k.key, Pos: setting.Pos()}, Value: setting.trimmed()})
		}
	}
	return c
}

// configurationOf joins the <configuration> children of e.
func configurationOf(e Element) Configuration {
	return slices.Concat(each(e, "configuration", propertiesOf)...)
}

// Parameter is a property that a definition declares in <parameters>.
type Parameter struct {
	Name Text
	// Default is not Present if the job must supply a value.
	Default     Text
	Description Text
}

// parametersOf reads and checks the <parameters> child of root.
func parametersOf(root Element, opts Options, r *report) []Parameter {
	params := each(root.Child("parameters"), "property", func(p Element) Parameter {
		return Parameter{Name: p.value("name"), Default: p.value("value"), Description: p.value("description")}
	})
	for _, p := range params {
		if p.Name.Present() && p.Name.Value == "" {
			r.errorf(E0739, p.Name.Pos, "a parameter has an empty <name>; name it or remove it")
		}
	}
	if opts.HasProperty == nil {
		return params
	}
	defaulted := map[string]bool{}
	for _, p := range params {
		name := p.Name.Value
		if p.Default.Present() {
			defaulted[name] = true
		} else if name != "" && !defaulted[name] && !opts.HasProperty(name) {
			r.errorf(E0738, p.Name.Pos, "parameter %q has no default and the job does not set it; add it to the job's properties, or pass -D %s=VALUE", name, name)
		}
	}
	return params
}
