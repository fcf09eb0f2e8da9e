package action

import (
	"context"
	"errors"
	"io/fs"

	"howdah/internal/filesystem"
	"howdah/internal/job"
)

// move notes its sources before it renames any. When it is taken up again, a source is forgiven only if it is gone and
// its target is there.
func (f *fsAction) move(ctx context.Context, fsys filesystem.FileSystem, pattern filesystem.Path, to string) error {
	target, err := f.moveTarget(ctx, pattern, to)
	if err != nil {
		return err
	}
	resumed := f.place.Moving != nil
	if !resumed {
		if f.place.Moving, err = moveSources(ctx, fsys, pattern, target); err != nil {
			return err
		}
		if err := f.Save(ctx, f.place); err != nil {
			return journalError{err}
		}
	}
	for i, source := range f.place.Moving {
		if resumed {
			if done, err := moved(ctx, fsys, source, target); err != nil {
				return err
			} else if done {
				continue
			}
		}
		err := fsys.Rename(ctx, source, target)
		if i == 0 && is[*filesystem.RenameError](err) {
			// Nothing has moved, so a retry may do the commands before this one again.
			f.place.Moving = nil
			if err := f.Save(ctx, f.place); err != nil {
				return journalError{err}
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *fsAction) moveTarget(ctx context.Context, source filesystem.Path, text string) (filesystem.Path, error) {
	target, err := filesystem.ParsePath(text)
	if err != nil {
		return target, err
	}
	if !source.SameFileSystem(source.Resolve(target)) {
		return target, job.Fail(job.ClassError, codeOtherSystem, "%s is on another file system than %s; copy it with distcp", target, source)
	}
	place := f.App.Place
	place.Root = source.Root()
	_, target, err = place.Find(ctx, text)
	return target, err
}

func moveSources(ctx context.Context, fsys filesystem.FileSystem, pattern, target filesystem.Path) ([]filesystem.Path, error) {
	matches, err := filesystem.Glob(ctx, fsys, pattern)
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 {
		return nil, job.Fail(job.ClassError, codeNoSource, "the source %s does not exist", pattern)
	}
	if len(matches) > 1 {
		info, err := fsys.Stat(ctx, target)
		if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
			return nil, job.Fail(job.ClassError, codeManySources, "%d paths match %s, so %s must be an existing directory", len(matches), pattern, target)
		} else if err != nil {
			return nil, err
		}
	}
	sources := make([]filesystem.Path, len(matches))
	for i, match := range matches {
		sources[i] = match.Path
	}
	return sources, nil
}

func moved(ctx context.Context, fsys filesystem.FileSystem, source, target filesystem.Path) (bool, error) {
	if _, err := fsys.Lstat(ctx, source); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	_, err := fsys.Lstat(ctx, target)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}
