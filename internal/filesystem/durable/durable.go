// Package durable makes changes to this machine's files that survive a loss of power.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// SyncDir makes the entries of a folder durable, as far as the system lets it: some file systems
// cannot sync a folder, and nobody can sync a drop box that may be written but not read.
func SyncDir(name string) error {
	dir, err := os.Open(name)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	err = dir.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return errors.Join(err, dir.Close())
}

// MkdirAll is a durable os.MkdirAll. A file at name is fs.ErrExist, and one above it syscall.ENOTDIR.
func MkdirAll(name string, perm fs.FileMode) error {
	parent := filepath.Dir(name)
	err := os.Mkdir(name, perm)
	if errors.Is(err, fs.ErrNotExist) && parent != name {
		if err := MkdirAll(parent, perm); err != nil {
			return err
		}
		err = os.Mkdir(name, perm)
	}
	if err == nil {
		return SyncDir(parent)
	}
	if info, statErr := os.Stat(name); statErr == nil && info.IsDir() {
		return nil
	}
	return err
}

// WriteFile replaces a private file in one step, so that a reader sees all of data or none of it.
func WriteFile(name string, data []byte) error {
	dir := filepath.Dir(name)
	temp, err := os.CreateTemp(dir, ".writing-")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return SyncDir(dir)
}
