package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"howdah/internal/launch"
	"howdah/internal/launcher"
	"howdah/internal/poll"
	"howdah/internal/runner"
)

// stopPatience is how long a launcher may take, beyond its command's grace, before it is killed too.
const stopPatience = 3 * time.Second

// place is where an attempt is kept: DIR/jobs/JOB/ATTEMPT, with its lock in DIR/active.
type place struct {
	id       string
	folder   launcher.Folder
	lockFile string
}

const jobsDir = "jobs"

func placeOf(dir string, a runner.Attempt) place {
	return placeNamed(dir, runner.JobFolder(a.JobID), a.Folder())
}

func placeNamed(dir, job, attempt string) place {
	id := job + "@" + attempt
	return place{
		id:       id,
		folder:   launcher.Folder(filepath.Join(dir, jobsDir, job, attempt)),
		lockFile: filepath.Join(dir, locksDir, id),
	}
}

func (p place) status(state runner.State, result *launch.Result) runner.Status {
	return runner.Status{State: state, ExternalID: p.id, Stdout: p.folder.Stdout(), Stderr: p.folder.Stderr(), Result: result}
}

// inspect reads the attempt's status from the disk.
func (p place) inspect(ctx context.Context) (runner.Status, error) {
	if result, err := p.folder.Result(); err != nil || result != nil {
		return p.status(runner.Ended, result), err
	}
	// The marker is read before the lock. A launcher holds the lock from before it makes the
	// marker, so a marker and then a free lock mean that it is gone for good.
	claimed, err := p.folder.Claimed()
	if err != nil {
		return runner.Status{}, err
	}
	if held, err := p.locked(); err != nil || held {
		return p.status(runner.Running, nil), err
	}
	if !claimed {
		return p.status(runner.NotSubmitted, nil), nil
	}
	return p.settle(ctx)
}

// settle returns the final status of a claimed attempt whose launcher is gone or never came.
func (p place) settle(ctx context.Context) (runner.Status, error) {
	result, err := p.folder.Result()
	if err != nil {
		return runner.Status{}, err
	}
	if result == nil {
		if err := p.folder.KillAll(ctx); err != nil {
			return runner.Status{}, err
		}
		if result, err = p.folder.KillResult(); err != nil || result == nil {
			return p.status(runner.Lost, nil), err
		}
		result.StderrTail = p.folder.StderrTail()
	}
	return p.status(runner.Ended, result), nil
}

// stop returns once the lock is free. Unless the attempt was barred, its launcher is asked to stop;
// one that does not answer is killed with everything else.
func (p place) stop(ctx context.Context, barred bool) error {
	deadline := time.Now().Add(launcher.KillGrace + stopPatience)
	asked := barred
	return pace.Until(ctx, func() (bool, error) {
		held, err := p.locked()
		switch {
		case err != nil || !held:
			return true, err
		case time.Now().After(deadline):
			err = p.folder.KillAll(ctx)
		case !asked:
			asked, err = p.folder.Terminate()
		}
		return false, err
	})
}

// clear removes all that a spec put in the folder.
func (p place) clear() error {
	return errors.Join(removeTree(p.folder.WorkDir()), os.RemoveAll(p.folder.SpecFile()))
}

// RemoveJob removes the folders, with the logs, of all the attempts of a job whose work has stopped for good.
func (r *Runner) RemoveJob(jobID string) error {
	return removeTree(filepath.Join(r.config.Dir, jobsDir, runner.JobFolder(jobID)))
}

func removeTree(dir string) error {
	err := os.RemoveAll(dir)
	if errors.Is(err, fs.ErrPermission) {
		// Commands leave read-only folders, as Go's module cache does. The walk follows no link.
		_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(name, 0o700)
			}
			return nil
		})
		err = os.RemoveAll(dir)
	}
	return err
}

var pace = poll.Pace{First: 250 * time.Microsecond, Longest: 20 * time.Millisecond}
