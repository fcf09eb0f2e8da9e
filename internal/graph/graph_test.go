package graph

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/color"
	"image/png"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"howdah/internal/job"
)

func render(t require.TestingT, g *Graph, format Format) string {
	var out strings.Builder
	require.NoError(t, g.Write(&out, format))
	return out.String()
}

// svgTexts parses a picture strictly, and returns what its <text> elements say.
func svgTexts(t require.TestingT, svg string) []string {
	var doc struct {
		Texts []string `xml:"g>text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(svg), &doc))
	return doc.Texts
}

func oneNode(name string) *Graph { return &Graph{title: name, nodes: []node{{name: name}}} }

func TestTextStaysText(t *testing.T) {
	for _, c := range []struct{ name, dot, mermaid string }{
		{"end", "end", "end"},
		{"load_raw-data", "load_raw-data", "load_raw-data"},
		{"_a_ *b*", "_a_ *b*", "#95;a#95; #42;b#42;"},
		{`a"]; b\`, `a\"]; b\\`, "a#34;#93;#59; b#92;"},
		{"<b>&lt;</b>", "<b>&amp;lt;</b>", "#60;b#62;#38;lt#59;#60;#47;b#62;"},
		{"direction LR", "direction LR", "direction#32;LR"},
		{"日本語", "日本語", "日本語"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := oneNode(c.name)
			assert.Equal(t, []string{c.name}, svgTexts(t, render(t, g, SVG)))
			assert.Contains(t, render(t, g, DOT), `n0 [label="`+c.dot+`",`)
			assert.Equal(t, "flowchart TD\n  n0(\""+c.mermaid+"\")\n", render(t, g, Mermaid))
		})
	}
}

func TestLongTextKeepsBothEnds(t *testing.T) {
	lines := edge{label: "first\n\t" + strings.Repeat("word ", 100) + "last"}.lines()
	require.Len(t, lines, 3)
	assert.True(t, strings.HasPrefix(lines[0].text, "first word"))
	assert.Contains(t, lines[1].text, "…")
	assert.True(t, strings.HasSuffix(lines[2].text, "last"))
}

func TestPNGShowsStatusAndErrorEdges(t *testing.T) {
	g := chain(2)
	g.nodes[2].status = job.ActionOK
	out := render(t, g, PNG)
	assert.Equal(t, out, render(t, g, PNG))
	picture, err := png.Decode(strings.NewReader(out))
	require.NoError(t, err)
	seen := map[color.Color]bool{}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			seen[color.RGBAModel.Convert(picture.At(x, y))] = true
		}
	}
	for _, c := range []rgb{paper, ink, green.fill, errorColor} {
		assert.True(t, seen[color.RGBAModel.Convert(c)], "no pixel is %s", c)
	}
	assert.False(t, seen[color.RGBAModel.Convert(red.fill)])
	assert.Greater(t, len(seen), 100, "smooth edges need shades")
}

func TestPNGDrawsOneMarkForAnyMissingGlyph(t *testing.T) {
	assert.Equal(t, render(t, oneNode("a日b"), PNG), render(t, oneNode("a本b"), PNG))
	assert.NotEqual(t, render(t, oneNode("日"), PNG), render(t, oneNode("日日"), PNG))
	assert.NotEqual(t, render(t, oneNode("д"), PNG), render(t, oneNode("λ"), PNG))
}

func TestCyclesStayInsideThePNG(t *testing.T) {
	g := &Graph{nodes: make([]node, 2), edges: []edge{{from: 0, to: 1}, {from: 1, to: 0, label: "back"}, {from: 1, to: 1, onError: true}}}
	_, err := png.Decode(strings.NewReader(render(t, g, PNG)))
	assert.NoError(t, err)
}

func TestEveryStrokeIsInsideThePicture(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, err := anyGraph(t, false).layOut()
		require.NoError(t, err)
		for i := range l.edges {
			p, arrow := l.edgePath(i)
			for _, at := range append(p.flatten(), arrow.flatten()...) {
				if min(at.x, at.y, l.width-at.x, l.height-at.y) < strokeWidth {
					t.Fatalf("edge %d reaches %v", i, at)
				}
			}
		}
	})
}

func TestWriteReportsAFailedWriter(t *testing.T) {
	full := errors.New("disk full")
	r, w := io.Pipe()
	require.NoError(t, r.CloseWithError(full))
	for _, format := range []Format{SVG, PNG, DOT, Mermaid} {
		assert.ErrorIs(t, chain(1).Write(w, format), full, format)
	}
}

func TestFormats(t *testing.T) {
	for name, want := range map[string]Format{"SVG": SVG, "png": PNG, "dot": DOT, "gv": DOT, "Mermaid": Mermaid, "mmd": Mermaid} {
		got, err := ParseFormat(name)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := ParseFormat("pdf")
	require.EqualError(t, err, `unknown picture format "pdf"; use svg, png, dot or mermaid`)
	assert.Equal(t, err, chain(1).Write(&bytes.Buffer{}, "pdf"))
}
