package javaregex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// span is the characters from low to high, both included.
type span struct{ low, high rune }

// set is a set of characters. All methods but normal need its spans sorted and apart.
type set []span

// ranges makes a set from the two ends of each span, as in "09AZ".
func ranges(pairs string) (s set) {
	for ends := range slices.Chunk([]rune(pairs), 2) {
		s = append(s, span{ends[0], ends[1]})
	}
	return s
}

func fromTable(table *unicode.RangeTable) (s set) {
	add := func(low, high, stride rune) {
		if stride == 1 {
			s = append(s, span{low, high})
			return
		}
		for r := low; r <= high; r += stride {
			s = append(s, span{r, r})
		}
	}
	for _, r := range table.R16 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	for _, r := range table.R32 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	return s.normal()
}

// normal sorts the spans, in place, and merges those that touch.
func (s set) normal() (merged set) {
	slices.SortFunc(s, func(a, b span) int { return cmp.Compare(a.low, b.low) })
	for _, next := range s {
		if last := len(merged) - 1; last >= 0 && next.low <= merged[last].high+1 {
			merged[last].high = max(merged[last].high, next.high)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

func (s set) complement() (gaps set) {
	from := rune(0)
	for _, next := range s {
		if next.low > from {
			gaps = append(gaps, span{from, next.low - 1})
		}
		from = next.high + 1
	}
	if from <= unicode.MaxRune {
		gaps = append(gaps, span{from, unicode.MaxRune})
	}
	return gaps
}

func (s set) intersect(other set) set {
	return append(s.complement(), other.complement()...).normal().complement()
}

// String writes the set as one atom for regexp2.
func (s set) String() string {
	switch {
	case len(s) == 0:
		return "(?!)"
	case len(s) == 1 && s[0].low == s[0].high:
		return escaped(s[0].low)
	}
	var out strings.Builder
	for _, next := range s {
		out.WriteString(escaped(next.low) + "-" + escaped(next.high))
	}
	return "[" + out.String() + "]"
}

// escaped writes r in a form that both dialects read as just that character.
func escaped(r rune) string { return fmt.Sprintf(`\x{%X}`, r) }
