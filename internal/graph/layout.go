package graph

import (
	"fmt"

	"golang.org/x/image/font/sfnt"
)

// Distances, in pixels.
const (
	margin       = 20.0
	nodeGap      = 24.0 // between a node and its neighbour in a row
	laneGap      = 16.0 // between edges or labels in a row
	paddingX     = 18.0
	paddingY     = 8.0
	minNodeWidth = 72.0
)

const maxWaypointsApart = 10_000

// layout is a layered drawing in Sugiyama's manner. Nodes stand in rows. An edge has a place of its
// own in each row that it passes, and moves sideways only between rows, so it never meets a node.
type layout struct {
	*Graph
	font          *sfnt.Font
	width, height float64
	vertices      []*vertex // the nodes first, at their own indices
	rows          []row
	routes        []route // one for each edge
}

type row struct {
	vertices    []*vertex // from left to right
	top, bottom float64
}

type role int

const (
	nodeRole role = iota
	labelRole
	waypointRole
)

// vertex is whatever takes up room in a row.
type vertex struct {
	box
	role         role
	lines        []line
	id, row      int
	position     int // in the row
	above, below []link
	entered      bool // by an edge other than an error edge
}

// link joins vertices in adjacent rows. A heavier one has the better claim to be straight and uncrossed.
type link struct {
	to     *vertex
	weight int
}

const (
	errorWeight  = 1
	normalWeight = 3
)

// route is an edge's way down the rows. Edges of one colour to one node run together, which keeps
// the picture legible and its cost linear when every action has the same error handler: a route
// that meets an earlier one ends there, on a waypoint.
type route struct {
	vertices []*vertex
	reversed bool // the edge closes a cycle, and runs from the last vertex to the first
}

func (g *Graph) layOut() (*layout, error) {
	font, err := goFont()
	if err != nil {
		return nil, fmt.Errorf("reading the built-in font: %w", err)
	}
	l, r := &layout{Graph: g, font: font}, &ruler{font: font}
	rows, count := g.assignRows()
	l.rows = make([]row, count)
	for i, n := range g.nodes {
		v := l.addVertex(nodeRole, rows[i])
		v.lines = n.lines()
		width, height := r.measure(v.lines)
		v.width, v.height = max(width+2*paddingX, minNodeWidth), height+2*paddingY
	}
	lanes := map[lane]*vertex{}
	toJoins := 0
	for _, e := range g.edges {
		// A fork's short paths would cross its longer ones to meet early, so they keep apart
		// until their join, for as long as that is cheap.
		apart := false
		if g.nodes[e.to].kind == joinKind && !e.onError {
			toJoins += max(rows[e.to]-rows[e.from]-1, 0)
			apart = toJoins <= maxWaypointsApart
		}
		l.routes = append(l.routes, l.addRoute(e, apart, lanes, r))
		if len(lanes) > MaxWaypoints {
			return nil, fmt.Errorf("%w: its edges pass more than %d rows in all; use the dot format", ErrTooLarge, MaxWaypoints)
		}
	}
	l.order()
	l.placeAcross()
	l.placeDown()
	return l, nil
}

func (l *layout) addVertex(role role, row int) *vertex {
	v := &vertex{role: role, id: len(l.vertices), row: row}
	l.vertices = append(l.vertices, v)
	return v
}

// lane names the waypoint that edges to one node share in one row.
type lane struct {
	row, to int
	onError bool
	// owner is the source of an edge that keeps to itself, and nil for the rest.
	owner *vertex
}

func (l *layout) addRoute(e edge, apart bool, lanes map[lane]*vertex, r *ruler) route {
	last, end := l.vertices[e.from], l.vertices[e.to]
	key := lane{to: e.to, onError: e.onError}
	reversed := last.row > end.row
	if reversed || apart {
		key.owner = last
	}
	if reversed {
		last, end = end, last
	}
	weight := normalWeight
	if e.onError {
		weight = errorWeight
	}
	vertices := []*vertex{last}
	for met := false; last != end && !met; {
		key.row = last.row + 1
		var next *vertex
		switch {
		case key.row == end.row:
			next = end
		case e.label != "" && last.role == nodeRole:
			next = l.addVertex(labelRole, key.row)
			next.lines = e.lines()
			width, height := r.measure(next.lines)
			next.width, next.height = width+8, height+4
		default:
			if next, met = lanes[key]; !met {
				next = l.addVertex(waypointRole, key.row)
				lanes[key] = next
			}
		}
		last.below = append(last.below, link{next, weight})
		next.above = append(next.above, link{last, weight})
		next.entered = next.entered || !e.onError
		vertices, last = append(vertices, next), next
	}
	return route{vertices, reversed}
}

// placeDown stacks the rows. A gap grows with the distance that edges must travel across it.
func (l *layout) placeDown() {
	const minGap, minLabelGap, maxGap, steepness = 30.0, 22.0, 110.0, 0.11
	y := margin
	for i := range l.rows {
		r := &l.rows[i]
		height, gap := 0.0, minLabelGap
		for _, v := range r.vertices {
			height = max(height, v.height)
			for _, k := range v.below {
				gap = max(gap, max(v.x-k.to.x, k.to.x-v.x)*steepness+minLabelGap)
				if k.to.role == nodeRole {
					gap = max(gap, minGap)
				}
			}
		}
		r.top, r.bottom = y, y+height
		for _, v := range r.vertices {
			v.y = y + height/2
		}
		y = r.bottom + min(gap, maxGap)
		l.height = r.bottom
	}
	l.height += margin
}
