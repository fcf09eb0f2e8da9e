package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"howdah/internal/filesystem"
	"howdah/internal/launch"
)

// Limits on one attempt's working directory, which stop an archive bomb or a loop of links.
const (
	maxLocalizedFiles = 1_000_000
	maxLocalizedBytes = 64 << 30
	maxFolderDepth    = 32
)

// localizer fills a working directory. Everything is written through an os.Root, which no name or
// link can lead out of.
type localizer struct {
	filesLeft int
	bytesLeft int64
}

// localize makes workDir and fills it. A resource that cannot be had is a *launch.Failure.
func localize(ctx context.Context, registry *filesystem.Registry, user string, spec launch.Spec, workDir string) (err error) {
	if err := os.Mkdir(workDir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(workDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, root.Close()) }()

	l := localizer{filesLeft: maxLocalizedFiles, bytesLeft: maxLocalizedBytes}
	for _, file := range spec.Files {
		if !exists(root, file.Name) {
			if err := l.write(ctx, root, file.Name, 0o700, bytes.NewReader(file.Content)); err != nil {
				return err
			}
		}
	}
	for _, resource := range spec.Resources {
		if !exists(root, resource.Name) {
			if err := l.fetch(ctx, registry, user, root, resource); err != nil {
				return err
			}
		}
	}
	return nil
}

func exists(root *os.Root, name string) bool {
	_, err := root.Lstat(name)
	return err == nil
}

func (l *localizer) fetch(ctx context.Context, registry *filesystem.Registry, user string, root *os.Root, resource launch.Resource) error {
	var info filesystem.Info
	fsys, err := registry.For(ctx, user, resource.Source)
	if err == nil {
		info, err = fsys.Stat(ctx, resource.Source)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return &launch.Failure{Cause: launch.SourceMissing, Message: fmt.Sprintf("%s does not exist, and the action needs it as %q", resource.Source, resource.Name)}
	}
	if err == nil {
		if unpack := unpackerFor(resource.Source.Base()); resource.Archive && unpack != nil && !info.IsDir() {
			err = l.unpack(ctx, fsys, resource, root, unpack)
		} else {
			err = l.copy(ctx, fsys, info, root, resource.Name, 0)
		}
	}
	if err != nil {
		return &launch.Failure{Cause: launch.CannotLocalize, Message: fmt.Sprintf("cannot bring %s into the working directory: %v", resource.Source, err)}
	}
	return nil
}

// copy follows links, so that nothing the command does can reach the originals.
func (l *localizer) copy(ctx context.Context, fsys filesystem.FileSystem, source filesystem.Info, root *os.Root, name string, depth int) (err error) {
	if source.IsLink() {
		if source, err = fsys.Stat(ctx, source.Path); err != nil {
			return err
		}
	}
	if !source.IsDir() {
		content, err := fsys.Open(ctx, source.Path)
		if err != nil {
			return err
		}
		return errors.Join(l.write(ctx, root, name, 0o755, content), content.Close())
	}
	if depth == maxFolderDepth {
		return fmt.Errorf("its folders nest more than %d deep; look for a link to a parent", maxFolderDepth)
	}
	entries, err := fsys.List(ctx, source.Path)
	if err != nil {
		return err
	}
	if err := l.mkdir(root, name); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := l.copy(ctx, fsys, entry, root, path.Join(name, entry.Path.Base()), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (l *localizer) mkdir(root *os.Root, name string) error {
	if l.filesLeft--; l.filesLeft < 0 {
		return fmt.Errorf("the working directory would hold more than %d files", maxLocalizedFiles)
	}
	return root.MkdirAll(name, 0o755)
}

// makeRoom counts a new entry, makes its parents and removes an earlier one, as tar does.
func (l *localizer) makeRoom(root *os.Root, name string) error {
	if err := l.mkdir(root, path.Dir(name)); err != nil {
		return err
	}
	if err := root.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// write makes a file that its owner may read and execute whatever perm says, as YARN does.
func (l *localizer) write(ctx context.Context, root *os.Root, name string, perm fs.FileMode, content io.Reader) error {
	if err := l.makeRoom(root, name); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(l.fill(ctx, file, content), file.Chmod(perm|0o500), flock(file, syscall.LOCK_EX), file.Close()); err != nil {
		return err
	}
	// A process that another goroutine forked meanwhile holds the file open for writing until it
	// execs, and running the file would fail with ETXTBSY. It holds the lock for just as long.
	if file, err = root.Open(name); err != nil {
		return err
	}
	return errors.Join(flock(file, syscall.LOCK_SH), file.Close())
}

// fill copies in pieces, so that a kill need not wait for a large file.
func (l *localizer) fill(ctx context.Context, file *os.File, content io.Reader) error {
	for ctx.Err() == nil {
		n, err := io.CopyN(file, content, 8<<20)
		if l.bytesLeft -= n; l.bytesLeft < 0 {
			return fmt.Errorf("the working directory would hold more than %d GiB", maxLocalizedBytes>>30)
		}
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
