package check

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"howdah/hpdl"
	"howdah/internal/app"
)

// A library holds the documents of one check.
type library struct {
	site *app.Site
	// byPath is keyed by the path with its links resolved.
	byPath map[string]*document
	// here is the current folder, if files under it are to be shown by relative names.
	here string
}

func newLibrary(site *app.Site) *library {
	return &library{site: site, byPath: map[string]*document{}}
}

// gather loads the files that paths name, those under the folders that it names, and the neighbours of each named
// file, which may give it its properties.
func (l *library) gather(ctx context.Context, paths []string) ([]*document, error) {
	var documents []*document
	add := func(name string) *document {
		d, isNew := l.add(name)
		if isNew {
			documents = append(documents, d)
		}
		return d
	}
	var named []string
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("cannot check %s: %w", path, errors.Unwrap(err))
		}
		if !filepath.IsAbs(path) {
			l.here, _ = filepath.EvalSymlinks(absolute("."))
		}
		if info.IsDir() {
			if err := walk(ctx, path, add); err != nil {
				return nil, err
			}
			continue
		}
		d := add(filepath.Clean(path))
		if d == nil {
			return nil, fmt.Errorf("cannot check %s: it is not a regular file", path)
		}
		d.named, d.listed, named = true, true, append(named, path)
	}
	seen := map[string]bool{}
	for _, path := range named {
		if dir := filepath.Dir(path); !seen[dir] {
			seen[dir] = true
			// Neighbours only add to what is known, so a folder that cannot be listed is no fault.
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				if ext := filepath.Ext(entry.Name()); ext == ".xml" || ext == ".properties" {
					add(filepath.Join(dir, entry.Name()))
				}
			}
		}
	}
	l.loadAll(ctx, documents)
	return documents, ctx.Err()
}

// walk lists the files under root. It leaves out hidden files and folders, and follows no link to a folder.
func walk(ctx context.Context, root string, add func(string) *document) error {
	// The slash makes a root that is a link count as its folder.
	start := root + string(filepath.Separator)
	return filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		hidden := path != start && strings.HasPrefix(entry.Name(), ".")
		switch {
		case err != nil:
			return fmt.Errorf("cannot check %s: %w", root, err)
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case !hidden && !entry.IsDir():
			if d := add(path); d != nil {
				d.listed = true
			}
		}
		return ctx.Err()
	})
}

func (l *library) loadAll(ctx context.Context, documents []*document) {
	queue := make(chan *document)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for d := range queue {
				d.load(l.site)
			}
		})
	}
	for _, d := range documents {
		if ctx.Err() == nil {
			queue <- d
		}
	}
	close(queue)
	workers.Wait()
}

// add returns the document of a regular file, or nil. A new one has yet to be loaded.
func (l *library) add(name string) (d *document, isNew bool) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	path := absolute(name)
	key, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, false
	}
	if d := l.byPath[key]; d != nil {
		return d, false
	}
	d = &document{name: name, path: path, kind: hpdl.KindOther}
	l.byPath[key] = d
	return d, true
}

// open returns the loaded document at an absolute path, or nil if no file is there.
func (l *library) open(path string) *document {
	d, isNew := l.add(path)
	if isNew {
		if relative, err := filepath.Rel(l.here, path); err == nil && filepath.IsLocal(relative) {
			d.name = relative
		}
		d.load(l.site)
	}
	return d
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
