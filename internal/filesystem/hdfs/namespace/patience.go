package namespace

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"howdah/internal/hadoop/rpc"
)

// patience is how long a call waits for a NameNode that is starting, busy, or taking over from its peer.
const patience = 5 * time.Second

// Persist repeats a call for a few seconds while the NameNode asks for that or, if it has peers,
// while none of them is active. It never repeats one that may have taken effect.
func Persist(ctx context.Context, hasPeers bool, call func() error) error {
	deadline := time.Now().Add(patience)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second/2) {
		err := call()
		electing := hasPeers && errors.Is(err, rpc.ErrUnreachable) && !errors.Is(err, rpc.ErrOutcomeUnknown)
		if !electing && rpc.Exception(err) != "RetriableException" || time.Now().After(deadline) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

const (
	// ProbeTimeout is how long a server has to accept a connection, or to answer a trivial call.
	ProbeTimeout = 8 * time.Second
	// pulseLasts is how long an answer counts as a sign of life.
	pulseLasts = 10 * time.Second
)

// Pulse remembers whether a NameNode has answered lately. If not, a trivial call goes first: a real
// one may rightly take minutes, so it could not tell a frozen server from a busy one.
type Pulse struct{ last atomic.Pointer[time.Time] }

// Note records whether a call was answered.
func (p *Pulse) Note(answered bool) {
	if answered {
		p.last.Store(new(time.Now()))
	} else {
		p.last.Store(nil)
	}
}

// Recent reports whether the probe can be spared.
func (p *Pulse) Recent() bool {
	last := p.last.Load()
	return last != nil && time.Since(*last) < pulseLasts
}

// StallTimeout ends a transfer on which nothing moves.
const StallTimeout = 2 * time.Minute

// StallGuard is a connection that fails once nothing has moved either way for StallTimeout.
type StallGuard struct{ net.Conn }

func (c StallGuard) Read(b []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(StallTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(b)
}

func (c StallGuard) Write(b []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(StallTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(b)
}
