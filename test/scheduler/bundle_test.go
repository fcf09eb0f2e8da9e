package scheduler

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/internal/wire"
	"howdah/test/harness"
)

// submitBundle has the coordinators a and b, from those folders, and a kick-off time far ahead.
func (s server) submitBundle(root, a, b string) job.ID {
	write(s.t, root, "bundle.xml", fmt.Sprintf(`<bundle-app xmlns="uri:oozie:bundle:0.2" name="both">
<controls><kick-off-time>2090-01-01T00:00Z</kick-off-time></controls>
<coordinator name="a"><app-path>${root}/%s</app-path></coordinator>
<coordinator name="b"><app-path>${root}/%s</app-path></coordinator></bundle-app>`, a, b))
	submitted, err := s.Submit(s.t.Context(), harness.Properties("root=file://"+root, "oozie.bundle.application.path="+root), false)
	require.NoError(s.t, err)
	return submitted.ID
}

func bundleCommands(t *testing.T, s server) {
	plan := daily(2)
	plan.input = "in/${DAY}"
	root := plan.files(t, idle)
	write(t, root, "in/01/_SUCCESS", "")
	id := s.submitBundle(root, "app", "app")
	assert.Equal(t, job.Effect{Status: job.Prep}, s.put(id, "action", "resume").Effect)
	s.put(id, "action", "start")
	parts := s.await(id, "the first day", func(now wire.Summary) bool { return now.Counts[job.Succeeded] == 2 }).Coordinators
	a, b := parts[0].ID, parts[1].ID

	s.put(id, "action", "suspend")
	assert.Equal(t, job.Suspended, s.coordinator(b).Status)
	s.put(id, "action", "resume")
	s.put(a, "action", "kill")
	require.ErrorContains(t, s.try(http.MethodPut, "v2/job/"+string(id), nil, "action", "change", "value", "pausetime=2090-01-01T00:00Z"), "E1320")
	assert.NotNil(t, s.coordinator(b).PauseTime)
	s.put(b, "action", "change", "value", "endtime=2021-01-01T12:00Z")
	assert.Equal(t, job.DoneWithError, s.finish(id).Status)
	assert.Len(t, s.coordinator(b).Actions, 1)

	write(t, root, "in/02/_SUCCESS", "")
	reply := s.put(id, "action", "bundle-rerun", "coord-scope", "a,typo")
	assert.Len(t, reply.Warnings, 1)
	summary := s.finish(id)
	assert.Equal(t, job.Succeeded, summary.Status)
	assert.Equal(t, map[job.Status]int{job.Succeeded: 3}, summary.Counts)
}

func bundleRefused(t *testing.T, s server) {
	id := s.submitBundle(daily(2).files(t, idle), "app", "missing")
	s.put(id, "action", "start")
	summary := s.finish(id)
	assert.Equal(t, job.DoneWithError, summary.Status)
	assert.Contains(t, summary.Cause, "its coordinator b cannot be submitted")
	assert.Empty(t, summary.Counts, "the other is killed before it begins")
}
