package local

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"howdah/internal/filesystem"
	"howdah/internal/launch"
)

// maxLinkTarget is Linux's PATH_MAX.
const maxLinkTarget = 4096

// extraction is one archive being unpacked into root.
type extraction struct {
	*localizer
	root  *os.Root
	links []string
}

type unpacker func(*extraction, context.Context, io.Reader) error

// unpackerFor goes by the name alone, as Hadoop does, and returns nil for any other ending.
func unpackerFor(name string) unpacker {
	switch name = strings.ToLower(name); {
	case strings.HasSuffix(name, ".zip"), strings.HasSuffix(name, ".jar"):
		return (*extraction).unzip
	case strings.HasSuffix(name, ".tar.gz"), strings.HasSuffix(name, ".tgz"):
		return (*extraction).untarGzip
	case strings.HasSuffix(name, ".tar"):
		return (*extraction).untar
	}
	return nil
}

func (l *localizer) unpack(ctx context.Context, fsys filesystem.FileSystem, resource launch.Resource, workDir *os.Root, unpack unpacker) (err error) {
	if err := l.mkdir(workDir, resource.Name); err != nil {
		return err
	}
	root, err := workDir.OpenRoot(resource.Name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	archive, err := fsys.Open(ctx, resource.Source)
	if err != nil {
		return err
	}
	e := extraction{localizer: l, root: root}
	if err := errors.Join(unpack(&e, ctx, archive), archive.Close()); err != nil {
		return err
	}
	// Where a link leads can depend on later entries, so links are judged last.
	for _, link := range e.links {
		if _, err := root.Stat(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the link %q does not stay inside the archive; pack the file itself: %w", link, err)
		}
	}
	return nil
}

func (e *extraction) untarGzip(ctx context.Context, archive io.Reader) error {
	plain, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	if err := e.untar(ctx, plain); err != nil {
		return err
	}
	// The checksum is verified only at the end of the stream, after tar's padding.
	if _, err := io.CopyN(io.Discard, plain, 16<<20); err != io.EOF {
		return err
	}
	return nil
}

func (e *extraction) untar(ctx context.Context, archive io.Reader) error {
	entries := tar.NewReader(archive)
	for {
		header, err := entries.Next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
		case tar.TypeLink:
			if err = e.makeRoom(e.root, header.Name); err == nil {
				// A hard link to a symbolic link is one too, and leads elsewhere from its new place.
				e.links = append(e.links, header.Name)
				err = e.root.Link(header.Linkname, header.Name)
			}
		case tar.TypeSymlink:
			err = e.place(ctx, header.Name, fs.ModeSymlink, strings.NewReader(header.Linkname))
		default:
			err = e.place(ctx, header.Name, header.FileInfo().Mode(), entries)
		}
		if err != nil {
			return err
		}
	}
}

// unzip works from a nameless copy, since a zip is read from its end and a source need not seek.
func (e *extraction) unzip(ctx context.Context, archive io.Reader) (err error) {
	spool, err := os.CreateTemp(e.root.Name(), ".zip-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, spool.Close()) }()
	if err := errors.Join(os.Remove(spool.Name()), e.fill(ctx, spool, archive)); err != nil {
		return err
	}
	info, err := spool.Stat()
	if err != nil {
		return err
	}
	entries, err := zip.NewReader(spool, info.Size())
	if err != nil {
		return err
	}
	for _, entry := range entries.File {
		content, err := entry.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(e.place(ctx, entry.Name, entry.Mode(), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

// place makes one entry. A link's content is its target. Devices and pipes are left out.
func (e *extraction) place(ctx context.Context, entry string, mode fs.FileMode, content io.Reader) error {
	// tar and Java both put an absolute name under the folder.
	name := path.Clean(strings.TrimLeft(entry, "/"))
	if !filepath.IsLocal(name) {
		return fmt.Errorf("the entry %q would land outside the archive's folder", entry)
	}
	switch {
	case mode.IsDir():
		return e.mkdir(e.root, name)
	case mode.IsRegular():
		return e.write(ctx, e.root, name, mode.Perm(), content)
	case mode&fs.ModeSymlink != 0:
		target, err := io.ReadAll(io.LimitReader(content, maxLinkTarget))
		if err := errors.Join(err, e.makeRoom(e.root, name)); err != nil {
			return err
		}
		e.links = append(e.links, name)
		return e.root.Symlink(string(target), name)
	}
	return nil
}
