package hpdl

import "slices"

// ParseWorkflow reads a <workflow-app>, holds it to its schemas and checks its graph, apart from the
// rules of CheckForkJoin. The file's name is used only in positions. The workflow is nil only if the
// diagnostics have errors.
func ParseWorkflow(file string, src []byte, opts Options) (*Workflow, Diagnostics) {
	r := &report{}
	root, s := readDocument(file, src, "workflow", "workflow-app", validator{r, opts.CustomNamespaces})
	if s == nil {
		return nil, r.found
	}
	w := &Workflow{
		Pos:     root.Pos(),
		Version: string(s.version),
		Name:    root.Attr("name"),
		Global:  globalOf(root.Child("global")),
		SLA:     slaOf(root),
		Credentials: each(root.Child("credentials"), "credential", func(e Element) Credential {
			return Credential{Name: e.Attr("name"), Type: e.Attr("type"), Properties: propertiesOf(e)}
		}),
	}
	refused := map[string]bool{}
	for e := range root.Children() {
		switch n := nodeOf(e); {
		case n == nil:
			refused[e.Attr("name").Value] = true
		case len(w.Nodes) == MaxNodes:
			r.errorf(E0736, n.Pos, "the workflow has more nodes than the limit of %d; move some into sub-workflows", MaxNodes)
			return nil, r.found
		default:
			w.Nodes = append(w.Nodes, n)
		}
	}
	w.Parameters = parametersOf(root, opts, r)
	if w.Name.Present() && w.Name.Value == "" {
		r.errorf(E0803, w.Name.Pos, "the workflow's name is empty; give it one")
	}
	w.checkGraph(refused, r)
	w.checkNamedForks(r)
	w.warnOfMissingAddresses(w.Global.Over(opts.Inherited), r)
	return w, r.found
}

// nodeOf returns nil if e is not a node.
func nodeOf(e Element) *Node {
	n := &Node{Kind: NodeKind(e.Name()), Name: e.Attr("name").Value, Pos: e.Pos()}
	switch n.Kind {
	case EndNode:
	case StartNode:
		n.Name, n.To = StartName, e.Attr("to")
	case JoinNode:
		n.To, n.fork = e.Attr("to"), e.Attr("fork")
	case KillNode:
		n.Message = e.Child("message").Text()
	case ForkNode:
		for _, start := range each(e, "path", func(path Element) Text { return path.Attr("start") }) {
			if start.Present() {
				n.Paths = append(n.Paths, start)
			}
		}
	case DecisionNode:
		n.To = e.Child("switch").Child("default").Attr("to")
		n.Cases = each(e.Child("switch"), "case", func(c Element) Case {
			return Case{Condition: c.Attr("condition").Trim().or(c.trimmed()), To: c.Attr("to")}
		})
		n.Cases = slices.DeleteFunc(n.Cases, func(c Case) bool { return !c.To.Present() })
	case ActionNode:
		n.To, n.ErrorTo, n.Action = e.Child("ok").Attr("to"), e.Child("error").Attr("to"), actionOf(e)
	default:
		return nil
	}
	return n
}

func actionOf(e Element) *Action {
	a := &Action{Cred: e.Attr("cred"), RetryMax: e.Attr("retry-max"), RetryInterval: e.Attr("retry-interval"),
		RetryPolicy: e.Attr("retry-policy"), SLA: slaOf(e)}
	for child := range e.Children() {
		if isTransition := child.Namespace() == e.Namespace() && (child.Name() == "ok" || child.Name() == "error"); !isTransition {
			a.element, a.Type, a.Namespace, a.Body = child, child.Name(), child.Namespace(), bodyOf(child)
			break
		}
	}
	return a
}

// slaOf returns the SLA block among the children of parent, or nil.
func slaOf(parent Element) *SLA {
	for e := range parent.Children() {
		if s := schemas()[e.Namespace()]; s != nil && s.family == "sla" {
			return &SLA{
				Pos: e.Pos(), Version: string(s.version),
				NominalTime: e.value("nominal-time"), ShouldStart: e.value("should-start"), ShouldEnd: e.value("should-end"),
				AlertContact: e.value("alert-contact"), NotificationMsg: e.value("notification-msg"), UpstreamApps: e.value("upstream-apps"),
				MaxDuration: e.value("max-duration"), AlertEvents: e.value("alert-events"),
				AppName: e.value("app-name"), ParentClientID: e.value("parent-client-id"), ParentSLAID: e.value("parent-sla-id"),
				DevContact: e.value("dev-contact"), QAContact: e.value("qa-contact"), SEContact: e.value("se-contact"),
				AlertFrequency: e.value("alert-frequency"), AlertPercentage: e.value("alert-percentage"),
			}
		}
	}
	return nil
}

// warnOfMissingAddresses warns once, at the first action that Oozie would refuse for naming no cluster.
func (w *Workflow) warnOfMissingAddresses(d Defaults, r *report) {
	for _, n := range w.Nodes {
		if n.Action == nil {
			continue
		}
		body, ok := n.Action.Body.(Launched)
		if !ok || body.Shared().ResourceManager.or(d.ResourceManager).Present() && body.Shared().NameNode.or(d.NameNode).Present() {
			continue
		}
		// A schema that requires the addresses has already had its say.
		if pos := n.Action.element.Pos(); !slices.ContainsFunc(r.found, func(d Diagnostic) bool { return d.Pos == pos }) {
			r.tolerate(pos, "Oozie needs a resource manager and a name node for action %q, here or in <global>; Howdah uses the server's settings", n.Name)
		}
		return
	}
}
