package settings

import (
	"time"

	"howdah/internal/mail"
)

// Services are the settings of the actions that need no cluster, and of what is sent outward.
type Services struct {
	Notifications Notifications  `mapstructure:"notifications"`
	SMTP          mail.Config    `mapstructure:"smtp"`
	CustomActions []CustomAction `mapstructure:"custom-actions"`
}

// Notifications are the settings of the outbox. The defaults are Oozie's.
type Notifications struct {
	// Allow holds patterns of the hosts to call. If it is empty, that is any host where the local runner is allowed, and none elsewhere.
	Allow         []string      `mapstructure:"allow"`
	Timeout       time.Duration `mapstructure:"timeout" default:"10s"`
	Retries       int           `mapstructure:"retries" default:"3"`
	RetryInterval time.Duration `mapstructure:"retry-interval" default:"1m"`
}

// CustomAction is a program that runs the actions of one XML namespace.
type CustomAction struct {
	Namespace string `mapstructure:"namespace"`
}
