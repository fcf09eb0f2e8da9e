// Package poll waits for something that gives no notice.
package poll

import (
	"context"
	"time"
)

// Pace is the pause between two looks, which doubles from First up to Longest.
type Pace struct{ First, Longest time.Duration }

// Until returns once reached says so or fails, or the context ends.
func (p Pace) Until(ctx context.Context, reached func() (bool, error)) error {
	for pause := p.First; ; pause = min(2*pause, p.Longest) {
		if ok, err := reached(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
