// Package stomp is the part of STOMP 1.2 that a producer of text messages needs.
package stomp

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"howdah/internal/outbound"
)

const (
	// longestFrame has room for the stack trace that ActiveMQ sends with an error.
	longestFrame = 256 << 10
	// farewell bounds the wait to write DISCONNECT.
	farewell = 100 * time.Millisecond
)

var (
	// NUL has no escape, and would end the frame.
	escape   = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, ":", `\c`, "\x00", "")
	unescape = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r", `\c`, ":")
)

// Server is a broker's STOMP connector. Login and Passcode are sent as they are, so each must be one line.
type Server struct {
	Address         string
	TLS             bool
	Login, Passcode string
}

// Conn is a session, for one goroutine at a time. After any error it can only be closed.
type Conn struct {
	conn   net.Conn
	frames *bufio.Scanner
	sent   int
}

// Dial connects and logs in.
func Dial(ctx context.Context, s Server) (*Conn, error) {
	host, _, err := net.SplitHostPort(s.Address)
	if err != nil {
		return nil, err
	}
	conn, err := outbound.Dial(ctx, "tcp", s.Address)
	if err != nil {
		return nil, err
	}
	if s.TLS {
		conn = tls.Client(conn, &tls.Config{ServerName: host})
	}
	c := &Conn{conn: conn, frames: bufio.NewScanner(conn)}
	c.frames.Buffer(nil, longestFrame)
	c.frames.Split(splitFrames)
	frame := "CONNECT\naccept-version:1.2\nheart-beat:0,0\nhost:" + host + "\n"
	if s.Login != "" {
		frame += "login:" + s.Login + "\npasscode:" + s.Passcode + "\n"
	}
	if _, err := c.exchange(ctx, []byte(frame+"\n\x00"), "CONNECTED"); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return c, nil
}

// Send returns once the broker has given its receipt. The text must not hold NUL: it goes without a content-length,
// which is what makes ActiveMQ deliver a TextMessage.
func (c *Conn) Send(ctx context.Context, headers map[string]string, text []byte) error {
	c.sent++
	receipt := strconv.Itoa(c.sent)
	frame := []byte("SEND\nreceipt:" + receipt + "\n")
	for name, value := range headers {
		frame = fmt.Appendf(frame, "%s:%s\n", escape.Replace(name), escape.Replace(value))
	}
	answer, err := c.exchange(ctx, fmt.Appendf(frame, "\n%s\x00", text), "RECEIPT")
	if err == nil && answer["receipt-id"] != receipt {
		return errors.New("the broker gave a receipt for another message")
	}
	return err
}

// Close ends the session. Every message has had its receipt or its error, so nothing that fails here matters.
func (c *Conn) Close() {
	_ = c.conn.SetDeadline(time.Now().Add(farewell))
	_, _ = c.conn.Write([]byte("DISCONNECT\n\n\x00"))
	_ = c.conn.Close()
}

// exchange writes a frame, and returns the headers of the answer.
func (c *Conn) exchange(ctx context.Context, frame []byte, want string) (map[string]string, error) {
	defer context.AfterFunc(ctx, func() { _ = c.conn.SetDeadline(time.Now()) })()
	if _, err := c.conn.Write(frame); err != nil {
		return nil, err
	}
	if !c.frames.Scan() {
		if err := c.frames.Err(); err != nil {
			return nil, err
		}
		return nil, errors.New("the broker closed the connection")
	}
	head, _, _ := strings.Cut(strings.TrimLeft(strings.ReplaceAll(c.frames.Text(), "\r\n", "\n"), "\n"), "\n\n")
	lines, headers := strings.Split(head, "\n"), map[string]string{}
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(line, ":")
		headers[name] = unescape.Replace(value)
	}
	switch lines[0] {
	case want:
		return headers, nil
	case "ERROR":
		return nil, fmt.Errorf("the broker refused: %.300s", headers["message"])
	}
	return nil, fmt.Errorf("the answer is not STOMP's %s; check that this is the port of the broker's STOMP connector", want)
}

func splitFrames(data []byte, _ bool) (advance int, frame []byte, err error) {
	if end := bytes.IndexByte(data, 0); end >= 0 {
		return end + 1, data[:end], nil
	}
	return 0, nil, nil
}
