package lint

import (
	"fmt"
	"slices"
	"strings"

	"howdah/hpdl"
	"howdah/hpdl/el"
	"howdah/hpdl/props"
)

// Workflow surveys a workflow.
func Workflow(w *hpdl.Workflow) *Survey {
	s := newSurvey(w.Parameters)
	reached := reachable(w)
	s.read(w.Name, &place{code: hpdl.E0803, atSubmission: true})
	s.readNodes(w, w.Global, reached)
	inSLA := &place{table: el.WorkflowSLATable, code: codeSubmitEL, atSubmission: true}
	inRetry := &place{code: hpdl.E0703, atSubmission: true}
	s.readSLA(w.SLA, inSLA)
	for _, node := range w.Nodes {
		if a := node.Action; a != nil {
			s.readAll(inRetry, a.RetryMax, a.RetryInterval, a.RetryPolicy)
			s.readSLA(a.SLA, inSLA)
		}
	}
	// Only a secure cluster asks for credentials.
	for _, credential := range w.Credentials {
		s.readConfiguration(credential.Properties, &place{code: codeExpression, skippable: true})
	}
	s.findTraps(w, reached)
	return s
}

// AtSubmission returns, as warnings, the faults in the expressions of a workflow's nodes and the variables that the
// job's properties leave undefined. None refuses a job, since the node may never be reached.
func AtSubmission(w *hpdl.Workflow, defaults hpdl.Defaults, properties *props.Set) hpdl.Diagnostics {
	s := &Survey{}
	s.readNodes(w, defaults, reachable(w))
	var r report
	for _, d := range s.found {
		d.Severity = hpdl.Warning
		r.add(d)
	}
	job := &Job{Properties: properties}
	for _, u := range s.gaps(properties) {
		if r.full(hpdl.Warning) {
			break
		}
		gap := Gap{u, job}
		gap.describe(&r, s.meant(gap, nil))
	}
	return r.found
}

// JobXML checks a file that an action names in <job-xml>. Oozie evaluates it, but on a fault says nothing and uses it
// as written. Names with dots or a colon are left alone: they are meant for Hadoop or Hive to fill in.
func JobXML(file *props.Set, job Job) hpdl.Diagnostics {
	if !job.given() {
		return nil
	}
	s := &Survey{}
	s.readConfiguration(file.Configuration(), &place{table: el.WorkflowTable, conf: "wf:conf"})
	var r report
	for _, u := range s.gaps(job.Properties) {
		if u.operands == nil && u.sure && !file.Has(u.name) {
			r.at(hpdl.Warning, codeJobXML, u.text, u.offset,
				"variable %q is not defined, so no expression in this job-xml file is evaluated; set it in the job's properties", u.name)
		}
	}
	return r.found
}

// reachable returns the nodes to which some path leads from the start. A misspelt transition may have been meant for
// any node, so with one all count.
func reachable(w *hpdl.Workflow) map[*hpdl.Node]bool {
	reached := map[*hpdl.Node]bool{}
	for queue := []*hpdl.Node{w.Node(hpdl.StartName)}; len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		if node == nil {
			for _, node := range w.Nodes {
				reached[node] = true
			}
			break
		}
		if !reached[node] {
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
	for _, u := range n.survey.uses {
		if node := u.at.node; node != nil && node.Kind == hpdl.DecisionNode && before[node] != nil {
			u.hintCode = codeShellOutput
			u.hint = fmt.Sprintf("if action %q prints it, write wf:actionData('%[1]s')['%[2]s'], with <capture-output/> in that action", before[node].Name, u.name)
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
