package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"howdah/internal/runner"
)

// locksDir holds a lock file for each attempt that may be alive, so that a restart need not search
// all that ever ran. The file holds the job's id.
//
// The runner takes the lock before it touches the working directory, and the launcher inherits
// that very descriptor, so the lock is never free in between. The file is removed only once the
// marker exists: from then on it no longer matters that two holders might lock different files.
const locksDir = "active"

// tryLock returns the locked file, or nil if another holds it. The lock lasts until every process
// that has inherited the file has closed it.
func (p place) tryLock() (*os.File, error) {
	file, err := os.OpenFile(p.lockFile, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = flock(file, syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		return file, nil
	}
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = nil
	}
	return nil, errors.Join(err, file.Close())
}

func (p place) lock(ctx context.Context) (file *os.File, err error) {
	err = pace.Until(ctx, func() (bool, error) {
		file, err = p.tryLock()
		return file != nil, err
	})
	return file, err
}

// locked reports whether a runner is filling the folder or a launcher is alive.
func (p place) locked() (bool, error) {
	file, err := os.Open(p.lockFile)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	err = flock(file, syscall.LOCK_SH|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return true, file.Close()
	}
	return false, errors.Join(err, file.Close())
}

func flock(file *os.File, how int) error {
	for {
		if err := syscall.Flock(int(file.Fd()), how); err != syscall.EINTR {
			return os.NewSyscallError("flock", err)
		}
	}
}

// leftBehind returns a task for each attempt that an earlier Runner did not see to its end.
func leftBehind(dir string) ([]*task, error) {
	entries, err := os.ReadDir(filepath.Join(dir, locksDir))
	if err != nil {
		return nil, err
	}
	var tasks []*task
	for _, entry := range entries {
		job, attempt, ok := strings.Cut(entry.Name(), "@")
		if !ok {
			continue
		}
		p := placeNamed(dir, job, attempt)
		held, lockErr := p.locked()
		claimed, claimErr := p.folder.Claimed()
		if err := errors.Join(lockErr, claimErr); err != nil {
			return nil, err
		}
		if held || claimed {
			// The id is only for the hint, which may be lost.
			jobID, _ := os.ReadFile(p.lockFile)
			tasks = append(tasks, &task{place: p, attempt: runner.Attempt{JobID: string(jobID)}})
		}
	}
	return tasks, nil
}
