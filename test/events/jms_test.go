//go:build servers

package events

import (
	"bufio"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/test/harness"
)

const (
	activeMQHome = "/usr/share/activemq"
	brokerXML    = `<beans xmlns="http://www.springframework.org/schema/beans" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
xsi:schemaLocation="http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans-2.0.xsd
http://activemq.apache.org/schema/core http://activemq.apache.org/schema/core/activemq-core.xsd">
<broker xmlns="http://activemq.apache.org/schema/core" persistent="false" useJmx="false">
<plugins><simpleAuthenticationPlugin><users><authenticationUser username="howdah" password="let-me-in" groups="all"/></users></simpleAuthenticationPlugin></plugins>
<transportConnectors><transportConnector uri="stomp://127.0.0.1:0"/></transportConnectors>
</broker></beans>`
	brokerLog = "log4j.rootLogger=INFO,out\nlog4j.appender.out=org.apache.log4j.ConsoleAppender\nlog4j.appender.out.layout=org.apache.log4j.SimpleLayout\n"
)

// startBroker returns the address of a new ActiveMQ.
func startBroker(t *testing.T) string {
	dir := harness.Files(t, map[string]string{"broker.xml": brokerXML, "log4j.properties": brokerLog})
	var log harness.Buffer
	java := exec.CommandContext(t.Context(), "java", "-Xmx256m", "-XX:TieredStopAtLevel=1", "-Dactivemq.home="+activeMQHome, "-Dactivemq.base="+dir,
		"-Dlog4j.configuration=file:"+dir+"/log4j.properties", "-jar", activeMQHome+"/bin/activemq.jar", "start", "xbean:file:"+dir+"/broker.xml")
	java.Dir, java.Stdout, java.Stderr = dir, &log, &log
	require.NoError(t, java.Start())
	ended := make(chan struct{})
	go func() { _ = java.Wait(); close(ended) }()
	t.Cleanup(func() { <-ended })
	var port []string
	harness.Eventually(t, "ActiveMQ to start", func() bool {
		select {
		case <-ended:
			require.FailNow(t, "ActiveMQ has exited", log.String())
		default:
		}
		port = regexp.MustCompile(`(?s)connections at: stomp://[^:]*:(\d+).* started.* started`).FindStringSubmatch(log.String())
		return port != nil
	})
	return "127.0.0.1:" + port[1]
}

// subscribe hears every topic under "oozie.", with a selector as a JMS consumer would. An event's "fields" names those of its body.
func subscribe(t *testing.T, address string) *journal {
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	frames, heard := bufio.NewReader(conn), new(journal)
	for _, step := range [][2]string{
		{"CONNECT\naccept-version:1.2\nlogin:howdah\npasscode:let-me-in", "CONNECTED"},
		{"SUBSCRIBE\nid:1\nreceipt:1\ndestination:/topic/oozie.>\nselector:user = 'tester' AND msgFormat = 'json'", "RECEIPT"},
	} {
		_, err := io.WriteString(conn, step[0]+"\n\n\x00")
		require.NoError(t, err)
		answer, err := frames.ReadString(0)
		require.NoError(t, err)
		require.Contains(t, answer, step[1]+"\n")
	}
	go func() {
		for frame, err := frames.ReadString(0); err == nil; frame, err = frames.ReadString(0) {
			head, body, _ := strings.Cut(strings.Trim(frame, "\n\x00"), "\n\n")
			e := event{}
			assert.NoError(t, json.Unmarshal([]byte(body), &e))
			e["fields"] = strings.Join(slices.Sorted(maps.Keys(e)), " ")
			for line := range strings.SplitSeq(head, "\n") {
				name, value, _ := strings.Cut(line, ":")
				e[name] = value
			}
			heard.add(e)
		}
	}()
	return heard
}

// front speaks TLS for the broker. cut breaks the connections that it has so far.
func front(t *testing.T, broker string) (address, caFile string, cut func()) {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: lender.TLS.Certificates})
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	var open sync.Map
	pipe := func(to, from net.Conn) { _, _ = io.Copy(to, from); _ = to.Close() }
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", broker); assert.NoError(t, err) {
				open.Store(near, nil)
				go pipe(near, far)
				go pipe(far, near)
			}
		}
	}()
	dir := harness.Files(t, map[string]string{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))})
	return listener.Addr().String(), filepath.Join(dir, "ca.pem"), func() {
		for conn := range open.Range {
			_ = conn.(net.Conn).Close()
		}
	}
}

func TestActiveMQ(t *testing.T) {
	address := startBroker(t)
	heard := subscribe(t, address)
	// The interval shows up any message that needed a retry.
	const settings = "events: {retry-interval: %s, timeout: 2m, jms: {url: '%s', username: howdah, topic-prefix: oozie., coordinator-topic: '${jobId}', time-to-live: 1h}}"
	const password = "HOWDAH_EVENTS_JMS_PASSWORD="

	t.Run("messages", func(t *testing.T) {
		secure, caFile, cut := front(t, address)
		s := harness.NewServer(t, fmt.Sprintf(settings, "1h", "stomp+ssl://"+secure))
		s.Env = []string{password + "let-me-in", "SSL_CERT_FILE=" + caFile}
		s.Start()
		id := s.Run(workflow(t, "true", lateSLA))
		events := heard.await(t, id, 3)
		assert.Equal(t, []string{"WORKFLOW_JOB END_MISS", "WORKFLOW_JOB STARTED", "WORKFLOW_JOB SUCCESS"}, outline(events))
		assert.Subset(t, events[0], event{
			"msgType": "SLA", "slaStatus": "MISS", "fields": "actualDuration actualStartTime expectedDuration expectedEndTime id nominalTime notificationMessage",
		})
		assert.Subset(t, events[2], event{
			"destination": "/topic/oozie.tester", "msgType": "JOB", "appName": "test", "persistent": "true", "status": "SUCCEEDED", "fields": "endTime id startTime status",
		})
		assert.NotEqual(t, "0", events[2]["expires"])
		assert.Equal(t, "oozie.tester", get(t, s, "v2/job/"+id.Action("a"), "show", "jmstopic")["jmsTopicName"])

		id, _ = coordinate(t, s, "absent")
		assert.Subset(t, heard.await(t, id, 1)[0], event{
			"destination": "/topic/oozie." + string(id), "eventStatus": "WAITING", "fields": "id missingDependency nominalTime parentId status",
		})
		assert.Equal(t, "oozie."+string(id), get(t, s, "v2/job/"+string(id), "show", "jmstopic")["jmsTopicName"])
		info := get(t, s, "v2/admin/jmsinfo")
		assert.Equal(t, "oozie.", info["jmsTopicPrefix"])
		assert.Contains(t, info["jmsTopicPattern"], `"COORDINATOR_ACTION":"${jobId}"`)
		assert.Contains(t, info["jmsJNDIProps"], `"java.naming.provider.url":"tcp://127.0.0.1:61616"`)

		// Enough messages go before the cut for those after it to meet a dead connection.
		for round := range 5 {
			if round == 4 {
				cut()
			}
			id = s.Run(workflow(t, "true", ""))
			s.Finish(id)
			assert.Equal(t, "WORKFLOW_JOB STARTED", outline(heard.await(t, id, 2))[0])
		}
	})

	t.Run("a wrong password loses nothing", func(t *testing.T) {
		s := harness.NewServer(t, fmt.Sprintf(settings, "100ms", "stomp://"+address))
		s.Env = []string{password + "not-this-one"}
		s.Start()
		id := s.Run(workflow(t, "true", ""))
		s.Finish(id)
		harness.Eventually(t, "a refusal", func() bool { return strings.Contains(s.Log.String(), "the broker refused") })
		s.Kill()
		s.Env = []string{password + "let-me-in"}
		s.Start()
		assert.Equal(t, []string{"WORKFLOW_JOB STARTED", "WORKFLOW_JOB SUCCESS"}, outline(heard.await(t, id, 2)))
		assert.NotContains(t, s.Log.String(), "not-this-one")
	})
}
