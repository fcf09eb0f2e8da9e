package siteimport

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"howdah/hpdl/props"
	"howdah/internal/hadoop/conf"
	"howdah/worker/settings"
)

const anyCluster = "*"

type folder struct {
	address, path string
	found         bool
}

// folders reads a list of ADDRESS=FOLDER, whose paths start from the site file's folder. The usual one counts only if it exists.
func (im *importer) folders(name, usual string) []folder {
	var folders []folder
	written := im.take(name)
	for entry := range strings.SplitSeq(cmp.Or(written, anyCluster+"="+usual), ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		address, path, _ := strings.Cut(entry, "=")
		f := folder{address: strings.TrimSpace(address), path: strings.TrimSpace(path)}
		if f.address == "" || f.path == "" {
			im.note(name, "an entry is not ADDRESS=FOLDER")
			continue
		}
		if !filepath.IsAbs(f.path) {
			f.path = filepath.Join(im.site.Dir(), f.path)
		}
		info, err := os.Stat(f.path)
		if f.found = err == nil && info.IsDir(); f.found || written != "" {
			folders = append(folders, f)
		}
	}
	return folders
}

func (im *importer) clusters() {
	for _, f := range im.folders(service+"HadoopAccessorService.hadoop.configurations", "hadoop-conf") {
		im.add("hadoop.configurations", strings.TrimPrefix(f.address+"="+f.path, anyCluster+"="))
		if !f.found {
			im.note(f.path, "this folder of hadoop.configurations is missing here, and the server needs it")
		}
	}
}

// sharedFolder returns the folder that serves all clusters, or the only one, or "".
func (im *importer) sharedFolder(name, usual string) (path string) {
	folders := im.folders(name, usual)
	for _, f := range folders {
		switch {
		case f.address != anyCluster && len(folders) > 1:
			im.note(f.path, "not read: defaults apply to every cluster here; put those of %s in its site files or in the applications", f.address)
		case !f.found:
			im.note(f.path, "not read: the folder is missing here; copy it, and import again")
		default:
			if path = f.path; f.address != anyCluster {
				im.note(f.path, "these defaults now apply to every cluster, and not only to %s", f.address)
			}
		}
	}
	return path
}

func (im *importer) actionDefaults() error {
	dir := im.sharedFolder(service+"HadoopAccessorService.action.configurations", "action-conf")
	if dir == "" {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	types := settings.ByType{}.All()
	// Entries come sorted, so a type's folder is read before its file, which Oozie lays over it.
	values := map[string]map[string]string{}
	for _, entry := range entries {
		path, kind := filepath.Join(dir, entry.Name()), strings.TrimSuffix(entry.Name(), ".xml")
		setting := "launcher.by-type." + kind
		if _, known := types[kind]; kind == "default" {
			setting = "launcher.properties"
		} else if !known {
			im.note(path, "not read: it is not named for a type of action that runs in a launcher")
			continue
		}
		if values[setting] == nil {
			values[setting] = map[string]string{}
		}
		if err := readDefaults(path, values[setting]); err != nil {
			return err
		}
	}
	for setting, properties := range values {
		im.addProperties(setting, properties)
	}
	return nil
}

// readDefaults reads a file, or the files of a folder. Variables stay as written, since they are the job's to fill in.
func readDefaults(path string, into map[string]string) error {
	switch filepath.Ext(path) {
	case ".xml":
		config, err := conf.LoadFile(path, nil)
		maps.Insert(into, config.All())
		return err
	case ".properties":
		return readProperties(path, into)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if extension := filepath.Ext(entry.Name()); !entry.IsDir() && (extension == ".xml" || extension == ".properties") {
			err = errors.Join(err, readDefaults(filepath.Join(path, entry.Name()), into))
		}
	}
	return err
}

func readProperties(file string, into map[string]string) error {
	source, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	set, err := props.ParseProperties(file, source)
	if err != nil {
		return fmt.Errorf("reading defaults: %w", err)
	}
	for name, value := range set.All() {
		into[name] = strings.TrimSpace(value.Value)
	}
	return nil
}

func (im *importer) addProperties(setting string, properties map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		im.add(setting, name+"="+properties[name])
	}
}

func (im *importer) sparkDefaults() error {
	const name = service + "SparkConfigurationService.spark.configurations"
	blocked := split(cmp.Or(im.take(name+".blacklist"), "spark.yarn.jar,spark.yarn.jars"))
	if !strings.EqualFold(im.take(name+".ignore.spark.yarn.jar"), "false") {
		blocked = append(blocked, "spark.yarn.jar")
	}
	dir := im.sharedFolder(name, "spark-conf")
	if dir == "" {
		return nil
	}
	file, values := filepath.Join(dir, "spark-defaults.conf"), map[string]string{}
	if err := readProperties(file, values); errors.Is(err, fs.ErrNotExist) {
		im.note(file, "not read: the file is missing")
	} else if err != nil {
		return err
	}
	for _, name := range blocked {
		if _, set := values[name]; set {
			delete(values, name)
			im.note(name, "left out of Spark's defaults, as Oozie leaves it out")
		}
	}
	im.addProperties("launcher.spark-defaults", values)
	return nil
}
