// Package sla reads <sla:info> blocks, and judges a job's actual times against them. It never reads the clock.
package sla

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"howdah/coordinator/calendar"
	"howdah/hpdl"
	"howdah/hpdl/props"
)

// Event is a verdict on one of an SLA's three promises.
type Event string

// The events, as Oozie spells them.
const (
	StartMet     Event = "START_MET"
	StartMiss    Event = "START_MISS"
	DurationMet  Event = "DURATION_MET"
	DurationMiss Event = "DURATION_MISS"
	EndMet       Event = "END_MET"
	EndMiss      Event = "END_MISS"
)

// Events lists every event.
var Events = []Event{StartMet, StartMiss, DurationMet, DurationMiss, EndMet, EndMiss}

// Missed reports whether the event is a miss.
func (e Event) Missed() bool { return e == StartMiss || e == DurationMiss || e == EndMiss }

const (
	// CodeBadValue is Oozie's code for a time or a number of minutes that cannot be read.
	CodeBadValue     hpdl.Code = "E0302"
	codeUnknownEvent hpdl.Code = "HW400"

	// maxMinutes is a hundred years.
	maxMinutes = 100 * 365 * 24 * 60
)

// Terms are what an evaluated block promises, and whom to tell of a miss.
type Terms struct {
	Nominal time.Time `json:"nominal"`
	// ShouldStart and ShouldEnd count from Nominal. What is nil is not promised.
	ShouldStart *time.Duration `json:"shouldStart,omitempty"`
	ShouldEnd   time.Duration  `json:"shouldEnd"`
	MaxDuration *time.Duration `json:"maxDuration,omitempty"`

	AlertEvents []Event  `json:"alertEvents"`
	Contacts    []string `json:"contacts,omitempty"`
	Message     string   `json:"message,omitempty"`
	Upstream    string   `json:"upstream,omitempty"`
	// Older holds, by name, the elements that only version 0.1 has. They are passed on in the feed, and mean nothing here.
	Older map[string]string `json:"older,omitempty"`
}

// Read takes a block of either version whose expressions have been evaluated. Its errors have the given code.
func Read(block *hpdl.SLA, code hpdl.Code) (Terms, hpdl.Diagnostics) {
	var diagnostics hpdl.Diagnostics
	check := func(element string, text hpdl.Text, err error) {
		if err != nil {
			diagnostics = append(diagnostics, hpdl.Errorf(code, text.Pos, "the SLA's %s: %v", element, err))
		}
	}
	optional := func(element string, text hpdl.Text, parse func(string) (time.Duration, error)) *time.Duration {
		if strings.TrimSpace(text.Value) == "" {
			return nil
		}
		d, err := parse(text.Value)
		check(element, text, err)
		return &d
	}
	t := Terms{Contacts: props.SplitList(block.AlertContact.Value), Message: block.NotificationMsg.Value, Upstream: block.UpstreamApps.Value}
	if block.Version == "0.1" {
		t.Older = map[string]string{
			"app-name": block.AppName.Value, "parent-sla-id": block.ParentSLAID.Value,
			"dev-contact": block.DevContact.Value, "qa-contact": block.QAContact.Value, "se-contact": block.SEContact.Value,
			"alert-percentage": block.AlertPercentage.Value, "alert-frequency": block.AlertFrequency.Value,
		}
	}
	var err error
	t.Nominal, _, err = calendar.ParseDate(block.NominalTime.Value)
	check("nominal-time", block.NominalTime, err)
	t.ShouldStart = optional("should-start", block.ShouldStart, parseOffset)
	t.ShouldEnd, err = parseOffset(block.ShouldEnd.Value)
	check("should-end", block.ShouldEnd, err)
	t.limitDuration(optional("max-duration", block.MaxDuration, parseMinutes))

	for _, name := range props.SplitList(block.AlertEvents.Value) {
		event := Event(strings.ToUpper(name))
		if !slices.Contains(Events, event) {
			event = EndMiss
			diagnostics = append(diagnostics, hpdl.Warnf(codeUnknownEvent, block.AlertEvents.Pos,
				"alert-events has %.60q, which is read as end_miss; write start_miss, duration_miss or end_miss", name))
		}
		if !slices.Contains(t.AlertEvents, event) {
			t.AlertEvents = append(t.AlertEvents, event)
		}
	}
	if t.AlertEvents == nil {
		t.AlertEvents = []Event{EndMiss}
	}
	return t, diagnostics
}

// limitDuration follows Oozie: with no max-duration the limit is the time between should-start and should-end, and
// one that is not above zero sets none.
func (t *Terms) limitDuration(given *time.Duration) {
	if given == nil && t.ShouldStart != nil {
		given = new(t.ShouldEnd - *t.ShouldStart)
	}
	if given != nil && *given > 0 {
		t.MaxDuration = given
	}
}

// ExpectedStart is zero if no start is promised.
func (t Terms) ExpectedStart() time.Time {
	if t.ShouldStart == nil {
		return time.Time{}
	}
	return t.Nominal.Add(*t.ShouldStart)
}

// ExpectedEnd is when the work should have succeeded.
func (t Terms) ExpectedEnd() time.Time { return t.Nominal.Add(t.ShouldEnd) }

func parseMinutes(text string) (time.Duration, error) {
	minutes, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(minutes) || math.Abs(minutes) > maxMinutes {
		return 0, errors.New(strconv.Quote(text[:min(len(text), 60)]) + " is not a number of minutes up to 100 years; write one such as 30 or ${2 * HOURS}")
	}
	return time.Duration(minutes * float64(time.Minute)).Round(time.Millisecond), nil
}

func parseOffset(text string) (time.Duration, error) {
	d, err := parseMinutes(text)
	if d < 0 {
		return 0, errors.New("it counts the minutes after nominal-time, so it must not be negative")
	}
	return d, err
}
