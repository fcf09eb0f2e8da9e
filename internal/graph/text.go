package graph

import (
	"strings"
	"sync"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// Lengths of text, in characters. Longer text loses its middle.
const (
	lineLength  = 32
	nameLength  = 128
	labelLength = 72
)

// Sizes of type, in pixels.
const (
	nameSize   = 13.0
	detailSize = 11.0
	leading    = 1.25 // a line's height over its size
)

// line is one line of a node's or an edge's text.
type line struct {
	text  string
	size  float64
	color rgb
}

// lines names the status too, so that colour is not the only sign of it.
func (n node) lines() []line {
	detail := shorten(n.detail, labelLength)
	if detail != "" && n.status != "" {
		detail += " · "
	}
	detail += clean(string(n.status))
	return append(wrap(shorten(n.name, nameLength), nameSize, ink), wrap(detail, detailSize, faintInk)...)
}

func (e edge) lines() []line {
	return wrap(shorten(e.label, labelLength), detailSize, faintInk)
}

// clean puts s on one line, and replaces what XML cannot carry.
func clean(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == 0xfffe || r == 0xffff {
			return unicode.ReplacementChar
		}
		return r
	}, strings.Join(strings.Fields(s), " "))
}

// shorten keeps both ends, since the cases of one decision often differ only in their last words.
func shorten(s string, limit int) string {
	runes := []rune(clean(s))
	if len(runes) <= limit {
		return string(runes)
	}
	head := limit / 2
	return string(runes[:head]) + "…" + string(runes[len(runes)-(limit-head-1):])
}

// wrap breaks s into lines, after a space or a separator where there is one.
func wrap(s string, size float64, color rgb) []line {
	var lines []line
	for rest := []rune(s); len(rest) > 0; {
		end := len(rest)
		if end > lineLength {
			end = lineLength
			for i := lineLength; i > 3; i-- {
				if strings.ContainsRune(" _-/,(", rest[i-1]) {
					end = i
					break
				}
			}
		}
		lines = append(lines, line{strings.TrimSpace(string(rest[:end])), size, color})
		rest = rest[end:]
	}
	return lines
}

// joinLines escapes each line and puts a format's line break between them.
func joinLines(lines []line, escape func(string) string, lineBreak string) string {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = escape(l.text)
	}
	return strings.Join(texts, lineBreak)
}

var goFont = sync.OnceValues(func() (*sfnt.Font, error) { return opentype.Parse(goregular.TTF) })

// ruler measures text in the Go font, whose widths are close to Helvetica's and Arial's.
type ruler struct {
	font *sfnt.Font
	buf  sfnt.Buffer
}

func (r *ruler) measure(lines []line) (width, height float64) {
	for _, l := range lines {
		ems := 0.0
		for _, c := range l.text {
			ems += r.advance(c)
		}
		width = max(width, ems*l.size)
		height += l.size * leading
	}
	return width, height
}

// advance is in ems. A character that the font lacks gets a whole one, which a viewer's Chinese or
// Japanese font will need.
func (r *ruler) advance(c rune) float64 {
	const em = fixed.Int26_6(2048)
	glyph, err := r.font.GlyphIndex(&r.buf, c)
	if err != nil || glyph == 0 {
		return 1
	}
	advance, err := r.font.GlyphAdvance(&r.buf, glyph, em, font.HintingNone)
	if err != nil {
		return 1
	}
	return float64(advance) / float64(em)
}
