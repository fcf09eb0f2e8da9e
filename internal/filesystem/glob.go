package filesystem

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	// MaxGlobMatches is Oozie's limit on the paths that one pattern may match.
	MaxGlobMatches = 50_000

	// Braces multiply, so their expansion has limits of its own.
	maxAlternatives = 100_000
	maxBraceDepth   = 32
	maxExpandedSize = 32 << 20
)

// PatternError is a malformed glob.
type PatternError struct {
	Pattern Path
	Problem string
}

func (e *PatternError) Error() string {
	return fmt.Sprintf("bad pattern %s: %s; put a backslash before a character that is meant literally", e.Pattern, e.Problem)
}

// TooManyMatchesError is a glob that matches more than MaxGlobMatches paths.
type TooManyMatchesError struct {
	Pattern Path
}

func (e *TooManyMatchesError) Error() string {
	return fmt.Sprintf("%s matches more than %d paths; narrow the pattern", e.Pattern, MaxGlobMatches)
}

// Glob returns what matches pattern, as Lstat describes it, sorted by name and without repeats.
// No match is not an error.
//
// The syntax is Hadoop's: '*', '?', "[a-c]", "[^a]" and "[!a]" within one part of the path, hidden
// files included; "{a,b/c}", which may nest; and a backslash to make the next character plain.
func Glob(ctx context.Context, fsys FileSystem, pattern Path) ([]Info, error) {
	alternatives, err := parseGlob(pattern.name)
	if err != nil {
		return nil, &PatternError{Pattern: pattern, Problem: err.Error()}
	}
	g := globber{fsys: fsys, pattern: pattern, found: map[string]Info{}}
	if len(alternatives) > 1 {
		g.listings = map[Path][]Info{}
	}
	for _, parts := range alternatives {
		if err := g.walk(ctx, pattern.Root(), parts); err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(g.found), func(a, b Info) int {
		return strings.Compare(a.Path.name, b.Path.name)
	}), nil
}

type globber struct {
	fsys    FileSystem
	pattern Path
	found   map[string]Info
	// listings spares alternatives from listing one folder again; it is nil if there is only one.
	listings map[Path][]Info
}

func (g *globber) walk(ctx context.Context, at Path, parts []globPart) error {
	for len(parts) > 0 && !parts[0].wild {
		at, parts = at.Join(parts[0].text), parts[1:]
	}
	if len(parts) == 0 {
		info, err := g.fsys.Lstat(ctx, at)
		if err != nil {
			return ignoreAbsent(err)
		}
		return g.add(info)
	}
	entries, err := g.list(ctx, at)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		switch {
		case !doublestar.MatchUnvalidated(parts[0].text, entry.Path.Base()):
		case len(parts) == 1:
			err = g.add(entry)
		case entry.IsDir() || entry.IsLink():
			err = g.walk(ctx, entry.Path, parts[1:])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *globber) list(ctx context.Context, dir Path) ([]Info, error) {
	if entries, ok := g.listings[dir]; ok {
		return entries, ctx.Err()
	}
	entries, err := g.fsys.List(ctx, dir)
	if g.listings != nil {
		g.listings[dir] = entries
	}
	return entries, ignoreAbsent(err)
}

func (g *globber) add(info Info) error {
	g.found[info.Path.name] = info
	if len(g.found) > MaxGlobMatches {
		return &TooManyMatchesError{Pattern: g.pattern}
	}
	return nil
}

func ignoreAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrNotDir) {
		return nil
	}
	return err
}
