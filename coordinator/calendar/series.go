package calendar

import (
	"math"
	"strconv"
	"time"
)

// Frequency is the step between a coordinator's actions, or a dataset's instances.
type Frequency struct {
	// Count is the number of units, at least 1, unless the frequency is cron.
	Count int  `json:"count,omitempty"`
	Unit  Unit `json:"unit"`
	// EndOf moves the start to the beginning of the next day, week or month.
	EndOf bool  `json:"endOf,omitempty"`
	Cron  *Cron `json:"cron,omitempty"`
}

// String is Oozie's frequency field, of which Unit is the timeUnit.
func (f Frequency) String() string {
	if f.Cron != nil {
		return f.Cron.String()
	}
	return strconv.Itoa(f.Count)
}

// Series is the times that a frequency gives from a start, up to the end of MaxYear. It is plain data. No method costs
// more for a late time than for an early one, and all return times in UTC.
type Series struct {
	Start     time.Time `json:"start"`
	Frequency Frequency `json:"frequency"`
	// Zone steers days, weeks and months; Processing steers cron.
	Zone       Zone       `json:"zone"`
	Processing Processing `json:"processing,omitempty"`
}

// At returns the time that has i others before it. It reports false if there is none.
func (s Series) At(i int) (time.Time, bool) {
	if i < 0 {
		return time.Time{}, false
	}
	var t time.Time
	if cron := s.Frequency.Cron; cron != nil {
		var fires bool
		if t, fires = cron.firing(cron.countBefore(s.wall(s.Start)) + i); !fires {
			return time.Time{}, false
		}
		t = byWall(t, s.Processing.Location())
	} else {
		t = s.step(i)
	}
	if s.wall(t).Year() > MaxYear {
		return time.Time{}, false
	}
	return t.UTC(), true
}

// Next returns the first time after the given one. It reports false if there is none.
func (s Series) Next(after time.Time) (time.Time, bool) {
	return s.At(s.CountBefore(after.Add(time.Nanosecond)))
}

// CountBefore returns how many times are earlier than t, which is also the index of the first that is not.
func (s Series) CountBefore(t time.Time) int {
	if !t.After(s.Start) {
		return 0
	}
	if cron := s.Frequency.Cron; cron != nil {
		return cron.countBefore(s.wall(t)) - cron.countBefore(s.wall(s.Start))
	}
	return max(0, s.Floor(t.Add(-time.Nanosecond))+1)
}

// Floor returns the index of the last time that is not after t. It is negative before the start, as if the series went
// back for ever. The frequency must not be cron.
func (s Series) Floor(t time.Time) int {
	i := int((t.Unix() - s.Start.Unix()) / (int64(s.Frequency.Count) * seconds[s.Frequency.Unit]))
	// The estimate is off by a step or two at most.
	for s.step(i).After(t) {
		i--
	}
	for !s.step(i + 1).After(t) {
		i++
	}
	return i
}

// Shift returns the time that is n units from the one of index i, which need not be a time of the series. The frequency
// must not be cron.
func (s Series) Shift(i, n int, unit Unit) time.Time {
	if unit == Year {
		n, unit = 12*n, Month
	}
	// Counting from the start keeps a 31st that a short month has clipped, and an hour that daylight saving has moved.
	if unit == s.Frequency.Unit {
		return Add(s.origin(), i*s.Frequency.Count+n, unit).UTC()
	}
	return Add(s.step(i), n, unit).UTC()
}

// Interval returns the distance between times, and whether it is always exactly that.
func (s Series) Interval() (time.Duration, bool) {
	f := s.Frequency
	if f.Cron != nil {
		return f.Cron.interval()
	}
	length := int64(f.Count) * seconds[f.Unit]
	if f.Unit == Month || f.Unit != Minute && !s.Zone.fixedSince(s.Start) || length > int64(math.MaxInt64/time.Second) {
		return 0, false
	}
	return time.Duration(length) * time.Second, true
}

func (s Series) origin() time.Time {
	start := s.Start.In(s.Zone.Location())
	if s.Frequency.EndOf {
		return StartOf(Add(start, 1, s.Frequency.Unit), s.Frequency.Unit)
	}
	return start
}

// step always counts from the origin, so that nothing drifts.
func (s Series) step(i int) time.Time {
	const most = math.MaxInt64 >> 1
	count := s.Frequency.Count
	return Add(s.origin(), max(-most/count, min(i, most/count))*count, s.Frequency.Unit)
}

// wall returns, as a time in UTC, what the processing zone's clocks show at t.
func (s Series) wall(t time.Time) time.Time {
	_, offset := t.In(s.Processing.Location()).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}
