package filesystem

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(t *testing.T, text string) Path {
	t.Helper()
	p, err := ParsePath(text)
	require.NoError(t, err)
	return p
}

func TestParsePath(t *testing.T) {
	for text, want := range map[string]Path{
		"file:/x":                {"file", "", "/x"},
		"file:///x/":             {"file", "", "/x"},
		"file:////x":             {"file", "", "/x"},
		"file://":                {"file", "", "/"},
		"HDFS://nn:8020":         {"hdfs", "nn:8020", "/"},
		"hdfs://nn//a/./b/../c":  {"hdfs", "nn", "/a/c"},
		"/a b/%20+#x?y=数据/10:00": {"", "", "/a b/%20+#x?y=数据/10:00"},
		"../lib/":                {"", "", "../lib"},
		"./a:b":                  {"", "", "a:b"},
	} {
		assert.Equal(t, want, parse(t, text), text)
	}
	for _, text := range []string{"", "file:x", "a:b", "1a://x", ":/x", "/a\x00"} {
		_, err := ParsePath(text)
		assert.Error(t, err, text)
	}
}

func TestResolve(t *testing.T) {
	for ref, want := range map[string]string{
		"lib/a.jar":      "hdfs://nn/apps/one/lib/a.jar",
		"../two":         "hdfs://nn/apps/two",
		"/data":          "hdfs://nn/data",
		"hdfs:///data":   "hdfs://nn/data",
		"hdfs://other/x": "hdfs://other/x",
		"file:///x":      "file:/x",
	} {
		assert.Equal(t, want, parse(t, "hdfs://nn/apps/one").Resolve(parse(t, ref)).String())
	}
}

func TestContainsGoesByWholeParts(t *testing.T) {
	for other, want := range map[string]bool{
		"hdfs://nn/a": true, "hdfs://NN/a/b": true, "hdfs://nn/ab": false, "hdfs://nn/": false, "hdfs://mm/a": false, "file:/a": false,
	} {
		assert.Equal(t, want, parse(t, "hdfs://nn/a").Contains(parse(t, other)), other)
	}
}

func TestRegistryPrefersTheLongestMount(t *testing.T) {
	var registry Registry
	var chosen string
	backend := func(name string) Backend {
		return func(_ context.Context, user string, _ Path) (FileSystem, error) {
			chosen = name + " as " + user
			return nil, nil
		}
	}
	registry.Register("hdfs", backend("scheme"))
	registry.Mount(parse(t, "hdfs://nn/a"), backend("short"))
	registry.Mount(parse(t, "hdfs://nn/a/b"), backend("long"))
	for text, want := range map[string]string{"hdfs://nn/a/b/c": "long", "hdfs://nn/a/bc": "short", "hdfs://nn/ab": "scheme"} {
		_, err := registry.For(t.Context(), "etl", parse(t, text))
		require.NoError(t, err)
		assert.Equal(t, want+" as etl", chosen)
	}
	_, err := registry.For(t.Context(), "etl", parse(t, "s3a://bucket/x"))
	assert.Equal(t, &UnsupportedSchemeError{Path: parse(t, "s3a://bucket/x"), Supported: []string{"hdfs"}}, err)
}

func FuzzParsePath(f *testing.F) {
	for _, seed := range []string{"hdfs://nn:1/a/../b", "./a:b", "//host", "file:////x", ".."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := ParsePath(text)
		if err != nil {
			return
		}
		stored, err := p.MarshalText()
		require.NoError(t, err)
		var again Path
		require.NoError(t, again.UnmarshalText(stored))
		require.Equal(t, p, again)
		require.Equal(t, p, p.Join("child").Parent())
	})
}

func FuzzParseGlob(f *testing.F) {
	for _, seed := range []string{"/a/{b,c/{d,}}/*", `/[!a-c]\*}`, "{", "[/]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		alternatives, err := parseGlob(text)
		if err != nil {
			return
		}
		require.NotEmpty(t, alternatives)
		require.LessOrEqual(t, len(alternatives), maxAlternatives)
		for _, part := range alternatives[0] {
			require.NotContains(t, part.text, "/")
		}
	})
}
