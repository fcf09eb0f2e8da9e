package el

import (
	"encoding/xml"
	"strings"
)

// Trim is Java's String.trim. It also gives a property's value as a variable in
// a kill message, which Oozie does not paste into XML.
func Trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' })
}

// NodeVariable gives a property's value as a variable in an action or a decision.
// wf:conf is not subject to this rule.
//
// Oozie trims the value and pastes it into the node's XML, so applications write
// &amp; in a property to get &. Entities and CDATA sections are therefore decoded
// once. Other markup stays text, and a value that is not well-formed XML content
// arrives as written.
func NodeVariable(value string) string {
	value = Trim(value)
	if !strings.ContainsAny(value, "&<") {
		return value
	}
	document := "<value>" + value + "</value>"
	decoder := xml.NewDecoder(strings.NewReader(document))
	var out strings.Builder
	for depth := 0; ; {
		start := decoder.InputOffset()
		tok, err := decoder.Token()
		if err != nil {
			return value
		}
		text := document[start:decoder.InputOffset()]
		switch tok := tok.(type) {
		case xml.Directive:
			return value
		case xml.CharData:
			text = string(tok)
		case xml.StartElement:
			if depth++; depth == 1 {
				continue
			}
		case xml.EndElement:
			depth--
		}
		if depth > 0 {
			out.WriteString(text)
		} else if decoder.InputOffset() == int64(len(document)) {
			return out.String()
		} else {
			return value // it closes the wrapping element itself
		}
	}
}
