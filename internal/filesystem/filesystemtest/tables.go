package filesystemtest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/filesystem"
)

func testRename(t *testing.T, factory Factory) {
	const before = "a dir/b full/dir/ void/"
	for _, c := range []struct {
		source, target, after string
		refused               filesystem.RenameReason
	}{
		{"a", "c", "c dir/b full/dir/ void/", ""},
		{"a", "dir", "dir/a dir/b full/dir/ void/", ""},
		{"dir", "void", "a full/dir/ void/dir/b", ""},
		{"dir", "dir2", "a dir2/b full/dir/ void/", ""},
		{"a", "a", before, ""},
		{"dir/b", "dir", before, ""},
		{"a", "dir/b", before, filesystem.TargetExists},
		{"dir", "a", before, filesystem.TargetExists},
		{"dir", "full", before, filesystem.TargetExists},
		{"a", "no/parent", before, filesystem.ParentMissing},
		{"a", "dir/b/x", before, filesystem.ParentMissing},
		{"dir", "dir/inside", before, filesystem.TargetInSource},
		{"dir", "dir", before, filesystem.TargetInSource},
		{"none", "x", before, filesystem.SourceMissing},
	} {
		t.Run(c.source+" to "+c.target, func(t *testing.T) {
			f := newFixture(t, factory)
			f.fill(strings.Fields(before)...)
			var want error
			if c.refused != "" {
				want = &filesystem.RenameError{Source: f.at(c.source), Target: f.at(c.target), Reason: c.refused}
			}
			assert.Equal(t, want, f.fsys.Rename(f.ctx, f.at(c.source), f.at(c.target)))
			assert.Equal(t, strings.Fields(c.after), f.leaves(""))
		})
	}
}

func testGlob(t *testing.T, factory Factory) {
	f := newFixture(t, factory)
	f.fill("2023/a.csv", "2024/a.csv", "2024/b.txt", "2024/.hidden", "keep", "odd/st*r", "odd/star", "odd/{x}", "odd/a,b", "odd/数")
	for pattern, want := range map[string]string{
		"keep":                 "keep",
		"none/*":               "",
		"keep/*":               "",
		"2024/*":               "2024/.hidden 2024/a.csv 2024/b.txt",
		"*/a.csv":              "2023/a.csv 2024/a.csv",
		"**":                   "2023 2024 keep odd",
		"202?/?.txt":           "2024/b.txt",
		"202[0-3]":             "2023",
		"202[^3]":              "2024",
		"202[!4]":              "2023",
		"{keep,2024/b.txt}":    "2024/b.txt keep",
		"{keep,20{23/*,25}}":   "2023/a.csv keep",
		"{keep,k*,kee{p,}}":    "keep",
		`odd/st\*r`:            "odd/st*r",
		`odd/s?\*r`:            "odd/st*r",
		`odd/\{x\}`:            "odd/{x}",
		`odd/*}`:               "odd/{x}",
		`odd/{a[,]b,[{]x\},?}`: "odd/a,b odd/{x} odd/数",
	} {
		matches, err := filesystem.Glob(f.ctx, f.fsys, f.at(pattern))
		require.NoError(t, err, pattern)
		var got []string
		for _, match := range matches {
			got = append(got, strings.TrimPrefix(match.Path.String(), f.root.String()+"/"))
		}
		assert.Equal(t, want, strings.Join(got, " "), pattern)
	}
	for _, pattern := range []string{"202[", "none/[]", "{a,b", `a\`, strings.Repeat("{a,b}", 40), strings.Repeat("{", 1000)} {
		_, err := filesystem.Glob(f.ctx, f.fsys, f.at(pattern))
		assert.IsType(t, &filesystem.PatternError{}, err, pattern)
	}
}
