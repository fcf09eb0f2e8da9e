package hpdl

import (
	"fmt"
	"sort"
	"strings"
)

// Pos is a place in a file. Lines and columns count from 1, columns in characters; 0 is unknown.
type Pos struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// String gives "file:line:column", without the parts that are unknown.
func (p Pos) String() string {
	s := p.File
	if p.Line > 0 {
		s = fmt.Sprintf("%s:%d", s, p.Line)
		if p.Column > 0 {
			s = fmt.Sprintf("%s:%d", s, p.Column)
		}
	}
	if p.File == "" {
		return strings.TrimPrefix(s, ":")
	}
	return s
}

// after returns the position that follows s, if s starts at p.
func (p Pos) after(s string) Pos {
	for _, r := range s {
		if r == '\n' && p.Line > 0 {
			p.Line, p.Column = p.Line+1, 1
		} else if p.Column > 0 {
			p.Column++
		}
	}
	return p
}

// Text is a value and the position of its first character. The zero Text is one that was left out.
type Text struct {
	Value string `json:"value"`
	Pos

	// anchors is a pointer so that Text stays comparable. It is nil where Value is spelled in the
	// file just as it reads.
	anchors *[]anchor
}

// An anchor ties an offset in a value to the file again, after an entity, a comment or the like.
type anchor struct {
	offset int
	pos    Pos
}

// String returns the value.
func (t Text) String() string { return t.Value }

// Present tells an empty element or attribute, which is present, from one that was left out.
func (t Text) Present() bool { return t.Value != "" || t.Line > 0 }

// PosAt returns the position in the file of the byte at offset in Value. It allows for entities,
// CDATA sections and comments, except in a Text that has been through JSON.
func (t Text) PosAt(offset int) Pos {
	offset = max(0, min(offset, len(t.Value)))
	from := anchor{pos: t.Pos}
	if t.anchors != nil {
		all := *t.anchors
		if i := sort.Search(len(all), func(i int) bool { return all[i].offset > offset }); i > 0 {
			from = all[i-1]
		}
	}
	return from.pos.after(t.Value[from.offset:offset])
}

// Trim removes what Java's String.trim removes, spaces and control characters, from both ends.
func (t Text) Trim() Text {
	rest := strings.TrimLeftFunc(t.Value, isBlank)
	cut := len(t.Value) - len(rest)
	if rest == "" {
		return Text{Pos: t.Pos}
	}
	trimmed := Text{Value: strings.TrimRightFunc(rest, isBlank), Pos: t.PosAt(cut)}
	if t.anchors != nil {
		var kept []anchor
		for _, a := range *t.anchors {
			if a.offset > cut {
				kept = append(kept, anchor{a.offset - cut, a.pos})
			}
		}
		if kept != nil {
			trimmed.anchors = &kept
		}
	}
	return trimmed
}

// or returns t, or fallback if t was left out.
func (t Text) or(fallback Text) Text {
	if t.Present() {
		return t
	}
	return fallback
}

func isBlank(r rune) bool { return r <= ' ' }

// Values returns the value of each text.
func Values(texts []Text) []string {
	var values []string
	for _, t := range texts {
		values = append(values, t.Value)
	}
	return values
}
