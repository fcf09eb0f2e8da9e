package sla

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"howdah/coordinator"
	"howdah/coordinator/calendar"
	"howdah/coordinator/machine"
	"howdah/hpdl"
	"howdah/hpdl/props"
)

const (
	codeBadChange hpdl.Code = "E1027"

	mutedActions      = "oozie.sla.disable.alerts"
	mutedCoordinators = mutedActions + ".coord"
	mutedAge          = mutedActions + ".older.than"
	// defaultMutedAge, in hours, keeps a catch-up from mailing about every old action.
	defaultMutedAge = 48
)

// Scope names some of a coordinator's actions, made or to come. An empty one names them all.
type Scope []machine.Span

// ParseScope reads a list in which numbers, times and ranges of either may be mixed.
func ParseScope(text string) (scope Scope, _ error) {
	for _, part := range props.SplitList(text) {
		kind := "action"
		if strings.Contains(part, ":") {
			kind = "date"
		}
		spans, err := machine.ParseScope(kind, part)
		if err != nil {
			return nil, err
		}
		scope = append(scope, spans...)
	}
	return scope, nil
}

// Has reports whether the scope names the action.
func (s Scope) Has(number int, nominal time.Time) bool {
	return len(s) == 0 || slices.ContainsFunc(s, func(span machine.Span) bool {
		if span.From.IsZero() {
			return span.First <= number && number <= span.Last
		}
		return !nominal.Before(span.From) && !nominal.After(span.To)
	})
}

// Muted reports whether a coordinator's properties turn off the mail of an action as it is made. A value that cannot be
// read counts as not set.
func Muted(properties *props.Set, r Record, action coordinator.Occasion) bool {
	hours, err := strconv.Atoi(strings.TrimSpace(properties.Get(mutedAge)))
	if err != nil {
		hours = defaultMutedAge
	}
	names, listed := props.SplitList(properties.Get(mutedCoordinators)), strings.TrimSpace(properties.Get(mutedActions))
	scope, _ := ParseScope(listed)
	return hours > 0 && int(action.Created.Sub(action.Nominal)/time.Hour) > hours ||
		slices.Contains(names, r.AppName) || slices.Contains(names, r.ParentID) ||
		strings.EqualFold(listed, "ALL") || len(scope) > 0 && scope.Has(action.Number, action.Nominal)
}

// Adjustment is a command on the SLAs of a coordinator's actions. What is nil stays as it is.
type Adjustment struct {
	Scope       Scope          `json:"scope,omitempty"`
	Muted       *bool          `json:"muted,omitempty"`
	Nominal     *time.Time     `json:"nominal,omitempty"`
	ShouldStart *time.Duration `json:"shouldStart,omitempty"`
	ShouldEnd   *time.Duration `json:"shouldEnd,omitempty"`
	MaxDuration *time.Duration `json:"maxDuration,omitempty"`
}

// ParseChange reads the value of sla-change, with its expressions evaluated: name=value pairs with semicolons between.
func ParseChange(text string) (a Adjustment, _ error) {
	for _, pair := range strings.Split(strings.TrimRight(text, "; "), ";") {
		name, value, _ := strings.Cut(pair, "=")
		var err error
		var nominal time.Time
		var d time.Duration
		switch strings.TrimSpace(name) {
		case "sla-nominal-time":
			nominal, _, err = calendar.ParseDate(value)
			a.Nominal = &nominal
		case "sla-should-start":
			d, err = parseOffset(value)
			a.ShouldStart = &d
		case "sla-should-end":
			d, err = parseOffset(value)
			a.ShouldEnd = &d
		case "sla-max-duration":
			d, err = parseMinutes(value)
			a.MaxDuration = &d
		default:
			err = errors.New("set sla-nominal-time, sla-should-start, sla-should-end or sla-max-duration, with semicolons between")
		}
		if err != nil {
			return Adjustment{}, hpdl.Errorf(codeBadChange, hpdl.Pos{}, "value has %.80q: %v", pair, err)
		}
	}
	return a, nil
}

// Apply changes a record. The times of work that has ended stay, and so does any verdict.
func (a Adjustment) Apply(r *Record) {
	if a.Muted != nil {
		r.Muted = *a.Muted
		return
	}
	if !r.Ended.IsZero() {
		return
	}
	if a.Nominal != nil {
		r.Nominal = *a.Nominal
	}
	if a.ShouldStart != nil {
		r.ShouldStart = a.ShouldStart
	}
	if a.ShouldEnd != nil {
		r.ShouldEnd = *a.ShouldEnd
	}
	r.limitDuration(a.MaxDuration)
}
