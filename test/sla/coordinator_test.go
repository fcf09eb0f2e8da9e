package sla

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/test/harness"
)

// schedule has a daily action for each of the last days, and all wait for the folder "in".
func schedule(t *testing.T, days, timeout int, sla string) string {
	end := time.Now().UTC()
	return harness.Files(t, map[string]string{"workflow.xml": harness.Workflow("end"), "coordinator.xml": fmt.Sprintf(
		`<coordinator-app xmlns="uri:oozie:coordinator:0.4" name="c" frequency="${coord:days(1)}" start=%[1]q end=%q timezone="UTC">
<controls><timeout>%d</timeout></controls>
<datasets><dataset name="in" frequency="${coord:days(1)}" initial-instance=%[1]q timezone="UTC"><uri-template>${root}/in</uri-template><done-flag/></dataset></datasets>
<input-events><data-in name="in" dataset="in"><instance>${coord:current(0)}</instance></data-in></input-events>
<action><workflow><app-path>${root}</app-path></workflow>%[4]s</action></coordinator-app>`,
		end.AddDate(0, 0, -days).Format(dateLayout), end.Format(dateLayout), timeout, sla)})
}

func (s server) awaitSLAs(id job.ID, status string, count int) {
	harness.Eventually(s.t, status+" actions", func() bool { return len(s.slas("parent_id="+string(id)+";job_status="+status)) == count })
}

func TestWaitingActionsMissAndOldOnesAreNotMailed(t *testing.T) {
	t.Parallel()
	s := start(t)
	submitted, err := s.submit("coord", schedule(t, 3, -1, block("${coord:nominalTime()}", element("should-end", "${6 * HOURS}"))))
	require.NoError(t, err)
	for _, number := range []string{"2", "3"} {
		got := s.nextAlert()
		assert.Equal(t, subject("END_MISS", "c", submitted.ID.Action(number)), got.subject)
		assert.Contains(t, got.body, "Job Status - WAITING")
	}
	oldest := s.slas("parent_id=" + string(submitted.ID))[0]
	assert.Equal(t, []string{"MISS", "END_MISS", "Disabled"}, []string{oldest.SLAStatus, oldest.EventStatus, oldest.AlertStatus})

	root := schedule(t, 1, -1, block("yesterday", element("should-end", "1")))
	require.NoError(t, os.Mkdir(filepath.Join(root, "in"), 0o700))
	submitted, err = s.submit("coord", root)
	require.NoError(t, err)
	require.Len(t, submitted.Warnings, 1)
	assert.EqualValues(t, "HW401", submitted.Warnings[0].Code)
	harness.Eventually(t, "the coordinator to succeed without its SLA", func() bool {
		var info struct{ Status job.Status }
		require.NoError(t, s.call("GET", "v2/job/"+string(submitted.ID), &info))
		return info.Status == job.Succeeded
	})
}

func TestCommandsAndRerun(t *testing.T) {
	t.Parallel()
	s := start(t)
	root := schedule(t, 2, -1, block("${coord:actualTime()}", element("should-end", "${6 * HOURS}")))
	submitted, err := s.submit("coord", root)
	require.NoError(t, err)
	id := submitted.ID
	s.awaitSLAs(id, "WAITING", 2)

	requireRefusal(t, s.put(id, "action", "sla-change", "value", "should-end=1"), "E1027", "sla-should-end")
	require.NoError(t, s.put(id, "action", "sla-disable"))
	require.NoError(t, s.put(id, "action", "sla-enable", "action-list", "2"))
	require.NoError(t, s.put(id, "action", "sla-change", "value", "sla-should-end=${0 * MINUTES}"))
	assert.Equal(t, subject("END_MISS", "c", id.Action("2")), s.nextAlert().subject)
	assert.Len(t, s.slas("parent_id="+string(id)+";sla_status=MISS"), 2)

	require.NoError(t, s.put(id, "action", "kill", "type", "action", "scope", "1-2"))
	s.awaitSLAs(id, "KILLED", 2)
	require.NoError(t, os.Mkdir(filepath.Join(root, "in"), 0o700))
	require.NoError(t, s.put(id, "action", "sla-change", "value", "sla-should-end=${1 * DAYS}"))
	require.NoError(t, s.put(id, "action", "coord-rerun", "type", "action", "scope", "1"))
	s.awaitSLAs(id, "SUCCEEDED", 1)
	rerun := s.slas("id=" + id.Action("1"))[0]
	assert.Equal(t, []string{"MET", "END_MET", "Disabled"}, []string{rerun.SLAStatus, rerun.EventStatus, rerun.AlertStatus})
	assert.NotNil(t, rerun.ActualStart)
	assert.Empty(t, s.relay.Inbox)
}

func TestABundlePassesCommandsToItsCoordinators(t *testing.T) {
	t.Parallel()
	s := start(t)
	app := "<app-path>file://" + schedule(t, 1, -1, block("${coord:actualTime()}", element("should-end", "${6 * HOURS}"))) + "</app-path>"
	root := schedule(t, 1, -1, "")
	require.NoError(t, os.WriteFile(filepath.Join(root, "bundle.xml"), []byte(`<bundle-app xmlns="uri:oozie:bundle:0.2" name="both">
<coordinator name="loud">`+app+`</coordinator><coordinator name="quiet">`+app+`</coordinator></bundle-app>`), 0o600))
	submitted, err := s.submit("bundle", root)
	require.NoError(t, err)
	id := submitted.ID
	require.NoError(t, s.put(id, "action", "start"))
	harness.Eventually(t, "both actions", func() bool { return len(s.slas("bundle=both")) == 2 })

	requireRefusal(t, s.put(id, "action", "sla-disable", "coordinators", "other"), "HW353", "other")
	require.NoError(t, s.put(id, "action", "sla-disable", "coordinators", "quiet"))
	require.NoError(t, s.put(id, "action", "sla-change", "value", "sla-should-end=0"))
	assert.Contains(t, s.nextAlert().subject, "END_MISS (AppName=loud,")
	assert.Equal(t, "Disabled", s.slas("app_name=quiet;sla_status=MISS;bundle=" + string(id))[0].AlertStatus)
}
