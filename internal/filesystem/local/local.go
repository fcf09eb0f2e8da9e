// Package local serves file: paths, and URI prefixes mapped to folders, from this machine's disks
// with HDFS's rules. It acts as the process's own account, whoever the job's user is.
package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"howdah/internal/filesystem"
	"howdah/internal/filesystem/durable"
)

// blockSize is HDFS's default, since workflows compare it with sizes chosen for HDFS.
const blockSize = 128 << 20

// Register serves file: paths through registry. Users' homes and trash are kept under stateDir.
func Register(registry *filesystem.Registry, stateDir string) error {
	backend, err := newBackend(stateDir, nil)
	if err == nil {
		registry.Register(filesystem.LocalScheme, backend)
	}
	return err
}

func newBackend(stateDir string, mappings []Mapping) (filesystem.Backend, error) {
	stateDir, err := filepath.Abs(stateDir)
	if err != nil {
		return nil, err
	}
	return func(_ context.Context, user string, p filesystem.Path) (filesystem.FileSystem, error) {
		return &disk{stateDir: stateDir, user: user, root: p.Root(), mappings: mappings}, nil
	}, nil
}

type disk struct {
	stateDir string
	user     string
	root     filesystem.Path
	// mappings is nil when serving file: paths. The longest prefix comes first.
	mappings []Mapping
}

func (d *disk) Stat(ctx context.Context, p filesystem.Path) (filesystem.Info, error) {
	return d.stat(ctx, p, followLink, os.Stat)
}

func (d *disk) Lstat(ctx context.Context, p filesystem.Path) (filesystem.Info, error) {
	return d.stat(ctx, p, keepLink, os.Lstat)
}

func (d *disk) stat(ctx context.Context, p filesystem.Path, last lastPart, stat func(string) (fs.FileInfo, error)) (filesystem.Info, error) {
	name, err := d.locate(ctx, p, last)
	if err != nil {
		return filesystem.Info{}, failure("stat", p, err)
	}
	info, err := stat(name)
	if err != nil {
		return filesystem.Info{}, failure("stat", p, absentIfNotDir(err))
	}
	return describe(p, info), nil
}

func describe(p filesystem.Path, info fs.FileInfo) filesystem.Info {
	described := filesystem.Info{Path: p, Mode: info.Mode(), ModTime: info.ModTime()}
	if info.Mode().IsRegular() {
		described.Size, described.BlockSize = info.Size(), blockSize
	}
	return described
}

func (d *disk) List(ctx context.Context, dir filesystem.Path) ([]filesystem.Info, error) {
	name, err := d.locate(ctx, dir, followLink)
	if err != nil {
		return nil, failure("list", dir, err)
	}
	entries, err := os.ReadDir(name)
	if err != nil {
		return nil, failure("list", dir, err)
	}
	infos := make([]filesystem.Info, 0, len(entries))
	for _, entry := range entries {
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, failure("list", dir, err)
		}
		infos = append(infos, describe(dir.Join(entry.Name()), info))
	}
	return infos, nil
}

func (d *disk) Open(ctx context.Context, p filesystem.Path) (io.ReadCloser, error) {
	name, err := d.locate(ctx, p, followLink)
	if err != nil {
		return nil, failure("open", p, err)
	}
	file, err := openRegular(name, os.O_RDONLY)
	if err != nil {
		return nil, failure("open", p, absentIfNotDir(err))
	}
	return file, nil
}

// openRegular refuses pipes and devices, which could block for ever or never end.
func openRegular(name string, flag int) (*os.File, error) {
	file, err := os.OpenFile(name, flag|syscall.O_NONBLOCK, 0o666)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = filesystem.ErrIsDir
	case !info.Mode().IsRegular():
		err = errNotRegular
	default:
		return file, nil
	}
	return nil, errors.Join(err, file.Close())
}

var errNotRegular = errors.New("not a regular file")

func (d *disk) Create(ctx context.Context, p filesystem.Path, mode filesystem.CreateMode) (io.WriteCloser, error) {
	last, flag := keepLink, os.O_EXCL
	if mode == filesystem.Overwrite {
		last, flag = followLink, os.O_TRUNC
	}
	name, err := d.locate(ctx, p, last)
	if err != nil {
		return nil, failure("create", p, err)
	}
	if d.mappings != nil {
		// Only a dangling link is left unresolved by now, and it may point out of the mapped folder.
		flag |= syscall.O_NOFOLLOW
	}
	// A file in the parent's place is left for the open to report, as ErrNotDir.
	if err := durable.MkdirAll(filepath.Dir(name), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, failure("create", p, err)
	}
	file, err := openRegular(name, os.O_WRONLY|os.O_CREATE|flag)
	if err != nil {
		return nil, failure("create", p, err)
	}
	return durableFile{file}, nil
}

type durableFile struct{ *os.File }

func (f durableFile) Close() error {
	return errors.Join(f.Sync(), f.File.Close(), durable.SyncDir(filepath.Dir(f.Name())))
}

func (d *disk) Mkdirs(ctx context.Context, p filesystem.Path) error {
	return d.change(ctx, "mkdir", p, followLink, func(name string) error { return durable.MkdirAll(name, 0o777) })
}

func (d *disk) Delete(ctx context.Context, p filesystem.Path) error {
	return d.change(ctx, "delete", p, keepLink, func(name string) error {
		if d.isRoot(name) {
			return errRoot
		}
		if _, err := os.Lstat(name); isAbsent(err) {
			return nil
		}
		if err := os.RemoveAll(name); err != nil {
			return err
		}
		return syncParent(name)
	})
}

// syncParent accepts a parent that someone else has removed meanwhile.
func syncParent(name string) error {
	if err := durable.SyncDir(filepath.Dir(name)); !isAbsent(err) {
		return err
	}
	return nil
}

func (d *disk) Chmod(ctx context.Context, p filesystem.Path, mode fs.FileMode) error {
	return d.change(ctx, "chmod", p, keepLink, func(name string) error {
		info, err := os.Lstat(name)
		if err != nil || info.Mode()&fs.ModeSymlink != 0 {
			return absentIfNotDir(err)
		}
		return os.Chmod(name, mode&(fs.ModePerm|fs.ModeSticky))
	})
}

func (d *disk) Chgrp(ctx context.Context, p filesystem.Path, group string) error {
	return d.change(ctx, "chgrp", p, keepLink, func(name string) error {
		id := group
		if found, err := user.LookupGroup(group); err == nil {
			id = found.Gid
		}
		gid, err := strconv.ParseUint(id, 10, 32)
		if err != nil {
			// HDFS, too, answers a group that the user is not in with a denial.
			return fmt.Errorf("this machine has no group %q: %w", group, fs.ErrPermission)
		}
		return absentIfNotDir(os.Lchown(name, -1, int(gid)))
	})
}

// SetReplication only checks that p exists: a disk keeps one copy.
func (d *disk) SetReplication(ctx context.Context, p filesystem.Path, _ int) error {
	_, err := d.Lstat(ctx, p)
	return err
}

func (d *disk) change(ctx context.Context, op string, p filesystem.Path, last lastPart, apply func(name string) error) error {
	name, err := d.locate(ctx, p, last)
	if err == nil {
		err = apply(name)
	}
	if err != nil {
		return failure(op, p, err)
	}
	return nil
}

// failure names the path as the caller wrote it, in place of its name on disk.
func failure(op string, p filesystem.Path, err error) error {
	if onDisk, ok := errors.AsType[*fs.PathError](err); ok {
		err = onDisk.Err
	}
	return &fs.PathError{Op: op, Path: p.String(), Err: err}
}

func isAbsent(err error) bool { return errors.Is(absentIfNotDir(err), fs.ErrNotExist) }

func absentIfNotDir(err error) error {
	if errors.Is(err, syscall.ENOTDIR) {
		return syscall.ENOENT
	}
	return err
}
