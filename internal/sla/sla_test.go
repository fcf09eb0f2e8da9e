package sla

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"howdah/coordinator"
	"howdah/hpdl"
	"howdah/hpdl/props"
)

var noon = time.Date(2024, 1, 1, 12, 0, 0, 0, time.UTC)

// at counts minutes from noon. A negative count is never.
func at(minutes int) time.Time {
	if minutes < 0 {
		return time.Time{}
	}
	return noon.Add(time.Duration(minutes) * time.Minute)
}

func block(start, end, duration string) *hpdl.SLA {
	return &hpdl.SLA{
		NominalTime: hpdl.Text{Value: "2024-01-01T20:00+0800"}, ShouldStart: hpdl.Text{Value: start},
		ShouldEnd: hpdl.Text{Value: end, Pos: hpdl.Pos{Line: 7}}, MaxDuration: hpdl.Text{Value: duration},
	}
}

// sample should start by 10, end by 60 and take 20 minutes.
func sample(t *testing.T) Record {
	terms, diagnostics := Read(block("10", "60", "20"), CodeBadValue)
	require.Empty(t, diagnostics)
	return Record{Terms: terms}
}

func TestTheLimitOnDuration(t *testing.T) {
	for _, row := range []struct {
		start, end, duration string
		want                 *time.Duration
	}{
		{"", "30", "", nil},
		{"10", "30", "", new(20 * time.Minute)},
		{"10", "30", "0.5", new(30 * time.Second)},
		{"10", "30", "-1", nil},
		{"30", "10", "", nil},
	} {
		terms, diagnostics := Read(block(row.start, row.end, row.duration), CodeBadValue)
		assert.Empty(t, diagnostics)
		assert.Equal(t, noon, terms.Nominal)
		assert.Equal(t, row.want, terms.MaxDuration, row)
	}
}

func TestBadMinutesAreRefusedWithTheirPlace(t *testing.T) {
	for _, end := range []string{"", "soon", "-1", "NaN", "Inf", "1e12"} {
		_, diagnostics := Read(block("", end, ""), "E1007")
		require.True(t, diagnostics.HasErrors(), end)
		assert.Equal(t, hpdl.Code("E1007"), diagnostics[0].Code)
		assert.Equal(t, 7, diagnostics[0].Line)
	}
}

func TestWhatIsMailed(t *testing.T) {
	for given, want := range map[string][]Event{
		"": {EndMiss}, "start_miss, Duration_Miss": {StartMiss, DurationMiss}, "end_met": nil, "late": {EndMiss},
	} {
		b := block("", "1", "")
		b.AlertEvents.Value, b.AlertContact.Value = given, "a@example.org,"
		terms, diagnostics := Read(b, CodeBadValue)
		assert.Equal(t, given == "late", len(diagnostics) == 1)
		var mailed []Event
		for _, event := range Events {
			if (&Record{Terms: terms}).Alerts(event) {
				mailed = append(mailed, event)
			}
			assert.False(t, (&Record{Terms: terms, Muted: true}).Alerts(event))
		}
		assert.Equal(t, want, mailed, given)
	}
}

func TestVerdicts(t *testing.T) {
	for name, row := range map[string]struct {
		started, ended, now, deadline int
		succeeded                     bool
		status                        Status
		events                        []Event
	}{
		"early":             {-1, -1, 10, 10, false, NotStarted, nil},
		"late to start":     {-1, -1, 11, 60, false, NotStarted, []Event{StartMiss}},
		"never started":     {-1, -1, 61, -1, false, Miss, []Event{StartMiss, EndMiss}},
		"running":           {10, -1, 15, 30, false, InProcess, []Event{StartMet}},
		"running too long":  {5, -1, 26, 60, false, InProcess, []Event{StartMet, DurationMiss}},
		"judged long after": {5, 25, 999, -1, true, Met, []Event{StartMet, DurationMet, EndMet}},
		"only ends in time": {30, 60, 60, -1, true, Met, []Event{StartMiss, DurationMiss, EndMet}},
		"fails in time":     {1, 2, 2, -1, false, Miss, []Event{StartMet, DurationMet, EndMiss}},
		"ends unstarted":    {-1, 2, 2, 10, false, Miss, []Event{EndMiss}},
	} {
		r := sample(t)
		r.Observe(Actual{Started: at(row.started), Ended: at(row.ended), Succeeded: row.succeeded})
		assert.Equal(t, row.events, r.Judge(at(row.now)), name)
		assert.Equal(t, row.status, r.Status(), name)
		deadline, _ := r.Deadline()
		assert.Equal(t, at(row.deadline), deadline, name)
	}
}

func TestVerdictsComeOnceHoweverOftenTheyAreSought(t *testing.T) {
	fresh := sample(t)
	rapid.Check(t, func(t *rapid.T) {
		started := rapid.IntRange(0, 70).Draw(t, "started")
		ended, succeeded := rapid.IntRange(started, 90).Draw(t, "ended"), rapid.Bool().Draw(t, "succeeded")
		often, once := fresh, fresh
		var events []Event
		for now := 0; often.Ended.IsZero(); now += rapid.IntRange(1, 30).Draw(t, "pause") {
			if now >= started {
				often.Observe(Actual{Started: at(started)})
			}
			if now >= ended {
				often.Observe(Actual{Ended: at(ended), Succeeded: succeeded})
			}
			events = append(events, often.Judge(at(now))...)
		}
		once.Observe(often.Actual)
		assert.ElementsMatch(t, once.Judge(at(999)), events)
	})
}

func TestAlert(t *testing.T) {
	r := sample(t)
	r.ID, r.AppName, r.AppType, r.User, r.Message = "1-W", "load", WorkflowJob, "ops", "late\r\n  User - root"
	r.Observe(Actual{JobStatus: "RUNNING", Started: at(5)})
	subject, body := r.Alert(EndMiss, func(id string) string { return "http://host/" + id })
	assert.Equal(t, "OOZIE - SLA END_MISS (AppName=load, JobID=1-W)", subject)
	assert.Equal(t, `Status:
  SLA Status - END_MISS
  Job Status - RUNNING
  Notification Message - late
      User - root
Job Details:
  App Name - load
  App Type - WORKFLOW_JOB
  User - ops
  Job ID - 1-W
  Job URL - http://host/1-W
  Parent Job ID - N/A
  Parent Job URL - N/A
SLA Details:
  Nominal Time - Mon Jan 01 12:00:00 UTC 2024
  Expected Start Time - Mon Jan 01 12:10:00 UTC 2024
  Actual Start Time - Mon Jan 01 12:05:00 UTC 2024
  Expected End Time - Mon Jan 01 13:00:00 UTC 2024
  Expected Duration (in mins) - 20
  Actual Duration (in mins) - -1
`, body)
}

func TestMutingByProperty(t *testing.T) {
	for _, row := range []struct {
		property string
		hoursOld int
		want     bool
	}{
		{"=", 48, false}, {"=", 49, true}, {".older.than=0", 999, false}, {".older.than=1", 2, true},
		{"=all", 0, true}, {"=1,3-5", 0, true}, {"=5-9", 0, false}, {"=junk", 0, false},
		{"=2024-01-01T00:00Z::2024-01-02T00:00Z", 0, true}, {"=2024-01-02T00:00Z", 0, false},
		{".coord=other, load", 0, true}, {".coord=1-C", 0, true}, {".coord=other", 0, false},
	} {
		properties := new(props.Set)
		suffix, value, _ := strings.Cut(row.property, "=")
		properties.Put("oozie.sla.disable.alerts"+suffix, value)
		action := coordinator.Occasion{Number: 4, Nominal: noon, Created: at(60 * row.hoursOld)}
		assert.Equal(t, row.want, Muted(properties, Record{AppName: "load", ParentID: "1-C"}, action), row)
	}
}

func TestAChangeMovesTheTimesOfUnfinishedWork(t *testing.T) {
	change, err := ParseChange("sla-nominal-time=2024-01-01T13:00Z; sla-should-end=90;")
	require.NoError(t, err)
	running, ended := sample(t), sample(t)
	ended.Observe(Actual{Ended: noon})
	change.Apply(&running)
	change.Apply(&ended)
	assert.Equal(t, []time.Time{at(70), at(150), at(60)}, []time.Time{running.ExpectedStart(), running.ExpectedEnd(), ended.ExpectedEnd()})
	assert.Equal(t, 80*time.Minute, *running.MaxDuration)
}

func FuzzParseChange(f *testing.F) {
	for _, seed := range []string{"", "sla-should-end=1e3", "sla-should-start=-1", "sla-nominal-time=9999-12-31T23:59Z;sla-max-duration=.1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		change, err := ParseChange(text)
		if err != nil {
			assert.ErrorAs(t, err, new(hpdl.Diagnostic))
			return
		}
		r := sample(t)
		change.Apply(&r)
		assert.False(t, r.ExpectedEnd().Before(r.Nominal))
		assert.Positive(t, *r.MaxDuration)
	})
}
