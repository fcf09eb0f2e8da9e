// Package dataset is the one way by which a coordinator reaches its datasets' instances, whatever their URIs' scheme.
package dataset

import (
	"context"
	"errors"
	"io/fs"

	"howdah/coordinator"
	"howdah/internal/app"
	"howdah/internal/filesystem"
)

// Access acts as one coordinator's user.
type Access struct {
	Place app.Place
	// Definition is the coordinator's file, whose folder is never removed.
	Definition filesystem.Path
}

// Locate returns a URI in the form in which it can be compared with others. It asks no server.
func (a Access) Locate(uri string) filesystem.Path {
	// A URI that cannot be read comes out as the zero path, which holds nothing, and fails when it is used.
	path, err := filesystem.ParsePath(uri)
	if err != nil {
		return filesystem.Path{}
	}
	return a.Place.Root.Resolve(path)
}

// Exists reports whether there is anything at the URI.
func (a Access) Exists(ctx context.Context, uri string) (bool, error) {
	if coordinator.IsPartition(uri) {
		return a.PartitionExists(ctx, uri)
	}
	fsys, path, err := a.Place.Find(ctx, uri)
	if err == nil {
		_, err = fsys.Stat(ctx, path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Remove moves what is at the URI to the trash or, in a dry run, only checks that it may. It reports whether there was
// anything. An *app.DeleteRefusal says why it must stay.
func (a Access) Remove(ctx context.Context, uri string, dryRun bool) (found bool, err error) {
	if coordinator.IsPartition(uri) {
		return a.removePartition(ctx, uri, dryRun)
	}
	return a.removePath(ctx, uri, dryRun)
}

func (a Access) removePath(ctx context.Context, uri string, dryRun bool) (bool, error) {
	fsys, path, err := a.Place.Find(ctx, uri)
	if err != nil {
		return false, err
	}
	info, err := fsys.Lstat(ctx, path)
	if err == nil {
		err = a.Place.GuardDelete(ctx, fsys, a.Definition, info)
	}
	if err == nil && !dryRun {
		_, err = filesystem.MoveToTrash(ctx, fsys, path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}
