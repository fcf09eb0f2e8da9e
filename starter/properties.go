package starter

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/app"
	"howdah/internal/filesystem"
)

const jobProperties = "job.properties"

// defines are the values of -D.
type defines []string

func (d *defines) addFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP((*[]string)(d), "define", "D", nil, "set a job property, as `name=value`; may be repeated")
}

func (d defines) properties() (*props.Set, error) {
	set := new(props.Set)
	for _, pair := range d {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || strings.TrimSpace(name) == "" {
			return nil, fmt.Errorf("-D %s: write -D name=value", pair)
		}
		set.Put(name, value)
	}
	return set.Trim(), nil
}

// readFile refuses what is too large to be a definition or properties, without reading it all.
func readFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, hpdl.MaxDocumentSize+1))
	if len(content) > hpdl.MaxDocumentSize {
		err = hpdl.Errorf(hpdl.E0736, hpdl.Pos{File: name}, "the file is over the limit of %d bytes", hpdl.MaxDocumentSize)
	}
	return content, errors.Join(err, file.Close())
}

// loadJob returns the properties of the job that a command's PATH stands for. A properties file names its application,
// or lies beside it. A definition or a folder is the application, and takes the job.properties that lies with it.
func loadJob(path string, d defines) (*props.Set, error) {
	overrides, err := d.properties()
	if err != nil {
		return nil, err
	}
	properties, application, named, err := readJob(path)
	if err != nil {
		return nil, err
	}
	if application, err = filepath.Abs(application); err != nil {
		return nil, err
	}
	if !named {
		for _, key := range []string{app.WorkflowPath, app.CoordinatorPath, app.BundlePath} {
			properties.Delete(key)
		}
	}
	for name, value := range overrides.All() {
		properties.PutText(name, value)
	}
	if !properties.Has(app.UserName) {
		account, err := user.Current()
		if err != nil {
			return nil, fmt.Errorf("cannot tell who you are (%w); give -D user.name=NAME", err)
		}
		properties.Put(app.UserName, account.Username)
	}
	if !properties.Has(app.PathProperty(properties)) {
		properties.PutText(pathPropertyOf(application), hpdl.Text{Value: localURI(application), Pos: hpdl.Pos{File: path}})
		return properties, nil
	}
	base := application
	if overrides.Has(app.PathProperty(properties)) {
		base = "."
	}
	return properties, anchor(properties, base)
}

// pathPropertyOf tells what kind of job a definition is. A folder is a workflow if it holds one.
func pathPropertyOf(application string) string {
	for _, name := range []string{"", "workflow.xml", "coordinator.xml", "bundle.xml"} {
		src, err := readFile(filepath.Join(application, name))
		switch {
		case err != nil:
		case hpdl.KindOf(src) == hpdl.KindCoordinator:
			return app.CoordinatorPath
		case hpdl.KindOf(src) == hpdl.KindBundle:
			return app.BundlePath
		default:
			return app.WorkflowPath
		}
	}
	return app.WorkflowPath
}

func localURI(absolute string) string { return "file://" + filepath.ToSlash(absolute) }

// anchor makes a relative application path start at base.
func anchor(properties *props.Set, base string) error {
	property := app.PathProperty(properties)
	value, _ := properties.Lookup(property)
	text, err := properties.Substitute(value)
	if err != nil {
		return err
	}
	if path, err := filesystem.ParsePath(text); err != nil || path.IsAbs() || path.Scheme() != "" || strings.HasPrefix(text, "${") {
		return nil
	}
	absolute, err := filepath.Abs(filepath.Join(base, text))
	properties.PutText(property, hpdl.Text{Value: localURI(absolute), Pos: value.Pos})
	return err
}

// readJob reports whether path is itself the properties file, in which case the application is only its folder.
func readJob(path string) (properties *props.Set, application string, named bool, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, "", false, err
	}
	dir := path
	if !info.IsDir() {
		dir = filepath.Dir(path)
		src, err := readFile(path)
		if err != nil {
			return nil, "", false, err
		}
		switch kind := hpdl.KindOf(src); {
		case kind == hpdl.KindConfiguration:
			properties, err = props.ParseXML(path, src)
			return properties, dir, true, err
		case kind == hpdl.KindOther && !strings.EqualFold(filepath.Ext(path), ".xml") && !bytes.HasPrefix(src, []byte("<")):
			properties, err = props.ParseProperties(path, src)
			return properties.Trim(), dir, true, err
		}
	}
	beside := filepath.Join(dir, jobProperties)
	src, err := readFile(beside)
	if err == nil {
		properties, err = props.ParseProperties(beside, src)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return properties.Trim(), path, false, err
}
