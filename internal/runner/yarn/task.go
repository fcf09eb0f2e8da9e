package yarn

import (
	"context"
	"time"

	"howdah/internal/hadoop/yarn"
	"howdah/internal/launch"
	"howdah/internal/launcher/appmaster"
	"howdah/internal/runner"
)

const (
	// trust is the longest that a watched status is given out again without a look at the attempt's folder.
	trust = 5 * time.Minute
	// memory is how long an attempt that is not active is remembered.
	memory = 30 * time.Second
)

// task is what this Runner remembers of an attempt. All of it can be had again from the cluster.
type task struct {
	user    *user
	attempt runner.Attempt

	// busy is held by whoever reads or changes the attempt on the cluster, and guards the next fields.
	busy   lock
	folder appmaster.Folder
	claim  *appmaster.Claim
	// waits holds when each wait that has a time limit began.
	waits map[wait]time.Time
	// sent is set once this Runner has begun to submit an application for the attempt.
	sent bool
	// heldFailure is why a submission that had been held back failed. The next Submit reports it.
	heldFailure error

	// The rest is under Runner.mu.
	callers int
	seen    sighting
	seenAt  time.Time
	// changes counts the watcher's signs of a change, of which seen takes seenChanges into account.
	changes, seenChanges int
	// picture is what the watcher last saw of the attempt's applications.
	picture string
	// checking is set while the watcher looks into the attempt's end.
	checking bool
	// gate is set while the attempt is held back, with the spec to submit.
	gate *gate
	spec launch.Spec
}

// sighting is a status, and what to watch for its change.
type sighting struct {
	runner.Status
	// applications keep the attempt going: once none of them is live, it is about to end.
	applications []yarn.ApplicationID
	childTag     string
	// fleeting is a status that may change with no sign from the ResourceManager.
	fleeting bool
}

func (s sighting) active() bool { return s.State == runner.Queued || s.State == runner.Running }

// with calls do while it alone has the attempt, and classifies the error.
func (r *Runner) with(ctx context.Context, attempt runner.Attempt, do func(*task) (runner.Status, error)) (runner.Status, error) {
	u := r.user(attempt.User)
	r.mu.Lock()
	t := u.tasks[attempt]
	if t == nil {
		t = &task{user: u, attempt: attempt, busy: make(lock, 1)}
		u.tasks[attempt] = t
	}
	t.callers++
	u.startWatching()
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		t.callers--
		r.mu.Unlock()
	}()

	if err := t.busy.acquire(ctx); err != nil {
		return runner.Status{}, err
	}
	defer t.busy.release()
	if t.folder.FS == nil {
		job, err := u.runFolder(ctx, attempt.JobID, attempt.Run)
		if err != nil {
			return runner.Status{}, classify(err)
		}
		t.folder = appmaster.Folder{FS: job.FS, Path: job.Path.Join(attempt.Folder())}
	}
	status, err := do(t)
	if err != nil {
		return runner.Status{}, classify(err)
	}
	return status, nil
}

// remembered returns the attempt's last status, if there is no reason to doubt it.
func (r *Runner) remembered(attempt runner.Attempt) (runner.Status, bool) {
	u := r.user(attempt.User)
	r.mu.Lock()
	defer r.mu.Unlock()
	t := u.tasks[attempt]
	if t == nil {
		return runner.Status{}, false
	}
	status := t.status()
	watched := t.seen.active() && !t.seen.fleeting && t.changes == t.seenChanges && r.clusters.ctx.Err() == nil
	return status, status.State.Final() || (watched || t.gate != nil) && time.Since(t.seenAt) < trust
}

// status needs Runner.mu.
func (t *task) status() runner.Status {
	if t.gate != nil && t.seen.State == runner.NotSubmitted {
		return runner.Status{State: runner.Queued, Reason: t.gate.reason}
	}
	return t.seen.Status
}

// refresh finds the attempt's status on the cluster, and remembers it.
func (t *task) refresh(ctx context.Context) (runner.Status, error) {
	changes, seen := t.recall()
	if seen.State.Final() {
		return seen.Status, nil
	}
	seen, err := t.inspect(ctx)
	if err != nil {
		return runner.Status{}, err
	}
	return t.remember(seen, changes), nil
}

func (t *task) recall() (changes int, seen sighting) {
	t.user.runner.mu.Lock()
	defer t.user.runner.mu.Unlock()
	return t.changes, t.seen
}

// remember stores what was seen after the given number of changes, and hints at an end.
func (t *task) remember(seen sighting, changes int) runner.Status {
	r := t.user.runner
	r.mu.Lock()
	wasActive := t.seen.active()
	t.seen, t.seenAt, t.seenChanges = seen, time.Now(), changes
	status := t.status()
	if seen.active() && !wasActive {
		t.user.lastNews = t.seenAt
		nudge(t.user.wake)
	}
	ended := wasActive && !seen.active()
	if ended {
		for _, g := range r.gates {
			nudge(g.wake)
		}
	}
	r.mu.Unlock()
	if ended {
		r.config.Hint(t.attempt.JobID)
	}
	return status
}

// wait is something that is waited for only so long.
type wait int

const (
	forContainer wait = iota
	forLeftovers
	forDiagnostics
	forHistory
)

// waited returns how long ago it was first asked about this wait.
func (t *task) waited(w wait) time.Duration {
	if t.waits == nil {
		t.waits = map[wait]time.Time{}
	}
	if _, ok := t.waits[w]; !ok {
		t.waits[w] = time.Now()
	}
	return time.Since(t.waits[w])
}
