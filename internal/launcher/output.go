package launcher

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"howdah/internal/launch"
)

func (f Folder) capture(wanted launch.Capture, result *launch.Result) {
	name := f.Stdout()
	if wanted.File != "" {
		name = filepath.Join(f.WorkDir(), wanted.File)
	}
	data, err := readPart(name, 0, wanted.Limit+1)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		result.Failure = &launch.Failure{Cause: launch.CannotCapture, Message: fmt.Sprintf("cannot capture the output: %v", err)}
	case int64(len(data)) > wanted.Limit:
		result.OverLimit = true
	default:
		result.Captured = data
	}
}

// StderrTail returns the end of standard error as valid UTF-8, or "" if that cannot be read.
func (f Folder) StderrTail() string {
	info, err := os.Stat(f.Stderr())
	if err != nil || info.Size() == 0 {
		return ""
	}
	tail, _ := readPart(f.Stderr(), max(0, info.Size()-launch.StderrTailSize), launch.StderrTailSize)
	return strings.ToValidUTF8(string(tail), "?")
}

// readPart does not wait if the command has put a pipe in the file's place.
func readPart(name string, offset, limit int64) ([]byte, error) {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.NewSectionReader(file, offset, limit))
	return data, errors.Join(err, file.Close())
}
