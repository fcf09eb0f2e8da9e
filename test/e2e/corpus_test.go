//go:build corpus

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl"
	"howdah/test/harness"
)

// corpus returns a path in the collection of real applications, which is not part of this repository.
func corpus(t *testing.T, path string) string {
	root := os.Getenv("HOWDAH_CORPUS")
	require.DirExists(t, root, "set HOWDAH_CORPUS to the folder of real applications")
	return filepath.Join(root, path)
}

func table(t *testing.T, file string) (rows [][]string) {
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	for _, line := range strings.Split(strings.TrimRight(string(content), "\n"), "\n")[1:] {
		rows = append(rows, strings.Split(line, "\t"))
	}
	return rows
}

func define(pairs ...string) (args []string) {
	for _, pair := range pairs {
		args = append(args, "-D", pair)
	}
	return args
}

// runStubbed requires the job to do as the stub file expects, and returns what was printed.
func runStubbed(t *testing.T, stubs string, args ...string) string {
	t.Helper()
	dir := harness.Files(t, map[string]string{"stubs.yaml": stubs})
	output, err := harness.Howdah(t, dir, append([]string{"run", "--stub", filepath.Join(dir, "stubs.yaml")}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s", output[max(0, len(output)-3000):])
	return string(output)
}

func TestApachesShellExample(t *testing.T) {
	example := corpus(t, "apache-oozie-examples/shell")
	output, err := harness.Howdah(t, t.TempDir(), append([]string{"run", filepath.Join(example, "job.properties")},
		define("nameNode=file:///", "resourceManager=local", "oozie.wf.application.path=file://"+example)...)...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "check-output -> end")
}

func TestCheckRefusesTheWorkflowsThatOozieRefuses(t *testing.T) {
	output, _ := harness.Howdah(t, t.TempDir(), "check", "--json", corpus(t, ".")).Output()
	var found hpdl.Diagnostics
	require.NoError(t, json.Unmarshal(output, &found))
	refused := map[string]bool{}
	for _, d := range found {
		refused[d.File] = refused[d.File] || d.Severity == hpdl.Error
	}
	for _, row := range table(t, corpus(t, "MANIFEST.tsv")) {
		if row[1] == "workflow" {
			assert.Equal(t, row[5] != "accepted", refused[corpus(t, row[0])], row[0])
		}
	}
}

func TestWikimediasWebrequestLoad(t *testing.T) {
	const loss = "wmf/data/raw/webrequests_data_loss/text/2024/1/31/23/"
	args := func(lost string) []string {
		data := harness.Files(t, map[string]string{loss + "ERROR/000000_0": lost, loss + "WARNING/000000_0": ""})
		return append([]string{corpus(t, "wikimedia-refinery/oozie/webrequest/load/bundle.properties"),
			"--map", "hdfs://analytics-hadoop=" + data, "--map", "hdfs://analytics-hadoop/wmf/refinery/current=" + corpus(t, "wikimedia-refinery")},
			define("oozie.bundle.application.path=", "oozie.wf.application.path=${workflow_file}", "webrequest_source=text",
				"year=2024", "month=1", "day=31", "hour=23", "webrequest_raw_location=${name_node}/raw", "webrequest_location=${name_node}/refined")...)
	}
	const counted = "add_partition, mark_add_partition_done, generate_sequence_statistics, generate_sequence_statistics_hourly, check_sequence_statistics"

	output := runStubbed(t, "all: ok\nexpect: {path: ["+counted+", mark_raw_dataset_done, refine, mark_refined_dataset_done, end]}", args("")...)
	assert.Contains(t, output, `<touchz path="hdfs://analytics-hadoop/refined/_SUCCESS"`)

	output = runStubbed(t, "all: ok\nactions: {refine: {code: 2, message: out of memory}}\n"+
		"expect: {path: ["+counted+", mark_raw_dataset_done, refine, send_error_email, kill]}", args("")...)
	assert.Contains(t, output, "out of memory")

	runStubbed(t, "all: ok\nexpect: {path: ["+counted+", check_sequence_statistics/extract_error_data_loss, "+
		"check_sequence_statistics/send_error_data_loss_email, check_sequence_statistics/kill_error_data_loss, kill]}", args("a lost request")...)
}

// assemble does what OpenAIRE's build does: it copies an application, and into it those that it calls.
func assemble(t *testing.T, parts [][]string, source, target string) {
	require.NoError(t, os.CopyFS(target, os.DirFS(corpus(t, "openaire-iis/"+source))))
	for _, part := range parts {
		if part[0] == source && part[2] != "-" {
			assemble(t, parts, part[2], filepath.Join(target, part[1]))
		}
	}
}

func TestOpenAIREsPrimaryMain(t *testing.T) {
	app := filepath.Join(t.TempDir(), "main")
	assemble(t, table(t, corpus(t, "openaire-iis/SUBWORKFLOWS.tsv")), "iis-wf/iis-wf-primary/src/main/resources/eu/dnetlib/iis/wf/primary/main/oozie_app", app)
	args := append([]string{app, "--map", "hdfs://iis=" + t.TempDir()}, define("nameNode=hdfs://iis", "jobTracker=rm.invalid:8032", "workingDir=/work")...)
	// What its build and its operators supply.
	for _, name := range strings.Fields(`citationmatchingFuzzyCacheLocation citationmatchingFuzzyNumberOfPartitions export_relation_collectedfrom_key
		import_infospace_eligible_service_collectedfrom_datasourceid import_infospace_graph_location ingest_pmc_cache_location
		metadataextraction_cache_location metric_pusher_address output_remote_location software_webcrawl_cache_location sparkDriverMemory
		sparkExecutorCores sparkExecutorMemory oozieLauncherQueueName oozieServiceLoc queueName infospaceImportSparkExecutorOverhead
		oozieActionShareLibForSpark2 spark2EventLogDir spark2YarnHistoryServerAddress oozieTopWfApplicationPath projectVersion importerQueueName
		input citationmatchingDirectPmcIdsMappingCSV citationmatchingDirectSparkExecutorOverhead citationmatchingFuzzySparkExecutorOverhead
		researchInitiativeReferenceExtractionSparkExecutorOverhead`) {
		args = append(args, define(name+"=1")...)
	}
	const imported = "init-workingDir, validate-output, copy-version, import"

	runStubbed(t, "all: ok\nexpect: {path: ["+imported+", primary-processing, export-to-actionmanager, report-execution-times, build-report, end]}", args...)
	runStubbed(t, "all: ok\ntypes: {spark: error}\nexpect: {path: ["+imported+", fail]}", args...)
}
