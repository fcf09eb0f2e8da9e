package mail_test

import (
	"encoding/base64"
	"io"
	"mime"
	"mime/multipart"
	netmail "net/mail"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/mail"
	"howdah/internal/mail/mailtest"
)

var hello = mail.Message{To: []string{"ops@example.org"}, Subject: "hello", Body: "hello"}

func send(t *testing.T, config mail.Config, message mail.Message) error {
	relay, err := mail.New(config)
	require.NoError(t, err)
	return relay.Send(t.Context(), message)
}

func TestEachWayToEncrypt(t *testing.T) {
	for _, mode := range []mail.TLS{mail.NoTLS, mail.Opportunistic, mail.StartTLS, mail.Implicit} {
		t.Run(string(mode), func(t *testing.T) {
			server := mailtest.Start(t, mode)
			require.NoError(t, send(t, server.Config, hello))
			got := <-server.Inbox
			assert.Equal(t, mode != mail.NoTLS, got.TLS)
			assert.Equal(t, "howdah@example.org", got.From)
		})
	}
}

func TestTextArrivesWholeAndAddsNoHeader(t *testing.T) {
	server := mailtest.Start(t, mail.StartTLS)
	require.NoError(t, send(t, server.Config, mail.Message{
		To: []string{"Opérations <ops@example.org>", "root"}, CC: []string{"cc@example.org"}, BCC: []string{"hidden@example.org"},
		Subject: "Größe 日本\r\nX-Added: 1", Body: "é\r\n.\r\nend", ContentType: "text/html; charset=latin1",
		Attachments: []mail.Attachment{{Name: "a\r\nX-Added: 2.bin", Content: []byte{0, 255, 10}}},
	}))
	got := <-server.Inbox
	assert.Equal(t, []string{"ops@example.org", "root@localhost", "cc@example.org", "hidden@example.org"}, got.To)
	assert.NotContains(t, got.Data, "hidden")
	assert.NotContains(t, got.Data, "\nX-Added")
	message, err := netmail.ReadMessage(strings.NewReader(got.Data))
	require.NoError(t, err)
	subject, err := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	require.NoError(t, err)
	assert.Equal(t, "Größe 日本 X-Added: 1", subject)
	_, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	require.NoError(t, err)
	parts := multipart.NewReader(message.Body, parameters["boundary"])
	for _, want := range [][2]string{{"text/html; charset=UTF-8", "é\r\n.\r\nend"}, {"application/octet-stream", base64.StdEncoding.EncodeToString([]byte{0, 255, 10})}} {
		part, err := parts.NextPart()
		require.NoError(t, err)
		content, err := io.ReadAll(part)
		require.NoError(t, err)
		assert.Contains(t, part.Header.Get("Content-Type"), want[0])
		assert.Equal(t, want[1], strings.TrimSpace(string(content)))
	}
}

func TestNothingIsSentOnAFault(t *testing.T) {
	server, plain := mailtest.Start(t, mail.StartTLS), mailtest.Start(t, mail.NoTLS)
	for want, spoil := range map[string]func(*mail.Config, *mail.Message){
		"not an address":            func(_ *mail.Config, m *mail.Message) { m.CC = []string{"a@example.org\r\nBcc: b@example.org"} },
		"not a content type":        func(_ *mail.Config, m *mail.Message) { m.ContentType = "text/plain\r\nX-Added: 1" },
		"no such mailbox":           func(_ *mail.Config, m *mail.Message) { m.CC = []string{"nobody@example.org"} },
		"AUTH failed":               func(c *mail.Config, _ *mail.Message) { c.Password = "wrong" },
		"certificate":               func(c *mail.Config, _ *mail.Message) { c.CAFile = plain.Config.CAFile },
		"does not support STARTTLS": func(c *mail.Config, _ *mail.Message) { c.Port = plain.Config.Port },
	} {
		config, message := server.Config, hello
		spoil(&config, &message)
		assert.ErrorContains(t, send(t, config, message), want)
	}
	assert.Empty(t, server.Inbox)
	assert.Empty(t, plain.Inbox)
}

func TestALoginMayNotCrossTheNetworkInClear(t *testing.T) {
	for _, mode := range []mail.TLS{mail.NoTLS, mail.Opportunistic} {
		_, err := mail.New(mail.Config{Host: "relay.example.org", Port: 25, From: "a@example.org", Timeout: 1, Username: "postie", TLS: mode})
		assert.ErrorContains(t, err, "in clear")
	}
}
