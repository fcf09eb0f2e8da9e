//go:build hadoop

package faults

import (
	"bytes"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// relay stands between the server and a real ResourceManager or NameNode, so that a test can cut the line at a chosen call.
type relay struct {
	address string
	// down hangs up on every caller.
	down atomic.Bool
	trap atomic.Pointer[trap]
}

// trap waits for one call. Neither the server nor, unless deliver is set, the daemon hears any more of it.
type trap struct {
	method  string
	deliver bool
	// outage takes the relay down as it springs. Otherwise the caller is left waiting.
	outage bool
	sprung chan struct{}
}

func newRelay(t *testing.T, target string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	r := &relay{address: listener.Addr().String()}
	var serving sync.WaitGroup
	t.Cleanup(func() {
		require.NoError(t, listener.Close())
		serving.Wait()
	})
	serving.Go(func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(caller, target)
		}
	})
	return r
}

// set returns a channel that is closed once the trap has sprung.
func (r *relay) set(next trap) <-chan struct{} {
	next.sprung = make(chan struct{})
	r.trap.Store(&next)
	return next.sprung
}

func (r *relay) serve(caller net.Conn, target string) {
	defer func() { _ = caller.Close() }()
	daemon, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer func() { _ = daemon.Close() }()
	var muted atomic.Bool
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		pump(daemon, caller, func([]byte) bool { return !muted.Load() })
	}()
	var caught *trap
	pump(caller, daemon, func(call []byte) bool {
		if next := r.trap.Load(); next != nil && bytes.Contains(call, []byte(next.method)) && r.trap.CompareAndSwap(next, nil) {
			caught = next
			muted.Store(true)
			if next.deliver {
				_, _ = daemon.Write(call)
				<-answered
			}
		}
		return caught == nil && !r.down.Load()
	})
	if caught == nil {
		return
	}
	r.down.Store(caught.outage)
	close(caught.sprung)
	if !caught.outage {
		_, _ = io.Copy(io.Discard, caller)
	}
}

// pump copies until either side hangs up, or pass refuses a piece. On loopback a call arrives in one.
func pump(from, to net.Conn, pass func([]byte) bool) {
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil || !pass(buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
