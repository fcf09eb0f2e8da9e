package ssh

import (
	"strings"
	"time"

	"howdah/internal/runner"
)

// The watcher looks often at first, since many commands are short.
const (
	firstPause   = 50 * time.Millisecond
	longestPause = 3 * time.Second
)

type watched struct {
	jobID  string
	status runner.Status
	// stale is set once the host must be asked about the attempt.
	stale bool
}

func (r *Runner) stillRunning(attempt runner.Attempt) (runner.Status, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if w := r.attempts[folder(attempt)]; w != nil && !w.stale {
		status := w.status
		if !r.failingSince.IsZero() {
			status.Reason = "the host does not answer"
		}
		return status, true
	}
	return runner.Status{}, false
}

// note has a running attempt watched, and returns the status to report.
func (r *Runner) note(attempt runner.Attempt, status runner.Status) runner.Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := folder(attempt)
	switch w := r.attempts[name]; {
	case status.State == runner.NotSubmitted && w != nil && w.stale:
		// It must not be submitted again.
		return runner.Status{State: runner.Lost, ExternalID: w.status.ExternalID, Reason: "its folder in ~/.howdah/ssh has been removed, and the command may still be running"}
	case status.State.Final():
		delete(r.attempts, name)
	case status.State == runner.Running:
		r.attempts[name] = &watched{jobID: attempt.JobID, status: status}
		if !r.watching {
			r.watching = true
			r.all.watching.Go(r.watch)
		}
		select {
		case r.added <- struct{}{}:
		default:
		}
	}
	return status
}

// watch asks about all the account's running attempts in one call, for as long as there are any.
func (r *Runner) watch() {
	for pause, next := firstPause, time.After(firstPause); ; {
		select {
		case <-r.all.life.Done():
			return
		case <-r.added:
			if pause > firstPause {
				pause, next = firstPause, time.After(firstPause)
			}
			continue
		case <-next:
		}
		names := r.toWatch()
		if len(names) == 0 {
			return
		}
		if reply, err := r.call(r.all.life, "watch", names...); err == nil {
			r.markStale(strings.Fields(string(reply[0])))
		} else if r.givenUp() {
			r.markStale(names)
		}
		pause = min(pause*3/2, longestPause)
		next = time.After(pause)
	}
}

func (r *Runner) toWatch() (names []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, w := range r.attempts {
		if !w.stale {
			names = append(names, name)
		}
	}
	r.watching = len(names) > 0
	return names
}

func (r *Runner) markStale(names []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range names {
		if w := r.attempts[name]; w != nil {
			w.stale = true
			r.all.config.Hint(w.jobID)
		}
	}
}
