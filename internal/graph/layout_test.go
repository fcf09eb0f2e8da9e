package graph

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// anyGraph has parallel edges, loose nodes and any text, and cycles unless acyclic is set.
func anyGraph(t *rapid.T, acyclic bool) *Graph {
	g := &Graph{title: rapid.String().Draw(t, "title")}
	for range rapid.IntRange(1, 25).Draw(t, "nodes") {
		g.add(node{kind: kind(rapid.IntRange(0, len(looks)-1).Draw(t, "kind")), name: rapid.String().Draw(t, "name")})
	}
	anyNode := rapid.IntRange(0, len(g.nodes)-1)
	for range rapid.IntRange(0, 50).Draw(t, "edges") {
		e := edge{from: anyNode.Draw(t, "from"), to: anyNode.Draw(t, "to")}
		if acyclic && e.from >= e.to {
			continue
		}
		switch rapid.IntRange(0, 3).Draw(t, "sort") {
		case 0:
			e.onError = true
		case 1:
			e.label = rapid.String().Draw(t, "label")
		}
		g.edges = append(g.edges, e)
	}
	return g
}

func TestNothingOverlapsOrLeavesThePicture(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, err := anyGraph(t, false).layOut()
		require.NoError(t, err)
		for i, v := range l.vertices {
			left, top, right, bottom := v.sides()
			require.True(t, left > 0 && top > 0 && right < l.width && bottom < l.height, "%v is outside", v.box)
			for _, other := range l.vertices[:i] {
				l2, t2, r2, b2 := other.sides()
				require.True(t, right < l2 || r2 < left || bottom < t2 || b2 < top, "%v overlaps %v", v.box, other.box)
			}
		}
	})
}

func TestEdgesPointDownAndAvoidOtherNodes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, err := anyGraph(t, true).layOut()
		require.NoError(t, err)
		for i, e := range l.edges {
			require.Less(t, l.vertices[e.from].y, l.vertices[e.to].y)
			end := l.routes[i].vertices[len(l.routes[i].vertices)-1]
			for end.role != nodeRole {
				require.Len(t, end.below, 1, "edges that run together never part")
				end = end.below[0].to
			}
			require.Equal(t, e.to, end.id)

			p, _ := l.edgePath(i)
			points := p.flatten()
			for j := 1; j < len(points); j++ {
				a, b := points[j-1], points[j]
				require.GreaterOrEqual(t, b.y, a.y-1e-9)
				for _, v := range l.vertices[:len(l.nodes)] {
					left, top, right, bottom := v.sides()
					if v.id != e.from && max(a.x, b.x) > left && min(a.x, b.x) < right && b.y > top+1e-6 && a.y < bottom-1e-6 {
						t.Fatalf("edge %d passes through node %d", i, v.id)
					}
				}
			}
		}
	})
}

func TestAnyGraphGivesWellFormedSVGAndTheSameBytesTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph(t, false)
		svgTexts(t, render(t, g, SVG))
		for _, format := range []Format{SVG, DOT, Mermaid} {
			require.Equal(t, render(t, g, format), render(t, g, format))
		}
	})
}

func TestCrossingsAreUndone(t *testing.T) {
	// In the order written, 1 → 5 crosses 2 → 4.
	g := &Graph{nodes: make([]node, 6), edges: []edge{
		{from: 0, to: 1}, {from: 0, to: 2}, {from: 1, to: 4}, {from: 1, to: 5}, {from: 2, to: 4},
	}}
	l, err := g.layOut()
	require.NoError(t, err)
	assert.Equal(t, l.vertices[1].x < l.vertices[2].x, l.vertices[5].x < l.vertices[4].x)
}

// chain is n actions in a row, and fork is n side by side. Every error edge goes to one kill node.
func chain(n int) *Graph {
	g := &Graph{nodes: []node{{kind: killKind, name: "fail"}, {kind: startKind, name: "start"}}}
	for i := range n {
		a := g.add(node{name: fmt.Sprint("step-", i), detail: "shell"})
		g.edges = append(g.edges, edge{from: a - 1, to: a}, edge{from: a, to: 0, onError: true})
	}
	return g
}

func fork(n int) *Graph {
	g := &Graph{nodes: []node{{kind: killKind, name: "fail"}, {kind: forkKind, name: "fork"}, {kind: joinKind, name: "join"}}}
	for i := range n {
		a := g.add(node{name: fmt.Sprint("step-", i), detail: "shell"})
		g.edges = append(g.edges, edge{from: 1, to: a}, edge{from: a, to: 2}, edge{from: a, to: 0, onError: true})
	}
	return g
}

func TestAChainRunsStraightBesideOneErrorLane(t *testing.T) {
	const n = 10_000
	l, err := chain(n).layOut()
	require.NoError(t, err)
	assert.Less(t, len(l.vertices), 2*n+10)
	for _, v := range l.vertices[2 : n+2] {
		require.InDelta(t, l.vertices[1].x, v.x, 0.01)
	}
}

func TestAWideForkWithOneLongPathStaysLinear(t *testing.T) {
	g := fork(2000)
	last := 1
	for range 2000 {
		next := g.add(node{name: "step"})
		g.edges, last = append(g.edges, edge{from: last, to: next}), next
	}
	g.edges = append(g.edges, edge{from: last, to: 2})
	l, err := g.layOut()
	require.NoError(t, err)
	assert.Less(t, len(l.vertices), 2*len(g.nodes)+maxWaypointsApart)
}

func TestTooLargeAPNGIsRefusedInFavourOfSVG(t *testing.T) {
	for _, g := range []*Graph{chain(10_000), fork(2000)} {
		var out bytes.Buffer
		err := g.Write(&out, PNG)
		require.ErrorIs(t, err, ErrTooLarge)
		assert.ErrorContains(t, err, "use SVG")
		assert.Zero(t, out.Len())
		assert.NoError(t, g.Write(io.Discard, SVG))
	}
}

func TestTooManyLongEdgesAreRefusedInFavourOfDOT(t *testing.T) {
	g := chain(2000)
	for i := 2; i < 1000; i++ {
		g.edges = append(g.edges, edge{from: i, to: i + 1000})
	}
	err := g.Write(io.Discard, SVG)
	require.ErrorIs(t, err, ErrTooLarge)
	assert.ErrorContains(t, err, "use the dot format")
	assert.NoError(t, g.Write(io.Discard, DOT))
}

func BenchmarkWrite(b *testing.B) {
	for _, c := range []struct {
		name   string
		graph  *Graph
		format Format
	}{
		{"chain of 10000", chain(10_000), SVG},
		{"fork of 2000", fork(2000), SVG},
		{"fork of 500", fork(500), PNG},
	} {
		b.Run(c.name+" as "+string(c.format), func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, c.graph.Write(io.Discard, c.format))
			}
		})
	}
}
