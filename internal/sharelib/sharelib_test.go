package sharelib

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/filesystem"
	"howdah/internal/filesystem/local"
)

var root = filesystem.LocalPath("/")

// write makes files whose content is their name.
func write(t *testing.T, dir string, names ...string) string {
	t.Helper()
	for _, name := range names {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600))
	}
	return dir
}

func catalog(t *testing.T, path, mappingFile string) *Catalog {
	t.Helper()
	files := new(filesystem.Registry)
	require.NoError(t, local.Register(files, t.TempDir()))
	return NewCatalog(files, path, mappingFile)
}

func names(libraries map[string][]File) map[string][]string {
	all := map[string][]string{}
	for library, files := range libraries {
		for _, file := range files {
			all[library] = append(all[library], file.Name)
		}
	}
	return all
}

func TestWhichFolderIsRead(t *testing.T) {
	for name, c := range map[string]struct {
		files []string
		dir   string
		want  map[string][]string
	}{
		"the newest version, to any depth": {
			[]string{"lib_20200101000000/pig/old.jar", "lib_20210101000000/hive/a.jar", "lib_20210101000000/hive/lib/b.jar",
				"lib_20210101000000/sharelib.properties", "lib_backup/hive/c.jar", "launcher_20220101000000/x/y.jar"},
			"lib_20210101000000", map[string][]string{"hive": {"a.jar", "b.jar"}},
		},
		"the folder itself if it has no versions": {[]string{"pig/pig.jar", ".draft-X/hive/half.jar"}, "", map[string][]string{"pig": {"pig.jar"}}},
		"nothing if it is missing":                {nil, "", map[string][]string{}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := write(t, filepath.Join(t.TempDir(), "lib"), c.files...)
			got, err := catalog(t, dir, "").Get(t.Context(), root)
			require.NoError(t, err)
			assert.Equal(t, filepath.Join(dir, c.dir), got.Dir.Name())
			assert.Equal(t, c.want, names(got.Libraries))
		})
	}
}

func TestAListingLastsAMinuteOrUntilRefreshed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		c := catalog(t, dir, "")
		pig := func() []string {
			got, err := c.Get(t.Context(), root)
			require.NoError(t, err)
			return names(got.Libraries)["pig"]
		}
		assert.Empty(t, pig())
		write(t, dir, "lib_20200101000000/pig/1.jar")
		assert.Equal(t, []string{"1.jar"}, pig(), "that there was none is not remembered")
		write(t, dir, "lib_20210101000000/pig/2.jar")
		assert.Equal(t, []string{"1.jar"}, pig())
		_, err := c.Refresh(t.Context(), root)
		require.NoError(t, err)
		write(t, dir, "lib_20220101000000/pig/3.jar")
		assert.Equal(t, []string{"2.jar"}, pig())
		time.Sleep(lifetime)
		assert.Equal(t, []string{"3.jar"}, pig())
	})
}

func TestMappingFile(t *testing.T) {
	dir := write(t, t.TempDir(), "lib/pig/unused.jar", "opt/hive/a.jar", "opt/site-v2.xml")
	mapping := filepath.Join(dir, "mapping.properties")
	require.NoError(t, os.WriteFile(mapping, []byte("other=x\noozie.hive="+dir+"/opt/hive, file://"+dir+"/opt/site-v2.xml#hive-site.xml\n"), 0o600))
	c := catalog(t, dir+"/lib", mapping)
	got, err := c.Get(t.Context(), root)
	require.NoError(t, err)
	assert.Equal(t, map[string][]string{"hive": {"a.jar", "hive-site.xml"}}, names(got.Libraries))

	require.NoError(t, os.RemoveAll(dir+"/opt/hive"))
	_, err = c.Refresh(t.Context(), root)
	assert.ErrorContains(t, err, "mapping.properties:2")
	_, err = c.Create(t.Context(), root, nil, time.Now())
	assert.ErrorContains(t, err, "edit that file")
}

func TestInstalled(t *testing.T) {
	opt := write(t, t.TempDir(), "hive/lib/hive-exec.jar", "hive/lib/hadoop-common.jar", "hive/lib/README", "etc/hive-site.xml",
		"spark/jars/hadoop-client-api.jar", "spark/python/lib/pyspark.zip", "spark/conf/spark-defaults.conf", "spark/conf/spark-env.sh",
		"sqoop/sqoop-1.4.7.jar", "sqoop/sqoop-test-1.4.7.jar", "mysql.jar", "hadoop/share/hadoop/tools/lib/hadoop-distcp-3.jar")
	env := map[string]string{
		"HIVE_HOME": opt + "/hive", "HIVE_CONF_DIR": opt + "/etc", "SPARK_HOME": opt + "/spark", "SQOOP_HOME": opt + "/sqoop", "HADOOP_HOME": opt + "/hadoop",
	}
	getenv := func(name string) string { return env[name] }
	got, err := Installed(getenv, []string{"sqoop=" + opt + "/mysql.jar", "mine=" + opt + "/etc"})
	require.NoError(t, err)
	assert.Equal(t, map[string][]string{
		"hive": {"hive-exec.jar", "hive-site.xml"}, "hive2": {"hive-exec.jar"}, "hcatalog": {"hive-exec.jar"},
		"spark": {"hadoop-client-api.jar", "pyspark.zip", "spark-defaults.conf"}, "sqoop": {"mysql.jar", "sqoop-1.4.7.jar"},
		"distcp": {"hadoop-distcp-3.jar"}, "mine": {"hive-site.xml"},
	}, names(got))

	for _, extra := range []string{"sqoop", "../up=" + opt, "x=" + opt + "/missing", "x=" + t.TempDir()} {
		_, err = Installed(getenv, []string{extra})
		assert.Error(t, err, extra)
	}
	env["PIG_HOME"] = opt + "/missing"
	_, err = Installed(getenv, nil)
	assert.ErrorContains(t, err, "PIG_HOME")
}

func TestCreate(t *testing.T) {
	dir := write(t, t.TempDir(), "lib_20300101000000/hive/old.jar", "lib_20300101000000/pig/pig.jar")
	source := filesystem.LocalPath(write(t, t.TempDir(), "new.jar", "other/new.jar"))
	c := catalog(t, dir, "")
	now := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

	_, err := c.Create(t.Context(), root, map[string][]File{"hive": {{source.Join("missing.jar"), "missing.jar"}}}, now)
	require.ErrorContains(t, err, "missing.jar")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 1, "a failure leaves nothing")

	made, err := c.Create(t.Context(), root, map[string][]File{"hive": {{source.Join("new.jar"), "new.jar"}, {source.Join("other", "new.jar"), "new.jar"}}}, now)
	require.NoError(t, err)
	assert.Equal(t, "lib_20300101000001", made.Dir.Base(), "it is the newest, whatever the clock says")
	assert.Equal(t, map[string][]string{"hive": {"new.jar"}, "pig": {"pig.jar"}}, names(made.Libraries))
	jar := made.Libraries["hive"][0].Path.Name()
	content, err := os.ReadFile(jar)
	require.NoError(t, err)
	assert.Equal(t, "new.jar", string(content))
	info, err := os.Stat(jar)
	require.NoError(t, err)
	assert.EqualValues(t, 0o644, info.Mode())
	assert.FileExists(t, dir+"/lib_20300101000000/hive/old.jar")
}
