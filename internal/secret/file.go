package secret

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// maxFileSize is far above any key or token, and stops a wrong path from being read whole.
const maxFileSize = 4096

// ReadFile reads a small file that only its owner may use, and refuses one that is open to other accounts.
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	switch {
	case !info.Mode().IsRegular() || info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s is not a key or token: it must be a plain file of at most %d bytes", path, maxFileSize)
	case info.Mode().Perm()&0o077 != 0:
		return nil, fmt.Errorf("%s holds a secret but is open to other accounts (mode %04o); run: chmod 600 %q",
			path, info.Mode().Perm(), path)
	}
	return io.ReadAll(f)
}

// ReadOrCreateFile is ReadFile, but first gives a missing file the content fresh. The file appears whole and
// durable or not at all, and of several processes that race to create it, all read the same content.
func ReadOrCreateFile(path string, fresh []byte) ([]byte, error) {
	content, err := ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return content, err
	}
	if err := create(path, fresh); err != nil {
		return nil, fmt.Errorf("create %s: %w", path, err)
	}
	return ReadFile(path)
}

func create(path string, content []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Name()) }()
	_, err = f.Write(content)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces a secret that another process is already using.
	if err := os.Link(f.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
