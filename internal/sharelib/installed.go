package sharelib

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"howdah/internal/filesystem"
)

// recipe says where a library's files lie in a product's own distribution.
type recipe struct {
	library string
	// home and confDir are environment variables. Without confDir the settings are in the home's conf folder.
	home, confDir string
	patterns      []string
	settings      []string
}

var recipes = []recipe{
	{"hive", "HIVE_HOME", "HIVE_CONF_DIR", []string{"lib/*.jar"}, []string{"hive-site.xml"}},
	{"hive2", "HIVE_HOME", "", []string{"lib/*.jar"}, nil},
	{"hcatalog", "HIVE_HOME", "", []string{"hcatalog/share/hcatalog/*.jar", "lib/hive-*metastore*.jar", "lib/hive-exec*.jar", "lib/libfb303*.jar", "lib/jdo-api*.jar"}, nil},
	{"spark", "SPARK_HOME", "SPARK_CONF_DIR", []string{"jars/*.jar", "python/lib/*.zip"}, []string{"spark-defaults.conf", "hive-site.xml"}},
	{"pig", "PIG_HOME", "", []string{"pig*.jar", "lib/*.jar"}, nil},
	{"sqoop", "SQOOP_HOME", "", []string{"sqoop-[0-9]*.jar", "lib/*.jar"}, nil},
	{"distcp", "HADOOP_HOME", "", []string{"share/hadoop/tools/lib/hadoop-distcp*.jar"}, nil},
	{"mapreduce-streaming", "HADOOP_HOME", "", []string{"share/hadoop/tools/lib/hadoop-streaming*.jar"}, nil},
}

var libraryName = regexp.MustCompile(`^\w[\w.-]*$`)

// Installed finds the libraries' files on this machine: under HIVE_HOME and its like, and then under the paths that each
// extra names as LIBRARY=PATH. Of two files with one name, an extra's comes first.
func Installed(getenv func(string) string, extras []string) (map[string][]File, error) {
	libraries := map[string][]File{}
	for _, extra := range extras {
		library, dir, _ := strings.Cut(extra, "=")
		if !libraryName.MatchString(library) || dir == "" {
			return nil, fmt.Errorf("%q is not LIBRARY=PATH, such as sqoop=mysql-connector.jar", extra)
		}
		files, err := localFiles(dir, "*")
		if err != nil {
			return nil, err
		}
		if files == nil {
			return nil, fmt.Errorf("%s has no files", dir)
		}
		libraries[library] = append(libraries[library], files...)
	}
	for _, r := range recipes {
		files, err := r.files(getenv)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.home, err)
		}
		if len(files) > 0 {
			libraries[r.library] = append(libraries[r.library], files...)
		}
	}
	return libraries, nil
}

func (r recipe) files(getenv func(string) string) ([]File, error) {
	home := getenv(r.home)
	if home == "" {
		return nil, nil
	}
	files, err := localFiles(home, r.patterns...)
	if err != nil || files == nil {
		return nil, err
	}
	// The cluster's own Hadoop serves, as it does for the products' scripts. Spark's script prefers the one that it ships.
	if r.library != "spark" && r.home != "HADOOP_HOME" {
		files = slices.DeleteFunc(files, func(f File) bool { return strings.HasPrefix(f.Name, "hadoop-") })
	}
	settings, err := localFiles(cmp.Or(getenv(r.confDir), filepath.Join(home, "conf")), r.settings...)
	if os.IsNotExist(err) {
		err = nil
	}
	return append(files, settings...), err
}

// localFiles returns the files in dir that match, or dir itself if it is a file.
func localFiles(dir string, patterns ...string) ([]File, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return []File{{Path: filesystem.LocalPath(dir), Name: filepath.Base(dir)}}, nil
	}
	var files []File
	for _, pattern := range patterns {
		names, err := fs.Glob(os.DirFS(dir), pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			info, err := os.Stat(filepath.Join(dir, name))
			if err != nil {
				return nil, err
			}
			if !info.IsDir() {
				files = append(files, File{Path: filesystem.LocalPath(filepath.Join(dir, name)), Name: path.Base(name)})
			}
		}
	}
	return files, nil
}
