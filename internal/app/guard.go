package app

import (
	"context"
	"fmt"
	"slices"

	"howdah/internal/filesystem"
)

// DeleteRefusal is a path that no job may delete.
type DeleteRefusal struct {
	path filesystem.Path
	why  string
}

func (r *DeleteRefusal) Error() string {
	return fmt.Sprintf("refusing to delete %s, because %s; name what lies inside it", r.path, r.why)
}

// GuardDelete returns a *DeleteRefusal for a root, a home, the folder of the definition, and whatever holds one of those.
func (p Place) GuardDelete(ctx context.Context, fsys filesystem.FileSystem, definition filesystem.Path, matches ...filesystem.Info) error {
	layout, err := fsys.Layout(ctx)
	if err != nil {
		return err
	}
	appFS, err := p.Files.For(ctx, p.User, definition)
	if err != nil {
		return err
	}
	definition, err = appFS.Canonical(ctx, definition)
	if err != nil {
		return err
	}
	for _, match := range matches {
		path, err := fsys.Canonical(ctx, match.Path)
		if err != nil {
			return err
		}
		var why string
		switch {
		case path.IsRoot() || match.Path.IsRoot():
			why = "it is the root of its file system"
		case slices.ContainsFunc(layout.HomeParents, path.Contains) || match.IsDir() && slices.Contains(layout.HomeParents, path.Parent()):
			why = "it is, or holds, a home folder"
		case path.Contains(definition.Parent()):
			why = "it is, or holds, the application's own folder"
		case slices.ContainsFunc(layout.Protected, path.Contains):
			why = "it is, or holds, a folder that the system or Howdah needs"
		case slices.ContainsFunc(layout.Reserved, func(reserved filesystem.Path) bool { return reserved.Contains(path) }):
			why = "it is part of Howdah's own state"
		default:
			continue
		}
		return &DeleteRefusal{match.Path, why}
	}
	return nil
}
