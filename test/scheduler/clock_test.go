package scheduler

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/test/harness"
)

type clock struct {
	Schedule struct{ State struct{ Paused bool } }
	Info     struct {
		ActionCount       string
		FutureActionTimes []time.Time
	}
}

func (s server) clock(id job.ID) (c clock, err error) {
	err = s.temporal("schedules/"+string(id), &c)
	return c, err
}

func (s server) awaitClock(id job.ID, what string, met func(clock) bool) (c clock) {
	harness.Eventually(s.t, what, func() bool {
		var err error
		c, err = s.clock(id)
		return err == nil && met(c)
	})
	return c
}

func date(t *testing.T, text string) time.Time {
	at, err := time.Parse(dateLayout, text)
	require.NoError(t, err)
	return at
}

func TestTheScheduleShowsTheNominalTimes(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	for _, row := range []struct {
		frequency, zone, start string
		want                   []string
	}{
		{"55 23 L * ?", "UTC", "2088-01-01T00:00Z", []string{"2088-01-31T23:55Z", "2088-02-29T23:55Z", "2088-03-31T23:55Z"}},
		{"0 0 * * 6#3", "UTC", "2088-01-01T00:00Z", []string{"2088-01-16T00:00Z", "2088-02-20T00:00Z", "2088-03-19T00:00Z"}},
		// Daylight saving begins on the 14th.
		{"${coord:days(1)}", "America/Los_Angeles", "2088-03-13T16:00Z", []string{"2088-03-13T16:00Z", "2088-03-14T15:00Z", "2088-03-15T15:00Z"}},
		{"7", "UTC", "2088-01-01T00:03Z", []string{"2088-01-01T00:03Z", "2088-01-01T00:10Z", "2088-01-01T00:17Z"}},
	} {
		first := date(t, row.start)
		id := s.submit(schedule{frequency: row.frequency, zone: row.zone, start: first, end: first.AddDate(1, 0, 0)}.files(t, idle))
		var shown []string
		for _, at := range s.awaitClock(id, "the Schedule", func(c clock) bool { return len(c.Info.FutureActionTimes) > 0 }).Info.FutureActionTimes {
			shown = append(shown, at.Format(dateLayout))
		}
		require.Equal(t, row.want, shown[:3], row.frequency)
	}
}

func TestTheScheduleFollowsTheJob(t *testing.T) {
	t.Parallel()
	s, first := start(t, ""), date(t, "2088-01-01T00:00Z")
	id := s.submit(schedule{frequency: "0 * * * *", zone: "UTC", start: first, end: first.AddDate(1, 0, 0)}.files(t, idle))
	s.put(id, "action", "suspend")
	s.awaitClock(id, "a paused Schedule", func(c clock) bool { return c.Schedule.State.Paused })
	s.put(id, "action", "resume")
	s.put(id, "action", "change", "value", "endtime=2088-01-01T02:00Z")
	s.awaitClock(id, "a shorter Schedule", func(c clock) bool {
		return !c.Schedule.State.Paused && slices.EqualFunc(c.Info.FutureActionTimes, []time.Time{first, first.Add(time.Hour)}, time.Time.Equal)
	})
	s.put(id, "action", "kill")
	s.finish(id)
	harness.Eventually(t, "the Schedule to be removed", func() bool { _, err := s.clock(id); return err != nil })
}

func TestAScheduleIsMadeForAnyYear(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	for _, frequency := range []string{"60", "0 0 1 * *"} {
		id := s.submit(schedule{frequency: frequency, zone: "UTC", start: date(t, "2200-01-01T00:00Z"), end: date(t, "9999-12-31T00:00Z")}.files(t, idle))
		s.awaitClock(id, "the Schedule", func(clock) bool { return true })
	}
}
