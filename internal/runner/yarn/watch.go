package yarn

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"howdah/internal/hadoop/yarn"
	"howdah/internal/runner"
)

const (
	// The watcher pauses for a tenth of the time since the last news, within these bounds.
	minWatchPause = 10 * time.Millisecond
	maxWatchPause = time.Second
	// recheckPause spaces the looks at an attempt that is about to end.
	recheckPause = 100 * time.Millisecond
	// watchTimeout bounds the watcher's calls, so that a server that hangs cannot keep old statuses in use.
	watchTimeout = 20 * time.Second
	// maxChecking is how many attempts' ends the watcher looks into at once.
	maxChecking = 32
)

// startWatching needs Runner.mu.
func (u *user) startWatching() {
	if !u.watching {
		u.watching = true
		u.runner.clusters.spawn(u.watch)
	}
}

// watch asks the ResourceManager about all the user's attempts in one call, for as long as any is remembered.
func (u *user) watch() {
	ctx := u.runner.clusters.ctx
	for {
		tags, rest, more := u.plan()
		if !more {
			return
		}
		began := time.Now()
		if len(tags) > 0 {
			limited, cancel := context.WithTimeout(ctx, watchTimeout)
			live, err := u.client.Live(limited, tags...)
			cancel()
			u.compare(live, err)
		}
		// However young the attempts, a slow or busy ResourceManager is left alone most of the time.
		least := min(max(minWatchPause, 3*time.Since(began)), 5*maxWatchPause)
		if !pause(ctx, least, nil) || !pause(ctx, rest-least, u.wake) {
			return
		}
	}
}

// plan forgets old attempts, and returns the tags to ask for and the pause to make after that.
func (u *user) plan() (tags []string, rest time.Duration, more bool) {
	u.runner.mu.Lock()
	defer u.runner.mu.Unlock()
	for attempt, t := range u.tasks {
		switch {
		case t.seen.active():
			tags = append(tags, launcherTag)
			if t.seen.childTag != "" {
				tags = append(tags, t.seen.childTag)
			}
		case t.callers == 0 && t.gate == nil && time.Since(t.seenAt) > memory:
			delete(u.tasks, attempt)
		}
	}
	slices.Sort(tags)
	u.watching = len(u.tasks) > 0
	return slices.Compact(tags), min(time.Since(u.lastNews)/10, maxWatchPause), u.watching
}

// compare casts doubt on the status of each attempt whose applications have changed, or on all if
// the ResourceManager did not answer, and looks into those that have none left.
func (u *user) compare(live []yarn.Report, failure error) {
	states, tagged := map[yarn.ApplicationID]yarn.State{}, map[string][]yarn.ApplicationID{}
	for _, report := range live {
		states[report.ID] = report.State
		for _, tag := range report.Tags {
			tagged[tag] = append(tagged[tag], report.ID)
		}
	}
	u.runner.mu.Lock()
	defer u.runner.mu.Unlock()
	var ending []*task
	room := maxChecking
	for _, t := range u.tasks {
		if t.checking {
			room--
		}
		if !t.seen.active() {
			continue
		}
		if failure != nil {
			t.changes++
			continue
		}
		var picture strings.Builder
		for _, id := range slices.Concat(t.seen.applications, tagged[t.seen.childTag]) {
			fmt.Fprint(&picture, id.Number, states[id], ";")
		}
		if picture.String() != t.picture {
			t.picture, u.lastNews = picture.String(), time.Now()
			t.changes++
		}
		gone := !slices.ContainsFunc(t.seen.applications, func(id yarn.ApplicationID) bool { return states[id] != 0 })
		if gone && !t.checking {
			ending = append(ending, t)
		}
	}
	// Those seen longest ago go first, so that a few slow ends cannot keep the rest waiting.
	slices.SortFunc(ending, func(a, b *task) int { return a.seenAt.Compare(b.seenAt) })
	for _, t := range ending[:min(len(ending), room)] {
		t.checking = true
		u.runner.clusters.spawn(t.check)
	}
}

// check refreshes an attempt that is about to end, which gives the hint if it has.
func (t *task) check() {
	r := t.user.runner
	ctx := r.clusters.ctx
	status, err := r.with(ctx, t.attempt, func(t *task) (runner.Status, error) { return t.refresh(ctx) })
	if err != nil {
		// A Poll will meet the same error, and has somebody to tell.
		pause(ctx, maxWatchPause, nil)
	} else if !status.State.Final() {
		pause(ctx, recheckPause, nil)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	t.checking = false
	if err != nil {
		t.changes++
	} else {
		nudge(t.user.wake)
	}
}
