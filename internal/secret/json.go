package secret

import (
	"encoding/json"
	"strings"
)

// maskJSON masks each string of a valid JSON text. A string's name is its key, the option before it in an array,
// or, for a "value", the "name" or "key" before it in the same object.
func (m Masker) maskJSON(text string) string {
	edited := editor{text: text}
	var previous, pairName string
	for end := 0; ; {
		gap := until(text, end, `"`)
		if gap.end == len(text) {
			return edited.result()
		}
		inside := token(text, gap.end, "")
		literal := span{inside.start - 1, inside.end + 1}
		value := unquote(text[literal.start:literal.end])
		between := strings.Trim(text[gap.start:gap.end], space)
		isKey := strings.HasPrefix(text[skip(text, literal.end, space):], ":")
		if strings.Contains(between, "}") {
			pairName = ""
		}

		var name string
		switch {
		case isKey:
		case between == ":" && strings.EqualFold(previous, "value"):
			name = pairName
		case between == ":" && (strings.EqualFold(previous, "name") || strings.EqualFold(previous, "key")):
			pairName = value
		case between == ":", between == "," && strings.HasPrefix(previous, "-") && nameEnd(previous, 0) == len(previous):
			name = previous
		}
		if masked := m.Property(name, value); masked != value {
			edited.replace(literal, quote(masked, false))
		}
		previous, end = value, literal.end
	}
}

func unquote(literal string) string {
	if !strings.Contains(literal, `\`) {
		return unquoted(literal)
	}
	var value string
	_ = json.Unmarshal([]byte(literal), &value) // The whole text is known to be valid.
	return value
}

func quote(value string, escapeHTML bool) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(value) // Any string can be encoded.
	return strings.TrimSuffix(out.String(), "\n")
}

// unquoted drops a literal's quotes and keeps its escapes.
func unquoted(literal string) string {
	return literal[1 : len(literal)-1]
}
