package calendar

import (
	"fmt"
	"time"
)

// Unit is a unit of time, under Oozie's name for it.
type Unit string

// The units. Minutes and hours are fixed lengths; the others follow a zone's wall clock.
const (
	Minute Unit = "MINUTE"
	Hour   Unit = "HOUR"
	Day    Unit = "DAY"
	Week   Unit = "WEEK"
	Month  Unit = "MONTH"
	Year   Unit = "YEAR"
	// CronUnit is the unit of a frequency that is cron. It has no length.
	CronUnit Unit = "CRON"
)

// seconds is each unit's usual length.
var seconds = map[Unit]int64{Minute: 60, Hour: 3600, Day: 86400, Week: 7 * 86400, Month: 2629746, Year: 12 * 2629746}

// ParseUnit reads the unit of an offset.
func ParseUnit(text string) (Unit, error) {
	switch text {
	case "END_OF_DAY":
		return Day, nil
	case "END_OF_WEEK":
		return Week, nil
	case "END_OF_MONTH":
		return Month, nil
	}
	if seconds[Unit(text)] == 0 {
		return "", fmt.Errorf("%.60q is not a unit; write MINUTE, HOUR, DAY, WEEK, MONTH or YEAR", text)
	}
	return Unit(text), nil
}

// Add is GregorianCalendar.add in t's location. A day past the end of a month becomes its last. The result has t's
// location, and stops far outside the years that a date may have, so that it cannot overflow.
func Add(t time.Time, n int, unit Unit) time.Time {
	if n == 0 {
		return t
	}
	most := 10 * MaxYear * seconds[Year] / seconds[unit]
	count := max(-most, min(int64(n), most))
	switch unit {
	case Month:
		return addMonths(t, int(count))
	case Year:
		return addMonths(t, 12*int(count))
	}
	moved := time.Unix(t.Unix()+count*seconds[unit], 0).In(t.Location())
	if unit == Minute || unit == Hour {
		return moved
	}
	// Java moves by whole days of 24 hours, and then makes up for a change of offset unless that changes the date.
	_, before := t.Zone()
	_, after := moved.Zone()
	adjusted := moved.Add(time.Duration(before-after) * time.Second)
	if adjusted.Day() != time.Unix(moved.Unix()+int64(before), 0).UTC().Day() {
		return moved
	}
	return adjusted
}

func addMonths(t time.Time, n int) time.Time {
	first := time.Date(t.Year(), t.Month()+time.Month(n), 1, t.Hour(), t.Minute(), t.Second(), 0, time.UTC)
	return byWall(first.AddDate(0, 0, min(t.Day(), DaysInMonth(first))-1), t.Location())
}

// byWall finds the instant at which a location's clocks show what wall shows in UTC. As in Java, a skipped time moves
// forward and a repeated one is the second; time.Date promises neither.
func byWall(wall time.Time, location *time.Location) time.Time {
	const day = 24 * time.Hour
	_, later := wall.Add(day).In(location).Zone()
	t := wall.Add(-time.Duration(later) * time.Second).In(location)
	if _, offset := t.Zone(); offset == later {
		return t
	}
	_, earlier := wall.Add(-day).In(location).Zone()
	return wall.Add(-time.Duration(earlier) * time.Second).In(location)
}

// StartOf returns the midnight, in t's location, that starts its day, week or month. Weeks start on Sunday.
func StartOf(t time.Time, unit Unit) time.Time {
	day := t.Day()
	switch unit {
	case Week:
		day -= int(t.Weekday())
	case Month:
		day = 1
	}
	return byWall(time.Date(t.Year(), t.Month(), day, 0, 0, 0, 0, time.UTC), t.Location())
}

// DaysInMonth returns the length of t's month.
func DaysInMonth(t time.Time) int {
	return time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// HoursInDay returns 23, 24 or 25 for t's day in its location. Like Oozie, it looks at the clock 24 hours after 00:30.
func HoursInDay(t time.Time) int {
	switch byWall(time.Date(t.Year(), t.Month(), t.Day(), 0, 30, 0, 0, time.UTC), t.Location()).Add(24 * time.Hour).Hour() {
	case 1:
		return 23
	case 23:
		return 25
	}
	return 24
}
