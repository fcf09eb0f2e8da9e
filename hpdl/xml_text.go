package hpdl

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// replacementReference matches a reference to U+FFFD, which the decoder also gives for a surrogate.
var replacementReference = regexp.MustCompile(`^&#(?i:x0*fffd|0*65533);$`)

// A textBuilder joins pieces of a value, and anchors each one in the file.
type textBuilder struct {
	value   []byte
	pos     Pos
	anchors []anchor
}

func (b *textBuilder) addLiteral(s string, pos Pos) {
	if len(b.value) == 0 {
		b.pos = pos
	} else {
		b.anchors = append(b.anchors, anchor{len(b.value), pos})
	}
	b.value = append(b.value, s...)
}

// add takes text that was spelled raw and that the decoder read as decoded. In an attribute, XML
// reads a literal tab or line end as a space, which the decoder does not do.
func (b *textBuilder) add(raw, decoded string, pos Pos, inAttribute bool) error {
	special := "&"
	if inAttribute {
		special = "&\n\t"
	}
	for {
		i := strings.IndexAny(raw, special)
		if i < 0 {
			b.addLiteral(raw, pos)
			return nil
		}
		b.addLiteral(raw[:i], pos)
		char, size := utf8.DecodeRuneInString(decoded[i:])
		spelled := 1
		if raw[i] == '&' {
			spelled += strings.IndexByte(raw[i:], ';')
		} else {
			char = ' '
		}
		if char == utf8.RuneError && !replacementReference.MatchString(raw[i:i+spelled]) {
			return Errorf(E0701, pos.after(raw[:i]), "malformed XML: %s is half of a surrogate pair; write the character itself", shorten(raw[i:i+spelled]))
		}
		b.value = utf8.AppendRune(b.value, char)
		pos, raw, decoded = pos.after(raw[:i+spelled]), raw[i+spelled:], decoded[i+size:]
	}
}

// take returns what has been added, and starts afresh.
func (b *textBuilder) take() Text {
	text := Text{Value: string(b.value), Pos: b.pos}
	if b.anchors != nil {
		text.anchors = new(b.anchors)
	}
	*b = textBuilder{value: b.value[:0]}
	return text
}
