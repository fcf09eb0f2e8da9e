package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"howdah/internal/filesystem"
)

var errRoot = fmt.Errorf("it is a root or a mapped folder: %w", fs.ErrPermission)

// Mapping serves the paths under a URI prefix from a local folder.
type Mapping struct {
	prefix filesystem.Path
	// dir is absolute and free of links.
	dir string
}

// ParseMapping reads "URI=DIR". DIR must be an existing folder, and is relative to the current one.
// Either side may hold '=' itself, as partitions' names do: the first split that names a folder counts.
func ParseMapping(text string) (Mapping, error) {
	err := errors.New("write it as URI=DIR, such as hdfs://cluster/apps=./checkout")
	for i, c := range text {
		if c != '=' || i == len(text)-1 {
			continue
		}
		var mapping Mapping
		if mapping, err = newMapping(text[:i], text[i+1:]); err == nil {
			return mapping, nil
		}
	}
	return Mapping{}, fmt.Errorf("mapping %q: %w", text, err)
}

func newMapping(uri, dir string) (Mapping, error) {
	prefix, err := filesystem.ParsePath(uri)
	if err != nil {
		return Mapping{}, err
	}
	if prefix.Scheme() == "" {
		return Mapping{}, fmt.Errorf("%q needs a scheme, such as hdfs://", uri)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return Mapping{}, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Mapping{}, fmt.Errorf("%s is not an existing folder", dir)
	}
	dir, err = filepath.EvalSymlinks(dir)
	return Mapping{prefix: prefix, dir: dir}, err
}

// Map serves mappings through registry. The longest prefix wins, results keep their URI form, and
// a link that leads out of its folder is refused. Trash is kept under stateDir.
func Map(registry *filesystem.Registry, stateDir string, mappings []Mapping) error {
	mappings = slices.Clone(mappings)
	slices.SortStableFunc(mappings, func(a, b Mapping) int { return len(b.prefix.Name()) - len(a.prefix.Name()) })
	backend, err := newBackend(stateDir, mappings)
	if err != nil {
		return err
	}
	for _, m := range mappings {
		registry.Mount(m.prefix, backend)
	}
	return nil
}

// lastPart says whether an operation acts on a link at the end of its path or on what that links to.
type lastPart bool

const (
	keepLink   lastPart = false
	followLink lastPart = true
)

// locate returns p's name on disk.
func (d *disk) locate(ctx context.Context, p filesystem.Path, last lastPart) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	for _, m := range d.mappings {
		if m.prefix.Contains(p) {
			return m.locate(p, last)
		}
	}
	switch host := p.Authority(); {
	case d.mappings != nil && !d.trash().Contains(p):
		return "", fmt.Errorf("it is under no mapped prefix: %w", fs.ErrPermission)
	case p.Scheme() != filesystem.LocalScheme:
		return "", errors.New("not a file: path")
	case host != "" && !strings.EqualFold(host, "localhost"):
		return "", fmt.Errorf("%q is read as a host name; write file:///%s%s for a local path", host, host, p.Name())
	}
	return p.Name(), nil
}

func (m Mapping) locate(p filesystem.Path, last lastPart) (string, error) {
	name, err := resolve(filepath.Join(m.dir, strings.TrimPrefix(p.Name(), m.prefix.Name())), last)
	if err != nil {
		return "", err
	}
	if !within(m.dir, name) {
		return "", fmt.Errorf("a link leads out of the mapped folder %s: %w", m.dir, fs.ErrPermission)
	}
	return name, nil
}

func (d *disk) isRoot(name string) bool {
	return name == "/" || slices.ContainsFunc(d.mappings, func(m Mapping) bool { return m.dir == name })
}

func within(dir, name string) bool {
	return filesystem.LocalPath(dir).Contains(filesystem.LocalPath(name))
}

// resolve replaces the links in as much of name as exists.
func resolve(name string, last lastPart) (string, error) {
	if last == followLink {
		if resolved, err := filepath.EvalSymlinks(name); !isAbsent(err) {
			return resolved, err
		}
	}
	parent, err := resolve(filepath.Dir(name), followLink)
	return filepath.Join(parent, filepath.Base(name)), err
}
