package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"howdah/internal/filesystem"
	"howdah/internal/filesystem/durable"
)

// moveAcrossMounts copies under a hidden name, renames the durable copy into place, and only then
// removes the source. At every moment, everything is whole in at least one of the two places.
func moveAcrossMounts(ctx context.Context, from, to string) (reason filesystem.RenameReason, err error) {
	if err := unix.Access(filepath.Dir(from), unix.W_OK); err != nil {
		return "", err
	}
	copyName := filepath.Join(filepath.Dir(to), ".howdah-moving-"+rand.Text())
	defer func() { err = errors.Join(err, os.RemoveAll(copyName)) }()

	var tree copiedTree
	if err := tree.copy(ctx, from, copyName); err != nil {
		return "", err
	}
	if err := renameNoReplace(copyName, to); err != nil {
		return lostRace(from, err)
	}
	if err := syncParent(to); err != nil {
		return "", err
	}
	if err := tree.removeOriginals(); err != nil {
		return "", fmt.Errorf("it was copied to the other mount, but part of the source remains: %w", err)
	}
	return "", syncParent(from)
}

// copiedTree remembers what was copied, parents first, so that nothing else is removed.
type copiedTree []original

type original struct {
	name string
	info fs.FileInfo
}

func (t *copiedTree) copy(ctx context.Context, from, to string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	*t = append(*t, original{from, info})
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case info.IsDir():
		err = t.copyDir(ctx, from, to)
	case info.Mode().IsRegular():
		err = copyFile(from, to)
	default:
		err = fmt.Errorf("%s cannot move to another mount: %w", from, errNotRegular)
	}
	if err != nil {
		return err
	}
	return errors.Join(os.Chmod(to, info.Mode()&(fs.ModePerm|fs.ModeSticky)), os.Chtimes(to, time.Time{}, info.ModTime()))
}

func (t *copiedTree) copyDir(ctx context.Context, from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := unix.Access(from, unix.W_OK); err != nil && len(entries) > 0 {
		return fmt.Errorf("%s cannot be emptied: %w", from, err)
	}
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := t.copy(ctx, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return durable.SyncDir(to)
}

func copyFile(from, to string) (err error) {
	in, err := openRegular(from, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, in.Close()) }()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Sync(), out.Close())
}

// removeOriginals stops at anything that was added or changed since it was copied.
func (t copiedTree) removeOriginals() error {
	for _, o := range slices.Backward(t) {
		now, err := os.Lstat(o.name)
		if err != nil {
			return err
		}
		if !now.IsDir() && (now.Size() != o.info.Size() || !now.ModTime().Equal(o.info.ModTime())) {
			return fmt.Errorf("%s changed during the move", o.name)
		}
		if err := os.Remove(o.name); err != nil {
			return err
		}
	}
	return nil
}
