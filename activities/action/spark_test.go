package action

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"howdah/hpdl/props"
	"howdah/internal/launch"
)

func TestSplitSparkOpts(t *testing.T) {
	for text, want := range map[string][]string{
		``:                                       nil,
		`--queue=x --verbose`:                    {"--queue", "x", "--verbose"},
		"--conf a=b\n  --conf c=d e":             {"--conf", "a=b", "--conf", "c=d e"},
		`--conf a.b="-Dx=1 -Dy=2"`:               {"--conf", "a.b=-Dx=1 -Dy=2"},
		`--conf "a.b=c d"`:                       {"--conf", "a.b=c d"},
		`--conf a="x" "y"`:                       {"--conf", `a="x" "y"`},
		`--conf a_b="x"`:                         {"--conf", `a_b="x"`},
		`--conf a='x y'`:                         {"--conf", `a='x y'`},
		`dropped --name a--b`:                    {"--name", "a", "--b"},
		`--driver-java-options -Dx="a b" -Dy=""`: {"--driver-java-options", `-Dx="a b" -Dy=""`},
	} {
		assert.Equal(t, want, splitSparkOpts(text), text)
	}
}

func FuzzSparkOpts(f *testing.F) {
	f.Add(`--conf a="b c" --files=x,y --driver-class-path z --verbose`)
	f.Fuzz(func(t *testing.T, text string) {
		assert.NotContains(t, splitSparkOpts(text), "")
		if options, err := parseSparkOpts(text); err == nil {
			assert.NotContains(t, options.files, "")
		}
	})
}

// sparkCommand returns the arguments on one line, with short paths.
func sparkCommand(l rigLaunch) string {
	return strings.NewReplacer(rigSharelib, "", rigCluster, "").Replace(strings.Join(l.arguments(), " "))
}

func TestSparkOnYARN(t *testing.T) {
	got := launchRig{job: []string{useSharelib}, files: map[string]string{
		"app/lib/app.jar": "", "app/lib/dep.jar": "", "app/lib/table.csv": "", "app/env.tgz": "", "app/mine.conf": "spark.file=file\nspark.opts=file",
		"share/lib_20210101000000/spark/spark-defaults.conf": "spark.shared shared \nspark.file=shared\nspark.driver.extraJavaOptions=-Dshared\nspark.driver.extraClassPath=/shared",
	}}.build(t, rigAction("spark", rigConfiguration("oozie.mine=1", "not.passed=1"), `<master>yarn-cluster</master><name>n</name><class>C</class><jar>lib/app.jar</jar>
		<spark-opts>--properties-file mine.conf --conf spark.opts=opts --queue=q --files /other/table.csv --driver-class-path /mine --driver-java-options -Dmine</spark-opts>
		<arg>one</arg><file>mine.conf</file><archive>env.tgz#env</archive>`))
	command := sparkCommand(got)
	assert.Regexp(t, `^--master yarn --name n --deploy-mode cluster --class C --files .* --queue q /app/lib/app.jar one$`, command)
	for _, part := range []string{
		"--files /other/table.csv,/app/mine.conf,/app/lib/dep.jar,/spark/spark-core.jar,/spark/spark-defaults.conf,/oozie/oozie.jar,hive-site.xml",
		"--archives /app/env.tgz#env", "spark.yarn.jars=/spark/spark-yarn_2.12-3.5.9.jar", "spark.yarn.tags=" + rigTag,
		"spark.shared=shared", "spark.file=file", "spark.opts=opts", "spark.oozie.mine=1",
		"spark.driver.extraJavaOptions=-Dshared -Dmine", "spark.driver.extraClassPath=/shared:/mine:$PWD/dep.jar:$PWD/*",
	} {
		assert.Contains(t, command, " "+part+" --")
	}
	assert.NotContains(t, command, "not.passed")
	assert.Equal(t, launch.Awaits, got.Spec.Children.Role)
}

func TestSparkInTheLauncher(t *testing.T) {
	got := launchRig{files: map[string]string{"app/lib/job.py": "", "app/lib/pyspark.zip": "", "app/lib/py4j-0.10-src.zip": ""}}.build(t,
		rigAction("spark", `<master>local[*]</master><name>n</name><jar>job.py</jar><spark-opts>--properties-file /etc/spark.conf</spark-opts>`))
	assert.Regexp(t, `^--master local\[\*\] --name n --properties-file /etc/spark.conf( --conf \S+)+ job.py$`, sparkCommand(got))
	assert.Subset(t, got.resources(), []string{"python/lib/pyspark.zip", "python/lib/py4j-0.10-src.zip"})
	assert.Empty(t, got.Spec.Children.Role)
}

func TestTheServersSparkDefaultsLieBetweenTheFilesAndTheOptions(t *testing.T) {
	got := launchRig{
		files:  map[string]string{"app/lib/app.jar": "", "app/lib/spark-defaults.conf": "spark.a=file\nspark.b=file"},
		spark:  []string{"spark.b=server", "spark.c=server"},
		byType: map[string]*props.Set{"spark": rigProperties([]string{"oozie.launcher.queue=sparks"}), "hive": rigProperties([]string{"oozie.launcher.queue=hives"})},
	}.build(t, rigAction("spark", `<master>yarn</master><name>n</name><jar>app.jar</jar><spark-opts>--conf spark.c=action</spark-opts>`))
	assert.Subset(t, got.arguments(), []string{"spark.a=file", "spark.b=server", "spark.c=action"})
	assert.Equal(t, "sparks", got.Spec.Container.Queue)
}
