package javaregex

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func replace(text, pattern, replacement string) (string, error) {
	re, err := Compile(pattern)
	if err != nil {
		return "", err
	}
	return re.ReplaceAll(text, replacement, 1<<16)
}

func TestReplaceAllGivesJavasAnswer(t *testing.T) {
	for _, c := range []struct{ text, pattern, replacement, want string }{
		{"1999-12", `(\d+)-(\d+)`, "$2/$1", "12/1999"},
		{"ab", `x*`, "-", "-a-b-"},
		{"aab", `a*`, "-", "--b-"},
		{"ab", `(?<first>a)(b)`, "$2${first}$1", "baa"},
		{"a", `(a)`, `$10\$`, "a0$"},
		{"b", `(a)?b`, "[$1]", "[]"},
		{"a", `b`, "$", "a"},
		{"abcé", `[a-z&&[^b]]`, "_", "_b_é"},
		{"aé1", `\p{Alpha}`, "_", "_é1"},
		{"aé数1", `\p{L}`, "_", "___1"},
		{"a数", `\p{IsHan}`, "_", "a_"},
		{"aé ٣", `\w|\d`, "_", "_é ٣"},
		{"aAéÉ", `(?i)[aé]`, "_", "___É"},
		{"aAéÉ", `(?iu)[aé]`, "_", "____"},
		{"AB Ab", `((?i)a)b`, "_", "AB _"},
		{"aA", `(?i)(?<x>a)\k<x>`, "_", "_"},
		{"a\r\nb", `.`, "_", "_\r\n_"},
		{"a\r\nb", `(?s).`, "_", "____"},
		{"a\rb", `(?d).`, "_", "___"},
		{"a\r\n", `$`, "!", "a!\r\n!"},
		{"a\r\nb\n", `(?m)^`, ">", ">a\r\n>b\n"},
		{"a\r\nb", `\R`, " ", "a b"},
		{"é a", `\b`, "|", "|é| |a|"},
		{"a.b*", `\Q.b*\E`, "", "a"},
		{"aaa", `a*+a`, "_", "aaa"},
		{"a1b1", `(?<=a)1`, "", "ab1"},
		{"ab", "(?x) a # first\n b", "_", "_"},
		{"]-.", `[]\w-.]`, "_", "___"},
		{"ABC\t😀", `\x41\u0042\0103\cI\uD83D\uDE00`, "_", "_"},
	} {
		got, err := replace(c.text, c.pattern, c.replacement)
		require.NoError(t, err, c.pattern)
		assert.Equal(t, c.want, got, c.pattern)
	}
}

func TestBadPatternsAreExplained(t *testing.T) {
	for pattern, want := range map[string]string{
		`(`: "never closed", `)`: "closes no group", `[a`: "never closed", `*`: "not a valid repeat",
		`a{x}`: "not a valid repeat", `\`: "ends in a backslash", `\y`: "not a valid escape",
		`[z-a]`: "backwards", `\1`: "refers to group 1", `(?<n>a)(?<n>b)`: "two groups", `[a&&]`: "both sides",
		`(?U)a`: "no supported group", `\p{InGreek}`: "not supported", `[^a[b]]`: "different Javas",
		`(?<=a?+)`: "look-behind", `(?<=(?>a))`: "look-behind",
		strings.Repeat("(", maxNesting+1): "nested",
		strings.Repeat("[", maxNesting+1): "nested",
		strings.Repeat("a", maxPattern+1): "longer than",
		strings.Repeat(`\pL`, 1000):       "too many large classes",
	} {
		_, err := Compile(pattern)
		assert.ErrorContains(t, err, want)
	}
}

func TestBadReplacementsAreExplained(t *testing.T) {
	for replacement, want := range map[string]string{
		`$`: "ends in $", `\`: `ends in \`, `$1`: "no group 1", `${x}`: "no group named", `$x`: "followed by a group",
		strings.Repeat("$0", 1<<17): "longer than",
	} {
		_, err := replace("a", "a", replacement)
		assert.ErrorContains(t, err, want)
	}
}

func TestSplitGivesJavasAnswer(t *testing.T) {
	for _, c := range []struct {
		text, pattern string
		want          []string
	}{
		{"", ",", []string{""}},
		{",,", ",", []string{}},
		{",a,,b,,", ",", []string{"", "a", "", "b"}},
		{"a|b", "|", []string{"a", "|", "b"}},
	} {
		re, err := Compile(c.pattern)
		require.NoError(t, err)
		got, err := re.Split(c.text)
		require.NoError(t, err)
		assert.Equal(t, c.want, got)
	}
}

func TestRunawayMatchGivesUp(t *testing.T) {
	re, err := Compile(`^(a+)+\1$`)
	require.NoError(t, err)
	require.Equal(t, matchTimeout, re.re.MatchTimeout)
	re.re.MatchTimeout = time.Millisecond
	_, err = re.Split(strings.Repeat("a", 80) + "!")
	assert.ErrorIs(t, err, ErrTooCostly)
}

func TestQuotedPatternIsPlainText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		letters := rapid.SampledFrom([]rune("a.*[(\\$é😀\n"))
		text := rapid.StringOf(letters).Draw(t, "text")
		old := rapid.StringOfN(letters, 1, 3, -1).Draw(t, "old")
		got, err := replace(text, `\Q`+old+`\E`, "_")
		require.NoError(t, err)
		assert.Equal(t, strings.ReplaceAll(text, old, "_"), got)
	})
}

func FuzzCompile(f *testing.F) {
	f.Add(`(?i)(?<n>[a-z&&[^b]]+?)\k<n>|\Q.\E\p{L}{1,2}$`, `${n}\$$1`)
	f.Fuzz(func(t *testing.T, pattern, replacement string) {
		const text = "aab.é\r\n"
		if got, err := replace(text, pattern, "$0"); err == nil {
			assert.Equal(t, text, got)
		}
		got, _ := replace(text, pattern, replacement)
		assert.LessOrEqual(t, len(got), 1<<16)
	})
}
