package graph

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl"
	"howdah/internal/job"
)

const workflowXML = `<workflow-app xmlns="uri:oozie:workflow:0.5" name="daily">
  <start to="any"/>
  <decision name="any"><switch><case to="split">${ rows gt 0 }</case><default to="end"/></switch></decision>
  <fork name="split"><path start="a"/><path start="b"/></fork>
  <action name="a"><fs/><ok to="meet"/><error to="fail"/></action>
  <action name="b"><fs/><ok to="meet"/><error to="meet"/></action>
  <join name="meet" to="end"/>
  <kill name="fail"><message>failed</message></kill>
  <end name="end"/>
</workflow-app>`

func workflow(t *testing.T, opts Options) *Graph {
	w, diagnostics := hpdl.ParseWorkflow("workflow.xml", []byte(workflowXML), hpdl.Options{})
	require.NoError(t, diagnostics.Err())
	return FromWorkflow(w, opts)
}

func TestWorkflow(t *testing.T) {
	g := workflow(t, Options{Status: map[string]job.ActionStatus{"b": job.ActionRunning}})
	assert.Equal(t, `flowchart TD
  n0(["start"])
  n1{{"any"}}
  n2[/"split"\]
  n3("a<br>fs")
  n4("b<br>fs #183; RUNNING")
  n5[\"meet"/]
  n6(["end"])
  n0 --> n1
  n1 -->|"rows gt 0"| n2
  n1 -->|"default"| n6
  n2 --> n3
  n2 --> n4
  n3 --> n5
  n4 --> n5
  n4 -.-> n5
  n5 --> n6
  linkStyle 7 stroke:#d03030
  style n4 fill:#cfe4ff,stroke:#1f63c4,color:#1f2933
`, render(t, g, Mermaid))
	dot := render(t, g, DOT)
	assert.Contains(t, dot, `n1 -> n2 [label="rows gt 0"];`)
	assert.Contains(t, dot, `n4 -> n5 [color="#d03030", style=dashed`)
}

func TestKillNodesAppearWhenAskedForOrReached(t *testing.T) {
	for name, c := range map[string]struct {
		opts       Options
		kill       bool
		errorEdges int
	}{
		"by default":       {Options{}, false, 1},
		"show-kill":        {Options{ShowKill: true}, true, 2},
		"after an error":   {Options{Status: map[string]job.ActionStatus{"a": job.ActionError}}, true, 2},
		"with a status":    {Options{Status: map[string]job.ActionStatus{"fail": job.ActionOK}}, true, 1},
		"an error handled": {Options{Status: map[string]job.ActionStatus{"b": job.ActionError}}, false, 1},
	} {
		t.Run(name, func(t *testing.T) {
			svg := render(t, workflow(t, c.opts), SVG)
			assert.Equal(t, c.kill, strings.Contains(svg, ">fail<"))
			assert.Equal(t, c.errorEdges, strings.Count(svg, "stroke-dasharray"))
		})
	}
}

func TestABrokenWorkflowIsStillDrawn(t *testing.T) {
	broken := strings.NewReplacer(`name="meet" to="end"`, `name="meet" to="any"`, `start="b"`, `start="nowhere"`, "<fs/>", "").Replace(workflowXML)
	w, diagnostics := hpdl.ParseWorkflow("workflow.xml", []byte(broken), hpdl.Options{})
	require.Error(t, diagnostics.Err())
	assert.Subset(t, svgTexts(t, render(t, FromWorkflow(w, Options{}), SVG)), []string{"start", "a", "b", "meet", "end"})
}

func TestCoordinator(t *testing.T) {
	c, diagnostics := hpdl.ParseCoordinator("coordinator.xml", []byte(`<coordinator-app xmlns="uri:oozie:coordinator:0.4"
    name="totals" frequency="${coord:days(1)}" start="2024-01-01T00:00Z" end="2025-01-01T00:00Z" timezone="UTC">
  <input-events>
    <data-in name="day" dataset="logs"><start-instance>${coord:current(-23)}</start-instance><end-instance>${coord:current(0)}</end-instance></data-in>
    <data-in name="old" dataset="logs"><instance>${coord:current(-48)}</instance><instance>${coord:latest(0)}</instance></data-in>
    <data-in name="before" dataset="sums"><instance>${coord:current(-1)}</instance></data-in>
  </input-events>
  <output-events><data-out name="after" dataset="sums"><instance>${coord:current(0)}</instance></data-out></output-events>
  <action><workflow><app-path>${root}/sum</app-path></workflow></action>
</coordinator-app>`), hpdl.Options{})
	require.NoError(t, diagnostics.Err())
	assert.Equal(t, &Graph{
		title: "totals",
		nodes: []node{
			{kind: applicationKind, name: "${root}/sum", detail: "workflow, frequency days(1)"},
			{kind: datasetKind, name: "logs", detail: "input"},
			{kind: datasetKind, name: "sums", detail: "input"},
			{kind: datasetKind, name: "sums", detail: "output"},
		},
		edges: []edge{
			{from: 1, to: 0, label: "current(-23) to current(0)"},
			{from: 1, to: 0, label: "current(-48), latest(0)"},
			{from: 2, to: 0, label: "current(-1)"},
			{from: 0, to: 3, label: "current(0)"},
		},
	}, FromCoordinator(c))
}

func TestBundle(t *testing.T) {
	b, diagnostics := hpdl.ParseBundle("bundle.xml", []byte(`<bundle-app xmlns="uri:oozie:bundle:0.2" name="all">
  <coordinator name="load" critical="true"><app-path>/load</app-path></coordinator>
  <coordinator name="sum" enabled="false"><app-path>/sum</app-path></coordinator>
</bundle-app>`), hpdl.Options{})
	require.NoError(t, diagnostics.Err())
	g := FromBundle(b)
	assert.Equal(t, []string{"all", "bundle", "load", "coordinator, critical", "sum", "coordinator, disabled"}, svgTexts(t, render(t, g, SVG)))
	assert.Equal(t, []edge{{from: 0, to: 1}, {from: 0, to: 2}}, g.edges)
}
