package siteimport

import (
	"cmp"
	"net"
	"regexp"
	"strings"
)

// brokerAddress finds the first broker of a provider URL, also inside failover:(...). The rest may hold a login.
var brokerAddress = regexp.MustCompile(`\b(tcp|nio|ssl)://([\w.-]+|\[[0-9a-fA-F:]+\]):\d+`)

func (im *importer) jms() {
	const connection = "oozie.jms.producer.connection.properties"
	services := im.site.Get("oozie.services") + im.site.Get("oozie.services.ext")
	listeners := cmp.Or(im.site.Get(service+"EventHandlerService.event.listeners"), "JMS")
	// A broker alone may serve only HCatalog.
	if !strings.Contains(services, "JMSAccessorService") || !strings.Contains(services, "EventHandlerService") || !strings.Contains(listeners, "JMS") {
		return
	}
	jndi := map[string]string{}
	if _, set := im.unread[connection]; !set {
		jndi["java.naming.provider.url"] = "tcp://localhost:61616"
	}
	for pair := range strings.SplitSeq(im.take(connection), ";") {
		name, value, _ := strings.Cut(pair, "#")
		jndi[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	broker := brokerAddress.FindStringSubmatch(jndi["java.naming.provider.url"])
	if broker == nil {
		im.note("events.jms.url", "no ActiveMQ broker is named by host and port; set this to its STOMP connector")
		return
	}
	scheme := "stomp://"
	if broker[1] == "ssl" {
		scheme = "stomp+ssl://"
	}
	im.text("events.jms.url", scheme+net.JoinHostPort(strings.Trim(broker[2], "[]"), "61613"))
	im.note("events.jms.url", "messages go over STOMP to the first broker, whose usual port is assumed; check that connector, and the login")
	im.text("events.jms.provider-url", broker[0])
	im.text("events.jms.username", cmp.Or(jndi["userName"], jndi["java.naming.security.principal"]))
	im.text("events.jms.password", cmp.Or(jndi["password"], jndi["java.naming.security.credentials"]))
	im.text("events.jms.topic-prefix", im.take(service+"JMSTopicService.topic.prefix"))
	if im.site.Get("oozie.jms.expiration.date") == "0" {
		// For ever, which is the default here too.
		delete(im.unread, "oozie.jms.expiration.date")
	}
	im.milliseconds("events.jms.time-to-live", "oozie.jms.expiration.date")
	im.topics()
}

// topics cannot use take, since ${username} and ${jobId} are meant to stay.
func (im *importer) topics() {
	const name = service + "JMSTopicService.topic.name"
	delete(im.unread, name)
	settings := map[string]string{"default": "topic", "WORKFLOW": "workflow-topic", "COORDINATOR": "coordinator-topic"}
	for _, entry := range im.site.List(name) {
		kind, topic, _ := strings.Cut(entry, "=")
		if setting := settings[strings.TrimSpace(kind)]; setting != "" {
			im.text("events.jms."+setting, strings.TrimSpace(topic))
		} else {
			im.note(name, "only the topics default, WORKFLOW and COORDINATOR are imported")
		}
	}
}
