package hpdl

// CheckForkJoin applies Oozie's rules for pairing forks with joins, which a job turns off with
// oozie.wf.validate.ForkJoin=false. Like Oozie it stops at the first fault, since what follows one
// has no clear meaning. It reports nothing if ParseWorkflow found the graph itself broken.
func (w *Workflow) CheckForkJoin() Diagnostics {
	if !w.sound {
		return nil
	}
	walk := w.walkForks()
	fault := walk.fault
	if forks, joins := w.countForks(); forks != joins {
		// Oozie says no more than this, but the walk knows where.
		counts := Errorf(E0730, w.Pos, "forks and joins must pair up, and the workflow has %d and %d", forks, joins)
		if fault != nil {
			counts.Pos, counts.Message = fault.Pos, counts.Message+": "+fault.Message
		}
		fault = &counts
	}
	if fault == nil {
		return nil
	}
	return Diagnostics{*fault}
}

// countForks counts the forks and the joins that can be reached.
func (w *Workflow) countForks() (forks, joins int) {
	seen := map[*Node]bool{}
	for todo := []*Node{w.Node(StartName)}; len(todo) > 0; todo = todo[1:] {
		switch todo[0].Kind {
		case ForkNode:
			forks++
		case JoinNode:
			joins++
		}
		for _, to := range todo[0].Transitions() {
			if next := w.Node(to.Value); !seen[next] {
				seen[next] = true
				todo = append(todo, next)
			}
		}
	}
	return forks, joins
}

// checkNamedForks reads <join fork="f">, if f is the fork that the join closes.
func (w *Workflow) checkNamedForks(r *report) {
	var walk *forkWalk
	for _, join := range w.Nodes {
		if !join.fork.Present() {
			continue
		}
		if walk == nil {
			walk = w.walkForks()
		}
		switch named, closed := w.Node(join.fork.Value), walk.forkOf[join]; {
		case closed != nil && closed != named:
			r.errorf(E0701, join.fork.Pos, "join %s closes fork %s, not %s; remove the fork attribute", quote(join.Name), quote(closed.Name), quote(join.fork.Value))
		case named == nil || named.Kind != ForkNode:
			r.errorf(E0701, join.fork.Pos, "join %s names %s, which is not a fork; remove the fork attribute", quote(join.Name), quote(join.fork.Value))
		default:
			r.tolerate(join.fork.Pos, "Oozie has no fork attribute, as it finds a join's fork by itself; Howdah checks it and ignores it")
		}
	}
}

// A route is how the walk came to a node.
type route struct {
	fork     *Node // the innermost fork that is open
	decision *Node // the first decision passed
	failed   bool  // an error transition was taken
}

// A forkWalk gives the verdict of Oozie's LiteWorkflowValidator, which follows every path, in linear
// time: it leaves out a node where going on could find nothing new.
type forkWalk struct {
	workflow *Workflow
	visits   map[*Node]visit
	forkOf   map[*Node]*Node   // of each join
	joinsOf  map[*Node][]*Node // of each fork
	fault    *Diagnostic
}

type visit struct {
	route // the first along ok transitions, if there was one
	// exits is set if the node leads to a join or to the end, and not only to kill nodes. Pairs of
	// fork and join on the way do not count.
	exits bool
}

func (w *Workflow) walkForks() *forkWalk {
	walk := &forkWalk{workflow: w, visits: map[*Node]visit{}, forkOf: map[*Node]*Node{}, joinsOf: map[*Node][]*Node{}}
	if w.sound {
		start := w.Node(StartName)
		walk.follow(start, start.To, route{})
	}
	return walk
}

func (f *forkWalk) fail(code Code, pos Pos, format string, args ...any) {
	if f.fault == nil {
		f.fault = new(Errorf(code, pos, format, args...))
	}
}

// follow takes a transition, and reports whether its target exits.
func (f *forkWalk) follow(from *Node, to Text, by route) bool {
	n := f.workflow.Node(to.Value)
	switch {
	case f.fault != nil || n.Kind == KillNode:
		return false
	case n.Kind == JoinNode:
		f.arrive(from, to, n, by.fork)
		return true
	case n.Kind == EndNode:
		if by.fork != nil {
			f.fail(E0737, to.Pos, "%s goes to the end node from inside fork %q; go to the fork's join, or to a kill node", from.describe(), by.fork.Name)
		}
		return true
	}

	before, seen := f.visits[n]
	if seen && !before.failed && !by.failed && (by.decision == nil || by.decision != before.decision) {
		f.fail(E0743, to.Pos, "%s goes to %q, which another path also reaches, so it could run twice; bring the paths together in a join first", from.describe(), n.Name)
		return false
	}
	// A node is walked once after a failure and once without. Under another fork it is walked again
	// only if it exits, and then the walk ends in a fault.
	if seen && (by.failed || !before.failed) && (by.fork == before.fork || !before.exits) {
		return before.exits
	}
	exits := f.leave(n, by)
	f.visits[n] = visit{by, exits}
	return exits
}

// leave follows every transition of an action, a decision or a fork.
func (f *forkWalk) leave(n *Node, by route) (exits bool) {
	switch n.Kind {
	case ActionNode:
		exits = f.follow(n, n.To, by)
		by.failed = true
		return f.follow(n, n.ErrorTo, by) || exits
	case ForkNode:
		return f.fork(n, by)
	}
	if by.decision == nil {
		by.decision = n
	}
	for _, to := range n.Transitions() {
		exits = f.follow(n, to, by) || exits
	}
	return exits
}

func (f *forkWalk) fork(n *Node, by route) (exits bool) {
	listed := map[string]bool{}
	for _, path := range n.Paths {
		if kind := f.workflow.Node(path.Value).Kind; listed[path.Value] && kind != JoinNode && kind != KillNode {
			f.fail(E0744, path.Pos, "fork %q starts %q twice; remove one <path>", n.Name, path.Value)
		}
		listed[path.Value] = true
	}
	for _, path := range n.Paths {
		f.follow(n, path, route{n, by.decision, by.failed})
	}
	switch joins := f.joinsOf[n]; len(joins) {
	case 0:
		f.fail(E0733, n.Pos, "no path of fork %q reaches a join; add one, where its paths meet", n.Name)
	case 1:
		return f.follow(joins[0], joins[0].To, by)
	default:
		f.fail(E0757, n.Pos, "the paths of fork %q reach both join %q and join %q; they must all meet in one", n.Name, joins[0].Name, joins[1].Name)
	}
	return false
}

func (f *forkWalk) arrive(from *Node, to Text, join, fork *Node) {
	switch paired := f.forkOf[join]; {
	case fork == nil:
		f.fail(E0742, to.Pos, "%s goes to join %q from outside any fork; go to the node after the join", from.describe(), join.Name)
	case paired == nil:
		f.forkOf[join] = fork
		f.joinsOf[fork] = append(f.joinsOf[fork], join)
	case paired != fork:
		f.fail(E0758, to.Pos, "%s goes to join %q from inside fork %q, but that join closes fork %q; give each fork its own join", from.describe(), join.Name, fork.Name, paired.Name)
	}
}
