package graph

import (
	"math"
	"slices"
)

// placeAcross gives each vertex its x, by the method of Brandes and Köpf ("Fast and Simple
// Horizontal Coordinate Assignment"): line vertices up in columns and pack them, once toward each
// corner, and then take the middle of the four results.
func (l *layout) placeAcross() {
	straight := l.straightLinks()
	var results [4][]float64
	var lefts, rights [4]float64
	narrowest := 0
	for i := range results {
		c := corner{fromBottom: i >= 2, fromRight: i%2 == 1}
		results[i] = l.pack(l.align(c, straight), c)
		lefts[i], rights[i] = l.extent(results[i])
		if rights[i]-lefts[i] < rights[narrowest]-lefts[narrowest] {
			narrowest = i
		}
	}
	xs := make([]float64, len(l.vertices))
	for id := range xs {
		var four [4]float64
		for i := range four {
			shift := lefts[narrowest] - lefts[i]
			if i%2 == 1 {
				shift = rights[narrowest] - rights[i]
			}
			four[i] = results[i][id] + shift
		}
		slices.Sort(four[:])
		xs[id] = (four[1] + four[2]) / 2
	}
	left, right := l.extent(xs)
	for id, v := range l.vertices {
		v.x = xs[id] - left + margin
	}
	l.width = right - left + 2*margin
}

// corner is where one of the four passes starts.
type corner struct{ fromBottom, fromRight bool }

// across lists a row's vertices, starting on the corner's side.
func (c corner) across(r row) []*vertex {
	if !c.fromRight {
		return r.vertices
	}
	vertices := slices.Clone(r.vertices)
	slices.Reverse(vertices)
	return vertices
}

// candidates are the neighbours with which a vertex may share a column, from left to right.
type candidates struct{ above, below []*vertex }

// straightLinks picks the links that may be drawn upright: those with the best claim at both ends,
// which cross no link between two waypoints. So long edges and the path of success run straight,
// and error edges bend.
func (l *layout) straightLinks() []candidates {
	bestAbove, bestBelow := make([]int, len(l.vertices)), make([]int, len(l.vertices))
	for _, v := range l.vertices {
		for _, k := range v.below {
			bestBelow[v.id] = max(bestBelow[v.id], claim(v, k))
			bestAbove[k.to.id] = max(bestAbove[k.to.id], claim(v, k))
		}
	}
	straight := make([]candidates, len(l.vertices))
	for _, r := range l.rows {
		low, high := r.betweenLanes()
		for i, v := range r.vertices {
			for _, k := range v.below {
				best := claim(v, k) == bestBelow[v.id] && claim(v, k) == bestAbove[k.to.id]
				if best && (isLane(v, k) || low[i] <= k.to.position && k.to.position <= high[i]) {
					straight[v.id].below = append(straight[v.id].below, k.to)
					straight[k.to.id].above = append(straight[k.to.id].above, v)
				}
			}
			slices.SortFunc(straight[v.id].below, func(a, b *vertex) int { return a.position - b.position })
		}
	}
	return straight
}

func isLane(v *vertex, k link) bool { return v.role == waypointRole && k.to.role == waypointRole }

func claim(v *vertex, k link) int {
	if isLane(v, k) {
		return k.weight + 1
	}
	return k.weight
}

// betweenLanes gives, for each vertex, the positions in the next row that it can reach without
// crossing a link between two waypoints.
func (r row) betweenLanes() (low, high []int) {
	low, high = make([]int, len(r.vertices)), make([]int, len(r.vertices))
	from, to := 0, math.MaxInt
	for i, v := range r.vertices {
		if low[i] = from; len(v.below) > 0 && isLane(v, v.below[0]) {
			from = max(from, v.below[0].to.position)
		}
	}
	for i, v := range slices.Backward(r.vertices) {
		if high[i] = to; len(v.below) > 0 && isLane(v, v.below[0]) {
			to = min(to, v.below[0].to.position)
		}
	}
	return low, high
}

// align joins each vertex to the column of a median neighbour, unless two columns would cross.
// It returns each vertex's column, as the id of the column's first vertex.
func (l *layout) align(c corner, straight []candidates) []int {
	columns := make([]int, len(l.vertices))
	rows := slices.All(l.rows)
	if c.fromBottom {
		rows = slices.Backward(l.rows)
	}
	for _, r := range rows {
		taken := math.MinInt
		for _, v := range c.across(r) {
			columns[v.id] = v.id
			neighbours := straight[v.id].above
			if c.fromBottom {
				neighbours = straight[v.id].below
			}
			if len(neighbours) == 0 {
				continue
			}
			first, second, direction := neighbours[(len(neighbours)-1)/2], neighbours[len(neighbours)/2], 1
			if c.fromRight {
				first, second, direction = second, first, -1
			}
			for _, median := range []*vertex{first, second} {
				if median.position*direction > taken {
					columns[v.id], taken = columns[median.id], median.position*direction
					break
				}
			}
		}
	}
	return columns
}

// pack pushes the columns toward the corner's side, and then draws each back to its next
// neighbour, to close the holes. It returns each vertex's x.
func (l *layout) pack(columns []int, c corner) []float64 {
	type spacing struct {
		column   int
		distance float64
	}
	after := make([][]spacing, len(columns))
	waiting := make([]int, len(columns))
	for _, r := range l.rows {
		vertices := c.across(r)
		for i := 1; i < len(vertices); i++ {
			a, b := vertices[i-1], vertices[i]
			after[columns[a.id]] = append(after[columns[a.id]], spacing{columns[b.id], separation(a, b)})
			waiting[columns[b.id]]++
		}
	}
	var order []int
	for id, column := range columns {
		if id == column && waiting[id] == 0 {
			order = append(order, id)
		}
	}
	at := make([]float64, len(columns))
	for i := 0; i < len(order); i++ {
		for _, s := range after[order[i]] {
			at[s.column] = max(at[s.column], at[order[i]]+s.distance)
			if waiting[s.column]--; waiting[s.column] == 0 {
				order = append(order, s.column)
			}
		}
	}
	for _, column := range slices.Backward(order) {
		if len(after[column]) > 0 {
			at[column] = math.Inf(1)
		}
		for _, s := range after[column] {
			at[column] = min(at[column], at[s.column]-s.distance)
		}
	}
	xs := make([]float64, len(columns))
	for id, column := range columns {
		if xs[id] = at[column]; c.fromRight {
			xs[id] = -xs[id]
		}
	}
	return xs
}

// separation is the least distance between the centres of neighbours.
func separation(a, b *vertex) float64 {
	gap := laneGap
	if a.role == nodeRole || b.role == nodeRole {
		gap = nodeGap
	}
	return (a.width+b.width)/2 + gap
}

func (l *layout) extent(xs []float64) (left, right float64) {
	for id, v := range l.vertices {
		if id == 0 {
			left, right = xs[0], xs[0]
		}
		left, right = min(left, xs[id]-v.width/2), max(right, xs[id]+v.width/2)
	}
	return left, right
}
