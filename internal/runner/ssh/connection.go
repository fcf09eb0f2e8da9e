package ssh

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
)

const (
	// sessionsAtOnce stays below the ten that sshd allows on one connection by default.
	sessionsAtOnce = 6
	// callTimeout is after how long without a reply the connection counts as dead.
	callTimeout = time.Minute
	idleTimeout = 30 * time.Second
	// maxReply is above the most output that can be captured.
	maxReply = 17 << 20
)

//go:embed remote.sh
var remoteScript string

// ErrSetup is a host that was reached, but on which the wrapper cannot work.
var ErrSetup = errors.New("the host cannot run ssh actions")

// connection calls the operations of remote.sh on one account, over one connection that is made again when it drops.
type connection struct {
	keys    Keys
	account Account
	// life ends with the Runners.
	life  context.Context
	slots chan struct{}

	mu     sync.Mutex
	client *ssh.Client
	idle   *time.Timer
	// failure is why the last try to connect, at failedAt, did not succeed.
	failure  error
	failedAt time.Time
}

// call runs an operation, which must be safe to repeat, and returns the parts of its reply.
func (c *connection) call(ctx context.Context, operation string, args ...string) ([][]byte, error) {
	select {
	case c.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var (
		reply [][]byte
		err   error
		done  = make(chan struct{})
	)
	// The library takes no context, and one caller's leaving must not close the connection under the others.
	go func() {
		defer close(done)
		defer func() { <-c.slots }()
		for again := true; again && ctx.Err() == nil; {
			var client *ssh.Client
			var fresh bool
			if client, fresh, err = c.open(); err != nil {
				return
			}
			if reply, err = run(client, operation, args); err == nil || errors.Is(err, ErrSetup) {
				return
			}
			c.drop(client)
			again = !fresh
		}
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("ssh to %s: %w", c.account, err)
	}
	return reply, nil
}

func (c *connection) open() (client *ssh.Client, fresh bool, err error) {
	asked := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.client != nil {
		c.idle.Reset(callTimeout + idleTimeout)
		return c.client, false, nil
	}
	// Those who waited for a try that failed share its result.
	if c.failedAt.After(asked) {
		return nil, false, c.failure
	}
	if client, err = c.keys.connect(c.life, c.account); err != nil {
		c.failure, c.failedAt = err, time.Now()
		return nil, false, err
	}
	c.client, c.idle = client, time.AfterFunc(callTimeout+idleTimeout, func() { c.drop(client) })
	return client, true, nil
}

// drop closes a connection, or the current one if given nil.
func (c *connection) drop(client *ssh.Client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.client != nil && (client == nil || client == c.client) {
		c.idle.Stop()
		_ = c.client.Close()
		c.client = nil
	}
}

func run(client *ssh.Client, operation string, args []string) ([][]byte, error) {
	defer time.AfterFunc(callTimeout, func() { _ = client.Close() }).Stop()
	session, err := client.NewSession()
	if err != nil {
		return nil, err
	}
	defer func() { _ = session.Close() }()
	line := "op_" + operation
	for _, arg := range args {
		line += " '" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	var stdout, stderr boundedBuffer
	// The braces make a script that was cut short a syntax error, so that half a command never runs.
	session.Stdin, session.Stdout, session.Stderr = strings.NewReader("{\n"+remoteScript+line+"\n}\n"), &stdout, &stderr
	token := "howdah-" + rand.Text()
	err = session.Run("exec sh -s " + token)
	parts := bytes.Split(stdout.content, []byte(token+"\n"))
	if _, exited := errors.AsType[*ssh.ExitError](err); exited || err == nil && len(parts) < 2 {
		return nil, fmt.Errorf("%w: it needs a POSIX shell and a home folder to write in, and said: %.500s%.500s", ErrSetup, bytes.TrimSpace(stderr.content), parts[0])
	}
	return parts[1:], err
}

// boundedBuffer drops what is past maxReply.
type boundedBuffer struct{ content []byte }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.content = append(b.content, p[:min(len(p), maxReply-len(b.content))]...)
	return len(p), nil
}
