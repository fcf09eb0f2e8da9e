// Package filesystem is how jobs see files: Hadoop's paths, one interface with HDFS's rules that
// every back end follows, and the globs and trash that are built on it.
package filesystem

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"
	"time"
)

// FileSystem is one back end, acting for one user. Paths are absolute and have a scheme.
// Create, Mkdirs, Rename and Delete are durable on return. Errors match fs.ErrNotExist, fs.ErrPermission,
// fs.ErrExist, ErrNotDir and ErrIsDir under errors.Is.
type FileSystem interface {
	// Stat describes p, or what p links to. A path that runs through a file does not exist.
	Stat(ctx context.Context, p Path) (Info, error)
	// Lstat is Stat, but describes a symbolic link itself.
	Lstat(ctx context.Context, p Path) (Info, error)
	// List describes a folder's entries as Lstat would, sorted by name. A file is ErrNotDir.
	List(ctx context.Context, dir Path) ([]Info, error)
	// Open reads a file.
	Open(ctx context.Context, p Path) (io.ReadCloser, error)
	// Create writes a file, making its parents. The content is durable once Close succeeds.
	Create(ctx context.Context, p Path, mode CreateMode) (io.WriteCloser, error)
	// Mkdirs makes a folder and its parents. A file at p is fs.ErrExist, and one above it ErrNotDir.
	Mkdirs(ctx context.Context, p Path) error
	// Rename follows the original HDFS rename: if target is a folder, source moves into it; nothing
	// is ever replaced; the parent must exist; a move to where source already is succeeds, unless
	// target is the source folder itself. A refusal is a *RenameError.
	Rename(ctx context.Context, source, target Path) error
	// Delete removes p and all under it, following no link. A missing p is not an error; a root is.
	Delete(ctx context.Context, p Path) error
	// Chmod sets the permission bits and fs.ModeSticky of p alone. It leaves a link as it is.
	Chmod(ctx context.Context, p Path, mode fs.FileMode) error
	// Chgrp sets the group of p alone, following no link.
	Chgrp(ctx context.Context, p Path, group string) error
	// SetReplication sets how many copies of a file are kept, where the back end keeps copies.
	SetReplication(ctx context.Context, p Path, copies int) error
	// Canonical returns the name of what Delete(p) would remove, with the links in p's parents
	// resolved; p need not exist. It is for comparing with other canonical paths, and may have
	// another scheme. To learn where p itself leads, take the Parent of a child's canonical path.
	Canonical(ctx context.Context, p Path) (Path, error)
	// Layout tells where the special folders are.
	Layout(ctx context.Context) (Layout, error)
}

// CreateMode says what Create does with a file that exists.
type CreateMode int

const (
	// Exclusive fails with fs.ErrExist. Of several racing callers, one succeeds.
	Exclusive CreateMode = iota
	// Overwrite empties the file.
	Overwrite
)

// Info describes a file, a folder or a link.
type Info struct {
	Path Path
	// Size and BlockSize are 0 for a folder, as in HDFS.
	Size      int64
	BlockSize int64
	Mode      fs.FileMode
	ModTime   time.Time
}

// IsDir reports whether this is a folder. A link to one, as Lstat and List see it, is not.
func (i Info) IsDir() bool { return i.Mode.IsDir() }

// IsLink reports whether this is a symbolic link.
func (i Info) IsLink() bool { return i.Mode&fs.ModeSymlink != 0 }

// Layout holds a file system's special folders.
type Layout struct {
	// Home is the user's home folder, and Trash the user's ".Trash".
	Home, Trash Path
	// HomeParents are the canonical folders whose direct children are homes, such as /user.
	HomeParents []Path
	// Protected are canonical folders that no job should delete, nor any folder above them.
	Protected []Path
	// Reserved are canonical paths in which no job may delete anything.
	Reserved []Path
}

// Errors for a path of the wrong kind.
var (
	ErrNotDir error = syscall.ENOTDIR
	ErrIsDir  error = syscall.EISDIR
)

// RenameReason is why a rename was refused.
type RenameReason string

// The cases in which HDFS's rename answers false.
const (
	SourceMissing  RenameReason = "the source does not exist"
	TargetExists   RenameReason = "the target exists"
	ParentMissing  RenameReason = "the target's parent is not an existing folder"
	TargetInSource RenameReason = "a folder cannot move into itself"
)

// RenameError is a rename that the rules forbid. Nothing has changed.
type RenameError struct {
	Source, Target Path
	Reason         RenameReason
}

func (e *RenameError) Error() string {
	return fmt.Sprintf("cannot move %s to %s: %s", e.Source, e.Target, e.Reason)
}

// TooLargeError is a file over the limit given to ReadFile.
type TooLargeError struct {
	Path  Path
	Limit int64
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("%s is larger than the limit of %d bytes", e.Path, e.Limit)
}

// ReadFile returns a file's content, or a *TooLargeError if it has more than limit bytes.
func ReadFile(ctx context.Context, fsys FileSystem, p Path, limit int64) ([]byte, error) {
	file, err := fsys.Open(ctx, p)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, fmt.Errorf("read %s: %w", p, err)
	}
	if int64(len(data)) > limit {
		return nil, &TooLargeError{Path: p, Limit: limit}
	}
	return data, nil
}
