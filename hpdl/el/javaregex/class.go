package javaregex

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// class reads a bracketed class, after its [.
func (t *translator) class(depth int) (set, error) {
	if depth > maxNesting {
		return nil, fmt.Errorf("classes are nested more than %d deep", maxNesting)
	}
	negated := t.accept("^")
	result, operand := set{}.complement(), set(nil) // operands are joined by &&
	for first := true; t.more(); first = false {
		closes := !first && t.accept("]")
		if closes || t.accept("&&") {
			if operand == nil {
				return nil, errors.New("&& needs characters on both sides")
			}
			result, operand = result.intersect(operand.normal()), nil
			if !closes {
				continue
			}
			if negated {
				result = result.complement()
			}
			return result, nil
		}
		if negated && t.rest[0] == '[' {
			return nil, errors.New("a class inside [^...] means different things in different Javas; write it flat, or escape the [ with a backslash")
		}
		item, err := t.classItem(depth)
		if err != nil {
			return nil, err
		}
		operand = append(operand, item...)
	}
	return nil, errors.New("a class is never closed; add ], or escape the [ with a backslash")
}

// classItem reads a character, a range or an inner class.
func (t *translator) classItem(depth int) (set, error) {
	if t.accept("[") {
		return t.class(depth + 1)
	}
	if class, ok, err := t.namedClass(); ok {
		return class, err
	}
	low, err := t.character()
	high := low
	if err == nil && len(t.rest) > 1 && t.rest[1] != ']' && t.rest[1] != '[' && t.accept("-") {
		if high, err = t.character(); err == nil && high < low {
			err = fmt.Errorf("the range %c-%c runs backwards; for a dash itself, put it last", low, high)
		}
	}
	return t.folded(span{low, high}), err
}

var (
	shorthands = map[rune]set{
		'd': ranges("09"),
		's': ranges("\t\r  "),
		'w': ranges("09AZ__az"),
		'v': ranges("\n\r\u0085\u0085\u2028\u2029"),
		'h': ranges("\t\t  \u00a0\u00a0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000"),
	}
	posixClasses = map[string]string{
		"Lower": "az", "Upper": "AZ", "ASCII": "\x00\x7f", "Alpha": "AZaz", "Digit": "09",
		"Alnum": "09AZaz", "Punct": "!/:@[`{~", "Graph": "!~", "Print": " ~", "Blank": "\t\t  ",
		"Cntrl": "\x00\x1f\x7f\x7f", "XDigit": "09AFaf", "Space": "\t\r  ",
	}
	// categoryAliases are the Java properties that are exactly a Unicode category.
	categoryAliases = map[string]string{
		"IsLetter": "L", "javaLetter": "L", "IsDigit": "Nd", "javaDigit": "Nd", "IsPunctuation": "P", "IsControl": "Cc",
	}

	shorthandForm = regexp.MustCompile(`^\\([dswvhDSWVH])`)
	propertyForm  = regexp.MustCompile(`^\\([pP])(?:\{([^}]*)\}|(.))`)
)

// namedClass reads \d, \p{Alpha} or the like, if one is next.
func (t *translator) namedClass() (class set, ok bool, err error) {
	m := t.take(shorthandForm)
	if m != nil {
		class = shorthands[unicode.ToLower(rune(m[1][0]))]
	} else if m = t.take(propertyForm); m == nil {
		return nil, false, nil
	} else if class = property(m[2] + m[3]); class == nil {
		return nil, true, fmt.Errorf(`%.40s is not supported; use a POSIX class such as \p{Alpha}, a category such as \p{L}, or a script such as \p{IsHan}`, m[0])
	}
	if unicode.IsUpper(rune(m[1][0])) {
		class = class.complement()
	}
	return class, true, nil
}

func property(name string) set {
	if pairs, ok := posixClasses[name]; ok {
		return ranges(pairs)
	}
	if category, ok := categoryAliases[name]; ok {
		name = category
	}
	for _, prefix := range []string{"", "Is", "gc=", "general_category="} {
		if rest, ok := strings.CutPrefix(name, prefix); ok && unicode.Categories[rest] != nil {
			return fromTable(unicode.Categories[rest])
		}
	}
	for script, table := range unicode.Scripts {
		for _, prefix := range []string{"Is", "sc=", "script="} {
			if rest, ok := strings.CutPrefix(name, prefix); ok && strings.EqualFold(rest, script) {
				return fromTable(table)
			}
		}
	}
	return nil
}

var (
	surrogatesForm = regexp.MustCompile(`^u([dD][89abAB][[:xdigit:]]{2})\\u([dD][c-fC-F][[:xdigit:]]{2})`)
	hexForm        = regexp.MustCompile(`^(?:x([[:xdigit:]]{2})|u([[:xdigit:]]{4})|x\{0*((?:10|[[:xdigit:]])?[[:xdigit:]]{1,4})\})`)
	octalForm      = regexp.MustCompile(`^0([0-3]?[0-7]{1,2})`)
)

// character reads one character, which may be escaped.
func (t *translator) character() (rune, error) {
	if !t.accept(`\`) {
		return t.next(), nil
	}
	if m := t.take(surrogatesForm); m != nil {
		return utf16.DecodeRune(code(m[1], 16), code(m[2], 16)), nil
	}
	if m := t.take(hexForm); m != nil {
		return code(m[1]+m[2]+m[3], 16), nil
	}
	if m := t.take(octalForm); m != nil {
		return code(m[1], 8), nil
	}
	if t.rest == "" {
		return 0, errors.New("it ends in a backslash; double that")
	}
	const letters, controls = "tnrfae", "\t\n\r\f\a\x1b"
	r := t.next()
	switch i := strings.IndexRune(letters, r); {
	case i >= 0:
		return rune(controls[i]), nil
	case r == 'c' && t.rest != "":
		return t.next() ^ 64, nil
	case isAlphanumeric(r):
		return 0, fmt.Errorf(`\%c is not a valid escape here`, r)
	}
	return r, nil
}

func code(digits string, base int) rune {
	n, _ := strconv.ParseInt(digits, base, 32) // the caller matched their form
	return rune(n)
}

func isAlphanumeric(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// folded returns s with its other cases under the i flag, which covers only
// ASCII unless the u flag is set too.
func (t *translator) folded(s span) set {
	result := set{s}
	if !t.has(ignoreCase) {
		return result
	}
	last := rune(unicode.MaxASCII)
	if t.has(unicodeCase) {
		last = unicode.MaxRune
	}
	for _, cased := range unicode.CaseRanges {
		for r := max(s.low, rune(cased.Lo)); r <= min(s.high, rune(cased.Hi), last); r++ {
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				if other <= last && (other < s.low || other > s.high) {
					result = append(result, span{other, other})
				}
			}
		}
	}
	return result.normal()
}
