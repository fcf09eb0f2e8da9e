package app

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/filesystem"
	"howdah/internal/filesystem/local"
)

func loadJobType(t *testing.T, jobType JobType, pairs ...string) (*Workflow, error) {
	site := &Site{Files: new(filesystem.Registry)}
	require.NoError(t, local.Register(site.Files, t.TempDir()))
	properties := new(props.Set)
	for _, pair := range append([]string{"user.name=me", "yarn.resourcemanager.address=rm:8032", "fs.default.name=hdfs://nn", "oozie.libpath=" + t.TempDir()}, pairs...) {
		name, value, _ := strings.Cut(pair, "=")
		properties.Put(name, value)
	}
	w, diagnostics := site.LoadWorkflow(t.Context(), Submission{Properties: properties, JobType: jobType})
	return w, diagnostics.Err()
}

func TestAJobWithNoWorkflowGetsOne(t *testing.T) {
	for jobType, row := range map[JobType]struct{ given, want []string }{
		"pig": {
			[]string{"oozie.pig.script=fs -ls;", "oozie.pig.options.size=2", "oozie.pig.options.0=-Da=<b>", "oozie.pig.options.1=-x", "oozie.files=/a/b, /c#d"},
			[]string{"<name>a</name><value>&lt;b&gt;</value>", "<script>dummy.pig</script>", "<argument>-x</argument>", "<file>/a/b#b</file>", "<file>/c#d</file>"},
		},
		"hive": {
			[]string{"oozie.hive.script=select ${hivevar:DAY}", "oozie.hive.script.params.size=1", "oozie.hive.script.params.0=DAY=${day}", "day=31"},
			[]string{"<param>DAY=31</param>"},
		},
		"sqoop":     {[]string{"oozie.sqoop.command=import\n--where\na < 1"}, []string{"<arg>import</arg>", "<arg>a &lt; 1</arg>"}},
		"mapreduce": {[]string{"mapred.input.dir=/in", "oozie.archives=/x.zip"}, []string{"<name>mapred.input.dir</name>", "<archive>/x.zip#x.zip</archive>"}},
	} {
		w, err := loadJobType(t, jobType, row.given...)
		require.NoError(t, err, jobType)
		assert.Equal(t, "oozie-"+string(jobType), w.Name)
		assert.Equal(t, w.Properties.Get(libPath), w.Path())
		for _, want := range append(row.want, "<job-tracker>rm:8032</job-tracker>", "<name-node>hdfs://nn</name-node>") {
			assert.Contains(t, string(w.Definition), want)
		}
		assert.NotContains(t, string(w.Definition), UserName)
	}
}

func TestAJobWithNoWorkflowNeedsItsProperties(t *testing.T) {
	for pair, want := range map[string]string{
		"oozie.pig.script=":                 "set oozie.pig.script",
		"oozie.libpath=":                    "set oozie.libpath",
		"fs.default.name=":                  "set fs.defaultFS",
		"oozie.pig.options.size=many":       "must be a whole number",
		"oozie.pig.options.size=2000000000": "set oozie.pig.options.0",
	} {
		_, err := loadJobType(t, "pig", "oozie.pig.script=fs -ls;", pair)
		var fault hpdl.Diagnostic
		require.ErrorAs(t, err, &fault, pair)
		assert.Contains(t, fault.Message, want)
	}
}
