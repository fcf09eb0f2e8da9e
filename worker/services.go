package worker

import (
	"context"
	"errors"
	"time"

	"howdah/internal/mail"
	"howdah/internal/notify"
	"howdah/internal/outbound"
)

// flushPatience outlasts one notification's default time-out.
const flushPatience = 15 * time.Second

// startServices sets up the actions that need no cluster, and the outbox.
func (p *Process) startServices(context.Context) error {
	relay, err := mail.New(p.settings.SMTP)
	if err != nil || p.stubs != nil {
		return err
	}
	return p.startOutbox(relay)
}

func (p *Process) startOutbox(relay *mail.Relay) error {
	s := p.settings.Notifications
	if s.Timeout <= 0 || s.Retries < 0 || s.RetryInterval < 0 {
		return errors.New("the setting notifications.timeout must be above zero, and notifications.retries and retry-interval must not be negative")
	}
	hosts, err := p.allowedHosts("notifications.allow", s.Allow)
	if err != nil {
		return err
	}
	retry := notify.Retry{Max: s.Retries, Interval: s.RetryInterval}
	p.store.Subscribe(notify.KindURL, notify.WorkflowURLs{})
	p.outbox = notify.New(p.store, map[string]notify.Sender{
		notify.KindURL:  notify.URLSender(hosts, s.Timeout, retry),
		notify.KindMail: notify.MailSender(relay, retry),
	}, p.log)
	p.background(p.outbox.Run)
	return nil
}

// allowedHosts defaults to any host where a job may run programs as the server anyway, and to none elsewhere.
func (p *Process) allowedHosts(setting string, patterns []string) (outbound.AllowList, error) {
	if len(patterns) == 0 && p.allowLocal {
		patterns = []string{"*"}
	}
	return outbound.NewAllowList(setting, patterns)
}

// Flush waits a short while for pending notifications to be sent, and says if some were not.
// It is for a process whose folder nobody will serve again.
func (p *Process) Flush(ctx context.Context) error {
	if p.outbox == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, flushPatience)
	defer cancel()
	return p.outbox.Flush(ctx)
}
