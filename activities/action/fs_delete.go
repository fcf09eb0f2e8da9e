package action

import (
	"context"
	"errors"
	"io/fs"

	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/app"
	"howdah/internal/filesystem"
	"howdah/internal/job"
)

// deleteToTrash, as a job or action property, sends every delete through the trash.
const deleteToTrash = "howdah.delete.trash"

// delete removes what matches the pattern. If the guards refuse any match, it removes none.
func (a *Attempt) delete(ctx context.Context, fsys filesystem.FileSystem, pattern filesystem.Path, command hpdl.FSCommand, conf *props.Set) error {
	if err := a.refuseHollow(command); err != nil {
		return err
	}
	matches, err := filesystem.Glob(ctx, fsys, pattern)
	if err != nil || len(matches) == 0 {
		return err
	}
	if err := a.guard(ctx, fsys, matches...); err != nil {
		return err
	}
	trash := a.usesTrash(command, conf)
	for _, match := range matches {
		if err := a.remove(ctx, fsys, match.Path, trash); err != nil {
			return err
		}
	}
	return nil
}

func (a *Attempt) refuseHollow(command hpdl.FSCommand) error {
	if expression, hollow := a.Resolved.Hollow[command.Path.Value]; hollow {
		return job.Fail(job.ClassError, codeDeleteRefused,
			"refusing to delete %s, because %s came out empty, wholly or in part; give it a value, or pass over this action with a decision", command.Path.Value, expression)
	}
	return nil
}

func (a *Attempt) usesTrash(command hpdl.FSCommand, conf *props.Set) bool {
	return !command.SkipTrash || app.Flag(conf, deleteToTrash, app.Flag(a.App.Properties, deleteToTrash, false))
}

func (a *Attempt) remove(ctx context.Context, fsys filesystem.FileSystem, path filesystem.Path, trash bool) error {
	switch {
	case a.Rehearsal:
		a.Log.Info("not deleting, as the job runs with stubs", "path", path)
		return nil
	case !trash:
		a.Log.Info("deleting", "path", path)
		return fsys.Delete(ctx, path)
	}
	to, err := filesystem.MoveToTrash(ctx, fsys, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		a.Log.Info("moved to the trash", "path", path, "trash", to)
	}
	return err
}

func (a *Attempt) guard(ctx context.Context, fsys filesystem.FileSystem, matches ...filesystem.Info) error {
	err := a.App.Place.GuardDelete(ctx, fsys, a.App.File, matches...)
	if _, refused := errors.AsType[*app.DeleteRefusal](err); refused {
		return job.Fail(job.ClassError, codeDeleteRefused, "%v", err)
	}
	return err
}
