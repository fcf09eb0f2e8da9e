package gitclone

import (
	"io/fs"
	"sync/atomic"
	"syscall"

	"github.com/go-git/go-billy/v5"
)

// metered is a folder that refuses writes once their sum is past a limit.
type metered struct {
	billy.Filesystem
	written *atomic.Int64
	limit   int64
}

func (m metered) Create(name string) (billy.File, error) { return m.meter(m.Filesystem.Create(name)) }

func (m metered) OpenFile(name string, flag int, mode fs.FileMode) (billy.File, error) {
	return m.meter(m.Filesystem.OpenFile(name, flag, mode))
}

func (m metered) TempFile(dir, prefix string) (billy.File, error) {
	return m.meter(m.Filesystem.TempFile(dir, prefix))
}

// fileCost is what a file takes on disk however small it is.
const fileCost = 4096

func (m metered) meter(file billy.File, err error) (billy.File, error) {
	if err != nil {
		return nil, err
	}
	return &meteredFile{File: file, folder: m, overhead: fileCost}, nil
}

type meteredFile struct {
	billy.File
	folder metered
	// overhead is charged at the first write.
	overhead int64
}

func (f *meteredFile) Write(p []byte) (int, error) {
	total := f.folder.written.Add(int64(len(p)) + f.overhead)
	if f.overhead = 0; total > f.folder.limit {
		return 0, syscall.EDQUOT
	}
	return f.File.Write(p)
}
