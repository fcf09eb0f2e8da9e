package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	library "github.com/colinmarc/hdfs/v2"

	"howdah/internal/filesystem/hdfs/namespace"
	"howdah/internal/hadoop/rpc"
)

const (
	// An idle library client calls the NameNode every second, so few are kept, and briefly.
	idleTimeout = 5 * time.Second
	maxIdle     = 8
)

// pool lends one user's library clients, one to each open file: a client makes one call at a time,
// and only closing its sockets interrupts it.
type pool struct {
	options library.ClientOptions
	// latest is the index of the NameNode last found active, which the next client tries first.
	latest atomic.Int32

	mu   sync.Mutex
	idle []*session
}

func newPool(addresses []string, site namespace.Site) *pool {
	return &pool{options: library.ClientOptions{
		Addresses:           addresses,
		User:                site.User,
		UseDatanodeHostname: site.Config.Bool("dfs.client.use.datanode.hostname"),
	}}
}

// session is a library client and its sockets.
type session struct {
	pool   *pool
	client *library.Client
	// alive ends with spoil, and takes the sockets with it.
	alive context.Context
	spoil context.CancelFunc

	// borrower is the context of the open file, and unwatch parts the session from it.
	borrower context.Context
	unwatch  func() bool
	expiry   *time.Timer
}

// take runs open on a client, and lends that until release. An idle client's connection may have
// died unnoticed, after which it shuns the NameNode for 5 s, so its failure earns a try on a new one.
func (p *pool) take(ctx context.Context, open func(*library.Client) error) (*session, error) {
	if s := p.takeIdle(); s != nil {
		if err := s.lend(ctx, open); err == nil {
			return s, nil
		} else if !errors.Is(err, rpc.ErrUnreachable) {
			return nil, err
		}
	}
	s := &session{pool: p}
	s.alive, s.spoil = context.WithCancel(context.Background())
	if err := s.lend(ctx, open); err != nil {
		return nil, err
	}
	return s, nil
}

func (p *pool) takeIdle() *session {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	s := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	s.expiry.Stop()
	return s
}

func (s *session) lend(ctx context.Context, open func(*library.Client) error) (err error) {
	s.borrower, s.unwatch = ctx, context.AfterFunc(ctx, s.spoil)
	if s.client == nil {
		options, first := s.pool.options, s.pool.latest.Load()
		options.Addresses = slices.Concat(options.Addresses[first:], options.Addresses[:first])
		options.NamenodeDialFunc, options.DatanodeDialFunc = s.dialNameNode, s.dial
		s.client, err = library.NewClient(options)
	}
	if err == nil {
		err = open(s.client)
	}
	if err = s.explain(err); err != nil {
		s.release()
	}
	return err
}

// release returns a sound session to the pool, and closes any other.
func (s *session) release() {
	p := s.pool
	p.mu.Lock()
	keep := s.unwatch() && s.alive.Err() == nil && len(p.idle) < maxIdle
	if keep {
		p.idle = append(p.idle, s)
		s.expiry = time.AfterFunc(idleTimeout, s.expire)
	}
	p.mu.Unlock()
	if !keep {
		s.close()
	}
}

func (s *session) expire() {
	p := s.pool
	p.mu.Lock()
	at := slices.Index(p.idle, s)
	if at >= 0 {
		p.idle = slices.Delete(p.idle, at, at+1)
	}
	p.mu.Unlock()
	if at >= 0 {
		s.close()
	}
}

func (s *session) close() {
	s.spoil()
	if s.client != nil {
		_ = s.client.Close() // Its socket is closing already.
	}
}

// explain puts a failure of the library in the RPC client's terms, and spoils the session.
func (s *session) explain(err error) error {
	if err == nil {
		return nil
	}
	s.spoil()
	if s.borrower.Err() != nil {
		return s.borrower.Err()
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	var remote library.Error
	if errors.As(err, &remote) {
		message, _, _ := strings.Cut(remote.Message(), "\n\tat ")
		return &rpc.RemoteError{Class: remote.Exception(), Message: strings.TrimSpace(message)}
	}
	_, network := errors.AsType[*net.OpError](err)
	// The library gives its failure to find a server only as text.
	if text := err.Error(); network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		strings.HasPrefix(text, "no available ") || strings.HasPrefix(text, "no namenode ") {
		return fmt.Errorf("%w: %v", rpc.ErrUnreachable, err)
	}
	return err
}

// dialNameNode accepts only the active one among peers: the library would not get past one that is frozen.
func (s *session) dialNameNode(ctx context.Context, network, address string) (net.Conn, error) {
	if options := s.pool.options; len(options.Addresses) > 1 {
		client := newClient([]string{address}, options.User)
		defer client.Close()
		if _, err := serverDefaults(s.alive, client); err != nil {
			return nil, err
		}
		s.pool.latest.Store(int32(slices.Index(options.Addresses, address)))
	}
	return s.dial(ctx, network, address)
}

func (s *session) dial(_ context.Context, network, address string) (net.Conn, error) {
	socket, err := (&net.Dialer{Timeout: namespace.ProbeTimeout}).DialContext(s.alive, network, address)
	if err != nil {
		return nil, err
	}
	return &watchedConn{namespace.StallGuard{Conn: socket}, context.AfterFunc(s.alive, func() { _ = socket.Close() })}, nil
}

// watchedConn is closed when its session is spoilt.
type watchedConn struct {
	net.Conn
	unwatch func() bool
}

func (c *watchedConn) Close() error {
	c.unwatch()
	return c.Conn.Close()
}
