package lint

import (
	"slices"
	"strings"

	"howdah/hpdl"
	"howdah/hpdl/el"
)

// reachable returns the nodes to which some path leads from the start.
func reachable(w *hpdl.Workflow) map[*hpdl.Node]bool {
	reached := map[*hpdl.Node]bool{}
	for queue := []*hpdl.Node{w.Node(hpdl.StartName)}; len(queue) > 0; queue = queue[1:] {
		if node := queue[0]; node != nil && !reached[node] {
			reached[node] = true
			for _, to := range node.Transitions() {
				queue = append(queue, w.Node(to.Value))
			}
		}
	}
	return reached
}

// readNodes reads what is evaluated when nodes start.
func (s *Survey) readNodes(w *hpdl.Workflow, defaults hpdl.Defaults, reached map[*hpdl.Node]bool) {
	refs := &nodeReferences{survey: s, workflow: w, outputRead: map[string]bool{}}
	inNode := place{table: el.WorkflowTable, code: codeExpression, conf: "wf:conf", onCall: refs.check}
	s.readDefaults(w, defaults, reached, inNode)
	for _, node := range w.Nodes {
		at := inNode
		at.node, at.skippable = node, !reached[node]
		if node.Kind == hpdl.KillNode {
			at.code = codeKillMessage
		}
		for _, field := range node.Fields(hpdl.Defaults{}) {
			s.read(field.Text, &at)
		}
	}
	refs.findProducers()
}

// readDefaults reads each default once, however many actions take it. One that no action takes is never evaluated.
func (s *Survey) readDefaults(w *hpdl.Workflow, d hpdl.Defaults, reached map[*hpdl.Node]bool, taken place) {
	var takers, ownNameNode, ownManager int
	overriders := map[string]int{}
	for _, node := range w.Nodes {
		if !reached[node] || node.Action == nil {
			continue
		}
		var nameNode, manager bool
		switch body := node.Action.Body.(type) {
		case hpdl.Launched:
			nameNode, manager = body.Shared().NameNode.Present(), body.Shared().ResourceManager.Present()
		case *hpdl.FS:
			nameNode, manager = body.NameNode.Present(), true
		case *hpdl.SubWorkflow:
		default:
			continue
		}
		takers++
		if nameNode {
			ownNameNode++
		}
		if manager {
			ownManager++
		}
		for _, field := range node.Fields(hpdl.Defaults{}) {
			overriders[field.Property]++
		}
	}
	overridden := taken
	overridden.skippable = true
	unless := func(overriding int) *place {
		if overriding >= takers {
			return &overridden
		}
		return &taken
	}
	s.read(d.ResourceManager, unless(ownManager))
	s.read(d.NameNode, unless(ownNameNode))
	s.readAll(unless(0), d.JobXML...)
	for _, p := range (hpdl.Defaults{Configuration: d.Configuration}).Over(hpdl.Defaults{Configuration: d.ConfigDefault}).Configuration {
		s.readAll(unless(overriders[p.Name.Value]), p.Name, p.Value)
	}
}

// nodeFunctions take the name of a node.
var nodeFunctions = []string{"wf:actionData", "wf:errorCode", "wf:errorMessage", "wf:transition",
	"wf:actionExternalId", "wf:actionExternalStatus", "wf:actionTrackerUri", "hadoop:counters"}

// nodeReferences checks the calls that name a node. Oozie answers a wrong name with nothing, so they are warnings.
type nodeReferences struct {
	survey     *Survey
	workflow   *hpdl.Workflow
	outputRead map[string]bool
}

func (n *nodeReferences) check(text hpdl.Text, call el.Call) bool {
	if len(call.Args) != 1 || !call.Args[0].IsString || !slices.Contains(nodeFunctions, call.Name) {
		return false
	}
	name, offset := call.Args[0].Text, call.Args[0].Offset
	readsOutput := call.Name == "wf:actionData"
	n.outputRead[name] = n.outputRead[name] || readsOutput
	switch node := n.workflow.Node(name); {
	case n.survey.full(hpdl.Warning):
	case node == nil:
		var names []string
		for _, node := range n.workflow.Nodes {
			names = append(names, node.Name)
		}
		n.survey.at(hpdl.Warning, codeNoSuchNode, text, offset,
			"%s() names node %q, which does not exist, so it gives nothing%s", call.Name, name, hpdl.DidYouMean(name, names))
	case readsOutput && !captures(node) && !readsChildJobs(text.Value[offset:], name):
		remedy := "only shell, java and ssh actions can"
		if canCapture(node) {
			remedy = "add <capture-output/> to it"
		}
		n.survey.at(hpdl.Warning, codeNoOutput, text, offset, "wf:actionData() is empty for node %q, which captures no output; %s", name, remedy)
	}
	return true
}

// readsChildJobs reports whether the key that follows the node's name is the one that needs no <capture-output/>.
func readsChildJobs(from, name string) bool {
	return strings.HasPrefix(strings.TrimLeft(from[min(len(from), len(name)+1):], `'")[. `), "hadoopJobs")
}

// findProducers marks the variables of a decision that follows a script whose output nothing reads.
func (n *nodeReferences) findProducers() {
	before := map[*hpdl.Node]*hpdl.Node{}
	for _, node := range n.workflow.Nodes {
		if canCapture(node) && !n.outputRead[node.Name] && (captures(node) || node.Action.Type == "shell") {
			before[n.workflow.Node(node.To.Value)] = node
		}
	}
	for _, use := range n.survey.uses {
		if node := use.at.node; node != nil && node.Kind == hpdl.DecisionNode {
			use.producer = before[node]
		}
	}
}

func canCapture(node *hpdl.Node) bool {
	return node.Action != nil && slices.Contains([]string{"shell", "java", "ssh"}, node.Action.Type)
}

func captures(node *hpdl.Node) bool {
	if node.Action == nil {
		return false
	}
	switch body := node.Action.Body.(type) {
	case hpdl.Launched:
		return body.Shared().CaptureOutput
	case *hpdl.SSH:
		return body.CaptureOutput
	case *hpdl.Custom, nil:
		return true
	}
	return false
}
