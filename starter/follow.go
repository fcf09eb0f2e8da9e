package starter

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"howdah/internal/client"
	"howdah/internal/job"
	"howdah/internal/stub"
	"howdah/internal/wire"
)

const (
	// liveChildren is how many sub-workflows are followed as they run. Others are shown when they end.
	liveChildren = 32
	// breath lets the changes of a fast job gather, so that following it does not slow it.
	breath = 15 * time.Millisecond
)

// follower shows the course of a job and of its sub-workflows.
type follower struct {
	server client.Client
	screen screen
	stubs  *stub.File
	slots  chan struct{}

	mu      sync.Mutex
	entered []stub.Entered
}

func newFollower(server client.Client, screen screen, stubs *stub.File) *follower {
	return &follower{server: server, screen: screen, stubs: stubs, slots: make(chan struct{}, liveChildren)}
}

// node is what has been shown of one node.
type node struct {
	status  job.ActionStatus
	waiting string
	// followChild returns once the node's sub-workflow has been followed to its end.
	child       job.ID
	followChild func() error
}

// follow returns when the job's work has stopped or, for the outermost job, when it is suspended.
// The prefix names the actions through which a sub-workflow was called.
func (f *follower) follow(ctx context.Context, id job.ID, prefix string) (job.Status, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	nodes := map[string]*node{}
	for since := int64(-1); ; time.Sleep(breath) {
		progress, err := f.server.Progress(ctx, id, since, f.stubs != nil)
		if err != nil {
			return "", err
		}
		for _, action := range progress.Actions {
			if nodes[action.Name] == nil {
				nodes[action.Name] = new(node)
				f.enter(prefix+action.Name, action)
			}
			if err := f.show(ctx, prefix+action.Name, action, nodes[action.Name]); err != nil {
				return "", err
			}
		}
		if since = progress.Version; progress.Stopped || prefix == "" && progress.Status == job.Suspended {
			return progress.Status, nil
		}
	}
}

func (f *follower) enter(name string, action wire.Change) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.entered = append(f.entered, stub.Entered{Name: name, Type: action.Type})
}

func (f *follower) show(ctx context.Context, name string, action wire.Change, n *node) error {
	if action.Waiting != n.waiting && action.Waiting != "" {
		defer f.screen.line(fmt.Sprintf("%-12s %s: %s", "WAITING", name, action.Waiting))
	}
	n.waiting = action.Waiting
	if err := f.followChild(ctx, name, action, n); err != nil || action.Status == n.status {
		return err
	}
	n.status = action.Status
	if action.Status == job.ActionRunning {
		f.screen.began(name, action.Type)
		return nil
	}
	f.screen.ended(name)
	text := describe(name, action)
	if f.stubs != nil && action.Status.Ended() && isAction(action.Type) && action.Conf != "" {
		if _, stubbed := f.stubs.Outcome(name, action.Type); stubbed {
			text += " (stub)"
		}
		text += "\n" + indent(action.Conf, "    ")
	}
	if text != "" {
		f.screen.line(text)
	}
	return nil
}

// followChild shows all of a sub-workflow, once, before the end of the action that called it.
func (f *follower) followChild(ctx context.Context, name string, action wire.Change, n *node) error {
	if action.Child == "" {
		return nil
	}
	if n.child != action.Child {
		n.child, n.followChild = action.Child, sync.OnceValue(func() error {
			_, err := f.follow(ctx, action.Child, name+"/")
			// A child is named just before it is stored, and a kill may come between.
			if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Status < http.StatusInternalServerError {
				return nil
			}
			return err
		})
		select {
		case f.slots <- struct{}{}:
			go func(follow func() error) {
				// Its error is returned below.
				_ = follow()
				<-f.slots
			}(n.followChild)
		default:
		}
	}
	if action.Status.Ended() {
		return n.followChild()
	}
	return nil
}

func isAction(nodeType string) bool {
	return nodeType != job.TypeDecision && !strings.HasPrefix(nodeType, ":")
}

// describe gives one line for a node's new status, or none for control nodes that say nothing.
func describe(name string, action wire.Change) string {
	var detail string
	switch {
	case action.Type == job.TypeDecision && action.Status == job.ActionOK:
		return fmt.Sprintf("%-12s %s -> %s", "decision", name, action.Transition)
	case action.Type == job.TypeKill && action.Status == job.ActionOK:
		return fmt.Sprintf("%-12s %s", "kill", name)
	case !isAction(action.Type) && action.Status == job.ActionOK:
		return ""
	case action.Status == job.ActionError && action.Transition != "":
		detail = " -> " + action.Transition
	}
	about := action.Type
	if action.Status.Ended() {
		about += ", " + elapsed(time.Duration(action.Millis)*time.Millisecond)
	}
	if action.Code != "" {
		about += ", code " + action.Code
	}
	return fmt.Sprintf("%-12s %s (%s)%s", action.Status, name, about, detail)
}

func elapsed(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

func indent(text, by string) string {
	return by + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+by)
}
