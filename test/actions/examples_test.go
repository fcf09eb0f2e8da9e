//go:build hadoop && corpus

package actions

import (
	"crypto/rand"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl/props"
	"howdah/internal/client"
	"howdah/internal/job"
	"howdah/test/harness"
)

var onOozie = flag.Bool("oozie", false, "run Apache's examples on the testbed's Apache Oozie, which must give the same output")

// TestApacheExamples runs them as they are, on the scripts and data of test/testbed/example-files.
func TestApacheExamples(t *testing.T) {
	corpus := os.Getenv("HOWDAH_CORPUS")
	require.NotEmpty(t, corpus, "set HOWDAH_CORPUS to a folder that holds Oozie's examples/src/main/apps as apache-oozie-examples")
	s, root := newSite(t), "examples-"+rand.Text()
	s.Run(t, "start", "engines")
	s.Run(t, "start", "hive")
	s.Run(t, "examples", filepath.Join(corpus, "apache-oozie-examples"), root)
	uploaded, staged := s.NameNode+"/user/"+s.User+"/"+root, filepath.Join(s.Home, "examples", root)
	t.Cleanup(func() {
		s.Run(t, "fs", "-rm", "-r", "-skipTrash", uploaded)
		assert.NoError(t, os.RemoveAll(staged))
	})
	engine := client.Client{URL: s.OozieURL, User: s.User}
	if !*onOozie {
		s.start(t, "", "HADOOP_CONF_DIR="+s.ConfDir)
		engine = s.server.Client
	}
	for _, example := range examples() {
		t.Run(example.name, func(t *testing.T) {
			src, err := os.ReadFile(filepath.Join(staged, "apps", example.name, "job.properties"))
			require.NoError(t, err)
			given, err := props.ParseProperties("job.properties", src)
			require.NoError(t, err)
			properties := harness.Properties("user.name="+s.User, "examplesRoot="+root, "oozie.wf.application.path="+uploaded+"/apps/"+example.name).Over(given)
			submitted, err := engine.Submit(t.Context(), properties, true)
			require.NoError(t, err)
			harness.Eventually(t, "the job ends", func() bool {
				workflow, err := engine.Workflow(t.Context(), submitted.ID)
				require.NoError(t, err)
				for _, action := range workflow.Actions {
					require.Empty(t, text(action.ErrorMessage), action.Name)
				}
				require.Contains(t, []job.Status{job.Prep, job.Running, job.Succeeded}, workflow.Status)
				return workflow.Status == job.Succeeded
			})
			if example.want != nil {
				assert.ElementsMatch(t, example.want, s.lines(t, uploaded+"/output-data/"+example.name+example.subfolder))
			}
		})
	}
}

// example wants nothing if it checks its own result.
type example struct {
	name, subfolder string
	want            []string
}

func examples() []example {
	input := []string{"the elephant kneels at dawn", "the driver ties the howdah on", "the elephant walks to the river", "the driver unties the howdah at dusk"}
	numbered := []string{"0\t" + input[0], "28\t" + input[1], "58\t" + input[2], "90\t" + input[3]}
	counts := strings.Split("at\t2,dawn\t1,driver\t2,dusk\t1,elephant\t2,howdah\t2,kneels\t1,on\t1,river\t1,the\t7,ties\t1,to\t1,unties\t1,walks\t1", ",")
	var recounted, wordsOnce []string
	for _, count := range counts {
		word, _, _ := strings.Cut(count, "\t")
		recounted, wordsOnce = append(recounted, count+"\t1"), append(wordsOnce, word+"\t1")
	}
	sums, table := []string{"even,2,10", "odd,3,9"}, []string{"10,trunk", "20,tusk", "30,tail"}
	return []example{
		{name: "shell"}, {name: "java-main"}, {name: "datelist-java-main"}, {name: "pyspark"},
		{name: "map-reduce", want: numbered},
		{name: "hadoop-el", want: numbered},
		{name: "streaming", want: []string{"      4      24     131"}},
		{name: "hive", want: sums},
		{name: "hive2", want: sums},
		{name: "pig", want: counts},
		{name: "sqoop", want: table},
		{name: "sqoop-freeform", want: table},
		{name: "spark", want: input},
		{name: "distcp", want: input},
		{"custom-main", "/pig-node", recounted},
		{"demo", "/final-data", slices.Concat(wordsOnce, []string{"1\t9", "131\t1", "2\t4", "24\t1", "4\t1", "7\t1"})},
	}
}
