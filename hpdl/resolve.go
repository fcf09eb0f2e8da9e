package hpdl

import (
	"fmt"
	"slices"

	"github.com/beevik/etree"
)

// Defaults are what an action takes when it does not say otherwise. They survive JSON, so that a
// sub-workflow can inherit them.
type Defaults struct {
	NameNode        Text `json:"nameNode,omitzero"`
	ResourceManager Text `json:"resourceManager,omitzero"`
	// JobTracker is set if the resource manager was written as <job-tracker>.
	JobTracker bool   `json:"jobTracker,omitempty"`
	JobXML     []Text `json:"jobXML,omitempty"`
	// Configuration is that of <global>, and then its <launcher> as oozie.launcher.* properties.
	Configuration Configuration `json:"configuration,omitempty"`
	// ConfigDefault is config-default.xml. It lies beneath Configuration, and no sub-workflow action gets it.
	ConfigDefault Configuration `json:"configDefault,omitempty"`
}

// Over lays d over weaker, as a workflow's <global> lies over its parent's and over the server's
// addresses. Neither is changed.
func (d Defaults) Over(weaker Defaults) Defaults {
	if !d.ResourceManager.Present() {
		d.ResourceManager, d.JobTracker = weaker.ResourceManager, weaker.JobTracker
	}
	d.NameNode = d.NameNode.or(weaker.NameNode)
	d.JobXML = append(notAmong(weaker.JobXML, d.JobXML), d.JobXML...)
	d.Configuration = merge(weaker.Configuration, d.Configuration)
	d.ConfigDefault = merge(weaker.ConfigDefault, d.ConfigDefault)
	return d
}

func globalOf(e Element) Defaults {
	rm := resourceManagerOf(e)
	return Defaults{
		NameNode:        e.value("name-node"),
		ResourceManager: rm.trimmed(),
		JobTracker:      rm.Name() == "job-tracker",
		JobXML:          e.values("job-xml"),
		Configuration:   merge(configurationOf(e), launcherOf(e)),
	}
}

// notAmong returns, in a new slice, the texts whose values others lacks.
func notAmong(texts, others []Text) []Text {
	taken := map[string]bool{}
	for _, t := range others {
		taken[t.Value] = true
	}
	return slices.DeleteFunc(slices.Clone(texts), func(t Text) bool { return taken[t.Value] })
}

// Field is a value that is subject to expressions, and the part of the node that holds it.
type Field struct {
	Text
	Parent    string // the element around Element, such as "prepare"; "" for the outermost
	Element   string // such as "delete"
	Attribute string // such as "path"; "" for the element's text
	Property  string // for the <value> of a property of the merged configuration, its name as written
}

// Resolve returns an action node's body as stand-alone XML, which is Oozie's "conf" of the action.
// It merges in the defaults that the action's type takes, and replaces each attribute and text with
// what eval makes of it. Text is trimmed before eval sees it, as in Oozie, and what eval returns is
// only ever text. An error from eval is returned as it is.
func (n *Node) Resolve(d Defaults, eval func(Field) (string, error)) (string, error) {
	if n.Action == nil || n.Action.Body == nil {
		return "", fmt.Errorf("node %q is not an action", n.Name)
	}
	b := builder{eval: eval}
	root := b.action(n.Action, d)
	if b.err != nil {
		return "", b.err
	}
	return writeXML(root), nil
}

// Fields returns every value that is evaluated when the node starts: a kill node's message, a
// decision's conditions, or what Resolve would pass to eval. An action's retry attributes and SLA
// are evaluated at other times and by other rules, and are not among them.
func (n *Node) Fields(d Defaults) []Field {
	var fields []Field
	if n.Message.Present() {
		fields = append(fields, Field{Text: n.Message, Parent: "kill", Element: "message"})
	}
	for _, c := range n.Cases {
		fields = append(fields, Field{Text: c.Condition, Parent: "switch", Element: "case"})
	}
	if n.Action != nil && n.Action.Body != nil {
		b := builder{eval: func(f Field) (string, error) {
			fields = append(fields, f)
			return "", nil
		}}
		b.action(n.Action, d)
	}
	return fields
}

// action builds the evaluated body of a, with its defaults.
func (b *builder) action(a *Action, d Defaults) *etree.Element {
	source := a.element
	switch a.Body.(type) {
	case Launched:
	case *FS:
		d.ResourceManager = Text{}
	case *SubWorkflow:
		d.ConfigDefault = nil
	default:
		return b.copy(nil, source, "")
	}

	root := b.start(nil, source, "")
	if d.ResourceManager.Present() && !resourceManagerOf(source).Present() {
		name := "resource-manager"
		if d.JobTracker {
			name = "job-tracker"
		}
		b.leaf(root, Field{Text: d.ResourceManager, Element: name})
	}
	if d.NameNode.Present() && !source.Child("name-node").Present() {
		b.leaf(root, Field{Text: d.NameNode, Element: "name-node"})
	}
	for _, path := range notAmong(d.JobXML, source.values("job-xml")) {
		b.leaf(root, Field{Text: path, Element: "job-xml"})
	}

	var configuration *etree.Element
	for child := range source.Children() {
		if name := child.Name(); name != "configuration" && name != "launcher" {
			b.copy(root, child, a.Namespace)
		} else if configuration == nil {
			configuration = root.CreateElement("configuration")
		}
	}
	if configuration == nil {
		configuration = root.CreateElement("configuration")
	}
	for _, p := range merge(d.ConfigDefault, d.Configuration, launcherOf(source), configurationOf(source)) {
		b.property(configuration, p)
	}
	return root
}
