// Package hint lets one part of a process tell another to look now. A hint may be lost, so whoever waits also polls.
package hint

import (
	"context"
	"sync"
	"time"
)

// Hub passes hints to those who watch a key. The zero value is ready.
type Hub[K comparable] struct {
	mu       sync.Mutex
	watchers map[K]map[*Watch]struct{}
}

// Watch receives the hints for one key. Hints that arrive while nobody waits count as one.
type Watch struct {
	hinted chan struct{}
	// Stop ends the watch.
	Stop func()
}

// Watch begins to collect hints. Call it before the first look, so that none falls in between.
func (h *Hub[K]) Watch(key K) *Watch {
	w := &Watch{hinted: make(chan struct{}, 1)}
	w.Stop = func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if delete(h.watchers[key], w); len(h.watchers[key]) == 0 {
			delete(h.watchers, key)
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.watchers == nil {
		h.watchers = map[K]map[*Watch]struct{}{}
	}
	if h.watchers[key] == nil {
		h.watchers[key] = map[*Watch]struct{}{}
	}
	h.watchers[key][w] = struct{}{}
	return w
}

// Hint wakes everyone who watches the key.
func (h *Hub[K]) Hint(key K) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for w := range h.watchers[key] {
		select {
		case w.hinted <- struct{}{}:
		default:
		}
	}
}

// Wait returns at the next hint or after the poll interval. It fails only when the context ends.
func (w *Watch) Wait(ctx context.Context, poll time.Duration) error {
	select {
	case <-w.hinted:
	case <-time.After(poll):
	case <-ctx.Done():
	}
	return ctx.Err()
}
