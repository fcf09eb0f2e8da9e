package events

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"howdah/internal/outbound"
)

// Webhook is the settings under "events.webhook".
type Webhook struct {
	URL   string `mapstructure:"url"`
	Token string `mapstructure:"token"`
}

// post is what the webhook is sent. It is made once, so a repeat has the same id.
type post struct {
	EventID   string `json:"eventId"`
	EventTime int64  `json:"eventTime"`
	message
}

func newPost(m message) post { return post{rand.Text(), time.Now().UnixMilli(), m} }

func (w Webhook) check() error {
	if target := parseURL(w.URL); target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" {
		return errors.New("the setting events.webhook.url must be an http:// or https:// URL")
	}
	return checkLines("events.webhook.token", w.Token)
}

func (w Webhook) sender(timeout time.Duration) func(context.Context, json.RawMessage) error {
	const idleConnections, longestAnswer = 64, 64 << 10
	client := &http.Client{
		Timeout: timeout, Transport: &http.Transport{DialContext: outbound.Dial, IdleConnTimeout: time.Minute, MaxIdleConnsPerHost: idleConnections},
		// Most redirects turn a POST into a GET, whose success would lose the event.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return func(ctx context.Context, payload json.RawMessage) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(payload))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/json")
		if w.Token != "" {
			request.Header.Set("Authorization", "Bearer "+w.Token)
		}
		response, err := outbound.Do(client, request)
		if err != nil {
			return err
		}
		// Only the status counts, but an answer that has been read leaves the connection fit for the next event.
		_, _ = io.CopyN(io.Discard, response.Body, longestAnswer)
		_ = response.Body.Close()
		if response.StatusCode/100 != 2 {
			return fmt.Errorf("%s answered %d", request.URL.Host, response.StatusCode)
		}
		return nil
	}
}
