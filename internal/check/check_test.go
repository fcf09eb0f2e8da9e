package check_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/app"
	"howdah/internal/check"
	"howdah/internal/filesystem"
	"howdah/internal/filesystem/local"
)

// tree writes files into a new folder, and makes that the current one.
func tree(t *testing.T, files map[string]string) {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Chdir(dir)
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o644))
	}
}

func runWith(t *testing.T, site *app.Site, overrides *props.Set, paths ...string) check.Report {
	t.Helper()
	report, err := check.Run(t.Context(), site, paths, overrides)
	require.NoError(t, err)
	return report
}

func run(t *testing.T, paths ...string) check.Report {
	t.Helper()
	return runWith(t, &app.Site{Files: &filesystem.Registry{}}, nil, paths...)
}

// brief gives "file:line severity code" for each diagnostic.
func brief(report check.Report) []string {
	var lines []string
	for _, d := range report.Diagnostics {
		lines = append(lines, fmt.Sprintf("%s:%d %s %s", d.File, d.Line, d.Severity, d.Code))
	}
	return lines
}

// workflow has one action on each line from the second on.
func workflow(bodies ...string) string {
	text := `<workflow-app xmlns="uri:oozie:workflow:0.5" name="w"><start to="n0"/>` + "\n"
	for i, body := range bodies {
		text += fmt.Sprintf(`<action name="n%d">%s<ok to="n%d"/><error to="fail"/></action>`+"\n", i, body, i+1)
	}
	return text + fmt.Sprintf(`<kill name="fail"><message>m</message></kill><end name="n%d"/></workflow-app>`, len(bodies))
}

func mkdir(path string) string { return `<fs><mkdir path="` + path + `"/></fs>` }

func call(path, rest string) string {
	return `<sub-workflow><app-path>` + path + `</app-path>` + rest + `</sub-workflow>`
}

func configuration(name, value string) string {
	return `<configuration><property><name>` + name + `</name><value>` + value + `</value></property></configuration>`
}

const (
	propagate = "<propagate-configuration/>"
	deployed  = "oozie.wf.application.path=hdfs://prod/apps/load\n"
)

func TestUndefinedVariableIsAnErrorOnlyWithNamedProperties(t *testing.T) {
	tree(t, map[string]string{
		"load/job.properties":     deployed + "input=/in",
		"load/config-default.xml": configuration("area", "north"),
		"load/workflow.xml":       workflow(mkdir("${input}/${area}"), mkdir("${day}")),
	})
	for _, path := range []string{".", "load", "load/workflow.xml"} {
		assert.Equal(t, []string{"load/workflow.xml:3 warning EL_ERROR"}, brief(run(t, path)), path)
	}
	assert.Equal(t, []string{"load/workflow.xml:3 error EL_ERROR"}, brief(run(t, "load/job.properties")))
	assert.Equal(t, []string{"load/workflow.xml:3 error EL_ERROR"}, brief(run(t, ".", "load/job.properties", "load")))

	overrides := new(props.Set)
	overrides.Put("day", "monday")
	assert.Empty(t, runWith(t, &app.Site{}, overrides, "load/job.properties").Diagnostics)
}

func TestPropertiesWithoutAPathGoToTheNamedDefinition(t *testing.T) {
	tree(t, map[string]string{"conf/prod.properties": "input=/in", "app/flow": workflow(mkdir("${input}"), mkdir("${day}"))})
	assert.Equal(t, []string{"app/flow:3 error EL_ERROR"}, brief(run(t, "conf/prod.properties", "app/flow")))
	assert.Equal(t, []string{"conf/prod.properties:1 warning HW251"}, brief(run(t, "conf/prod.properties")))
}

func TestFindsApplicationsByRootElement(t *testing.T) {
	tree(t, map[string]string{
		"odd.txt": workflow(mkdir("${1 +}")), ".git/old.xml": workflow(mkdir("${1 +}")),
		"typo.xml": `<workflow-ap xmlns="uri:oozie:workflow:0.5"/>`,
		"pom.xml":  "<project/>", "log4j.properties": `a=\u12`, "data.bin": "\x00\x01",
	})
	assert.Equal(t, []string{"odd.txt:2 error EL_ERROR", "typo.xml:1 error E0701"}, brief(run(t, ".")))
	assert.Equal(t, []string{"pom.xml:1 error HW251"}, brief(run(t, "pom.xml")), "and nothing of its neighbours")
	assert.Equal(t, []string{"log4j.properties:1 error HW110"}, brief(run(t, "log4j.properties")))

	_, err := check.Run(t.Context(), &app.Site{}, []string{"absent"}, nil)
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestSubWorkflowsGetOnlyWhatTheirCallerPasses(t *testing.T) {
	child := workflow(mkdir("${given}"), mkdir("${input}"))
	tree(t, map[string]string{
		"load/job.properties": deployed + "input=/in",
		"load/workflow.xml": workflow(
			call("${wf:appPath()}/open", propagate+configuration("given", "${wf:id()}")),
			call("hdfs://prod/apps/shared/closed.xml", configuration("given", "x")),
			call("${wf:appPath()}/absent", ""),
			call("hdfs://elsewhere/apps/other", ""),
			call("/apps/on/the/cluster", ""),
			call("${wf:appPath()}", propagate)),
		"load/open/workflow.xml": child,
		"shared/closed.xml":      child,
	})
	report := run(t, "load/job.properties")
	assert.Equal(t, []string{"load/workflow.xml:4 error HW252", "shared/closed.xml:3 error EL_ERROR"}, brief(report))
	assert.Contains(t, report.Diagnostics[1].Message, "when called from load/workflow.xml:3")
	assert.Equal(t, 3, report.Files)
}

func TestACalleeIsNotAlsoCheckedAlone(t *testing.T) {
	tree(t, map[string]string{"a.xml": workflow(mkdir("${given}")), "b.xml": workflow(call("${wf:appPath()}/a.xml", configuration("given", "x")))})
	assert.Empty(t, run(t, ".").Diagnostics)
}

func TestBranchingCallsDoNotMultiply(t *testing.T) {
	const depth = 40
	files := map[string]string{fmt.Sprint(depth, ".xml"): workflow(mkdir("${lost}"))}
	for i := range depth {
		next := fmt.Sprintf("${wf:appPath()}/../%d.xml", i+1)
		files[fmt.Sprint(i, ".xml")] = workflow(call(next, propagate+configuration(fmt.Sprint("p", i), "a")), call(next, propagate+configuration(fmt.Sprint("p", i), "b")))
	}
	files["job.properties"] = "oozie.wf.application.path=/apps/0.xml"
	tree(t, files)
	assert.Equal(t, []string{"40.xml:2 error EL_ERROR"}, brief(run(t, "job.properties")))
}

func TestFollowsABundleThroughMappedFolders(t *testing.T) {
	tree(t, map[string]string{
		"job.properties": "root=hdfs://prod/apps\noozie.bundle.application.path=${root}/b",
		"src/b/bundle.xml": `<bundle-app xmlns="uri:oozie:bundle:0.2" name="b"><coordinator name="c"><app-path>${root}/c</app-path>` +
			configuration("area", "north") + `</coordinator></bundle-app>`,
		"src/c/coordinator.xml": `<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="c" frequency="60" start="2020-01-01T00:00Z" end="2021-01-01T00:00Z" timezone="UTC">
<datasets><include>${root}/datasets.xml</include></datasets>
<input-events><data-in name="in" dataset="logs"><instance>${coord:current(0)}</instance></data-in>
<data-in name="other" dataset="lgos"><instance>${coord:current(0)}</instance></data-in></input-events>
<action><workflow><app-path>${root}/w</app-path>` + configuration("input", "${coord:dataIn('in')}") + `</workflow></action></coordinator-app>`,
		"src/datasets.xml": `<datasets><dataset name="logs" frequency="60" initial-instance="2020-01-01T00:00Z" timezone="UTC">
<uri-template>/${area}/${table}/${YEAR}</uri-template></dataset></datasets>`,
		"src/w/workflow.xml": workflow(mkdir("${input}/${area}"), mkdir("${day}")),
	})
	site := &app.Site{Files: &filesystem.Registry{}}
	mapping, err := local.ParseMapping("hdfs://prod/apps=src")
	require.NoError(t, err)
	require.NoError(t, local.Map(site.Files, t.TempDir(), []local.Mapping{mapping}))
	want := []string{"src/c/coordinator.xml:4 error E0803", "src/datasets.xml:2 error E1004", "src/w/workflow.xml:3 error EL_ERROR"}
	assert.Equal(t, want, brief(runWith(t, site, nil, "job.properties")))
	assert.Equal(t, want, brief(runWith(t, site, nil, "job.properties", "src")), "a file is one file by either name")
	assert.False(t, run(t, "job.properties").Diagnostics.HasErrors(), "a path that is not mapped is no error")
}

func TestFaultsInProperties(t *testing.T) {
	const shell = `<shell xmlns="uri:oozie:shell-action:0.3"><job-tracker>${rm}</job-tracker><name-node>file:///</name-node><job-xml>site.xml</job-xml><exec>x</exec></shell>`
	for properties, want := range map[string]string{
		"":                                     "",
		"oozie.coord.application.path=/c":      "job.properties:1 error E0302",
		"oozie.wf.application.path=/${USER}/x": "job.properties:4 error E0307",
		"GB=1":                                 "job.properties:4 error E0803",
		"a=${a}":                               "job.properties:4 error HW112",
		"a=${b}":                               "job.properties:4 warning HW209",
		"rm=yarn:resourcemanager:8032":         "workflow.xml:2 error HW003",
	} {
		tree(t, map[string]string{"job.properties": deployed + "rm=local\nqueue=q\n" + properties, "workflow.xml": workflow(shell), "site.xml": configuration("k", "${queue}")})
		assert.Equal(t, want, strings.Join(brief(run(t, "job.properties")), "\n"), properties)
	}
	tree(t, map[string]string{"job.properties": deployed + "rm=local", "workflow.xml": workflow(shell), "site.xml": configuration("k", "${queue}")})
	assert.Equal(t, []string{"site.xml:1 warning HW208"}, brief(run(t, "job.properties")))
}

func TestAJobMayTurnOffTheRulesForForks(t *testing.T) {
	const unjoined = `<workflow-app xmlns="uri:oozie:workflow:0.5" name="w"><start to="f"/><fork name="f"><path start="k"/><path start="e"/></fork>
<kill name="k"><message>m</message></kill><end name="e"/></workflow-app>`
	tree(t, map[string]string{"a/workflow.xml": unjoined, "b/workflow.xml": unjoined, "b/job.properties": deployed + "oozie.wf.validate.ForkJoin=false"})
	assert.Equal(t, []string{"a/workflow.xml:1 error E0730"}, brief(run(t, ".")))
}

func TestWhatAWholeEstateSharesIsSaidOnce(t *testing.T) {
	files := map[string]string{"typo.xml": workflow(mkdir("${workingDri}"))}
	for i := range 6 {
		files[fmt.Sprint(i, ".xml")] = workflow(mkdir("${workingDir}"), call("${wf:appPath()}/built", ""))
	}
	tree(t, files)
	report := run(t, ".")
	assert.Equal(t, []string{"0.xml:2 warning HW202", "0.xml:3 warning HW252", "typo.xml:2 warning EL_ERROR"}, brief(report))
	assert.Contains(t, report.Diagnostics[2].Message, `did you mean "workingDir"?`)
}

func TestPrinting(t *testing.T) {
	report := check.Report{Files: 1, Diagnostics: hpdl.Diagnostics{
		hpdl.Errorf(hpdl.E0708, hpdl.Pos{File: "w.xml", Line: 3, Column: 7}, "no <a>\n\x1b[2J"),
		hpdl.Warnf("HW250", hpdl.Pos{File: "x.xml"}, "unreadable"),
	}}
	var text, list, none bytes.Buffer
	require.NoError(t, report.WriteText(&text))
	assert.Equal(t, "w.xml:3:7: error: no <a>  [2J [E0708]\nx.xml: warning: unreadable [HW250]\n1 file checked: 1 error, 1 warning\n", text.String())
	require.NoError(t, report.WriteJSON(&list))
	assert.JSONEq(t, `[{"file":"w.xml","line":3,"column":7,"severity":"error","code":"E0708","message":"no <a>\n\u001b[2J"},
		{"file":"x.xml","line":0,"column":0,"severity":"warning","code":"HW250","message":"unreadable"}]`, list.String())
	require.NoError(t, check.Report{}.WriteJSON(&none))
	assert.JSONEq(t, "[]", none.String())
}
