package javaregex

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// flags is the set of inline flags in force.
type flags uint8

// The flags, in the order of flagLetters.
const (
	ignoreCase flags = 1 << iota
	unixLines
	multiline
	dotAll
	unicodeCase
	comments
	behind // not a flag of Java's, but scoped like one: inside a look-behind

	flagLetters = "idmsux"
)

// translator rewrites a Java pattern for regexp2. Named groups become numbered
// ones, since regexp2 would number them last.
type translator struct {
	rest     string // of the Java pattern
	out      strings.Builder
	flags    flags
	outer    []flags // to restore as each open group closes
	groups   int
	names    map[string]int
	referred int // the highest group in a back-reference
}

// regexp2 matches a look-behind from right to left, so what it commits to differs.
var errAtomicBehind = errors.New("possessive repeats and atomic groups are not supported in a look-behind; use plain ones")

// expandQuotes rewrites \Q...\E as escaped characters.
func expandQuotes(pattern string) string {
	var out strings.Builder
	for {
		i := strings.IndexByte(pattern, '\\')
		if i < 0 || i == len(pattern)-1 {
			return out.String() + pattern
		}
		if pattern[i+1] != 'Q' {
			out.WriteString(pattern[:i+2])
			pattern = pattern[i+2:]
			continue
		}
		out.WriteString(pattern[:i])
		var quoted string
		quoted, pattern, _ = strings.Cut(pattern[i+2:], `\E`)
		for _, r := range quoted {
			out.WriteString(escaped(r))
		}
	}
}

func (t *translator) has(f flags) bool { return t.flags&f != 0 }

func (t *translator) accept(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

// take consumes what form, which is anchored, matches, and returns its groups.
func (t *translator) take(form *regexp.Regexp) []string {
	match := form.FindStringSubmatch(t.rest)
	if match != nil {
		t.rest = t.rest[len(match[0]):]
	}
	return match
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

var (
	commentForm    = regexp.MustCompile(`^(?:[ \t-\r]|#[^\n\r]*)*`)
	repeatForm     = regexp.MustCompile(`^(?:[*+?]|\{\d+(?:,\d*)?\})[?+]?`)
	lookForm       = regexp.MustCompile(`^\?(?:[=!>]|<[=!])`)
	namedGroupForm = regexp.MustCompile(`^\?<([a-zA-Z][a-zA-Z0-9]*)>`)
	flagsForm      = regexp.MustCompile(`^\?([` + flagLetters + `]*)(?:-([` + flagLetters + `]*))?([:)])`)
	namedRefForm   = regexp.MustCompile(`^\\k<([a-zA-Z][a-zA-Z0-9]*)>`)
)

// more skips what the x flag ignores, and reports whether anything is left.
func (t *translator) more() bool {
	if t.has(comments) {
		t.take(commentForm)
	}
	return t.rest != ""
}

func (t *translator) translate() error {
	for t.more() {
		var err error
		switch {
		case t.accept("|"):
			t.out.WriteByte('|')
		case t.accept("("):
			err = t.openGroup()
		default:
			err = t.repeatedAtom()
		}
		if err != nil {
			return err
		}
		if t.out.Len() > maxTranslation {
			return errors.New("it has too many large classes; simplify it")
		}
	}
	if t.referred > t.groups {
		return fmt.Errorf("it refers to group %d, which it does not have", t.referred)
	}
	if len(t.outer) > 0 {
		return errors.New("a group is never closed; add ), or escape the ( with a backslash")
	}
	return nil
}

func (t *translator) openGroup() error {
	if len(t.outer) == maxNesting {
		return fmt.Errorf("groups are nested more than %d deep", maxNesting)
	}
	outer, opening := t.flags, "("
	if !strings.HasPrefix(t.rest, "?") {
		t.groups++
	} else if m := t.take(lookForm); m != nil {
		if opening += m[0]; opening == "(?>" && t.has(behind) {
			return errAtomicBehind
		}
		if strings.HasPrefix(opening, "(?<") {
			t.flags |= behind
		}
	} else if m := t.take(namedGroupForm); m != nil {
		if t.names[m[1]] != 0 {
			return fmt.Errorf("two groups are named %q", m[1])
		}
		t.groups++
		t.names[m[1]] = t.groups
	} else if m := t.take(flagsForm); m != nil {
		t.flags = (t.flags | parseFlags(m[1])) &^ parseFlags(m[2])
		if m[3] == ")" {
			return nil
		}
		opening += "?:"
	} else {
		return fmt.Errorf("(%.3s starts no supported group; the flags are %s", t.rest, flagLetters)
	}
	t.outer = append(t.outer, outer)
	t.out.WriteString(opening)
	return nil
}

func parseFlags(letters string) (f flags) {
	for _, letter := range letters {
		f |= 1 << strings.IndexRune(flagLetters, letter)
	}
	return f
}

func (t *translator) repeatedAtom() error {
	atom, err := t.atom()
	if err != nil {
		return err
	}
	t.out.WriteString(atom)
	if t.more() {
		if m := t.take(repeatForm); m != nil {
			if t.has(behind) && len(m[0]) > 1 && strings.HasSuffix(m[0], "+") {
				return errAtomicBehind
			}
			t.out.WriteString(m[0])
		}
	}
	return nil
}

// atom translates one thing that can be repeated, or the end of a group.
func (t *translator) atom() (string, error) {
	switch {
	case t.accept(")"):
		last := len(t.outer) - 1
		if last < 0 {
			return "", errors.New("a ) closes no group; escape it with a backslash")
		}
		t.flags, t.outer = t.outer[last], t.outer[:last]
		return ")", nil
	case strings.IndexByte("*+?{", t.rest[0]) >= 0:
		return "", fmt.Errorf("%c is not a valid repeat here; for the character itself, escape it with a backslash", t.rest[0])
	case t.accept("["):
		class, err := t.class(1)
		return class.String(), err
	case t.accept("."):
		if t.has(dotAll) {
			return set{}.complement().String(), nil
		}
		return t.lineEnds().complement().String(), nil
	}
	if anchor := t.anchor(); anchor != "" {
		return "(?:" + anchor + ")", nil
	}
	if reference, err := t.backReference(); reference != "" || err != nil {
		return reference, err
	}
	if class, ok, err := t.namedClass(); ok {
		return class.String(), err
	}
	r, err := t.character()
	return t.folded(span{r, r}).String(), err
}

func (t *translator) lineEnds() set {
	if t.has(unixLines) {
		return ranges("\n\n")
	}
	return ranges("\n\n\r\r\u0085\u0085\u2028\u2029")
}

// anchor translates an anchor or \R, if one is next.
func (t *translator) anchor() string {
	const word = `[\p{L}\p{Nd}\p{Mn}_]` // wider than \w, as in Java 8
	ends := t.lineEnds().String()
	lineEnd, outsideCRLF := `(?:\r\n|`+ends+`)`, `(?!(?<=\r)\n)`
	if t.has(unixLines) {
		lineEnd, outsideCRLF = ends, ""
	}
	switch {
	case t.has(multiline) && t.accept("^"):
		return `(?!\z)(?:\A|(?<=` + ends + `))` + outsideCRLF
	case t.has(multiline) && t.accept("$"):
		return `(?=` + ends + `|\z)` + outsideCRLF
	case t.accept("^"), t.accept(`\A`):
		return `\A`
	case t.accept("$"), t.accept(`\Z`):
		return `(?=` + lineEnd + `?\z)` + outsideCRLF
	case t.accept(`\z`):
		return `\z`
	case t.accept(`\G`):
		return `\G`
	case t.accept(`\b`):
		return `(?<=` + word + `)(?!` + word + `)|(?<!` + word + `)(?=` + word + `)`
	case t.accept(`\B`):
		return `(?<=` + word + `)(?=` + word + `)|(?<!` + word + `)(?!` + word + `)`
	case t.accept(`\R`):
		return `(?>\r\n|` + shorthands['v'].String() + `)`
	}
	return ""
}

// backReference translates \1 or \k<name>, if one is next.
func (t *translator) backReference() (string, error) {
	var group int
	if m := t.take(namedRefForm); m != nil {
		if group = t.names[m[1]]; group == 0 {
			return "", fmt.Errorf("there is no group named %q", m[1])
		}
	} else if len(t.rest) > 1 && t.rest[0] == '\\' && isDigit(t.rest[1]) && t.rest[1] != '0' {
		group, t.rest = groupNumber(t.rest[1:], t.groups)
	} else {
		return "", nil
	}
	t.referred = max(t.referred, group)
	if t.has(ignoreCase) {
		return fmt.Sprintf(`(?i:\%d)`, group), nil
	}
	return fmt.Sprintf(`(?:\%d)`, group), nil
}
