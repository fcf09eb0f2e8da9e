//go:build hadoop

package actions

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/internal/wire"
	"howdah/test/harness"
)

var wordCounts = []string{"milk\t1", "tea\t2"}

func TestOnYARN(t *testing.T) {
	s := newSite(t)
	clashing := s.build(t)
	dir := s.NameNode + s.TempDir(t)
	s.Run(t, "fs", "-put", "file://"+strings.ReplaceAll(s.localApp, " ", "%20"), "testdata/app/input", clashing, dir)
	s.app, s.data, s.nameNode, s.resourceManager = dir+"/the app", dir, s.NameNode, s.ResourceManager
	versions := strings.Fields(s.Run(t, "fs", "-ls", "-C", s.ShareLib))
	s.start(t, mapping(t, dir+"/a-clash.jar", func(library string) string { return versions[len(versions)-1] + "/" + library }), "HADOOP_CONF_DIR="+s.ConfDir)
	s.everyType(t)

	t.Run("pipes", func(t *testing.T) {
		_, lines := s.succeed(t, `<map-reduce><pipes><inputformat>org.apache.hadoop.mapred.TextInputFormat</inputformat>
			<writer>org.apache.hadoop.mapred.TextOutputFormat</writer><program>upper.py</program></pipes>`+mapOnly()+`</map-reduce>`)
		assert.Equal(t, []string{"TEA\tpiped", "TEA MILK\tpiped"}, lines)
	})
	t.Run("spark-client", func(t *testing.T) { s.spark(t, "<master>yarn</master>") })
	t.Run("spark-cluster", func(t *testing.T) {
		assert.Contains(t, text(s.spark(t, "<master>yarn-cluster</master>").ExternalChildIDs), "_")
	})
	t.Run("pyspark", func(t *testing.T) { s.pySpark(t, "<master>yarn</master><mode>cluster</mode>") })
	t.Run("application-on-the-servers-disk", func(t *testing.T) {
		onDisk := *s
		onDisk.app = "file://" + s.localApp
		onDisk.newAPI(t)
	})
	t.Run("custom-main", func(t *testing.T) {
		action, _ := s.run(t, `<shell xmlns="uri:oozie:shell-action:1.0">`+configuration("oozie.launcher.action.main.class=org.apache.oozie.action.hadoop.ShellMain")+
			`<exec>printenv</exec><argument>PAIR</argument><env-var>PAIR=by=oozie</env-var><capture-output/></shell>`)
		s.requireOK(t, action)
		assert.Equal(t, map[string]string{"by": "oozie"}, captured(t, action))
	})
	t.Run("kill-reaches-the-job-of-a-java-action", func(t *testing.T) {
		id, _ := s.submit(t, `<java><main-class>example.Jobs</main-class><arg>${in}</arg><arg>${out}</arg></java>`)
		var child string
		harness.Eventually(t, "the child job is listed", func() bool {
			_, actions := s.server.Info(id)
			child = text(actions["a"].ExternalChildIDs)
			return child != ""
		})
		_, err := s.server.Command(t.Context(), id, job.Kill)
		require.NoError(t, err)
		s.server.Finish(id)
		assert.Contains(t, s.Run(t, "yarn", "application", "-status", strings.Replace(child, "job_", "application_", 1)), "Final-State : KILLED")
	})
}

// localSite has the application on this machine. Its server is not started.
func localSite(t *testing.T) (s *site, clashing string) {
	s = newSite(t)
	clashing = s.build(t)
	data := t.TempDir()
	require.NoError(t, os.CopyFS(data+"/input", os.DirFS("testdata/app/input")))
	s.app, s.data, s.nameNode, s.resourceManager = "file://"+s.localApp, "file://"+data, "file:///", "local"
	return s, clashing
}

func TestOnTheLocalRunner(t *testing.T) {
	s, clashing := localSite(t)
	s.start(t, mapping(t, clashing, func(library string) string {
		if library == "oozie" || library == "mapreduce-streaming" {
			return s.Home + "/share/" + library
		}
		return s.Home + "/engines/share/" + library
	}), "JAVA_HOME="+s.JavaHome, "HADOOP_CLASSPATH="+s.Home+"/hadoop/*")
	s.everyType(t)
	t.Run("spark", func(t *testing.T) { s.spark(t, "<master>local[1]</master>") })
	t.Run("pyspark", func(t *testing.T) { s.pySpark(t, "<master>local[1]</master>") })
}

func TestWithOnlyAJDK(t *testing.T) {
	s, clashing := localSite(t)
	sharelib := t.TempDir()
	output, err := harness.Howdah(t, t.TempDir(), "sharelib", "create", "--path", sharelib, "clash="+clashing).CombinedOutput()
	require.NoError(t, err, "%s", output)
	s.start(t, "sharelib: {path: '"+sharelib+"'}", "JAVA_HOME="+s.JavaHome, "HADOOP_CLASSPATH=", "HADOOP_HOME="+t.TempDir())
	t.Run("java", s.java)
	t.Run("map-reduce-says-what-is-missing", func(t *testing.T) {
		s.fails(t, `<map-reduce/>`, "JA018", "install Hadoop")
	})
	t.Run("hive-says-what-is-missing", func(t *testing.T) {
		s.fails(t, `<hive xmlns="uri:oozie:hive-action:1.0"><query>SHOW TABLES;</query></hive>`, "JA018", "howdah sharelib list")
	})
}

func TestSharelibCommandsOnHDFS(t *testing.T) {
	s := newSite(t)
	dir := s.TempDir(t) + "/lib"
	howdah := func(env string, args ...string) string {
		command := harness.Howdah(t, t.TempDir(), append([]string{"sharelib", "--path", dir}, args...)...)
		command.Env = append(command.Env, "HADOOP_CONF_DIR="+s.ConfDir, "HIVE_HOME=", "SPARK_HOME=", "SQOOP_HOME=", "HADOOP_HOME=", env)
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	howdah("PIG_HOME="+harness.Files(t, map[string]string{"pig-core.jar": "pig"}), "create")
	howdah("PIG_HOME=", "create", "mine="+harness.Files(t, map[string]string{"mine.jar": "mine"}))
	assert.Regexp(t, `^`+s.NameNode+dir+`/lib_\d{14}\n +mine +files: 1\n +pig +files: 1`, howdah("PIG_HOME=", "list"))
	jar := strings.TrimSpace(howdah("PIG_HOME=", "list", "pig"))
	assert.Equal(t, []string{"pig"}, s.lines(t, strings.TrimSuffix(jar, "/pig-core.jar")))
}

// everyType holds what is the same on both runners.
func (s *site) everyType(t *testing.T) {
	t.Run("java", s.java)
	t.Run("shell-with-hadoop-conf", s.shell)
	t.Run("old-api-and-config-class", func(t *testing.T) {
		action, lines := s.succeed(t, `<map-reduce>`+configuration("mapred.input.dir=${in}", "mapred.output.dir=${out}", "mapred.map.tasks=1", uber)+
			`<config-class>example.Jobs$WordCount</config-class></map-reduce>`, "oozie.use.system.libpath=false")
		assert.Equal(t, wordCounts, lines)
		assert.EqualValues(t, 3, counters(t, action, taskCounters)["MAP_OUTPUT_RECORDS"])
	})
	t.Run("new-api", s.newAPI)
	t.Run("streaming", func(t *testing.T) {
		_, lines := s.succeed(t, `<map-reduce><streaming><mapper>sh split.sh</mapper><reducer>uniq</reducer><env>PREFIX=hot-</env></streaming>`+
			configuration("mapred.input.dir=${in}", "mapred.output.dir=${out}", "mapred.map.tasks=1")+`<file>split.sh</file></map-reduce>`)
		assert.Equal(t, []string{"hot-milk", "hot-tea"}, lines)
	})
	t.Run("job-that-fails", func(t *testing.T) {
		action, _ := s.run(t, `<map-reduce>`+mapOnly("mapred.mapper.class=example.Missing", "mapreduce.map.maxattempts=1", uber)+`</map-reduce>`)
		assert.EqualValues(t, "ERROR", action.Status)
		assert.Regexp(t, `job_\w+ failed`, text(action.ErrorMessage))
	})
	t.Run("hive", s.hive)
	t.Run("hive2", s.hive2)
	t.Run("sqoop", s.sqoop)
	t.Run("pig", func(t *testing.T) {
		const pig = `<script>words.pig</script><param>IN=${in}</param>`
		action, lines := s.succeed(t, `<pig>`+configuration("oozie.action.external.stats.write=true")+pig+`<param>OUT=${out}</param></pig>`)
		assert.Equal(t, wordCounts, lines)
		assert.Contains(t, text(action.Stats), `"RECORD_WRITTEN":"2"`)
		s.fails(t, `<pig>`+pig+`</pig>`, "2", "Undefined parameter : OUT")
	})
	t.Run("distcp", func(t *testing.T) {
		_, lines := s.succeed(t, `<distcp xmlns="uri:oozie:distcp-action:1.0">`+configuration(uber)+`<arg>-m</arg><arg>1</arg><arg>${in}</arg><arg>${out}</arg></distcp>`)
		assert.Equal(t, []string{"tea", "tea milk"}, lines)
	})
}

const (
	taskCounters = "org.apache.hadoop.mapreduce.TaskCounter"
	// uber spares a job the JVMs of its tasks.
	uber = "mapreduce.job.ubertask.enable=true"
)

func mapOnly(more ...string) string {
	return configuration(append(more, "mapred.input.dir=${in}", "mapred.output.dir=${out}", "mapred.map.tasks=1", "mapred.reduce.tasks=0")...)
}

func counters(t *testing.T, action wire.Action, group string) (values map[string]int64) {
	var groups map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(text(action.Stats)), &groups))
	require.NoError(t, json.Unmarshal(groups[group], &values))
	return values
}

func (s *site) fails(t *testing.T, body, code, message string) {
	t.Helper()
	action, _ := s.run(t, body)
	assert.EqualValues(t, "ERROR", action.Status)
	assert.Equal(t, code, text(action.ErrorCode))
	assert.Contains(t, text(action.ErrorMessage), message)
}

func (s *site) java(t *testing.T) {
	action, _ := s.run(t, `<java><launcher><env>GREETING=a:b</env><sharelib>clash</sharelib></launcher><main-class>example.Probe</main-class>
		<java-opts>-Doption='two words'</java-opts><arg>café $HOME</arg><arg></arg><arg>"last"</arg><capture-output/></java>`)
	s.requireOK(t, action)
	assert.Equal(t, map[string]string{
		"args": `café $HOME||"last"`, "action": action.ID, "option": "two words", "variable": "a:b", "conf": "true",
		"commandLine": "howdah.Main example.Probe", "overSharelib": "user.jar", "overHadoop": "user.jar",
	}, captured(t, action))

	const probe = `<java><main-class>example.Probe</main-class>`
	s.fails(t, probe+`<arg>throw</arg></java>`, "JA018", "no données\nfor today")
	s.fails(t, probe+`<arg>exit</arg><arg>-1</arg></java>`, "JA019", "exit code [-1]")
	s.fails(t, probe+`<arg>exit</arg><arg>256</arg></java>`, "256", "Main Class [example.Probe], exit code [256]")
	s.fails(t, probe+`<arg>halt</arg></java>`, "300", "exit code [300]")
	s.fails(t, `<java><main-class>example.Missing</main-class></java>`, "JA018", "Class example.Missing not found; put its jar in")
}

func (s *site) shell(t *testing.T) {
	action, _ := s.run(t, `<shell xmlns="uri:oozie:shell-action:1.0">`+configuration("oozie.action.shell.setup.hadoop.conf.dir=true")+
		`<exec>sh</exec><argument>-c</argument><argument>echo tags=$(grep -c mapreduce.job.tags "$HADOOP_CONF_DIR/mapred-site.xml")</argument><capture-output/></shell>`)
	s.requireOK(t, action)
	assert.Equal(t, map[string]string{"tags": "2"}, captured(t, action))
}

func (s *site) newAPI(t *testing.T) {
	action, lines := s.succeed(t, `<map-reduce>`+mapOnly("mapred.mapper.new-api=true", "mapreduce.job.map.class=example.Jobs$Label")+
		`<file>label.txt#label</file></map-reduce>`)
	assert.Equal(t, []string{"shop\ttea", "shop\ttea milk"}, lines)
	assert.Equal(t, map[string]int64{"lines": 2}, counters(t, action, `shop "one"`))
}

func (s *site) hive(t *testing.T) {
	s.Run(t, "start", "hive")
	const hive = `<hive xmlns="uri:oozie:hive-action:1.0">`
	_, lines := s.succeed(t, hive+`<script>words.q</script><param>IN=${in}</param><param>OUT=${out}</param></hive>`)
	assert.Equal(t, wordCounts, lines)
	s.fails(t, hive+`<query>SELECT * FROM no_such_table;</query></hive>`, "10001", "Table not found 'no_such_table'")
}

func (s *site) hive2(t *testing.T) {
	s.Run(t, "start", "hive")
	hive2 := `<hive2 xmlns="uri:oozie:hive2-action:1.0"><jdbc-url>` + s.Hive2URL + `</jdbc-url><password>s3cret-word</password>`
	if s.resourceManager != "local" {
		action, lines := s.succeed(t, hive2+`<script>words.q</script><param>IN=${in}</param><param>OUT=${out}</param></hive2>`)
		assert.Equal(t, wordCounts, lines)
		assert.Contains(t, text(action.ExternalChildIDs), "job_")
	}
	s.fails(t, hive2+`<query>SELECT * FROM no_such_table;</query></hive2>`, "2", "Table not found 'no_such_table'")
}

func (s *site) sqoop(t *testing.T) {
	s.Run(t, "start", "mariadb")
	s.Run(t, "sql", "-e", "USE test; DROP TABLE IF EXISTS actions_words; CREATE TABLE actions_words (word TEXT, n INT); INSERT INTO actions_words VALUES ('tea', 2), ('milk', 1), ('jam', 0)")
	action, lines := s.succeed(t, `<sqoop xmlns="uri:oozie:sqoop-action:1.0">`+configuration("oozie.action.sqoop.shellsplitter=true")+
		`<command>sqoop import --connect `+s.MySQLURL+`?useSSL=false --username test --password test --table actions_words --where "n > 0"
			--fields-terminated-by '\t' --target-dir ${out} -m 1</command></sqoop>`)
	assert.Equal(t, wordCounts, lines)
	if s.resourceManager != "local" {
		assert.EqualValues(t, 2, counters(t, action, taskCounters)["MAP_OUTPUT_RECORDS"])
	}
}

func (s *site) spark(t *testing.T, master string) wire.Action {
	action, lines := s.succeed(t, `<spark xmlns="uri:oozie:spark-action:1.0">`+master+`<name>lengths</name><class>example.Lengths</class><jar>lib/user.jar</jar>
		<spark-opts>--conf spark.label="two words" --executor-memory=512m</spark-opts><arg>${in}</arg><arg>${out}</arg></spark>`)
	assert.Equal(t, []string{"two words\t3", "two words\t8"}, lines)
	return action
}

func (s *site) pySpark(t *testing.T, master string) {
	_, lines := s.succeed(t, `<spark xmlns="uri:oozie:spark-action:1.0">`+master+
		`<name>words</name><jar>words.py</jar><arg>${in}</arg><arg>${out}</arg><file>words.py</file></spark>`)
	assert.Equal(t, wordCounts, lines)
}
