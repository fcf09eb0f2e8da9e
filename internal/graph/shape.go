package graph

import "math"

type point struct{ x, y float64 }

func (p point) distance(q point) float64 { return math.Hypot(q.x-p.x, q.y-p.y) }

// toward returns the point that is the fraction t of the way to q.
func (p point) toward(q point, t float64) point {
	return point{p.x + (q.x-p.x)*t, p.y + (q.y-p.y)*t}
}

// box is a rectangle, given by its centre.
type box struct{ x, y, width, height float64 }

func (b box) sides() (left, top, right, bottom float64) {
	return b.x - b.width/2, b.y - b.height/2, b.x + b.width/2, b.y + b.height/2
}

// path is a run of straight lines and cubic curves. Its first step only says where it starts.
type path []step

type step struct {
	to     point
	curved bool
	c1, c2 point
}

func polygon(points ...point) path {
	p := make(path, len(points))
	for i, to := range points {
		p[i].to = to
	}
	return p
}

func (p path) lineTo(to point) path { return append(p, step{to: to}) }

func (p path) curveTo(c1, c2, to point) path { return append(p, step{to, true, c1, c2}) }

// flatten gives points along p that are close enough to be joined by straight lines.
func (p path) flatten() []point {
	const pieces = 24
	var points []point
	for i, s := range p {
		for n := 1; s.curved && n < pieces; n++ {
			t := float64(n) / pieces
			a, b, c := p[i-1].to.toward(s.c1, t), s.c1.toward(s.c2, t), s.c2.toward(s.to, t)
			points = append(points, a.toward(b, t).toward(b.toward(c, t), t))
		}
		points = append(points, s.to)
	}
	return points
}

// slant is how far a sloping side cuts into its box. Every outline has a level top and bottom, on
// which edges can end.
const slant = 12

func rectangle(b box) path {
	l, t, r, d := b.sides()
	return polygon(point{l, t}, point{r, t}, point{r, d}, point{l, d})
}

func hexagon(b box) path {
	l, t, r, d := b.sides()
	return polygon(point{l, b.y}, point{l + slant, t}, point{r - slant, t}, point{r, b.y}, point{r - slant, d}, point{l + slant, d})
}

func octagon(b box) path {
	const c = 9
	l, t, r, d := b.sides()
	return polygon(point{l, t + c}, point{l + c, t}, point{r - c, t}, point{r, t + c},
		point{r, d - c}, point{r - c, d}, point{l + c, d}, point{l, d - c})
}

func widening(b box) path {
	l, t, r, d := b.sides()
	return polygon(point{l + slant, t}, point{r - slant, t}, point{r, d}, point{l, d})
}

func narrowing(b box) path {
	l, t, r, d := b.sides()
	return polygon(point{l, t}, point{r, t}, point{r - slant, d}, point{l + slant, d})
}

func slanted(b box) path {
	l, t, r, d := b.sides()
	return polygon(point{l + slant, t}, point{r, t}, point{r - slant, d}, point{l, d})
}

func rounded(b box) path { return roundCorners(b, 6) }

func stadium(b box) path { return roundCorners(b, min(b.height/2, 16)) }

func roundCorners(b box, radius float64) path {
	l, t, r, d := b.sides()
	k := radius * 0.4477 // from a corner to the control points that best fit a quarter circle
	return polygon(point{l + radius, t}).
		lineTo(point{r - radius, t}).curveTo(point{r - k, t}, point{r, t + k}, point{r, t + radius}).
		lineTo(point{r, d - radius}).curveTo(point{r, d - k}, point{r - k, d}, point{r - radius, d}).
		lineTo(point{l + radius, d}).curveTo(point{l + k, d}, point{l, d - k}, point{l, d - radius}).
		lineTo(point{l, t + radius}).curveTo(point{l, t + k}, point{l + k, t}, point{l + radius, t})
}
