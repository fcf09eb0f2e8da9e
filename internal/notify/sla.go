package notify

import (
	"log/slog"

	"howdah/internal/job"
	"howdah/internal/mail"
	"howdah/internal/sla"
	"howdah/internal/store"
)

// SLAMail returns what a store posts for a miss: one message to those of the contacts that are addresses.
func SLAMail(consoleURL func(job.ID) string, log *slog.Logger) func(sla.Record, sla.Event) []store.Entry {
	link := func(id string) string {
		owner, _ := job.SplitID(id)
		return consoleURL(owner)
	}
	return func(r sla.Record, event sla.Event) []store.Entry {
		var message mail.Message
		for _, contact := range r.Contacts {
			if mail.IsAddress(contact) {
				message.To = append(message.To, contact)
			} else {
				log.Warn("an entry of alert-contact is not an address, and gets no mail", "sla", r.ID, "event", event)
			}
		}
		if message.To == nil {
			return nil
		}
		message.Subject, message.Body = r.Alert(event, link)
		owner, _ := job.SplitID(r.ID)
		return []store.Entry{MailEntry(owner, message)}
	}
}
