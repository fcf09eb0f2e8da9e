package hpdl

import (
	"fmt"
	"slices"
	"strings"
)

// The functions here word the second half of a schema error: what to do about it. Each returns
// text that starts with "; ", or nothing.

const (
	noHTTPAction = "Oozie has no HTTP action: call the URL from a shell action, or set oozie.wf.workflow.notification.url"
	wholeURI     = "write the whole URI in <uri-template>, with ${YEAR}, ${MONTH} and ${DAY} where instances differ"
)

// remedies answer mistakes that tutorials teach. The key is parent/child, or element@attribute.
var remedies = map[string]struct{ advice, meant string }{
	"action@timeout":     {advice: "to limit how long an action runs, set the property howdah.action.timeout (such as 90m), for the job or in the action's <configuration>"},
	"action/http":        {advice: noHTTPAction},
	"java/jar":           {advice: "put the jar in the application's lib/ folder, or name it in a <file>"},
	"workflow-app/fail":  {advice: "the node that ends a job with an error is <kill>"},
	"switch/default":     {advice: `add <default to="..."/> after the cases, for when none is true`},
	"dataset/uri-prefix": {wholeURI, "uri-template"},
	"dataset/uri-suffix": {wholeURI, "uri-template"},
}

// elementAdvice is for a child that has no slot. It also returns the name that was probably meant.
func elementAdvice(child Element, at *place) (advice, meant string) {
	name := child.Name()
	if r, ok := remedies[at.rule.name+"/"+name]; ok {
		return "; " + r.advice, r.meant
	}
	if at.rule.wildcard(false) >= 0 {
		if homes := homesOf(name); len(homes) > 0 {
			return fmt.Sprintf(`; it needs a namespace of its own: <%s xmlns="%s">`, name, homes[len(homes)-1].namespace()), ""
		}
	}
	if s := schemas()[child.Namespace()]; s != nil && s.family == "sla" {
		return slaAdvice(s, at), ""
	}
	if advice := versionAdvice(at, func(r *rule) bool { i, _ := r.find(name); return i >= 0 }); advice != "" {
		if name == "resource-manager" {
			return advice + ", or write <job-tracker>", "job-tracker"
		}
		return advice, ""
	}
	var names []string
	for _, s := range at.rule.slots {
		names = append(names, s.names()...)
	}
	switch meant = Nearest(name, names); {
	case meant != "":
		return "; did you mean <" + meant + ">?", meant
	case at.rule.text != nil:
		return ", which holds only text; write a plain < as &lt;", ""
	case len(at.rule.slots) == 0:
		return ", which must be empty", ""
	}
	return "; it can hold " + at.rule.order(), ""
}

// attributeAdvice is for an attribute that the rule lacks. It also returns the name that was probably meant.
func attributeAdvice(name string, at *place) (advice, meant string) {
	if r, ok := remedies[at.rule.name+"@"+name]; ok {
		return "; " + r.advice, r.meant
	}
	if advice := versionAdvice(at, func(r *rule) bool { return r.attr(name) != nil }); advice != "" {
		return advice, ""
	}
	var names []string
	for _, a := range at.rule.attrs {
		names = append(names, a.name)
	}
	if meant = Nearest(name, names); meant != "" {
		return fmt.Sprintf("; did you mean %q?", meant), meant
	}
	if len(names) == 0 {
		return "; it takes none", ""
	}
	return "; it takes " + strings.Join(names, ", "), ""
}

func missingAdvice(missing slot, at *place) string {
	if missing.foreign != nil {
		return ""
	}
	name := missing.choices[0].name
	if r, ok := remedies[at.rule.name+"/"+name]; ok {
		return "; " + r.advice
	}
	optional := versionsWhere(at, func(r *rule) bool { i, _ := r.find(name); return i >= 0 && r.slots[i].min == 0 })
	if len(optional) > 0 {
		return fmt.Sprintf("; add it, or use %s, where it is optional", optional[0].namespace())
	}
	return ""
}

func valueAdvice(value Text) string {
	if strings.Contains(value.Value, "${") {
		return "; an expression is not allowed here"
	}
	return ""
}

func slaAdvice(sla *schema, at *place) string {
	return versionAdvice(at, func(r *rule) bool {
		i := r.wildcard(true)
		return i >= 0 && slices.Contains(r.slots[i].foreign.slaVersions, sla.version)
	})
}

// versionAdvice names the other versions of the schema that have a feature at this place.
func versionAdvice(at *place, has func(*rule) bool) string {
	having := versionsWhere(at, has)
	if len(having) == 0 || slices.Contains(having, at.schema) {
		return ""
	}
	which := "only " + string(having[0].version) + " has"
	if len(having) > 1 {
		which = fmt.Sprintf("%s to %s have", having[0].version, having[len(having)-1].version)
	}
	return fmt.Sprintf(`; this is %s schema %s, and %s it: use xmlns="%s"`, at.schema.family, at.schema.version, which, having[0].namespace())
}

func versionsWhere(at *place, has func(*rule) bool) []*schema {
	return schemasWhere(func(s *schema) bool {
		if s.family != at.schema.family {
			return false
		}
		r := at.in(s)
		return r != nil && has(r)
	})
}

// homesOf returns the versions of the action or SLA schema whose root has this name.
func homesOf(name string) []*schema {
	return schemasWhere(func(s *schema) bool {
		return (s.family == "sla" || strings.HasSuffix(s.family, "-action")) && s.root(name) != nil
	})
}

func rootAdvice(name string) string {
	if kind, ok := kindOfRoot[name]; ok {
		return fmt.Sprintf("; this is a %s file", kind)
	}
	return ""
}

// wrongNamespace is the whole message for an element that belongs in one of these schemas.
func wrongNamespace(e Element, versions []*schema) string {
	var known []string
	for _, s := range versions {
		known = append(known, string(s.version))
	}
	problem := "has no namespace"
	if e.Namespace() != "" {
		problem = "has the unknown namespace " + quote(e.Namespace())
	}
	return fmt.Sprintf(`<%s> %s; write xmlns="%s" (the versions are %s)`, e.Name(), problem, versions[len(versions)-1].namespace(), strings.Join(known, ", "))
}

// unknownNamespace is the whole message for an action or SLA block in a namespace that nobody has.
func unknownNamespace(e Element) string {
	const custom = "if it is a custom action, give its namespace a program in the server setting custom-actions"
	if homes := homesOf(e.Name()); len(homes) > 0 {
		if homes[0].family == "sla" || e.Namespace() == "" {
			return wrongNamespace(e, homes)
		}
		return wrongNamespace(e, homes) + "; " + custom
	}
	if e.Name() == "http" {
		return noHTTPAction + "; " + custom
	}
	return fmt.Sprintf("<%s> in the namespace %s is not a known action; %s", e.Name(), quote(e.Namespace()), custom)
}

func (s slot) names() []string {
	var names []string
	for _, c := range s.choices {
		names = append(names, c.name)
	}
	return names
}

func (s slot) describe() string {
	switch {
	case s.foreign == nil:
		return "<" + strings.Join(s.names(), "> or <") + ">"
	case s.foreign.slaVersions == nil:
		return "a body (such as <fs> or <shell>)"
	}
	return "<sla:info>"
}

// order lists what the element holds, in order.
func (r *rule) order() string {
	var slots []string
	for _, s := range r.slots {
		slots = append(slots, s.describe())
	}
	return strings.Join(slots, ", ")
}
