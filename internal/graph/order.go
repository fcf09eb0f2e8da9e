package graph

import (
	"cmp"
	"slices"
)

// sweeps is how many times the rows are sorted, downward and upward in turn.
const sweeps = 8

// order arranges each row so that few edges cross. It starts from the order in which the
// definition lists its transitions, and departs from that only for fewer crossings.
func (l *layout) order() {
	l.orderAsWritten()
	best, fewest := l.positions(), l.crossings()
	for sweep := 0; sweep < sweeps && fewest > 0; sweep++ {
		rows, side := slices.All(l.rows), upper
		if sweep%2 == 1 {
			rows, side = slices.Backward(l.rows), lower
		}
		for _, r := range rows {
			r.sortByBarycentre(side)
		}
		for _, r := range l.rows {
			r.swapNeighbours()
		}
		if n := l.crossings(); n < fewest {
			best, fewest = l.positions(), n
		}
	}
	for _, v := range l.vertices {
		v.position = best[v.id]
		l.rows[v.row].vertices[v.position] = v
	}
}

func upper(v *vertex) []link { return v.above }
func lower(v *vertex) []link { return v.below }

// orderAsWritten fills the rows depth first. It follows error edges last, which puts them and
// their handlers on the right.
func (l *layout) orderAsWritten() {
	seen := make([]bool, len(l.vertices))
	var later []*vertex
	var visit func(*vertex)
	visit = func(v *vertex) {
		if seen[v.id] {
			return
		}
		seen[v.id] = true
		r := &l.rows[v.row]
		v.position, r.vertices = len(r.vertices), append(r.vertices, v)
		for _, k := range v.below {
			if k.weight == errorWeight && v.role == nodeRole {
				later = append(later, k.to)
			} else {
				visit(k.to)
			}
		}
	}
	for _, v := range l.vertices {
		if len(v.above) > 0 {
			continue
		}
		for later = append(later, v); len(later) > 0; {
			next := later[len(later)-1]
			later = later[:len(later)-1]
			visit(next)
		}
	}
}

func (l *layout) positions() []int {
	positions := make([]int, len(l.vertices))
	for i, v := range l.vertices {
		positions[i] = v.position
	}
	return positions
}

// sortByBarycentre orders a row by the mean position of each vertex's neighbours on one side.
// A vertex that has none keeps its place.
func (r row) sortByBarycentre(side func(*vertex) []link) {
	type entry struct {
		v      *vertex
		centre float64
	}
	entries := make([]entry, 0, len(r.vertices))
	for _, v := range r.vertices {
		sum, weight := 0, 0
		for _, k := range side(v) {
			sum += k.to.position * k.weight
			weight += k.weight
		}
		if weight > 0 {
			entries = append(entries, entry{v, float64(sum) / float64(weight)})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.centre, b.centre), a.v.position-b.v.position)
	})
	for i, v := range r.vertices {
		if len(side(v)) > 0 {
			r.vertices[i], entries = entries[0].v, entries[1:]
			r.vertices[i].position = i
		}
	}
}

// swapNeighbours exchanges adjacent vertices where that alone saves crossings.
func (r row) swapNeighbours() {
	const maxPairs = 400 // of links to compare, so that two busy vertices cost no more than others
	for i := 1; i < len(r.vertices); i++ {
		a, b := r.vertices[i-1], r.vertices[i]
		if len(a.above)*len(b.above)+len(a.below)*len(b.below) > maxPairs {
			continue
		}
		if swapGain(a.above, b.above)+swapGain(a.below, b.below) > 0 {
			r.vertices[i-1], r.vertices[i] = b, a
			a.position, b.position = i, i-1
		}
	}
}

func swapGain(left, right []link) int {
	gain := 0
	for _, a := range left {
		for _, b := range right {
			gain += cmp.Compare(a.to.position, b.to.position) * a.weight * b.weight
		}
	}
	return gain
}

// crossings counts pairs of links that cross, each by the product of their weights.
func (l *layout) crossings() int {
	total := 0
	for i := 1; i < len(l.rows); i++ {
		// A Fenwick tree of the weight that has arrived at each position of the lower row.
		tree := make([]int, len(l.rows[i].vertices)+1)
		arrived := 0
		for _, v := range l.rows[i-1].vertices {
			for _, k := range v.below {
				toTheRight := arrived
				for j := k.to.position + 1; j > 0; j -= j & -j {
					toTheRight -= tree[j]
				}
				total += toTheRight * k.weight
			}
			for _, k := range v.below {
				arrived += k.weight
				for j := k.to.position + 1; j < len(tree); j += j & -j {
					tree[j] += k.weight
				}
			}
		}
	}
	return total
}
