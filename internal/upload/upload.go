// Package upload copies an application from this machine to the file system from which it runs.
//
// The copy is made beside its place and renamed into it, so that a job never reads a part of one. A folder is replaced
// only if all that it holds is uploaded anew, or came with the last upload, so that a job's data is never swept away.
package upload

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"howdah/internal/filesystem"
)

const (
	// manifest lists what an upload brought.
	manifest    = ".howdah-upload"
	maxManifest = 64 << 20
	maxEntries  = 100_000
	// copiesAtOnce hides the round trips of small files.
	copiesAtOnce = 8
)

// Result tells where an application went.
type Result struct {
	Folder filesystem.Path
	// Previous is where the folder that it replaced is now, if there was one: the trash, or failing that, beside it.
	Previous filesystem.Path
}

// entry is a file or folder to upload, by its name within the application.
type entry struct {
	name string
	mode fs.FileMode
}

// Application copies dir to a job's application path, which names either a definition in it, or the folder itself, whose
// definition is then usualFile. It follows links, keeps permissions, and leaves out .git.
func Application(ctx context.Context, files filesystem.FileSystem, dir string, appPath filesystem.Path, usualFile string) (Result, error) {
	entries, err := scan(dir, ".", nil)
	if err != nil {
		return Result{}, err
	}
	holds := func(name string) bool {
		return slices.ContainsFunc(entries, func(e entry) bool { return e.name == name && e.mode.IsRegular() })
	}
	target := appPath
	if path.Ext(appPath.Base()) == ".xml" {
		target, usualFile = appPath.Parent(), appPath.Base()
	}
	if !holds(usualFile) {
		return Result{}, fmt.Errorf("it holds no %s, which the application path %s needs", usualFile, appPath)
	}
	replacing, err := vet(ctx, files, dir, target, entries)
	if err != nil {
		return Result{}, err
	}
	staged := beside(target, "uploading")
	err = stage(ctx, files, dir, staged, entries)
	// From here on an interrupt would do more harm than finishing.
	ctx = context.WithoutCancel(ctx)
	result := Result{Folder: target}
	if err == nil {
		result.Previous, err = swap(ctx, files, staged, target, replacing)
	}
	if err != nil {
		return Result{}, errors.Join(err, files.Delete(ctx, staged))
	}
	return result, nil
}

// beside is a new name next to target, hidden from Hadoop's jobs.
func beside(target filesystem.Path, purpose string) filesystem.Path {
	return target.Parent().Join("." + target.Base() + "." + purpose + "-" + rand.Text()[:8])
}

// scan appends name and what is under it, parents first. The system ends a loop of links, with ELOOP.
func scan(dir, name string, entries []entry) ([]entry, error) {
	local := filepath.Join(dir, name)
	info, err := os.Stat(local)
	switch {
	case err != nil:
		return nil, err
	case len(entries) > maxEntries:
		return nil, fmt.Errorf("it holds more than %d files and folders", maxEntries)
	case name == "." && !info.IsDir():
		return nil, errors.New("it is not a folder")
	case info.Mode().IsRegular():
		return append(entries, entry{name, info.Mode()}), nil
	case !info.IsDir():
		return nil, fmt.Errorf("%s is neither a file nor a folder", local)
	}
	entries = append(entries, entry{name, info.Mode()})
	children, err := os.ReadDir(local)
	for _, child := range children {
		if err == nil && child.Name() != ".git" && child.Name() != manifest {
			entries, err = scan(dir, path.Join(name, child.Name()), entries)
		}
	}
	return entries, err
}

// vet reports whether target exists, and refuses one that must not be replaced.
func vet(ctx context.Context, files filesystem.FileSystem, dir string, target filesystem.Path, entries []entry) (exists bool, err error) {
	if err := vetPlace(ctx, files, dir, target); err != nil {
		return false, err
	}
	info, err := files.Lstat(ctx, target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case !info.IsDir():
		return false, fmt.Errorf("%s is a file or a link, not a folder", target)
	}
	var earlier []string
	content, err := filesystem.ReadFile(ctx, files, target.Join(manifest), maxManifest)
	if err == nil {
		err = json.Unmarshal(content, &earlier)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("reading %s: %w", target.Join(manifest), err)
	}
	known := map[string]bool{manifest: true}
	for _, name := range slices.Concat(earlier, names(entries)) {
		known[name] = true
	}
	return true, vetContent(ctx, files, target, ".", known)
}

// vetPlace refuses a root, a home or another special folder, and a target that overlaps dir.
func vetPlace(ctx context.Context, files filesystem.FileSystem, dir string, target filesystem.Path) error {
	layout, err := files.Layout(ctx)
	if err != nil {
		return err
	}
	place, err := files.Canonical(ctx, target)
	if err != nil {
		return err
	}
	if place.IsRoot() || slices.Contains(layout.HomeParents, place.Parent()) ||
		slices.ContainsFunc(slices.Concat(layout.Protected, layout.HomeParents), place.Contains) || target.Contains(layout.Home) {
		return fmt.Errorf("%s is not a folder to replace; give the application a folder of its own", target)
	}
	if dir, err = filepath.Abs(dir); err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if source := filesystem.LocalPath(dir); err == nil && (source.Contains(place) || place.Contains(source)) {
		return fmt.Errorf("it overlaps the application path %s", target)
	}
	return err
}

func vetContent(ctx context.Context, files filesystem.FileSystem, target filesystem.Path, folder string, known map[string]bool) error {
	children, err := files.List(ctx, target.Join(folder))
	for _, child := range children {
		name := path.Join(folder, child.Path.Base())
		if err == nil && !known[name] {
			err = fmt.Errorf("%s is not part of the application, and would be lost; move it away, or choose another application path", child.Path)
		}
		if err == nil && child.IsDir() {
			err = vetContent(ctx, files, target, name, known)
		}
	}
	return err
}

func names(entries []entry) (list []string) {
	for _, e := range entries {
		list = append(list, e.name)
	}
	return list
}

// stage keeps the copy private until each file has its own permissions.
func stage(ctx context.Context, files filesystem.FileSystem, dir string, staged filesystem.Path, entries []entry) error {
	list, err := json.Marshal(names(entries))
	if err != nil {
		return err
	}
	if err := write(ctx, files, staged.Join(manifest), bytes.NewReader(list)); err != nil {
		return err
	}
	if err := files.Chmod(ctx, staged, 0o700); err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(copiesAtOnce)
	for _, e := range entries[1:] {
		group.Go(func() error { return e.copy(groupCtx, files, dir, staged) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return entries[0].copy(ctx, files, dir, staged)
}

func (e entry) copy(ctx context.Context, files filesystem.FileSystem, dir string, staged filesystem.Path) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	to := staged.Join(e.name)
	if e.mode.IsDir() {
		if err := files.Mkdirs(ctx, to); err != nil {
			return err
		}
		// The owner must be able to fill the folder now, and to replace it later.
		return files.Chmod(ctx, to, e.mode.Perm()|0o700)
	}
	source, err := os.Open(filepath.Join(dir, e.name))
	if err != nil {
		return err
	}
	if err := errors.Join(write(ctx, files, to, source), source.Close()); err != nil {
		return err
	}
	return files.Chmod(ctx, to, e.mode.Perm())
}

func write(ctx context.Context, files filesystem.FileSystem, to filesystem.Path, content io.Reader) error {
	file, err := files.Create(ctx, to, filesystem.Exclusive)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// swap takes two renames, since one never replaces a folder. If the second fails the first is undone.
func swap(ctx context.Context, files filesystem.FileSystem, staged, target filesystem.Path, replacing bool) (previous filesystem.Path, err error) {
	if !replacing {
		return previous, moveInto(ctx, files, staged, target)
	}
	previous = beside(target, "replaced")
	if err := files.Rename(ctx, target, previous); err != nil {
		return previous, err
	}
	if err := moveInto(ctx, files, staged, target); err != nil {
		if undoErr := moveInto(ctx, files, previous, target); undoErr != nil {
			err = fmt.Errorf("%w; what was there before is now %s", err, previous)
		}
		return previous, err
	}
	// Without a trash it stays where it is, and the caller says where that is.
	if trashed, err := filesystem.MoveToTrash(ctx, files, previous); err == nil {
		previous = trashed
	}
	return previous, nil
}

// moveInto gives source the name target. Rename puts it inside a folder that another upload has just put there, which is undone.
func moveInto(ctx context.Context, files filesystem.FileSystem, source, target filesystem.Path) error {
	if err := files.Rename(ctx, source, target); err != nil {
		return err
	}
	inside := target.Join(source.Base())
	if _, err := files.Lstat(ctx, inside); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(fmt.Errorf("something else made %s meanwhile", target), files.Rename(ctx, inside, source))
}
