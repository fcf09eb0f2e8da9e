package props_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl"
	"howdah/hpdl/props"
)

const sampleXML = `<configuration>
  <property><name> a </name><value>first</value><final>true</final></property>
  <configuration><property><name>a</name><value> last </value><source>core-site.xml</source></property></configuration>
  <property><name>a</name><value/></property>
  <property><name>blank</name><value/></property>
  <property><name>space</name><value> </value></property>
  <property><name>valueless</name></property>
  <property><value>nameless</value></property>
</configuration>`

func TestParseXML(t *testing.T) {
	s, err := props.ParseXML("f", []byte(sampleXML))
	require.NoError(t, err)
	assert.Equal(t, values{"a": "last", "blank": "", "space": ""}, s.Map())
	a, _ := s.Lookup("a")
	assert.Equal(t, "f:3:50", a.Pos.String())
}

func TestJobXMLKeepsBlanks(t *testing.T) {
	s, err := props.ParseUntrimmedXML("f", []byte(sampleXML))
	require.NoError(t, err)
	assert.Equal(t, values{"a": " last ", "blank": "", "space": " "}, s.Map())
}

func TestParseXMLRefuses(t *testing.T) {
	for src, want := range map[string]string{
		`<properties/>`:                          "must be <configuration>",
		`<configuration><prop/></configuration>`: "f:1:16: <configuration> holds only <property>",
		`<configuration><xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="x"/></configuration>`: "XInclude",
		`<!DOCTYPE configuration><configuration/>`:                                                         "DOCTYPE",
	} {
		_, err := props.ParseXML("f", []byte(src))
		assert.ErrorContains(t, err, want)
	}
}

func TestSourcesCarryLinesThroughXML(t *testing.T) {
	s := parse(t, "\na=<&>")
	plain, err := s.XML()
	require.NoError(t, err)
	assert.NotContains(t, plain, "source")

	xml, err := s.XMLWithSources()
	require.NoError(t, err)
	back, err := props.ParseXML("request", []byte(xml))
	require.NoError(t, err)
	a, _ := back.Lookup("a")
	assert.Equal(t, hpdl.Text{Value: "<&>", Pos: hpdl.Pos{File: "job.properties", Line: 2}}, a)
}

func TestXMLCannotCarryControlCharacters(t *testing.T) {
	_, err := parse(t, `separator=\u0001`).XML()
	assert.ErrorContains(t, err, `job.properties:1:11: the value of property "separator" holds the character U+0001`)
}

func FuzzParseXML(f *testing.F) {
	f.Add([]byte(sampleXML))
	f.Fuzz(func(t *testing.T, src []byte) {
		s, err := props.ParseUntrimmedXML("f", src)
		if err != nil {
			return
		}
		xml, err := s.XMLWithSources()
		require.NoError(t, err)
		back, err := props.ParseUntrimmedXML("f", []byte(xml))
		require.NoError(t, err)
		require.Equal(t, s.Map(), back.Map())
	})
}
