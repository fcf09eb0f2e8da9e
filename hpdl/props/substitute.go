package props

import (
	"regexp"

	"howdah/hpdl"
)

const (
	// maxSubstitutions is Oozie's limit. It counts substitutions in one value, not their nesting,
	// and the one that reaches it is refused.
	maxSubstitutions = 20
	// maxGrowth bounds the bytes that substitution adds to one value, and to all of a Set.
	maxGrowth = 16 << 20
)

var reference = regexp.MustCompile(`\$\{[^}$ ]+\}`)

// Substitute replaces ${name} in value as Oozie's XConfiguration does. It always takes the leftmost
// reference, also in text that it put in, and stops at the first name that is unset, leaving the
// rest as written. The error, if any, is an hpdl.Diagnostic at the value's position.
func (s *Set) Substitute(value hpdl.Text) (string, error) {
	return s.substitute(value, "this value", maxGrowth)
}

// Resolve returns a new Set in which every value has been through Substitute. The error, if any,
// is an hpdl.Diagnostic.
func (s *Set) Resolve() (*Set, error) {
	resolved, room := s.Clone(), maxGrowth
	for name, value := range s.All() {
		text, err := s.substitute(value, "property "+name, room)
		if err != nil {
			return nil, err
		}
		if text != value.Value {
			room -= len(text) - len(value.Value)
			resolved.PutText(name, hpdl.Text{Value: text, Pos: value.Pos})
		}
	}
	return resolved, nil
}

// substitute may add up to room bytes. Its errors call the value what.
func (s *Set) substitute(value hpdl.Text, what string, room int) (string, error) {
	text := value.Value
	var name string
	for range maxSubstitutions {
		at := reference.FindStringIndex(text)
		if at == nil {
			return text, nil
		}
		name = text[at[0]+len("${") : at[1]-len("}")]
		if !s.Has(name) {
			return text, nil
		}
		text = text[:at[0]] + s.Get(name) + text[at[1]:]
		if len(text)-len(value.Value) > room {
			return "", hpdl.Errorf(hpdl.CodeSubstitutionSize, value.Pos,
				"with ${%s} in %s, substitution adds more than the limit of %d MiB; pass large values in a file", name, what, maxGrowth>>20)
		}
	}
	return "", hpdl.Errorf(hpdl.CodeSubstitutionDepth, value.Pos,
		"%s needs more than %d substitutions, and had got to ${%s}; look for a property that refers to itself, or use fewer references",
		what, maxSubstitutions-1, name)
}
