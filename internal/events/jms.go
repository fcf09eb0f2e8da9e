package events

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"howdah/internal/job"
	"howdah/internal/stomp"
)

const (
	topicOfUser = "${username}"
	topicOfJob  = "${jobId}"
	schemeTLS   = "stomp+ssl"
	// connections lets the broker store several jobs' messages in one write to its disk.
	connections = 8
)

// topicSyntax is what ActiveMQ would read as a list of destinations, a wildcard or an option.
var topicSyntax = regexp.MustCompile(`[,*>?:/\s\x00]`)

// JMS is the settings under "events.jms".
type JMS struct {
	URL      string `mapstructure:"url"`
	Username string `mapstructure:"username"`
	Password string `mapstructure:"password"`
	// ProviderURL is where JMS clients reach the broker.
	ProviderURL      string        `mapstructure:"provider-url"`
	Topic            string        `mapstructure:"topic" default:"${username}"`
	WorkflowTopic    string        `mapstructure:"workflow-topic"`
	CoordinatorTopic string        `mapstructure:"coordinator-topic"`
	TopicPrefix      string        `mapstructure:"topic-prefix"`
	TimeToLive       time.Duration `mapstructure:"time-to-live"`
}

func (j JMS) check() error {
	switch target := parseURL(j.URL); {
	case target.Scheme != "stomp" && target.Scheme != schemeTLS || target.Hostname() == "" || target.Port() == "" || target.User != nil:
		return errors.New("the setting events.jms.url must be stomp://host:port or stomp+ssl://host:port, the broker's STOMP connector")
	case j.TimeToLive < 0:
		return errors.New("the setting events.jms.time-to-live must not be negative")
	case j.Topic == "":
		return errors.New("the setting events.jms.topic must not be empty")
	}
	for setting, name := range map[string]string{
		"topic": j.Topic, "workflow-topic": j.WorkflowTopic, "coordinator-topic": j.CoordinatorTopic, "topic-prefix": j.TopicPrefix,
	} {
		variable := setting != "topic-prefix" && (name == topicOfUser || name == topicOfJob)
		if !variable && (strings.Contains(name, "$") || topicSyntax.MatchString(name)) {
			return fmt.Errorf("the setting events.jms.%s is %q; a topic is %s, %s or a plain name, and a prefix is plain", setting, name, topicOfUser, topicOfJob)
		}
	}
	return errors.Join(checkLines("events.jms.username", j.Username), checkLines("events.jms.password", j.Password))
}

// Pattern returns the topic of a kind of job as it is set, without the prefix.
func (j JMS) Pattern(kind job.Kind) string {
	return cmp.Or(map[job.Kind]string{job.KindWorkflow: j.WorkflowTopic, job.KindCoordinator: j.CoordinatorTopic}[kind], j.Topic)
}

// TopicOf returns the topic of a job and its actions.
func (j JMS) TopicOf(id job.ID, user string) string {
	name := j.Pattern(id.Kind())
	switch name {
	case topicOfUser:
		name = topicSyntax.ReplaceAllString(user, "_")
	case topicOfJob:
		name = string(id)
	}
	return j.TopicPrefix + name
}

// JNDI returns the properties with which a Java program finds the broker. They hold no login.
func (j JMS) JNDI() map[string]string {
	const openWirePort = "61616"
	return map[string]string{
		"java.naming.factory.initial": "org.apache.activemq.jndi.ActiveMQInitialContextFactory",
		"java.naming.provider.url":    cmp.Or(j.ProviderURL, "tcp://"+net.JoinHostPort(parseURL(j.URL).Hostname(), openWirePort)),
		"connectionFactoryNames":      "ConnectionFactory",
	}
}

// broker sends messages over a few connections, which it makes as they are needed.
type broker struct {
	JMS
	server  stomp.Server
	timeout time.Duration
	// idle holds each connection that is not in use, or nil in its place.
	idle chan *stomp.Conn
}

func newBroker(j JMS, timeout time.Duration) *broker {
	target := parseURL(j.URL)
	b := &broker{
		JMS: j, timeout: timeout, idle: make(chan *stomp.Conn, connections),
		server: stomp.Server{Address: target.Host, TLS: target.Scheme == schemeTLS, Login: j.Username, Passcode: j.Password},
	}
	for range connections {
		b.idle <- nil
	}
	return b
}

func (b *broker) send(ctx context.Context, payload json.RawMessage) error {
	var m message
	if err := json.Unmarshal(payload, &m); err != nil {
		return err
	}
	text, err := json.Marshal(m.body)
	if err != nil {
		return err
	}
	headers := map[string]string{
		"destination": "/topic/" + b.TopicOf(m.owner(), m.User), "persistent": "true", "msgFormat": "json",
		"msgType": m.MessageType, "appType": string(m.AppType), "eventStatus": m.EventStatus, "appName": m.AppName, "user": m.User,
	}
	if m.SLAStatus != "" {
		headers["slaStatus"] = string(m.SLAStatus)
	}
	if b.TimeToLive > 0 {
		headers["expires"] = strconv.FormatInt(time.Now().Add(b.TimeToLive).UnixMilli(), 10)
	}
	if err := b.publish(ctx, headers, text); err != nil {
		return fmt.Errorf("sending to %s: %w", b.server.Address, err)
	}
	return nil
}

func (b *broker) publish(ctx context.Context, headers map[string]string, text []byte) (err error) {
	ctx, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	var conn *stomp.Conn
	select {
	case conn = <-b.idle:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { b.idle <- conn }()
	// A connection may have died while it was idle, which should not cost the message a retry.
	if conn != nil {
		if conn.Send(ctx, headers, text) == nil {
			return nil
		}
		conn.Close()
	}
	if conn, err = stomp.Dial(ctx, b.server); err != nil {
		return err
	}
	if err = conn.Send(ctx, headers, text); err != nil {
		conn.Close()
		conn = nil
	}
	return err
}

func (b *broker) close() {
	for range len(b.idle) {
		if conn := <-b.idle; conn != nil {
			conn.Close()
		}
	}
}
