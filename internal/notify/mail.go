package notify

import (
	"context"
	"encoding/json"

	"howdah/internal/job"
	"howdah/internal/mail"
	"howdah/internal/store"
)

// KindMail is the kind of the entries that MailEntry makes.
const KindMail = "mail"

// MailEntry returns a message in the job's queue of mail.
func MailEntry(id job.ID, message mail.Message) store.Entry {
	return store.Entry{Queue: store.Queue{Kind: KindMail, Name: string(id)}, Payload: message}
}

// MailSender sends messages through the server's SMTP relay.
func MailSender(relay *mail.Relay, retry Retry) Sender {
	return Sender{Retry: retry, Send: func(ctx context.Context, payload json.RawMessage) error {
		var message mail.Message
		if err := json.Unmarshal(payload, &message); err != nil {
			return err
		}
		return relay.Send(ctx, message)
	}}
}
