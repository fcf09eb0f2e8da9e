package app_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/coordinator"
	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/app"
	"howdah/internal/filesystem"
	"howdah/internal/filesystem/local"
)

func configuration(pairs ...string) string {
	var text string
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		text += "<property><name>" + name + "</name><value>" + value + "</value></property>"
	}
	return text
}

// application is a workflow, its coordinator and their bundle, in one folder.
var application = map[string]string{
	"workflow.xml": `<workflow-app xmlns="uri:oozie:workflow:1.0" name="w-${a}">
<parameters>` + configuration("a=parameter", "b=parameter", "c=parameter", "d=${a}!") + `</parameters>
<start to="end"/><end name="end"/></workflow-app>`,
	"coordinator.xml": `<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="c-${a}" frequency="${coord:days(1)}" start="2024-01-01T00:00Z" end="2024-01-11T00:00Z" timezone="UTC">
<parameters>` + configuration("b=parameter", "c=parameter") + `</parameters><!--controls-->
<datasets><include>${dir}/datasets.xml</include></datasets>
<input-events><data-in name="in" dataset="logs"><instance>${coord:current(0)}</instance></data-in></input-events>
<action><workflow><app-path>${dir}</app-path><configuration>` + configuration("in=${coord:dataIn('in')}", "login=${db_password}") + `</configuration></workflow></action></coordinator-app>`,
	"datasets.xml": `<datasets>
<dataset name="logs" frequency="60" initial-instance="2020-01-01T00:00Z" timezone="UTC"><uri-template>/logs/${b}/${YEAR}</uri-template></dataset></datasets>`,
	"bundle.xml": `<bundle-app xmlns="uri:oozie:bundle:0.2" name="b-${b}">
<coordinator name="entry"><app-path>${dir}</app-path><configuration>` + configuration("oozie.wf.application.path=/elsewhere", "login=${db_password}") + `</configuration></coordinator></bundle-app>`,
	"config-default.xml":        "<configuration>" + configuration("a=file", "b=file") + "</configuration>",
	"coord-config-default.xml":  "<configuration>" + configuration("a=coord", "b=coord") + "</configuration>",
	"bundle-config-default.xml": "<configuration>" + configuration("b=bundle") + "</configuration>",
	"lib/x.jar":                 "",
}

// deploy writes the application with the edits made to its files, and returns a job's properties for it.
func deploy(t *testing.T, pathProperty string, edits ...string) (*app.Site, *props.Set) {
	dir := t.TempDir()
	for name, content := range application {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(strings.NewReplacer(edits...).Replace(content)), 0o644))
	}
	site := &app.Site{Files: new(filesystem.Registry)}
	require.NoError(t, local.Register(site.Files, t.TempDir()))
	job, err := props.ParseProperties("job.properties", []byte(strings.NewReplacer(edits...).Replace(
		"user.name=ann\na=job\ndb_password=hunter2222\n#more\n"+pathProperty+"=${dir}\n")))
	require.NoError(t, err)
	job.Put("dir", dir)
	return site, job
}

// stored returns a snapshot as the store would.
func stored[Snapshot any](t *testing.T, snapshot Snapshot) (decoded Snapshot) {
	encoded, err := json.Marshal(snapshot)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &decoded))
	return decoded
}

func summary(found hpdl.Diagnostics) string {
	var lines []string
	for _, d := range found {
		lines = append(lines, fmt.Sprintf("%s %s %s:%d %s", d.Severity, d.Code, filepath.Base(d.File), d.Line, d.Message))
	}
	return strings.Join(lines, "\n")
}

func TestWorkflowIsRebuiltFromItsSnapshot(t *testing.T) {
	site, job := deploy(t, app.WorkflowPath)
	loaded, found := site.LoadWorkflow(t.Context(), app.Submission{Properties: job})
	require.Empty(t, found)
	w, err := new(app.Site).Open(stored(t, loaded.Snapshot), loaded.Definition)
	require.NoError(t, err)
	assert.Equal(t, "w-job", w.Name)
	assert.Subset(t, w.Properties.Map(), map[string]string{"a": "job", "b": "file", "c": "parameter", "d": "job!"})
	assert.Equal(t, "file", w.ConfigDefault.Get("a").Value, "actions get the file's own value")
	assert.Equal(t, []filesystem.Path{w.Dir().Join("lib/x.jar")}, w.Libraries)
	assert.NotContains(t, w.Masker().Text("it is hunter2222"), "hunter")
}

func TestDefaultsKeepTheirBlanks(t *testing.T) {
	site, job := deploy(t, app.WorkflowPath, "<name>b</name><value>file<", "<name>b</name><value> | <")
	loaded, found := site.LoadWorkflow(t.Context(), app.Submission{Properties: job})
	require.Empty(t, found)
	w, err := new(app.Site).Open(stored(t, loaded.Snapshot), loaded.Definition)
	require.NoError(t, err)
	assert.Equal(t, " | ", w.Properties.Get("b"))
	assert.Equal(t, "|", w.ConfigDefault.Get("b").Value)
}

func TestTheACLIsAlsoTheGroupName(t *testing.T) {
	for more, want := range map[string]string{"oozie.job.acl=ops": "ops", "oozie.job.acl=ops\ngroup.name=staff": "staff"} {
		site, job := deploy(t, app.WorkflowPath, "#more", more)
		w, found := site.LoadWorkflow(t.Context(), app.Submission{Properties: job})
		require.Empty(t, found)
		assert.Equal(t, want, w.Properties.Get(app.GroupName))
		assert.Equal(t, "ops", w.Group())
	}
}

func TestAPropertyThatRefersToItself(t *testing.T) {
	for edit, want := range map[[2]string]hpdl.Code{
		{"${a}!", "${d}"}:                hpdl.E0803,
		{"<value>file<", "<value>${b}<"}: hpdl.E0803,
		{"#more", "e=${e}"}:              hpdl.CodeSubstitutionDepth,
	} {
		site, job := deploy(t, app.WorkflowPath, edit[:]...)
		_, found := site.LoadWorkflow(t.Context(), app.Submission{Properties: job})
		require.Len(t, found, 1, edit)
		assert.Equal(t, want, found[0].Code, edit)
	}
}

func TestCoordinatorIsRebuiltFromItsSnapshot(t *testing.T) {
	site, job := deploy(t, app.CoordinatorPath)
	loaded, found := site.LoadCoordinator(t.Context(), app.CoordinatorSubmission{Properties: job})
	require.Empty(t, found)
	// A site with no file systems can read nothing.
	c, err := new(app.Site).OpenCoordinator(stored(t, loaded.CoordinatorSnapshot), loaded.Source)
	require.NoError(t, err)
	assert.Equal(t, "c-job", c.Name)
	m, err := c.Materialize(coordinator.Occasion{Number: 1, Nominal: c.Start})
	require.NoError(t, err)
	properties, err := c.Properties(m)
	require.NoError(t, err)
	w, found := site.LoadWorkflow(t.Context(), app.Submission{Properties: properties, Scheduled: true})
	require.Empty(t, found)
	assert.Subset(t, w.Properties.Map(), map[string]string{"in": "/logs/coord/2024", "c": "parameter", app.CoordinatorPath: job.Get("dir")})

	text, err := c.DryRun("id", c.Start, coordinator.AllExist)
	require.NoError(t, err)
	assert.Contains(t, text, "<value>/logs/coord/2024</value>")
	assert.NotContains(t, text, "hunter")
}

func TestBundleGivesEachEntryItsSubmission(t *testing.T) {
	load := func(edits ...string) (*app.Coordinator, hpdl.Diagnostics) {
		site, job := deploy(t, app.BundlePath, edits...)
		loaded, found := site.LoadBundle(t.Context(), job)
		require.Empty(t, found)
		b, err := new(app.Site).OpenBundle(stored(t, loaded.BundleSnapshot), loaded.Source)
		require.NoError(t, err)
		assert.Contains(t, b.DryRun(), `name="b-bundle"`)
		assert.NotContains(t, b.DryRun(), "hunter")
		return site.LoadCoordinator(t.Context(), app.CoordinatorSubmission{Properties: b.Entries[0].Properties(), Name: b.Entries[0].Name})
	}
	c, found := load()
	require.Empty(t, found)
	assert.Equal(t, []string{"entry", "bundle"}, []string{c.Name, c.Schedule.Properties.Get("b")})

	_, found = load("coordinator:0.5", "coordinator:0.1", "<parameters>", "<!--", "</parameters>", "-->")
	assert.Contains(t, summary(found), "error E1319 coordinator.xml:1")
}

func TestWhatSubmissionSays(t *testing.T) {
	const w, c, b = app.WorkflowPath, app.CoordinatorPath, app.BundlePath
	for want, test := range map[string][]string{
		"error E0401": {w, "user.name=ann", ""},
		"error E0302 job.properties:4 .*run the workflow once": {w, "#more", c + "=/x"},
		"error E0302 job.properties:4 .*run the bundle":        {c, "#more", b + "=/x"},
		"error E0307 job.properties:5 .*does not exist":        {w, "=${dir}\n", "=${dir}/none\n"},
		`error E0307 job.properties:5 .*\$\{user.name\}`:       {c, "=${dir}\n", "=/home/${USER}\n"},
		"error E0803 job.properties:4 E0808.*GB":               {w, "#more", "GB=1"},
		"error E0803 job.properties:4 E0808.*YEAR":             {c, "#more", "YEAR=1"},
		"error E1310 job.properties:4 E0808.*KB":               {b, "#more", "KB=1"},
		"error E0803 config-default.xml:1 .*whoever submits":   {w, ">b<", ">user.name<"},
		"error E0803 coord-config-default.xml:1 .*whoever":     {c, "<name>a<", "<name>user.name<"},
		"error E0708 workflow.xml:3":                           {w, `to="end"`, `to="edn"`},
		"error E0738 coordinator.xml:2":                        {c, "<name>c</name><value>parameter</value>", "<name>c</name>"},
		"error E1002 coordinator.xml:3 .*does not exist":       {c, "datasets.xml", "none.xml"},
		`error E1004 datasets.xml:2 .*\$\{YEAR\}, in upper`:    {c, "YEAR", "year"},
		`error E1004 coordinator.xml:5 .*mean "db_password"`:   {c, "${db_password}", "${db_pasword}"},
		"error E1004 coordinator.xml:5 .*an event's instances": {c, "dataIn('in')", "current(0)"},
		"error E1310 bundle.xml:1 .*nowhere":                   {b, "b-${b}", "${nowhere}"},
		"warning HW300 coordinator.xml:4 .*fail at its first":  {c, "current(0)", "offset(0, 'WEEKS')"},
		"warning HW231 coordinator.xml:4":                      {c, "current(0)", "latest(0)"},
		"warning HW230 coordinator.xml:2 .*first 4 of the 10":  {c, "<!--controls-->", "<controls><execution>NONE</execution></controls>"},
		"warning HW232 coordinator.xml:1":                      {c, "${coord:days(1)}", "0 2 * * *", "UTC", "CET"},
		"warning HW100 coordinator.xml:5 .*coord:user":         {c, "coord:dataIn('in')", "wf:user()"},
		"warning HW234 bundle.xml:2":                           {b, `name="entry"`, `name="entry" critical="true"`},
	} {
		site, job := deploy(t, test[0], test[1:]...)
		var found hpdl.Diagnostics
		var refused bool
		switch test[0] {
		case w:
			loaded, said := site.LoadWorkflow(t.Context(), app.Submission{Properties: job})
			found, refused = said, loaded == nil
		case c:
			loaded, said := site.LoadCoordinator(t.Context(), app.CoordinatorSubmission{Properties: job, Now: time.Date(2024, 1, 4, 12, 0, 0, 0, time.UTC)})
			found, refused = said, loaded == nil
		case b:
			loaded, said := site.LoadBundle(t.Context(), job)
			found, refused = said, loaded == nil
		}
		assert.Regexp(t, "^"+want+".*$", summary(found))
		assert.Equal(t, strings.HasPrefix(want, "error"), refused, want)
	}
}
