package siteimport

import (
	"errors"
	"os"
	"path/filepath"
)

// Write saves the settings in a file that only its owner can read. Unless replace is set, a file that is there gives fs.ErrExist.
func (r Result) Write(file string, replace bool) error {
	// Writing into the old file would keep its permissions.
	fresh, err := os.CreateTemp(filepath.Dir(file), ".howdah-import-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(fresh.Name()) }()
	_, err = fresh.Write(r.YAML)
	if err := errors.Join(err, fresh.Sync(), fresh.Close()); err != nil {
		return err
	}
	if replace {
		return os.Rename(fresh.Name(), file)
	}
	return os.Link(fresh.Name(), file)
}
