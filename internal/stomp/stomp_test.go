package stomp

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// session is with a broker that admits anyone, and gives the first message to answer.
func session(t *testing.T, answer func(frame string) string) *Conn {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		frames := bufio.NewReader(conn)
		_, _ = frames.ReadString(0)
		_, _ = io.WriteString(conn, "CONNECTED\r\nversion:1.2\r\n\r\n\x00\n")
		frame, _ := frames.ReadString(0)
		_, _ = io.WriteString(conn, answer(frame))
		_, _ = io.Copy(io.Discard, frames)
		_ = conn.Close()
	}()
	conn, err := Dial(t.Context(), Server{Address: listener.Addr().String()})
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func TestAMessageIsEscapedTextWithNoLength(t *testing.T) {
	conn := session(t, func(frame string) string {
		assert.Equal(t, "SEND\nreceipt:1\n"+`appName:a\nb\cc\\`+"\n\n{}\x00", frame)
		return "RECEIPT\nreceipt-id:1\n\n\x00"
	})
	assert.NoError(t, conn.Send(t.Context(), map[string]string{"appName": "a\nb:c\\\x00"}, []byte("{}")))
}

func TestOnlyItsOwnReceiptCounts(t *testing.T) {
	for answer, want := range map[string]string{
		"RECEIPT\nreceipt-id:7\n\n\x00":                       "another message",
		"ERROR\nreceipt-id:1\nmessage:full\\c sorry\n\nx\x00": "refused: full: sorry",
		"\x01\x00": "not STOMP",
	} {
		assert.ErrorContains(t, session(t, func(string) string { return answer }).Send(t.Context(), nil, nil), want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	assert.ErrorIs(t, session(t, func(string) string { cancel(); return "" }).Send(ctx, nil, nil), os.ErrDeadlineExceeded)
}
