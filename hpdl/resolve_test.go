package hpdl_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"howdah/hpdl"
)

func text(s string) hpdl.Text { return hpdl.Text{Value: s} }

// withDefaults gives the node of an action, and defaults that have every part.
func withDefaults(t require.TestingT, body string) (*hpdl.Node, hpdl.Defaults) {
	w := mustParse(t, app("1.0", `<global><job-tracker>rm</job-tracker><name-node>nn</name-node>
		<launcher><queue>global</queue><vcores>2</vcores></launcher><job-xml>g.xml</job-xml><job-xml>both.xml</job-xml>`+
		config("a", "global", "b", "global", "oozie.launcher.vcores", "1")+`</global>`+step(body)))
	return w.Node("a"), w.Global.Over(hpdl.Defaults{ConfigDefault: hpdl.Configuration{
		{Name: text("b"), Value: text("file")}, {Name: text("c"), Value: text("file")}}})
}

func resolved(t require.TestingT, body string, eval func(hpdl.Field) (string, error)) hpdl.Body {
	n, d := withDefaults(t, body)
	xml, err := n.Resolve(d, eval)
	require.NoError(t, err)
	parsed, err := hpdl.ParseAction(xml)
	require.NoError(t, err)
	return parsed
}

func TestResolveWritesStandAloneXML(t *testing.T) {
	w := mustParse(t, `<o:workflow-app xmlns:o="uri:oozie:workflow:1.0" xmlns="uri:oozie:workflow:1.0" name="w">`+cluster+
		step(`<o:java>`+config("k", "${x}")+`<main-class> M<!-- ${no} -->ain </main-class><arg><![CDATA[${x} &]]></arg><capture-output/></o:java>`)+
		`</o:workflow-app>`)
	xml, err := w.Node("a").Resolve(w.Global, func(f hpdl.Field) (string, error) { return strings.ReplaceAll(f.Value, "${x}", "<b/>"), nil })
	require.NoError(t, err)
	assert.Equal(t, `<java xmlns="uri:oozie:workflow:1.0">
  <job-tracker>rm</job-tracker>
  <name-node>nn</name-node>
  <configuration>
    <property>
      <name>k</name>
      <value>&lt;b/&gt;</value>
    </property>
  </configuration>
  <main-class>Main</main-class>
  <arg>&lt;b/&gt; &amp;</arg>
  <capture-output/>
</java>`, xml)
}

func TestLauncherActionTakesEveryDefault(t *testing.T) {
	got := resolved(t, shell("1.0", `<name-node>own</name-node><launcher><queue>own</queue><view-acl>x</view-acl></launcher>
		<job-xml>both.xml</job-xml>`+config("a", "own", "b", " ", "oozie.launcher.view.acl", "y")+`<exec/>`), asWritten).(*hpdl.Shell)
	assert.Equal(t, []string{"rm", "own"}, []string{got.ResourceManager.Value, got.NameNode.Value})
	assert.Equal(t, []string{"g.xml", "both.xml"}, hpdl.Values(got.JobXML))
	assert.ElementsMatch(t, []string{"a=own", "b=global", "c=file", "oozie.launcher.vcores=2", "oozie.launcher.queue=own",
		"oozie.launcher.view.acl=y"}, pairs(got.Configuration))
}

func TestOtherActionsTakeFewerDefaults(t *testing.T) {
	values := func(body string) []string {
		n, d := withDefaults(t, body)
		var all []string
		for _, f := range n.Fields(d) {
			all = append(all, f.Value)
		}
		return all
	}
	fs := values(`<fs/>`)
	assert.Subset(t, fs, []string{"nn", "g.xml", "global", "file"})
	assert.NotContains(t, fs, "rm")
	sub := values(`<sub-workflow><app-path>p</app-path></sub-workflow>`)
	assert.Subset(t, sub, []string{"nn", "rm", "global"})
	assert.NotContains(t, sub, "file")
	assert.Equal(t, []string{"h", "c"}, values(`<ssh xmlns="uri:oozie:ssh-action:0.2"><host>h</host><command>c</command></ssh>`))
	assert.Equal(t, []string{"t"}, values(`<email xmlns="uri:oozie:email-action:0.2"><to>t</to><subject/><body/></email>`))
	assert.Empty(t, values(`<report xmlns="urn:acme"/>`))
}

func TestChildGlobalLiesOverItsParentsAfterJSON(t *testing.T) {
	_, parent := withDefaults(t, `<fs/>`)
	data, err := json.Marshal(parent)
	require.NoError(t, err)
	var inherited hpdl.Defaults
	require.NoError(t, json.Unmarshal(data, &inherited))
	assert.Equal(t, parent, inherited)

	child := mustParse(t, app("1.0", `<global><resource-manager>own</resource-manager><job-xml>g.xml</job-xml>`+config("a", "child")+`</global>`+step(`<fs/>`)))
	got := child.Global.Over(inherited)
	assert.Equal(t, []string{"own", "nn", "child", "global"},
		hpdl.Values([]hpdl.Text{got.ResourceManager, got.NameNode, got.Configuration.Get("a"), got.Configuration.Get("b")}))
	assert.False(t, got.JobTracker)
	assert.Equal(t, []string{"both.xml", "g.xml"}, hpdl.Values(got.JobXML))
}

func TestEvalKnowsWhereItIs(t *testing.T) {
	w := mustParse(t, app("1.0", step(shell("1.0", "<prepare>\n<delete path='${d}'/></prepare>"+config("k", "${v}")+`<exec/>`))))
	fields := w.Node("a").Fields(hpdl.Defaults{})
	require.Len(t, fields, 3)
	assert.Equal(t, hpdl.Field{Text: hpdl.Text{Value: "${d}", Pos: hpdl.Pos{File: "workflow.xml", Line: 2, Column: 15}},
		Parent: "prepare", Element: "delete", Attribute: "path"}, fields[0])
	assert.Equal(t, "k", fields[2].Property)
}

func TestResolveFails(t *testing.T) {
	n, d := withDefaults(t, "<fs>\n\n\n<mkdir path='${x}'/></fs>")
	resolveTo := func(value string, err error) error {
		_, failed := n.Resolve(d, func(f hpdl.Field) (string, error) {
			if f.Attribute == "path" {
				return value, err
			}
			return f.Value, nil
		})
		return failed
	}
	undefined := errors.New("undefined")
	assert.ErrorIs(t, resolveTo("", undefined), undefined)
	assert.ErrorContains(t, resolveTo("a\x1b", nil), "workflow.xml:5:14: the value of path in <mkdir> holds the character U+001B")
	assert.ErrorContains(t, resolveTo("a\xff", nil), "the byte 0xFF")
}

func TestAnyValueRoundTrips(t *testing.T) {
	values := rapid.StringOf(rapid.RuneFrom([]rune("a \t\r\n<>&\"']é\uFFFD😀\u0085\u2028")))
	for seed := range 300 {
		value := values.Example(seed)
		got := resolved(t, `<report xmlns="urn:acme" xmlns:x="urn:x" k="?" x:j="?"><x:line>?</x:line></report>`,
			func(hpdl.Field) (string, error) { return value, nil }).(*hpdl.Custom).Element
		require.Equal(t, value, got.Attr("k").Value)
		require.Equal(t, value, got.Child("line").Text().Value)
		require.Equal(t, "urn:x", got.Child("line").Namespace())
	}
}

func TestResolveLeavesTheModelAlone(t *testing.T) {
	n, d := withDefaults(t, shell("1.0", config("a", "1")+`<exec>e</exec>`))
	before := n.Fields(d)
	_, err := n.Resolve(d, func(hpdl.Field) (string, error) { return "changed", nil })
	require.NoError(t, err)
	assert.Equal(t, before, n.Fields(d))
}

func BenchmarkResolveAndParseAction(b *testing.B) {
	w := mustParse(b, app("1.0", cluster+step(shell("1.0", config("a", "1", "b", "2")+`<exec>run.sh</exec><argument>x</argument><file>run.sh</file>`))))
	for b.Loop() {
		xml, err := w.Node("a").Resolve(w.Global, asWritten)
		require.NoError(b, err)
		_, err = hpdl.ParseAction(xml)
		require.NoError(b, err)
	}
}
