package events

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSettings(t *testing.T) {
	off, err := New(Config{})
	require.NoError(t, err)
	assert.Nil(t, off)
	for setting, spoil := range map[string]func(*Config){
		"events.timeout":            func(c *Config) { c.Timeout = 0 },
		"events.jms.url":            func(c *Config) { c.JMS.URL = "tcp://127.0.0.1:61616" },
		"events.jms.password":       func(c *Config) { c.JMS.Password = "two\nlines" },
		"events.jms.workflow-topic": func(c *Config) { c.JMS.WorkflowTopic = "${appName}" },
		"events.jms.topic-prefix":   func(c *Config) { c.JMS.TopicPrefix = topicOfUser },
		"events.webhook.url":        func(c *Config) { c.Webhook.URL = "127.0.0.1/hook" },
	} {
		c := Config{Timeout: time.Second, JMS: JMS{URL: "stomp://127.0.0.1:61613", Topic: topicOfUser}}
		spoil(&c)
		_, err := New(c)
		assert.ErrorContains(t, err, setting)
	}
}

func TestTopics(t *testing.T) {
	j := JMS{Topic: topicOfUser, TopicPrefix: "p.", CoordinatorTopic: "all"}
	assert.Equal(t, "p.ann.lee", j.TopicOf("1-W", "ann.lee"))
	assert.Equal(t, "p.a_queue___b", j.TopicOf("1-W", "a,queue://b"))
	assert.Equal(t, "p.all", j.TopicOf("1-C", "ann"))
	j.WorkflowTopic = topicOfJob
	assert.Equal(t, "p.1-W", j.TopicOf("1-W", "ann"))
}
