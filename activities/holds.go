package activities

import (
	"context"
	"sync"

	"howdah/internal/job"
)

// holds lets only one activity of this process work on an attempt at a time. Temporal may start another while one that it
// has given up on is still running.
type holds struct {
	mu   sync.Mutex
	held map[job.AttemptKey]*hold
}

type hold struct {
	cancel   context.CancelFunc
	released chan struct{}
}

// take waits for the attempt's holder, after cancelling it if told to. The returned context ends if another does the same.
func (h *holds) take(ctx context.Context, key job.AttemptKey, interrupt bool) (_ context.Context, release func(), _ error) {
	for {
		h.mu.Lock()
		holder := h.held[key]
		if holder == nil {
			break
		}
		h.mu.Unlock()
		if interrupt {
			holder.cancel()
		}
		select {
		case <-holder.released:
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	}
	defer h.mu.Unlock()
	if h.held == nil {
		h.held = map[job.AttemptKey]*hold{}
	}
	ctx, cancel := context.WithCancel(ctx)
	mine := &hold{cancel: cancel, released: make(chan struct{})}
	h.held[key] = mine
	return ctx, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.held, key)
		cancel()
		close(mine.released)
	}, nil
}
