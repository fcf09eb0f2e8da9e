// Package events tests status events through the real server. The tests that need ActiveMQ carry the build tag "servers".
package events

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"howdah/internal/client"
	"howdah/internal/job"
	"howdah/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

const nominalMillis = 1704067200000.0

// event is a webhook's object, or a JMS message's body and properties together.
type event map[string]any

// journal collects events as they arrive.
type journal struct {
	mu     sync.Mutex
	events []event
}

func (j *journal) add(e event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.events = append(j.events, e)
}

// await returns the events of a job and its actions, once there are that many.
func (j *journal) await(t *testing.T, id job.ID, count int) (events []event) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint(count, " events of ", id), func() bool {
		j.mu.Lock()
		defer j.mu.Unlock()
		events = slices.DeleteFunc(slices.Clone(j.events), func(e event) bool { return !strings.HasPrefix(fmt.Sprint(e["id"]), string(id)) })
		return len(events) >= count
	})
	return events
}

func outline(events []event) (lines []string) {
	for _, e := range events {
		lines = append(lines, fmt.Sprint(e["appType"], " ", e["eventStatus"]))
	}
	return lines
}

// workflow has one action, named a, and what follows its nodes.
func workflow(t *testing.T, script, tail string) string {
	definition := harness.Workflow("a", harness.Action("a", harness.Sh(script), "end"))
	return harness.Files(t, map[string]string{"workflow.xml": strings.Replace(definition, "</workflow-app>", tail+"</workflow-app>", 1)})
}

// lateSLA is missed as soon as it is registered.
const lateSLA = `<sla:info xmlns:sla="uri:oozie:sla:0.2"><sla:nominal-time>2024-01-01T00:00Z</sla:nominal-time>
<sla:should-end>10</sla:should-end><sla:notification-msg>late</sla:notification-msg></sla:info>`

// coordinate submits a coordinator of one action, whose input is the folder of that name beside its definition.
func coordinate(t *testing.T, s *harness.Server, input string) (id job.ID, root string) {
	root = harness.Files(t, map[string]string{"there/": "", "workflow.xml": harness.Workflow("end"), "coordinator.xml": fmt.Sprintf(
		`<coordinator-app xmlns="uri:oozie:coordinator:0.4" name="c" frequency="${coord:days(1)}" start="2024-01-01T00:00Z" end="2024-01-01T01:00Z" timezone="UTC">
<controls><timeout>-1</timeout></controls>
<datasets><dataset name="in" frequency="${coord:days(1)}" initial-instance="2024-01-01T00:00Z" timezone="UTC"><uri-template>${root}/%s</uri-template><done-flag/></dataset></datasets>
<input-events><data-in name="in" dataset="in"><instance>${coord:current(0)}</instance></data-in></input-events>
<action><workflow><app-path>${root}</app-path></workflow></action></coordinator-app>`, input)})
	submitted, err := s.Submit(t.Context(), harness.Properties("oozie.coord.application.path=file://"+root, "root=file://"+root), false)
	require.NoError(t, err)
	return submitted.ID, root
}

func get(t *testing.T, s *harness.Server, path string, query ...string) (reply map[string]string) {
	t.Helper()
	body, err := s.Send(t.Context(), client.Request{Method: "GET", Path: path, Query: query})
	require.NoError(t, err)
	require.NoError(t, json.NewDecoder(body).Decode(&reply))
	require.NoError(t, body.Close())
	return reply
}
