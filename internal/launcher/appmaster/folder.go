package appmaster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"howdah/internal/filesystem"
)

// The records in an attempt's folder. Besides, each submission has an Order, named by its application id.
const (
	// MarkerFile holds the Claim of the one launcher that may run the command.
	MarkerFile = "started"
	// ReportFile holds that launcher's Report.
	ReportFile = "result"
)

// recordVersion changes when a reader of the previous format would misread a record.
const recordVersion = 1

var errFormat = errors.New("the record has another format")

// maxRecord is well above the most output that an action may capture.
const maxRecord = 64 << 20

// Folder is an attempt's folder on the cluster's file system, through which a runner and a launcher talk.
type Folder struct {
	FS   filesystem.FileSystem
	Path filesystem.Path
}

type record struct {
	Version int `json:"version"`
	Value   any `json:"value"`
}

// Read decodes a record into the value pointed to. A missing one is fs.ErrNotExist.
func (f Folder) Read(ctx context.Context, name string, value any) error {
	data, err := filesystem.ReadFile(ctx, f.FS, f.Path.Join(name), maxRecord)
	if err != nil {
		return err
	}
	stored := record{Value: value}
	err = json.Unmarshal(data, &stored)
	if stored.Version != recordVersion && stored.Version != 0 {
		err = fmt.Errorf("%w: %d, not %d; install howdah and howdah-launcher from one release", errFormat, stored.Version, recordVersion)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", f.Path.Join(name), err)
	}
	return nil
}

// Write makes a new record. Until it returns, the record may read as empty.
func (f Folder) Write(ctx context.Context, name string, value any) error {
	data, err := json.Marshal(record{recordVersion, value})
	if err != nil {
		return err
	}
	if len(data) > maxRecord {
		return &filesystem.TooLargeError{Path: f.Path.Join(name), Limit: maxRecord}
	}
	file, err := f.FS.Create(ctx, f.Path.Join(name), filesystem.Exclusive)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// Publish makes a record appear whole, and reports false if it was already there. Of several
// racing callers, one wins.
func (f Folder) Publish(ctx context.Context, name string, value any) (bool, error) {
	draft := name + "." + rand.Text()
	if err := f.Write(ctx, draft, value); err != nil {
		return false, err
	}
	return f.Install(ctx, draft, name)
}

// Install renames a finished draft, or removes it and reports false if the name is taken.
func (f Folder) Install(ctx context.Context, draft, name string) (bool, error) {
	err := f.FS.Rename(ctx, f.Path.Join(draft), f.Path.Join(name))
	if _, refused := errors.AsType[*filesystem.RenameError](err); refused {
		// The draft itself may be gone, if the winner has already tidied the folder.
		if _, taken := f.FS.Stat(ctx, f.Path.Join(name)); taken == nil {
			return false, f.FS.Delete(ctx, f.Path.Join(draft))
		}
	}
	return err == nil, err
}
