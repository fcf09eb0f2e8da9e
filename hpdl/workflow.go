package hpdl

// Options are what a parser must know of the job and the server. The zero value suits a document
// that is read on its own.
type Options struct {
	// CustomNamespaces are the XML namespaces for which the server has a custom action.
	CustomNamespaces []string
	// HasProperty reports whether the job gives name a value. If it is set, a parameter that has
	// neither a value nor a default is an error, E0738, at Oozie's place among the others.
	HasProperty func(name string) bool
	// Inherited lies beneath a workflow's <global>. It only silences the warning that an action
	// names no cluster; it is not merged into the model.
	Inherited Defaults
}

// StartName is the name that Oozie gives the start node.
const StartName = ":start:"

// Workflow is a <workflow-app>.
type Workflow struct {
	Pos         Pos
	Version     string // of the schema, such as "0.5"
	Name        Text
	Parameters  []Parameter
	Global      Defaults // the zero value if there is no <global>
	Credentials []Credential
	Nodes       []*Node // in the order written, with the start node first
	SLA         *SLA

	byName map[string]*Node
	// sound is set if every reachable transition leads to a node, and none leads back.
	sound bool
}

// Node returns the node with this name, or nil, in constant time.
func (w *Workflow) Node(name string) *Node { return w.byName[name] }

// Credential is a <credential>, which actions name in their cred attribute.
type Credential struct {
	Name, Type Text
	Properties Configuration
}

// NodeKind is the name of a node's element.
type NodeKind string

// The kinds of node.
const (
	StartNode    NodeKind = "start"
	EndNode      NodeKind = "end"
	KillNode     NodeKind = "kill"
	DecisionNode NodeKind = "decision"
	ForkNode     NodeKind = "fork"
	JoinNode     NodeKind = "join"
	ActionNode   NodeKind = "action"
)

// Node is a node of a workflow's graph. Only the fields of its kind are set.
type Node struct {
	Kind NodeKind
	Name string
	Pos  Pos

	// To is where a start node or a join leads, an action's <ok>, or a decision's <default>.
	To      Text
	ErrorTo Text    // an action's <error>
	Paths   []Text  // of a fork
	Cases   []Case  // of a decision
	Message Text    // of a kill node; untrimmed, as in Oozie
	Action  *Action // of an action

	fork Text // the fork that a join claims to close
}

// Case is one branch of a decision.
type Case struct {
	Condition Text // trimmed
	To        Text
}

// Transitions returns the names of the nodes that n can lead to, in Oozie's order: ok before
// error, and cases before the default.
func (n *Node) Transitions() []Text {
	all := append([]Text(nil), n.Paths...)
	for _, c := range n.Cases {
		all = append(all, c.To)
	}
	for _, t := range []Text{n.To, n.ErrorTo} {
		if t.Present() {
			all = append(all, t)
		}
	}
	return all
}

// Action is what an action node does.
type Action struct {
	Type      string // the name of the body's element, such as "shell"
	Namespace string
	// Body is as written: unevaluated, and without defaults. To run the action, use Node.Resolve
	// and ParseAction. It is nil only in a workflow with errors.
	Body Body

	Cred                                 Text // names of credentials, with commas between
	RetryMax, RetryInterval, RetryPolicy Text
	SLA                                  *SLA

	element Element
}

// SLA is an <sla:info> block, of either version. Its values are trimmed.
type SLA struct {
	Pos     Pos
	Version string // "0.1" or "0.2"

	NominalTime, ShouldStart, ShouldEnd         Text
	AlertContact, NotificationMsg, UpstreamApps Text

	// Only in 0.2.
	MaxDuration, AlertEvents Text

	// Only in 0.1.
	AppName, ParentClientID, ParentSLAID Text
	DevContact, QAContact, SEContact     Text
	AlertFrequency, AlertPercentage      Text
}

// Values returns a pointer to each of the block's values, left out or not. A nil block has none.
func (s *SLA) Values() []*Text {
	if s == nil {
		return nil
	}
	return []*Text{&s.NominalTime, &s.ShouldStart, &s.ShouldEnd, &s.MaxDuration, &s.AlertEvents, &s.AlertContact,
		&s.NotificationMsg, &s.UpstreamApps, &s.AppName, &s.ParentClientID, &s.ParentSLAID, &s.DevContact,
		&s.QAContact, &s.SEContact, &s.AlertFrequency, &s.AlertPercentage}
}
