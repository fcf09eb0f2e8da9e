package graph

import "slices"

// assignRows gives each node's row, and the number of rows. Edges lead to a lower row, but for
// those that close a cycle, which Oozie allows among nodes that cannot be reached. A row is kept
// free for labels beneath each node that has a labelled edge.
func (g *Graph) assignRows() (rows []int, count int) {
	ranks := g.rank()
	labelled := make([]bool, len(ranks))
	for _, e := range g.edges {
		if e.label != "" && e.from != e.to {
			labelled[min(ranks[e.from], ranks[e.to])] = true
		}
	}
	rowOfRank := make([]int, len(ranks))
	for rank := 1; rank < len(ranks); rank++ {
		rowOfRank[rank] = rowOfRank[rank-1] + 1
		if labelled[rank-1] {
			rowOfRank[rank]++
		}
	}
	rows = make([]int, len(ranks))
	for n, rank := range ranks {
		rows[n] = rowOfRank[rank]
		count = max(count, rows[n]+1)
	}
	return rows, count
}

// rank puts each node just beneath the lowest that leads to it, and then lowers each node that
// nothing leads to, other than the start, until it is just above its first successor.
func (g *Graph) rank() []int {
	order, place := g.topologicalOrder()
	next := make([][]int, len(order))
	incoming := make([]int, len(order))
	for _, e := range g.edges {
		from, to := e.from, e.to
		if place[from] > place[to] {
			from, to = to, from
		}
		if from != to {
			next[from] = append(next[from], to)
			incoming[to]++
		}
	}
	ranks := make([]int, len(order))
	for _, n := range order {
		for _, m := range next[n] {
			ranks[m] = max(ranks[m], ranks[n]+1)
		}
	}
	for _, n := range slices.Backward(order) {
		if incoming[n] > 0 || len(next[n]) == 0 || g.nodes[n].kind == startKind {
			continue
		}
		ranks[n] = len(order)
		for _, m := range next[n] {
			ranks[n] = min(ranks[n], ranks[m]-1)
		}
	}
	return ranks
}

// topologicalOrder lists the nodes so that only an edge that closes a cycle leads backward, and
// gives each node's place in that list.
func (g *Graph) topologicalOrder() (order, place []int) {
	next := make([][]int, len(g.nodes))
	for _, e := range g.edges {
		next[e.from] = append(next[e.from], e.to)
	}
	seen := make([]bool, len(g.nodes))
	var visit func(int)
	visit = func(n int) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, m := range next[n] {
			visit(m)
		}
		order = append(order, n)
	}
	for n := range g.nodes {
		visit(n)
	}
	slices.Reverse(order)
	place = make([]int, len(order))
	for i, n := range order {
		place[n] = i
	}
	return order, place
}
