package starter

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/sync/errgroup"

	"howdah/hpdl"
	"howdah/internal/client"
	"howdah/internal/job"
	"howdah/internal/stub"
	"howdah/internal/wire"
)

const (
	// scheduleBreath is breath for a coordinator, whose every change is a whole job's.
	scheduleBreath = 50 * time.Millisecond
	// explained is how many of the actions that went wrong are explained at the end.
	explained = 3
)

// scheduleFollower shows the course of a coordinator, or of a bundle's coordinators.
type scheduleFollower struct {
	server client.Client
	screen screen
	stubs  *stub.File

	mu sync.Mutex
	// faults are the first actions that went wrong, and verdict what the stubs' file says of the judged workflows.
	faults  []namedAction
	verdict hpdl.Diagnostics
	judged  int
}

type namedAction struct {
	name string
	wire.ActionChange
}

func isHeld(status job.Status) bool { return status == job.Suspended || status == job.PrepSuspended }

// follow returns when the job's work has stopped, or when it is suspended.
func (f *scheduleFollower) follow(ctx context.Context, id job.ID) (job.Status, error) {
	if id.Kind() == job.KindCoordinator {
		return f.coordinator(ctx, id, func(s wire.Summary) bool { return s.Stopped || isHeld(s.Status) })
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	followed := map[job.ID]bool{}
	for since := int64(-1); ; time.Sleep(scheduleBreath) {
		bundle, err := f.server.ScheduleProgress(ctx, id, since)
		if err != nil {
			cancel()
			return "", cmp.Or(group.Wait(), err)
		}
		if since == -1 && bundle.Next.After(time.Now()) {
			f.screen.line(fmt.Sprintf("%-12s %s kicks off at %s", bundle.Status, bundle.AppName, bundle.Next.Local().Format(time.DateTime+" MST")))
		}
		for _, c := range bundle.Coordinators {
			if !followed[c.ID] {
				followed[c.ID] = true
				group.Go(func() error {
					_, err := f.coordinator(ctx, c.ID, func(s wire.Summary) bool { return s.Stopped })
					return err
				})
			}
		}
		switch since = bundle.Version; {
		case isHeld(bundle.Status):
			cancel()
			_ = group.Wait() // They have just been cancelled.
			return bundle.Status, nil
		case bundle.Status.Ended():
			return bundle.Status, group.Wait()
		}
	}
}

func (f *scheduleFollower) coordinator(ctx context.Context, id job.ID, over func(wire.Summary) bool) (job.Status, error) {
	gauge := gauge{screen: f.screen}
	defer gauge.close()
	// shown holds the last line of each action.
	shown := map[int]string{}
	var next time.Time
	for since := int64(-1); ; time.Sleep(scheduleBreath) {
		c, err := f.server.ScheduleProgress(ctx, id, since)
		if err != nil {
			return "", err
		}
		for _, change := range c.Actions {
			action := namedAction{fmt.Sprintf("%s@%d %s", c.AppName, change.Number, change.Nominal), change}
			if text := action.line(); text != "" && text != shown[change.Number] {
				shown[change.Number] = text
				if err := f.show(ctx, action, text); err != nil {
					return "", err
				}
			}
		}
		if c.Next.After(time.Now()) && !c.Next.Equal(next) {
			next = c.Next
			f.screen.line(fmt.Sprintf("%-12s %s at %s", "next", c.AppName, next.Local().Format(time.DateTime+" MST")))
		}
		gauge.set(c)
		if since = c.Version; over(c) {
			return c.Status, nil
		}
	}
}

// line is empty for the states that an action only passes through.
func (a namedAction) line() string {
	var about string
	switch {
	case a.Message != "":
		about = ": " + a.Message
	case a.Awaits != "":
		about = " for " + a.Awaits
	case a.Status == job.Waiting, a.Status == job.Ready, a.Status == job.Submitted:
		return ""
	case a.Workflow != "":
		about = " (" + string(a.Workflow) + ")"
	}
	return fmt.Sprintf("%-12s %s%s", a.Status, a.name, about)
}

func (f *scheduleFollower) show(ctx context.Context, action namedAction, text string) error {
	if action.Status == job.Running {
		f.screen.began(action.name, string(action.Workflow))
		return nil
	}
	f.screen.ended(action.name)
	var verdict hpdl.Diagnostics
	judged := f.stubs != nil && action.Status.Ended() && action.Workflow != ""
	if judged {
		workflow := newFollower(f.server, f.screen, f.stubs)
		status, err := workflow.follow(ctx, action.Workflow, "")
		if err != nil {
			return err
		}
		verdict = f.stubs.Verdict(status, workflow.entered)
	}
	f.screen.line(text)
	f.mu.Lock()
	defer f.mu.Unlock()
	if wrong := action.Status == job.Failed || action.Status == job.Killed || action.Status == job.Suspended; wrong && action.Workflow != "" && len(f.faults) < explained {
		f.faults = append(f.faults, action)
	}
	if judged {
		f.judged++
	}
	for _, finding := range verdict {
		if !slices.Contains(f.verdict, finding) {
			f.verdict = append(f.verdict, finding)
		}
	}
	return nil
}

// tally words a job's counts, such as "22 succeeded, 2 timedout".
func tally(s wire.Summary) string {
	var parts []string
	for _, status := range job.CoordinatorActionStatuses {
		if s.Counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", s.Counts[status], strings.ToLower(string(status))))
		}
	}
	if s.Dropped > 0 {
		parts = append(parts, fmt.Sprintf("%d input instances dropped", s.Dropped))
	}
	return strings.Join(parts, ", ")
}

// gauge is a coordinator's progress bar. A pipe gets none.
type gauge struct {
	screen screen
	bar    *mpb.Bar
	note   atomic.Pointer[string]
}

func (g *gauge) set(c wire.Summary) {
	live, ok := g.screen.(*liveScreen)
	if !ok {
		return
	}
	g.note.Store(new(" " + tally(c)))
	if g.bar == nil {
		const below = 2
		g.bar = live.progress.AddBar(0, mpb.BarPriority(below), mpb.BarWidth(30),
			mpb.PrependDecorators(decor.Name(harmless(c.AppName)+" "), decor.CountersNoUnit("%d/%d")),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *g.note.Load() })))
	}
	var ended int
	for status, count := range c.Counts {
		if status.Ended() {
			ended += count
		}
	}
	g.bar.SetTotal(int64(c.Planned), false)
	g.bar.SetCurrent(int64(ended))
}

func (g *gauge) close() {
	if g.bar != nil {
		g.bar.Abort(true)
	}
}
