package graph

import (
	"fmt"

	"howdah/internal/job"
)

type kind int

const (
	actionKind kind = iota
	startKind
	endKind
	killKind
	decisionKind
	forkKind
	joinKind
	datasetKind
	applicationKind // a whole workflow, coordinator or bundle
)

// rgb is a colour, 0xRRGGBB.
type rgb uint32

func (c rgb) String() string { return fmt.Sprintf("#%06x", uint32(c)) }

// RGBA makes an rgb a color.Color.
func (c rgb) RGBA() (r, g, b, a uint32) {
	return uint32(c>>16&0xff) * 0x101, uint32(c>>8&0xff) * 0x101, uint32(c&0xff) * 0x101, 0xffff
}

const (
	paper      rgb = 0xffffff
	ink        rgb = 0x1f2933
	faintInk   rgb = 0x4b5563
	edgeColor  rgb = 0x64707d
	errorColor rgb = 0xd03030
)

type colors struct{ fill, border rgb }

var (
	plain  = colors{0xffffff, 0x52606d}
	grey   = colors{0xe9edf1, 0x52606d}
	green  = colors{0xcdefd3, 0x2b7a3d}
	blue   = colors{0xcfe4ff, 0x1f63c4}
	amber  = colors{0xffeab0, 0xa86d00}
	red    = colors{0xffd2d2, 0xc02626}
	violet = colors{0xf0eafb, 0x6b54a3}
)

// looks gives each kind its shape in each format. Green, blue, amber and a red fill are kept for
// statuses, so that a node that has not run never seems to have.
var looks = [...]struct {
	colors
	outline      func(box) path
	dot          string
	mermaidOpen  string
	mermaidClose string
}{
	actionKind:      {plain, rounded, `shape=box, style="filled,rounded"`, "(", ")"},
	startKind:       {grey, stadium, "shape=ellipse", "([", "])"},
	endKind:         {grey, stadium, "shape=ellipse, peripheries=2", "([", "])"},
	killKind:        {colors{paper, errorColor}, octagon, "shape=octagon", ">", "]"},
	decisionKind:    {violet, hexagon, "shape=hexagon", "{{", "}}"},
	forkKind:        {grey, widening, "shape=trapezium", "[/", `\]`},
	joinKind:        {grey, narrowing, "shape=invtrapezium", `[\`, "/]"},
	datasetKind:     {violet, slanted, "shape=parallelogram", "[/", "/]"},
	applicationKind: {plain, rectangle, "shape=box", "[", "]"},
}

func (n node) colors() colors {
	switch n.status {
	case "":
		return looks[n.kind].colors
	case job.ActionOK:
		if n.kind == killKind { // Oozie records a kill node that was reached as OK
			return red
		}
		return green
	case job.ActionRunning, job.ActionDone:
		return blue
	case job.ActionError, job.ActionFailed, job.ActionKilled:
		return red
	default:
		return amber
	}
}

func (e edge) color() rgb {
	if e.onError {
		return errorColor
	}
	return edgeColor
}
