package hpdl_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl"
)

const (
	sampleDatasets = `<datasets><include> more.xml </include>
  <dataset name="d" frequency="60" initial-instance="2021-01-01T00:00Z" timezone="GMT"><uri-template>hcat://m/db/t</uri-template><done-flag/></dataset>
</datasets>`

	sampleCoordinator = `<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="c" frequency=" 5 " start="2021-01-01T00:00Z" end="${end}" timezone="UTC">
  <controls><timeout>1</timeout><concurrency>2</concurrency><execution>LIFO</execution><throttle>3</throttle></controls>` + sampleDatasets + `
  <input-events>
    <data-in name="a" dataset="d"><instance>i</instance><instance>j</instance></data-in>
    <data-in name="b" dataset="d"><start-instance>s</start-instance><end-instance>e</end-instance></data-in>
  </input-events>
  <input-logic><or name="o"><data-in dataset="a" min="1"/><combine wait="9"><data-in dataset="a"/><data-in dataset="b"/></combine></or></input-logic>
  <output-events><data-out name="out" dataset="d" nocleanup="true"><instance>k</instance></data-out></output-events>
  <action>
    <workflow><app-path>app</app-path><configuration><property><name>k</name><value>v</value></property></configuration></workflow>
    <info xmlns="uri:oozie:sla:0.2"><nominal-time>t</nominal-time><should-end>4</should-end></info>
  </action>
</coordinator-app>`

	sampleBundle = `<bundle-app xmlns="uri:oozie:bundle:0.2" name="b">
  <parameters><property><name>p</name></property></parameters>
  <controls><kick-off-time>${t}</kick-off-time></controls>
  <coordinator name="${n}" critical="true" enabled="${on}"><app-path>c.xml</app-path></coordinator>
</bundle-app>`

	datasetsSummary = `{Includes:['more.xml'] Datasets:[{Name:'d' Frequency:'60' InitialInstance:'2021-01-01T00:00Z' Timezone:'GMT' URITemplate:'hcat://m/db/t' DoneFlag:''}]}`
)

func edited(src string, oldAndNew ...string) []byte {
	return []byte(strings.NewReplacer(oldAndNew...).Replace(src))
}

func TestParseCoordinator(t *testing.T) {
	c, diags := hpdl.ParseCoordinator("c.xml", []byte(sampleCoordinator), hpdl.Options{})
	require.Empty(t, diags)
	assert.Equal(t, `{Version:0.5 Name:'c' Frequency:'5' Start:'2021-01-01T00:00Z' End:'${end}' Timezone:'UTC' `+
		`Controls:{Timeout:'1' Concurrency:'2' Execution:'LIFO' Throttle:'3'} Datasets:`+datasetsSummary+
		` Inputs:[{Name:'a' Dataset:'d' Instances:['i' 'j']} {Name:'b' Dataset:'d' StartInstance:'s' EndInstance:'e'}] `+
		`InputLogic:[{Op:or Name:'o' Operands:[{Op:data-in Min:'1' Dataset:'a'} {Op:combine Wait:'9' Operands:[{Op:data-in Dataset:'a'} {Op:data-in Dataset:'b'}]}]}] `+
		`Outputs:[{Name:'out' Dataset:'d' Instance:'k' NoCleanup:true}] AppPath:'app' Configuration:[{Name:'k' Value:'v'}] `+
		`SLA:{Version:0.2 NominalTime:'t' ShouldEnd:'4'}}`, summary(c))
	assert.Equal(t, "c.xml:7:5", c.Inputs[1].Pos.String())
}

func TestCoordinatorFaults(t *testing.T) {
	for _, c := range []struct {
		code  hpdl.Code
		words string
		edits []string
	}{
		{hpdl.E0701, "is empty", []string{sampleCoordinator, ""}},
		{hpdl.E0701, "this is a bundle file", []string{sampleCoordinator, sampleBundle}},
		{hpdl.E0701, "the versions are 0.1, 0.2, 0.3, 0.4, 0.5", []string{"coordinator:0.5", "coordinator:1.0"}},
		{hpdl.E0701, "only 0.5 has", []string{"coordinator:0.5", "coordinator:0.4"}},
		{hpdl.E0701, "whole URI in <uri-template>", []string{"uri-template", "uri-prefix"}},
		{hpdl.E0701, "lacks the <end-instance>", []string{"<end-instance>e</end-instance>", ""}},
		{hpdl.E0701, "both <instance> and <end-instance>", []string{"<instance>j</instance>", "<end-instance/>"}},
		{hpdl.E0701, "at least 2 of <data-in>", []string{`<data-in dataset="b"/>`, ""}},
		{hpdl.E0701, "starts with a letter", []string{`name="out"`, `name="_out"`}},
		{hpdl.E0701, "start does not end in Z", []string{` timezone="UTC"`, "", `00Z" end`, `00+0800" end`}},
		{hpdl.CodeSpelling, "timezone in <coordinator-app>", []string{` timezone="UTC"`, ""}},
		{hpdl.CodeSpelling, "timezone in <dataset>", []string{` timezone="GMT"`, ""}},
	} {
		t.Run(c.words, func(t *testing.T) {
			_, diags := hpdl.ParseCoordinator("c.xml", edited(sampleCoordinator, c.edits...), hpdl.Options{})
			requireOnly(t, diags, c.code, c.words)
		})
	}
}

func TestIncludedDatasetsFollowNoSchema(t *testing.T) {
	d, diags := hpdl.ParseDatasets("d.xml", edited(sampleDatasets, "<uri-template>", "<note/><uri-template>", "<dataset ", `<dataset owner="x" `))
	require.Empty(t, diags)
	assert.Equal(t, datasetsSummary, summary(d))
}

func TestIncludedDatasetsFaults(t *testing.T) {
	for _, c := range []struct {
		code            hpdl.Code
		words, old, new string
	}{
		{hpdl.E0700, "malformed", "</datasets>", ""},
		{hpdl.E1003, `"frequency"`, `frequency="60"`, ""},
		{hpdl.E1003, `"timezone"`, `Z" timezone="GMT"`, `+0800"`},
		{hpdl.E0803, "lacks <uri-template>", "uri-template", "uri"},
		{hpdl.CodeSpelling, "remove the xmlns", "<datasets>", `<datasets xmlns="uri:oozie:coordinator:0.4">`},
	} {
		t.Run(c.words, func(t *testing.T) {
			_, diags := hpdl.ParseDatasets("d.xml", edited(sampleDatasets, c.old, c.new))
			requireOnly(t, diags, c.code, c.words)
		})
	}
}

func TestParseBundle(t *testing.T) {
	b, diags := hpdl.ParseBundle("b.xml", []byte(sampleBundle), hpdl.Options{})
	require.Empty(t, diags)
	assert.Equal(t, `{Version:0.2 Name:'b' Parameters:[{Name:'p'}] KickOffTime:'${t}' `+
		`Coordinators:[{Name:'${n}' Critical:'true' Enabled:'${on}' AppPath:'c.xml'}]}`, summary(b))

	_, diags = hpdl.ParseBundle("b.xml", []byte(sampleBundle), hpdl.Options{HasProperty: func(string) bool { return false }})
	requireOnly(t, diags, hpdl.E1310, `parameter "p"`)

	_, diags = hpdl.ParseBundle("b.xml", []byte(`<bundle-app xmlns="uri:oozie:bundle:0.1" name="b"/>`), hpdl.Options{})
	requireOnly(t, diags, hpdl.E0701, "lacks <coordinator>")
}

func FuzzParseCoordinatorDatasetsAndBundle(f *testing.F) {
	f.Add([]byte(sampleCoordinator))
	f.Add([]byte(sampleDatasets))
	f.Add([]byte(sampleBundle))
	f.Fuzz(func(t *testing.T, src []byte) {
		c, diags := hpdl.ParseCoordinator("f", src, hpdl.Options{})
		require.True(t, diags.HasErrors() || c.AppPath.Present())
		d, diags := hpdl.ParseDatasets("f", src)
		require.True(t, diags.HasErrors() || d != nil)
		b, diags := hpdl.ParseBundle("f", src, hpdl.Options{})
		require.True(t, diags.HasErrors() || len(b.Coordinators) > 0)
	})
}
