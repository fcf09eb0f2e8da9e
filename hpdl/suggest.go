package hpdl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxSuggested bounds the length of a name that is compared, as comparing is quadratic.
const maxSuggested = 256

// Nearest returns the candidate of which name is most likely a misspelling, or "" if none is
// close. Of two that are equally close, it takes the earlier.
func Nearest(name string, candidates []string) string {
	if len(name) > maxSuggested {
		return ""
	}
	lower := strings.ToLower(name)
	allowed := min(3, 1+len(name)/4)
	nearest := ""
	for _, c := range candidates {
		if c == name || len(c) > len(name)+allowed || len(c) < len(name)-allowed {
			continue
		}
		// A name of which nothing is left was not misspelt.
		if d := distance(lower, strings.ToLower(c)); d <= allowed && d < len(name) {
			nearest, allowed = c, d-1
		}
	}
	return nearest
}

// distance counts edits. Two letters that changed places count as one, or "edn" would not find "end".
func distance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b)))) {
		return 1
	}
	return d
}

// DidYouMean returns the end of a message, `; did you mean "cleanup"?`, or "" if no candidate is close.
func DidYouMean(name string, candidates []string) string {
	if nearest := Nearest(name, candidates); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}
