// Package viewfs serves viewfs: paths: Hadoop's client-side mount table, which shows folders of
// several file systems in one tree.
package viewfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"howdah/internal/filesystem"
	"howdah/internal/hadoop/conf"
)

const scheme = "viewfs"

var errReadOnly = fmt.Errorf("%w: the mount table is read-only; name something inside a mount point", fs.ErrPermission)

// Register serves viewfs: paths through registry, which must also serve what the links lead to.
func Register(registry *filesystem.Registry, clusters conf.Clusters) {
	var tables sync.Map
	registry.Register(scheme, func(_ context.Context, user string, p filesystem.Path) (filesystem.FileSystem, error) {
		known, ok := tables.Load(p.Root())
		if !ok {
			read, err := readTable(clusters.For(p.Authority()), p.Root())
			if err != nil {
				return nil, fmt.Errorf("%s: %w", p, err)
			}
			known, _ = tables.LoadOrStore(p.Root(), read)
		}
		return &view{table: known.(*table), registry: registry, user: user, origin: p}, nil
	})
}

type view struct {
	*table
	registry *filesystem.Registry
	user     string
	// origin is the path that the view was asked for.
	origin filesystem.Path
}

// place is where a path leads.
type place struct {
	link link
	fsys filesystem.FileSystem
	path filesystem.Path
}

// locate follows p, or fails with unmounted if no link serves it. A path of another scheme, such as
// one in a trash, leads to itself.
func (v *view) locate(ctx context.Context, p filesystem.Path, unmounted error) (at place, err error) {
	at.path = p
	if p.Scheme() == scheme {
		var mounted bool
		if at.link, at.path, mounted = v.find(p); !mounted {
			return place{}, unmounted
		}
	}
	at.fsys, err = v.registry.For(ctx, v.user, at.path)
	return at, err
}

func (v *view) isInternal(p filesystem.Path) bool { return v.children(p) != nil }

// locateToChange is locate, but refuses the table's own folders.
func (v *view) locateToChange(ctx context.Context, p filesystem.Path) (place, error) {
	if v.isInternal(p) {
		return place{}, errReadOnly
	}
	return v.locate(ctx, p, errReadOnly)
}

// locateToRemove also refuses a mount point.
func (v *view) locateToRemove(ctx context.Context, p filesystem.Path) (place, error) {
	if v.isInternal(p) {
		return place{}, errReadOnly
	}
	at, err := v.locate(ctx, p, fs.ErrNotExist)
	if err == nil && at.link.source.Contains(p) && p.Contains(at.link.source) {
		return place{}, errReadOnly
	}
	return at, err
}

// failure names both p and, if err does, where p led.
func failure(op string, p filesystem.Path, err error) error {
	if err == nil {
		return nil
	}
	if behind, ok := err.(*fs.PathError); ok {
		err = fmt.Errorf("at %s: %w", behind.Path, behind.Err)
	}
	return &fs.PathError{Op: op, Path: p.String(), Err: err}
}

// change runs an operation where p leads.
func (v *view) change(ctx context.Context, op string, p filesystem.Path, operation func(place) error) error {
	at, err := v.locateToChange(ctx, p)
	if err == nil {
		err = operation(at)
	}
	return failure(op, p, err)
}

func (v *view) Stat(ctx context.Context, p filesystem.Path) (filesystem.Info, error) {
	return v.stat(ctx, p, filesystem.FileSystem.Stat)
}

func (v *view) Lstat(ctx context.Context, p filesystem.Path) (filesystem.Info, error) {
	return v.stat(ctx, p, filesystem.FileSystem.Lstat)
}

func tableFolder(p filesystem.Path) filesystem.Info {
	return filesystem.Info{Path: p, Mode: fs.ModeDir | 0o555}
}

func (v *view) stat(ctx context.Context, p filesystem.Path,
	stat func(filesystem.FileSystem, context.Context, filesystem.Path) (filesystem.Info, error),
) (info filesystem.Info, err error) {
	if v.isInternal(p) {
		return tableFolder(p), ctx.Err()
	}
	at, err := v.locate(ctx, p, fs.ErrNotExist)
	if err == nil {
		info, err = stat(at.fsys, ctx, at.path)
		info.Path = p
	}
	return info, failure("stat", p, err)
}

// List shows mount points as folders, without asking the clusters behind them.
func (v *view) List(ctx context.Context, dir filesystem.Path) (entries []filesystem.Info, err error) {
	at, err := v.locate(ctx, dir, fs.ErrNotExist)
	if err == nil {
		entries, err = at.fsys.List(ctx, at.path)
	}
	children := v.children(dir)
	if err != nil && (children == nil || !errors.Is(err, fs.ErrNotExist)) {
		return nil, failure("list", dir, err)
	}
	for i := range entries {
		entries[i].Path = dir.Join(entries[i].Path.Base())
	}
	entries = slices.DeleteFunc(entries, func(entry filesystem.Info) bool { return slices.Contains(children, entry.Path) })
	for _, child := range children {
		entries = append(entries, tableFolder(child))
	}
	slices.SortFunc(entries, func(a, b filesystem.Info) int { return strings.Compare(a.Path.Name(), b.Path.Name()) })
	return entries, nil
}

func (v *view) Open(ctx context.Context, p filesystem.Path) (file io.ReadCloser, err error) {
	if v.isInternal(p) {
		return nil, failure("open", p, filesystem.ErrIsDir)
	}
	at, err := v.locate(ctx, p, fs.ErrNotExist)
	if err == nil {
		file, err = at.fsys.Open(ctx, at.path)
	}
	return file, failure("open", p, err)
}

func (v *view) Create(ctx context.Context, p filesystem.Path, mode filesystem.CreateMode) (file io.WriteCloser, err error) {
	err = v.change(ctx, "create", p, func(at place) (err error) {
		file, err = at.fsys.Create(ctx, at.path, mode)
		return err
	})
	return file, err
}

func (v *view) Mkdirs(ctx context.Context, p filesystem.Path) error {
	if v.isInternal(p) {
		return ctx.Err()
	}
	return v.change(ctx, "mkdir", p, func(at place) error { return at.fsys.Mkdirs(ctx, at.path) })
}

func (v *view) Chmod(ctx context.Context, p filesystem.Path, mode fs.FileMode) error {
	return v.change(ctx, "chmod", p, func(at place) error { return at.fsys.Chmod(ctx, at.path, mode) })
}

func (v *view) Chgrp(ctx context.Context, p filesystem.Path, group string) error {
	return v.change(ctx, "chgrp", p, func(at place) error { return at.fsys.Chgrp(ctx, at.path, group) })
}

func (v *view) SetReplication(ctx context.Context, p filesystem.Path, copies int) error {
	return v.change(ctx, "setrep", p, func(at place) error { return at.fsys.SetReplication(ctx, at.path, copies) })
}

func (v *view) Behind(ctx context.Context, p filesystem.Path) (filesystem.FileSystem, filesystem.Path, error) {
	at, err := v.locateToRemove(ctx, p)
	return at.fsys, at.path, failure("delete", p, err)
}

func (v *view) Delete(ctx context.Context, p filesystem.Path) error {
	at, err := v.locateToRemove(ctx, p)
	if errors.Is(err, fs.ErrNotExist) {
		return ctx.Err()
	}
	if err == nil {
		err = at.fsys.Delete(ctx, at.path)
	}
	return failure("delete", p, err)
}

func (v *view) Rename(ctx context.Context, source, target filesystem.Path) error {
	from, err := v.locateToRemove(ctx, source)
	if errors.Is(err, fs.ErrNotExist) {
		return &filesystem.RenameError{Source: source, Target: target, Reason: filesystem.SourceMissing}
	}
	if err != nil {
		return failure("move", source, err)
	}
	to, err := v.locateToChange(ctx, target)
	if err != nil {
		return failure("move to", target, err)
	}
	if !v.mayRename(from.link, to.link) {
		return &filesystem.RenameError{Source: source, Target: target, Reason: filesystem.AcrossMounts}
	}
	err = from.fsys.Rename(ctx, from.path, to.path)
	if refused, ok := errors.AsType[*filesystem.RenameError](err); ok {
		return &filesystem.RenameError{Source: source, Target: target, Reason: refused.Reason}
	}
	return failure("move", source, err)
}
