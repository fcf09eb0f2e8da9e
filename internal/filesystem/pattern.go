package filesystem

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

var errTooManyAlternatives = fmt.Errorf("its braces give more than %d alternatives or %d MiB of text", maxAlternatives, maxExpandedSize>>20)

// globPart is what lies between two slashes: a doublestar pattern if wild, otherwise a plain name.
type globPart struct {
	text string
	wild bool
}

// parseGlob returns the parts of each brace-free pattern that text stands for.
func parseGlob(text string) ([][]globPart, error) {
	expanded, err := (&braceParser{rest: text}).sequence(0)
	if err != nil {
		return nil, err
	}
	alternatives := make([][]globPart, len(expanded))
	for i, pattern := range expanded {
		for name := range strings.SplitSeq(pattern, "/") {
			if name == "" {
				continue
			}
			part := parsePart(name)
			if part.wild && !doublestar.ValidatePattern(part.text) {
				return nil, fmt.Errorf("%q has a [ ] that is empty or not closed", name)
			}
			alternatives[i] = append(alternatives[i], part)
		}
	}
	return alternatives, nil
}

func parsePart(text string) globPart {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '*' || c == '?' || c == '[':
			return globPart{text: text, wild: true}
		case c == '\\' && i+1 < len(text):
			i++
		}
		plain.WriteByte(text[i])
	}
	return globPart{text: plain.String()}
}

// braceParser expands braces, which may hold slashes and so cannot be left to the matcher.
type braceParser struct {
	rest string
}

// sequence expands text up to its end or, inside braces, up to the next ',' or '}'.
func (b *braceParser) sequence(depth int) ([]string, error) {
	results := []string{""}
	for {
		text, err := b.plain(depth)
		if err != nil {
			return nil, err
		}
		if results, err = product(results, []string{text}); err != nil {
			return nil, err
		}
		if !strings.HasPrefix(b.rest, "{") {
			return results, nil
		}
		choices, err := b.group(depth + 1)
		if err != nil {
			return nil, err
		}
		if results, err = product(results, choices); err != nil {
			return nil, err
		}
	}
}

// plain consumes text up to the next character that matters to braces.
func (b *braceParser) plain(depth int) (string, error) {
	var text strings.Builder
	inClass := false
	for ; b.rest != ""; b.rest = b.rest[1:] {
		switch c := b.rest[0]; {
		case c == '\\':
			if len(b.rest) == 1 {
				return "", errors.New("it ends in a backslash")
			}
			text.WriteByte(c)
			b.rest = b.rest[1:]
		case inClass || c == '[':
			inClass = c != ']'
		case c == '{' || depth > 0 && (c == ',' || c == '}'):
			return text.String(), nil
		case c == '}':
			// Hadoop takes a stray brace as plain text, where the matcher would refuse it.
			text.WriteByte('\\')
		}
		text.WriteByte(b.rest[0])
	}
	return text.String(), nil
}

// group consumes "{a,b}".
func (b *braceParser) group(depth int) ([]string, error) {
	if depth > maxBraceDepth {
		return nil, fmt.Errorf("its braces nest more than %d deep", maxBraceDepth)
	}
	var choices []string
	size := 0
	for b.rest[0] != '}' {
		b.rest = b.rest[1:]
		more, err := b.sequence(depth)
		if err != nil {
			return nil, err
		}
		if b.rest == "" {
			return nil, errors.New("a { is not closed")
		}
		choices, size = append(choices, more...), size+totalSize(more)
		if len(choices) > maxAlternatives || size > maxExpandedSize {
			return nil, errTooManyAlternatives
		}
	}
	b.rest = b.rest[1:]
	return choices, nil
}

func product(heads, tails []string) ([]string, error) {
	if len(heads)*len(tails) > maxAlternatives || totalSize(heads)*len(tails)+totalSize(tails)*len(heads) > maxExpandedSize {
		return nil, errTooManyAlternatives
	}
	results := make([]string, 0, len(heads)*len(tails))
	for _, head := range heads {
		for _, tail := range tails {
			results = append(results, head+tail)
		}
	}
	return results, nil
}

func totalSize(texts []string) (size int) {
	for _, text := range texts {
		size += len(text)
	}
	return size
}
