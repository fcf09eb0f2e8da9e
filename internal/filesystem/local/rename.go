package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"howdah/internal/filesystem"
)

func (d *disk) Rename(ctx context.Context, source, target filesystem.Path) error {
	reason, err := d.rename(ctx, source, target)
	if err != nil {
		return fmt.Errorf("move %s to %s: %w", source, target, err)
	}
	if reason != "" {
		return &filesystem.RenameError{Source: source, Target: target, Reason: reason}
	}
	return nil
}

func (d *disk) rename(ctx context.Context, source, target filesystem.Path) (filesystem.RenameReason, error) {
	from, err := d.canonical(ctx, source)
	if err != nil {
		return "", err
	}
	info, err := os.Lstat(from)
	switch {
	case isAbsent(err):
		return filesystem.SourceMissing, nil
	case err != nil:
		return "", err
	case d.isRoot(from):
		return "", errRoot
	}
	to, err := d.canonical(ctx, target)
	if err != nil || to == from && !info.IsDir() {
		return "", err
	}
	if existing, err := os.Stat(to); err == nil && existing.IsDir() {
		if to, err = d.canonical(ctx, target.Join(source.Base())); err != nil || to == from {
			return "", err
		}
	}
	if info.IsDir() && within(from, to) {
		return filesystem.TargetInSource, nil
	}
	return move(ctx, from, to)
}

func move(ctx context.Context, from, to string) (filesystem.RenameReason, error) {
	if parent, err := os.Stat(filepath.Dir(to)); isAbsent(err) || err == nil && !parent.IsDir() {
		return filesystem.ParentMissing, nil
	}
	if _, err := os.Lstat(to); err == nil {
		return filesystem.TargetExists, nil
	}
	err := renameNoReplace(from, to)
	if errors.Is(err, unix.EXDEV) {
		return moveAcrossMounts(ctx, from, to)
	}
	if err != nil {
		return lostRace(from, err)
	}
	if filepath.Dir(from) == filepath.Dir(to) {
		return "", syncParent(to)
	}
	return "", errors.Join(syncParent(to), syncParent(from))
}

// lostRace explains a rename that failed although its checks had passed.
func lostRace(from string, err error) (filesystem.RenameReason, error) {
	if errors.Is(err, fs.ErrExist) {
		return filesystem.TargetExists, nil
	}
	if _, statErr := os.Lstat(from); isAbsent(statErr) {
		return filesystem.SourceMissing, nil
	}
	return "", err
}

// renameNoReplace fails with fs.ErrExist rather than replace anything.
func renameNoReplace(from, to string) error {
	err := renameExclusive(from, to)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return claimAndRename(from, to)
	}
	return err
}

// claimAndRename serves file systems with no exclusive rename, such as NFS. It takes the new name
// with a call that is exclusive everywhere: link for a file, mkdir for a folder.
func claimAndRename(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		if err := unix.Linkat(unix.AT_FDCWD, from, unix.AT_FDCWD, to, 0); err != nil {
			return err
		}
		if err := unix.Unlink(from); err != nil {
			return errors.Join(err, unix.Unlink(to))
		}
		return nil
	}
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	if err := unix.Rename(from, to); err != nil {
		return errors.Join(err, unix.Rmdir(to))
	}
	return nil
}
