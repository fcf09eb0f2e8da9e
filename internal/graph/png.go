package graph

import (
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"io"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

type pngCanvas struct {
	image  *image.RGBA
	scale  float64
	faces  map[float64]font.Face // by size
	raster vector.Rasterizer
}

// writePNG draws at twice the layout's size, for sharp text, if that is within MaxPixels.
func (g *Graph) writePNG(w io.Writer) error {
	l, err := g.layOut()
	if err != nil {
		return err
	}
	width, height := math.Ceil(l.width), math.Ceil(l.height)
	if width*height > MaxPixels {
		return fmt.Errorf("%w for PNG: %.0f by %.0f pixels, and the limit is %d in all; use SVG", ErrTooLarge, width, height, MaxPixels)
	}
	c := &pngCanvas{scale: 2, faces: map[float64]font.Face{}}
	if width*height*c.scale*c.scale > MaxPixels {
		c.scale = 1
	}
	for _, size := range []float64{nameSize, detailSize} {
		if c.faces[size], err = opentype.NewFace(l.font, &opentype.FaceOptions{Size: size * c.scale, DPI: 72}); err != nil {
			return fmt.Errorf("sizing the built-in font: %w", err)
		}
	}
	c.image = image.NewRGBA(image.Rect(0, 0, int(width*c.scale), int(height*c.scale)))
	draw.Draw(c.image, c.image.Rect, image.NewUniform(paper), image.Point{}, draw.Src)
	l.paint(c)
	return png.Encode(w, c.image)
}

func (c *pngCanvas) group(_ string, paint func()) { paint() }

func (c *pngCanvas) shape(outline path, colors colors) {
	c.fill(colors.fill, outline.flatten()...)
	c.stroke(outline.lineTo(outline[0].to), colors.border, false)
}

// stroke draws a line in short pieces, as the rasterizer's cost is the area around what it fills.
func (c *pngCanvas) stroke(p path, color rgb, dashed bool) {
	const longestPiece = 64.0
	on, period := longestPiece, longestPiece
	if dashed {
		on, period = dashLength, dashLength+dashGap
	}
	points := p.flatten()
	travelled := 0.0
	for i := 1; i < len(points); i++ {
		a, b := points[i-1], points[i]
		length := a.distance(b)
		for start := -math.Mod(travelled, period); start < length; start += period {
			if from, to := max(start, 0), min(start+on, length); to-from > 0.01 {
				c.piece(a.toward(b, from/length), a.toward(b, to/length), color)
			}
		}
		travelled += length
	}
}

// piece fills the rectangle around a straight line. It runs a little long, to hide the seams.
func (c *pngCanvas) piece(a, b point, color rgb) {
	const overlap = 0.25
	length := a.distance(b)
	dx, dy := (b.x-a.x)/length*strokeWidth/2, (b.y-a.y)/length*strokeWidth/2
	a, b = a.toward(b, -overlap/length), b.toward(a, -overlap/length)
	c.fill(color, point{a.x - dy, a.y + dx}, point{b.x - dy, b.y + dx}, point{b.x + dy, b.y - dx}, point{a.x + dy, a.y - dx})
}

// fill paints a polygon. The layout's margin keeps it inside the image, as the rasterizer requires.
func (c *pngCanvas) fill(color rgb, corners ...point) {
	var bounds image.Rectangle
	for _, p := range corners {
		x, y := int(p.x*c.scale), int(p.y*c.scale)
		bounds = bounds.Union(image.Rect(x, y, x+1, y+1))
	}
	c.raster.Reset(bounds.Dx(), bounds.Dy())
	for i, p := range corners {
		x, y := float32(p.x*c.scale-float64(bounds.Min.X)), float32(p.y*c.scale-float64(bounds.Min.Y))
		if i == 0 {
			c.raster.MoveTo(x, y)
		} else {
			c.raster.LineTo(x, y)
		}
	}
	c.raster.ClosePath()
	c.raster.Draw(c.image, bounds, image.NewUniform(color), image.Point{})
}

func (c *pngCanvas) text(l line, middle point) {
	d := font.Drawer{Dst: c.image, Src: image.NewUniform(l.color), Face: c.faces[l.size]}
	d.Dot = fixed.P(int(math.Round(middle.x*c.scale)), int(math.Round(middle.y*c.scale)))
	d.Dot.X -= d.MeasureString(l.text) / 2
	d.DrawString(l.text)
}
