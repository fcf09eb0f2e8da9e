package hpdl_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"howdah/hpdl"
)

// graph writes a workflow, one node to a line from line 2. "fork f a b" is a fork f with paths a and
// b; an action lists ok and error, and a decision its default last. The first node is the start's
// target, and "kill" and "end" always exist.
func graph(nodes ...string) string {
	var xml strings.Builder
	fmt.Fprintf(&xml, "<start to=%q/>\n", strings.Fields(nodes[0])[1])
	for _, node := range nodes {
		words := strings.Fields(node)
		name, to := words[1], words[2:]
		switch words[0] {
		case "action":
			xml.WriteString(fs(name, to[0], to[1]))
		case "join":
			fmt.Fprintf(&xml, `<join name=%q to=%q/>`, name, to[0])
		case "fork":
			fmt.Fprintf(&xml, `<fork name=%q><path start="%s"/></fork>`, name, strings.Join(to, `"/><path start="`))
		case "decision":
			fmt.Fprintf(&xml, `<decision name=%q><switch><case to="%s"/><default to=%q/></switch></decision>`,
				name, strings.Join(to[:len(to)-1], `"/><case to="`), to[len(to)-1])
		}
		xml.WriteString("\n")
	}
	return app("1.0", xml.String()+`<kill name="kill"><message/></kill><end name="end"/>`)
}

func check(src string) hpdl.Diagnostics {
	w, diags := parse(src)
	return append(diags, w.CheckForkJoin()...)
}

func TestGraphFaults(t *testing.T) {
	for _, c := range []struct {
		code         hpdl.Code
		line         int
		words, nodes string
	}{
		{hpdl.E0705, 3, "on line 2", "action a end end, action a end end"},
		{hpdl.E0706, 3, "goes to itself", "action a end end, action unreached end unreached"},
		{hpdl.E0707, 4, "b -> c -> b", "action a b kill, action b c kill, action c end b"},
		{hpdl.E0708, 2, `node "load" goes to "cleanpu", which does not exist; did you mean "cleanup"?`, "action load cleanpu kill, action cleanup end end"},
		{hpdl.E0724, 2, "129 characters", "action " + strings.Repeat("n", 129) + " end end"},
		{hpdl.E0730, 3, "has 1 and 0", "fork f a b, action a end kill, action b end kill"},
		{hpdl.E0733, 3, "reaches a join", "decision d f j, fork f kill kill, join j end"},
		{hpdl.E0737, 3, `inside fork "f"`, "fork f a j, action a j end, join j end"},
		{hpdl.E0742, 2, "outside any fork", "action a j kill, join j f, fork f kill kill"},
		{hpdl.E0743, 4, "could run twice", "fork f a b, action a c kill, action b c kill, action c j kill, join j end"},
		{hpdl.E0744, 2, `starts "a" twice`, "fork f a a, action a j kill, join j end"},
		{hpdl.E0757, 2, `join "j" and join "k"`, "fork f j k, join j g, join k g, fork g kill kill"},
		{hpdl.E0758, 3, `closes fork "f"`, "fork f j g, fork g j k, join k j, join j end"},
	} {
		t.Run(string(c.code), func(t *testing.T) {
			diags := check(graph(strings.Split(c.nodes, ",")...))
			requireOnly(t, diags, c.code, c.words)
			assert.Equal(t, c.line, diags[0].Line)
		})
	}
}

func TestActionTypeThatCannotRun(t *testing.T) {
	diags := check(app("0.1", step(`<http><http-url/><wait/><capture-output/></http>`)))
	requireOnly(t, diags, hpdl.E0723, "no HTTP action")
}

func TestUnreachableNodesAreNotChecked(t *testing.T) {
	assert.Empty(t, check(graph("action a end kill", "action b c kill", "action c b gone", "fork f end end")))
}

// Each shape has 2^n paths, or a depth of n, and fills the limit on nodes.
func TestLargestGraphs(t *testing.T) {
	const n = (hpdl.MaxNodes - 4) / 2
	for name, layer := range map[string][]string{
		"chain":     {"action a# b# b#", "action b# a+ a+"},
		"decisions": {"decision a# b# a+", "action b# a+ kill"},
		"forks":     {"fork a# b# b#", "join b# a+"},
	} {
		t.Run(name, func(t *testing.T) {
			var nodes []string
			for i := range n {
				for _, node := range layer {
					nodes = append(nodes, strings.ReplaceAll(strings.ReplaceAll(node, "#", fmt.Sprint(i)), "+", fmt.Sprint(i+1)))
				}
			}
			nodes = append(nodes, fmt.Sprintf("action a%d end kill", n))
			assert.Empty(t, check(graph(nodes...)))
		})
	}
}

func TestTooManyNodes(t *testing.T) {
	_, diags := parse(graph(slices.Repeat([]string{"join j end"}, hpdl.MaxNodes)...))
	requireOnly(t, diags, hpdl.E0736, "more nodes than the limit")
}

// everyPath states the fork and join rules in the plainest way: it follows every path, however
// many there are, and keeps the first fault.
type everyPath struct {
	w       *hpdl.Workflow
	fault   hpdl.Code
	firstBy map[string]string // the outermost decision on the first ok path to each node
	forkOf  map[string]string
}

func (p *everyPath) failIf(broken bool, code hpdl.Code) {
	if broken && p.fault == "" {
		p.fault = code
	}
}

func (p *everyPath) walk(name, fork, decision string, ok bool) {
	n := p.w.Node(name)
	to := hpdl.Values(n.Transitions())
	if ok && !slices.Contains([]hpdl.NodeKind{hpdl.KillNode, hpdl.JoinNode, hpdl.EndNode}, n.Kind) {
		first, seen := p.firstBy[name]
		p.failIf(seen && (decision == "" || decision != first), hpdl.E0743)
		p.firstBy[name] = decision
	}
	switch n.Kind {
	case hpdl.EndNode:
		p.failIf(fork != "", hpdl.E0737)
	case hpdl.JoinNode:
		p.failIf(fork == "", hpdl.E0742)
		p.failIf(p.forkOf[name] != "" && p.forkOf[name] != fork, hpdl.E0758)
		p.forkOf[name] = fork
	case hpdl.ForkNode:
		p.walkFork(n, fork, decision, ok)
	default:
		if n.Kind == hpdl.DecisionNode && decision == "" {
			decision = name
		}
		for i, next := range to {
			p.walk(next, fork, decision, ok && (n.Kind != hpdl.ActionNode || i == 0))
		}
	}
}

func (p *everyPath) walkFork(n *hpdl.Node, outer, decision string, ok bool) {
	paths := hpdl.Values(n.Paths)
	for i, path := range paths {
		kind := p.w.Node(path).Kind
		p.failIf(slices.Index(paths, path) < i && kind != hpdl.JoinNode && kind != hpdl.KillNode, hpdl.E0744)
	}
	for _, path := range paths {
		p.walk(path, n.Name, decision, ok)
	}
	var joins []string
	for join, fork := range p.forkOf {
		if fork == n.Name {
			joins = append(joins, join)
		}
	}
	p.failIf(len(joins) == 0, hpdl.E0733)
	p.failIf(len(joins) > 1, hpdl.E0757)
	if p.fault == "" {
		p.walk(p.w.Node(joins[0]).To.Value, outer, decision, ok)
	}
}

func verdictOfEveryPath(w *hpdl.Workflow) hpdl.Code {
	reached, count := map[string]bool{hpdl.StartName: true}, map[hpdl.NodeKind]int{}
	for _, n := range w.Nodes { // transitions only lead forward
		if reached[n.Name] {
			count[n.Kind]++
			for _, to := range n.Transitions() {
				reached[to.Value] = true
			}
		}
	}
	p := everyPath{w: w, firstBy: map[string]string{}, forkOf: map[string]string{}}
	p.failIf(count[hpdl.ForkNode] != count[hpdl.JoinNode], hpdl.E0730)
	p.walk(hpdl.StartName, "", "", true)
	return p.fault
}

// nearlySound draws a well-nested graph and then bends a few transitions, always forward. Wholly
// random graphs would nearly all fail on the first rule.
func nearlySound(t *rapid.T) []string {
	var nodes [][]string // last first
	add := func(kind string, to ...string) string {
		name := fmt.Sprint("n", len(nodes))
		nodes = append(nodes, append([]string{kind, name}, to...))
		return name
	}
	var block func(next string, depth int) string
	block = func(next string, depth int) string {
		switch rapid.IntRange(0, min(4, 2*depth)).Draw(t, "shape") {
		case 1:
			join := add("join", next)
			return add("fork", block(join, depth-1), block(join, depth-1))
		case 2:
			return add("decision", block(next, depth-1), block(next, depth-1))
		case 3:
			return block(block(next, depth-1), depth-1)
		case 4:
			return add("action", next, block("kill", depth-1))
		}
		return add("action", next, rapid.SampledFrom([]string{"kill", next}).Draw(t, "error"))
	}
	if first := block("end", 3); rapid.IntRange(0, 19).Draw(t, "unpaired") == 7 {
		add("decision", add("fork", block("kill", 1), block("kill", 1)), add("join", first))
	}
	for range rapid.IntRange(0, 3).Draw(t, "bends") {
		i := rapid.IntRange(0, len(nodes)-1).Draw(t, "node")
		targets := []string{"kill", "end"}
		for _, later := range nodes[:i] {
			targets = append(targets, later[1])
		}
		nodes[i][rapid.IntRange(2, len(nodes[i])-1).Draw(t, "transition")] = rapid.SampledFrom(targets).Draw(t, "target")
	}
	var lines []string
	for _, node := range slices.Backward(nodes) {
		lines = append(lines, strings.Join(node, " "))
	}
	return lines
}

func TestForkRulesAgreeWithFollowingEveryPath(t *testing.T) {
	graphs := rapid.Custom(nearlySound)
	verdicts := map[hpdl.Code]int{}
	for seed := range 5000 {
		nodes := graphs.Example(seed)
		w := mustParse(t, graph(nodes...))
		var got hpdl.Code
		if diags := w.CheckForkJoin(); len(diags) > 0 {
			got = diags[0].Code
		}
		require.Equal(t, verdictOfEveryPath(w), got, strings.Join(nodes, ", "))
		verdicts[got]++
	}
	assert.Len(t, verdicts, 9, "acceptance and each of the eight faults should occur: %v", verdicts)
}
