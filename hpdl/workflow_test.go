package hpdl_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl"
)

const sampleWorkflow = `<workflow-app xmlns="uri:oozie:workflow:0.5" xmlns:sla="uri:oozie:sla:0.2" name="load-${env}"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="a b">
  <parameters>
    <property><name>env</name></property>
    <property><name>queue</name><value> default </value></property>
  </parameters>
  <global><job-tracker>${rm}</job-tracker><name-node>${nn}</name-node></global>
  <credentials>
    <credential name="hive" type="hcat"><property><name>uri</name><value>thrift://m</value></property></credential>
  </credentials>
  <start to="pick"/>
  <decision name="pick"><switch><case to="split"> ${go} </case><default to="end"/></switch></decision>
  <fork name="split"><path start="load"/><path start="both"/></fork>
  <action name="load" cred="hive" retry-max="${n}">
    <shell xmlns="uri:oozie:shell-action:0.3"><exec>load.sh</exec></shell>
    <ok to="both"/><error to="fail"/>
    <sla:info><sla:nominal-time>${t}</sla:nominal-time><sla:should-end>30</sla:should-end></sla:info>
  </action>
  <join name="both" to="end"/>
  <kill name="fail"><message> it failed </message></kill>
  <end name="end"/>
</workflow-app>`

func TestParseWorkflowBuildsTheModel(t *testing.T) {
	w, diags := parse(sampleWorkflow)
	require.Empty(t, diags)
	require.Empty(t, w.CheckForkJoin())

	assert.Equal(t, "0.5", w.Version)
	assert.Equal(t, "load-${env}", w.Name.Value)
	assert.False(t, w.Parameters[0].Default.Present())
	assert.Equal(t, "default", w.Parameters[1].Default.Value)
	assert.Equal(t, "${rm}", w.Global.ResourceManager.Value)
	assert.Equal(t, []string{"uri=thrift://m"}, pairs(w.Credentials[0].Properties))

	graph := map[string][]string{}
	for _, n := range w.Nodes {
		assert.Same(t, n, w.Node(n.Name))
		graph[string(n.Kind)+" "+n.Name] = hpdl.Values(n.Transitions())
	}
	assert.Equal(t, map[string][]string{
		"start :start:": {"pick"}, "decision pick": {"split", "end"}, "fork split": {"load", "both"},
		"action load": {"both", "fail"}, "join both": {"end"}, "kill fail": nil, "end end": nil,
	}, graph)
	assert.Equal(t, "${go}", w.Node("pick").Fields(w.Global)[0].Value)
	assert.Equal(t, " it failed ", w.Node("fail").Fields(w.Global)[0].Value)

	load := w.Node("load").Action
	assert.Equal(t, []string{"shell", "hive", "${n}", "30"}, []string{load.Type, load.Cred.Value, load.RetryMax.Value, load.SLA.ShouldEnd.Value})
	assert.Equal(t, "workflow.xml:15:53", load.Body.(*hpdl.Shell).Exec.Pos.String())
}

func shell(version, content string) string {
	return `<shell xmlns="uri:oozie:shell-action:` + version + `">` + content + `</shell>`
}

func TestSchemaErrorsSayWhatToDo(t *testing.T) {
	in := func(body string) string { return app("1.0", cluster+step(body)) }
	nodes := func(xml string) string { return app("1.0", `<start to="a"/>`+xml+`<end name="end"/>`) }
	const sla = `<info xmlns="uri:oozie:sla:0.2"><nominal-time/><should-end/></info>`
	for words, src := range map[string]string{
		"must be <workflow-app>; this is a configuration file":        `<configuration/>`,
		`has no namespace; write xmlns="uri:oozie:workflow:1.0"`:      `<workflow-app/>`,
		"the versions are 0.1, 0.2, 0.2.5, 0.3, 0.4, 0.4.5, 0.5, 1.0": app("0.6", ""),
		"lacks <start>":                              app("1.0", `<end name="end"/>`),
		"can hold only one <start>":                  app("1.0", `<start to="end"/><start to="end"/><end name="end"/>`),
		"schema 0.3, and 0.4 to 1.0 have":            app("0.3", step(`<fs><touchz path="/x"/></fs>`)),
		"schema 1.0, and only 0.5 has":               in(`<fs><delete path="/x" skip-trash="true"/></fs>`),
		"or write <job-tracker>":                     in(shell("0.3", `<resource-manager/><exec/>`)),
		"SLA schema 0.2 is not allowed":              app("0.4", step(`<fs/>`)+sla),
		"did you mean <exec>?":                       in(shell("1.0", `<exce/>`)),
		`did you mean "path"?`:                       in(`<fs><mkdir pth="/x"/></fs>`),
		"did you mean <action>?":                     nodes(`<actoin name="a"/>`),
		`lacks the attribute "path"`:                 in(`<fs><mkdir/></fs>`),
		"<exec> must come before <file>":             in(shell("1.0", `<file/><exec/>`)),
		"both <command> and <arg>":                   in(`<sqoop xmlns="uri:oozie:sqoop-action:1.0"><command/><arg/></sqoop>`),
		"hive-action:0.4, where it is optional":      in(`<hive xmlns="uri:oozie:hive-action:0.2"><job-tracker/><script/></hive>`),
		"lacks a body":                               in(""),
		"can hold only one <fs>":                     in(`<fs/><fs/>`),
		"must be empty":                              in(`<fs><mkdir path="/x"> </mkdir></fs>`),
		`here is the text "oops"`:                    in(`<fs>oops</fs>`),
		"holds only text":                            in(shell("1.0", `<exec><b/></exec>`)),
		"must be a whole number":                     in(shell("1.0", `<launcher><vcores>${n}</vcores></launcher><exec/>`)),
		"must be in that of <shell>":                 in(shell("1.0", `<exec xmlns=""/>`)),
		`<shell xmlns="uri:oozie:shell-action:1.0">`: in(`<shell><exec/></shell>`),
		"the versions are 0.1, 0.2, 0.3, 1.0":        in(shell("0.4", "")),
		"did you mean <shell>?":                      in(`<sh xmlns="uri:oozie:shell-action:1.0"/>`),
		"server setting custom-actions":              in(`<report xmlns="urn:other"/>`),
		"Oozie has no HTTP action":                   in(`<http><url/></http>`),
		"lib/ folder":                                in(`<java><main-class/><jar/></java>`),
		"howdah.action.timeout":                      nodes(`<action name="a" timeout="9"><fs/><ok to="end"/><error to="end"/></action>`),
		"an expression is not allowed":               nodes(fs("a", "${next}", "end")),
		"is <kill>":                                  nodes(`<fail name="a"/>`),
		"add <default":                               nodes(`<decision name="a"><switch><case to="end"/></switch></decision>`),
		"keep only the text":                         nodes(`<decision name="a"><switch><case to="end" condition="x">y</case><default to="end"/></switch></decision>`),
		"at least 2 of <path>":                       nodes(`<fork name="a"><path start="end"/></fork>`),
		`closes fork "a", not "end"`:                 nodes(`<fork name="a"><path start="j"/><path start="j"/></fork><join name="j" fork="end" to="end"/>`),
		"which is not a fork":                        nodes(`<join name="a" fork="end" to="end"/>`),
	} {
		t.Run(words, func(t *testing.T) {
			_, diags := parse(src)
			requireOnly(t, diags, hpdl.E0701, words)
		})
	}
}

func TestTutorialSpellingsOnlyWarn(t *testing.T) {
	nodes := func(xml string) string { return app("1.0", `<start to="a"/>`+xml+`<end name="end"/>`) }
	for words, src := range map[string]string{
		"no condition attribute": nodes(`<decision name="a"><switch><case to="end" condition="x"/><default to="end"/></switch></decision>`),
		"no fork attribute":      nodes(`<fork name="a"><path start="j"/><path start="j"/></fork><join name="j" fork="a" to="end"/>`),
		"an empty message":       nodes(`<kill name="a"/>`),
		"needs <name-node>":      app("0.5", step(shell("0.2", `<job-tracker/><exec/>`))),
		"here or in <global>":    app("0.5", step(shell("0.3", `<exec/>`))),
		"merges them":            app("1.0", cluster+step(shell("1.0", config("a", "1")+config("a", "1", "b", "2")+`<exec/>`))),
		"in any order":           app("1.0", cluster+step(shell("1.0", config("a", "1")+`<prepare/><exec/>`))),
	} {
		t.Run(words, func(t *testing.T) {
			_, diags := parse(src)
			requireOnly(t, diags, hpdl.CodeSpelling, words)
		})
	}
}

func TestConditionAttributeIsTheTest(t *testing.T) {
	w := mustParse(t, strings.Replace(sampleWorkflow, `<case to="split"> ${go} </case>`, `<case condition="${n gt 1}" to="split"/>`, 1))
	assert.Equal(t, "${n gt 1}", w.Node("pick").Cases[0].Condition.Value)
}

func TestInheritedAddressesNeedNoWarning(t *testing.T) {
	inherited := hpdl.Defaults{NameNode: hpdl.Text{Value: "nn"}, ResourceManager: hpdl.Text{Value: "rm"}}
	_, diags := hpdl.ParseWorkflow("w", []byte(app("1.0", step(shell("1.0", `<exec/>`)))), hpdl.Options{Inherited: inherited})
	assert.Empty(t, diags)
}

func TestTwoConfigurationsMayNotDisagree(t *testing.T) {
	_, diags := parse(app("1.0", step(`<fs>`+config("a", "1")+config("a", "2")+`</fs>`)))
	assert.ErrorContains(t, diags.Err(), `property "a" has another value`)
	mustParse(t, app("1.0", step(`<fs>`+config("a", "1", "a", "2")+`</fs>`)))
}

func TestErrorsComeInOoziesOrder(t *testing.T) {
	src := app("0.5", `<parameters><property><name>p</name></property><property><name>given</name></property>
		<property><name/></property></parameters><start to="a"/>`+
		fs("a", "gone", "end")+fs("b", "b", "end")+fs("a", "end", "end")+`<end name="end" x="y"/>`)
	_, diags := hpdl.ParseWorkflow("w", []byte(src), hpdl.Options{HasProperty: func(name string) bool { return name == "given" }})
	var codes []hpdl.Code
	for _, d := range diags {
		codes = append(codes, d.Code)
	}
	assert.Equal(t, []hpdl.Code{hpdl.E0701, hpdl.E0739, hpdl.E0738, hpdl.E0706, hpdl.E0705, hpdl.E0708}, codes)
}

func TestAWorkflowNeedsAName(t *testing.T) {
	src := `<workflow-app xmlns="uri:oozie:workflow:1.0" name=""><start to="end"/><end name="end"/></workflow-app>`
	_, diags := hpdl.ParseWorkflow("w", []byte(src), hpdl.Options{})
	require.Len(t, diags, 1)
	assert.Equal(t, hpdl.E0803, diags[0].Code)
	assert.Contains(t, diags[0].Message, "name is empty")
}

func TestErrorsAreCapped(t *testing.T) {
	_, diags := parse(app("1.0", step(`<fs>`+strings.Repeat(`<copy/>`, 500)+`</fs>`)))
	require.Len(t, diags, 100)
	assert.Contains(t, diags[99].Message, "only the first 100")
}

func FuzzParseWorkflow(f *testing.F) {
	f.Add(sampleWorkflow)
	f.Add(app("0.1", step(`<x:r xmlns:x="urn:acme" x:k="a&#10;&lt;">b<![CDATA[c]]><d/>e</x:r>`)))
	f.Fuzz(func(t *testing.T, src string) {
		w, diags := parse(src)
		if w == nil {
			require.True(t, diags.HasErrors())
			return
		}
		require.LessOrEqual(t, len(w.CheckForkJoin()), 1)
		for _, n := range w.Nodes {
			for _, field := range n.Fields(w.Global) {
				require.GreaterOrEqual(t, field.PosAt(len(field.Value)).Line, field.Line)
			}
			if n.Kind == hpdl.ActionNode && !diags.HasErrors() {
				xml, err := n.Resolve(w.Global, asWritten)
				require.NoError(t, err)
				body, err := hpdl.ParseAction(xml)
				require.NoError(t, err)
				require.IsType(t, n.Action.Body, body)
			}
		}
	})
}
