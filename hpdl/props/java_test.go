package props_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"howdah/hpdl/props"
)

type values = map[string]string

func parse(t require.TestingT, src string) *props.Set {
	s, err := props.ParseProperties("job.properties", []byte(src))
	require.NoError(t, err)
	return s
}

func TestPropertiesReadAsInJava(t *testing.T) {
	for src, want := range map[string]values{
		"a=1\nb:2\rc 3\r\n d \t= \f4 ": {"a": "1", "b": "2", "c": "3", "d": "4 "},
		"a\nb=\nc = = 1\n=2":           {"a": "", "b": "", "c": "= 1", "": "2"},
		"a=1\na=":                      {"a": ""},
		"# a=1\\\nb=2\n  ! c\nd=#3":    {"b": "2", "d": "#3"},
		"a=1,\\\r\n   2,\\\r\n\t#3":    {"a": "1,2,#3"},
		"a=1\\\n\nb=2\\":               {"a": "1", "b": "2"},
		"a=1\\\\\nb=2":                 {"a": `1\`, "b": "2"},
		`a\ b\=c\:=\ \t\n\r\f\q\é`:     {"a b=c:": " \t\n\r\fqé"},
		`a=\u00e9\uD83D\ude00装`:        {"a": "é😀装"},
		"a=\\u00\\\n  e9":              {"a": "é"},
		`a=\ud83d`:                     {"a": "\uFFFD"},
	} {
		assert.Equal(t, want, parse(t, src).Map(), "%q", src)
	}
}

func TestPropertiesHonourAByteOrderMark(t *testing.T) {
	for _, e := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
		src, err := e.NewEncoder().String("a=装\r\n")
		require.NoError(t, err)
		assert.Equal(t, values{"a": "装"}, parse(t, src).Map())
	}
}

func TestEachValueKnowsItsLine(t *testing.T) {
	var got []string
	for _, value := range parse(t, "# c\r\n\r\né = 1\\\r\n 2\r\n  b=\\\r\n3\rc=4").All() {
		got = append(got, value.Pos.String())
	}
	assert.Equal(t, []string{"job.properties:3:5", "job.properties:5:3", "job.properties:7:3"}, got)
}

func TestPropertiesFaults(t *testing.T) {
	for src, want := range map[string]string{
		"a=1\nb=x\\\n  C:\\users": `f:3:5: \u must be followed by four hexadecimal digits`,
		`a=\u12`:                  `f:1:3: \u must`,
		"a=1\nb=caf\xe9":          "f:2:6: the byte 0xE9 is not valid UTF-8",
	} {
		_, err := props.ParseProperties("f", []byte(src))
		assert.ErrorContains(t, err, want)
	}
}

func TestOutputNeedNotBeUTF8(t *testing.T) {
	s, err := props.ParseOutput([]byte("\xff\xfe noise\nname=caf\xe9\nrows=3"))
	require.NoError(t, err)
	assert.Equal(t, "caf\uFFFD", s.Get("name"))
	assert.Equal(t, "3", s.Get("rows"))
}

func TestPropertiesAreWrittenInASCII(t *testing.T) {
	s := set("a b", " x=y\n", "#é", `😀\`)
	assert.Equal(t, `a\ b=\ x\=y\n`+"\n"+`\#\u00E9=\uD83D\uDE00\\`+"\n", s.Properties())
}

func FuzzParseProperties(f *testing.F) {
	f.Add([]byte("# c\na\\ b = 1\\\r\n  \\u00e9\\t\n!\n=\\"))
	f.Fuzz(func(t *testing.T, src []byte) {
		if s, err := props.ParseProperties("f", src); err == nil {
			require.Equal(t, s.Map(), parse(t, s.Properties()).Map())
		}
	})
}
