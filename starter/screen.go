package starter

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

// liveLines is how many running actions a terminal shows by name.
const liveLines = 12

// screen shows a job's progress. It is safe for concurrent use.
type screen interface {
	// began and ended bracket the time in which an action runs. An action may end that never began.
	began(name, actionType string)
	ended(name string)
	line(text string)
	close()
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func newScreen(w io.Writer) screen {
	if !isTerminal(w) {
		return plainScreen{w}
	}
	return &liveScreen{progress: mpb.New(mpb.WithOutput(w)), running: map[string]*mpb.Bar{}}
}

// plainScreen prints a line for each change, for a pipe or a log.
type plainScreen struct{ w io.Writer }

func (s plainScreen) began(name, actionType string) {
	say(s.w, "%-12s %s (%s)", "RUNNING", name, actionType)
}
func (plainScreen) ended(string)       {}
func (s plainScreen) line(text string) { say(s.w, "%s", text) }
func (plainScreen) close()             {}

// liveScreen keeps the running actions, each with its clock, below the lines that have been printed.
type liveScreen struct {
	progress *mpb.Progress

	mu sync.Mutex
	// running holds nil for the actions for which there is no room. One last line, more, counts those.
	running map[string]*mpb.Bar
	shown   int
	more    *mpb.Bar
	hidden  atomic.Int64
	closed  bool
}

func (s *liveScreen) add(priority int, decorators ...decor.Decorator) *mpb.Bar {
	return s.progress.New(0, mpb.NopStyle(), mpb.BarPriority(priority), mpb.PrependDecorators(decorators...))
}

func (s *liveScreen) began(name, actionType string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	if s.shown < liveLines {
		s.shown++
		s.running[name] = s.add(0, decor.Spinner(nil), decor.Name(" running    "+name+" ("+actionType+") "), decor.Elapsed(decor.ET_STYLE_GO))
		return
	}
	s.running[name] = nil
	if s.hidden.Add(1) == 1 {
		s.more = s.add(1, decor.Any(func(decor.Statistics) string { return fmt.Sprintf("  and %d more", s.hidden.Load()) }))
	}
}

func (s *liveScreen) ended(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(name)
}

func (s *liveScreen) remove(name string) {
	bar, ok := s.running[name]
	delete(s.running, name)
	switch {
	case bar != nil:
		s.shown--
		bar.Abort(true)
	case ok && s.hidden.Add(-1) == 0:
		s.more.Abort(true)
	}
}

func (s *liveScreen) line(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		say(s.progress, "%s", text)
	}
}

func (s *liveScreen) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.running {
		s.remove(name)
	}
	s.closed = true
	s.progress.Wait()
}
