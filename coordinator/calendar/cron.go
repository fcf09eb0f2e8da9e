package calendar

import (
	"math/bits"
	"sort"
	"sync"
	"time"
)

// Cron is a frequency in Quartz's dialect of cron. In JSON it is its text. Its methods take and give wall times, as
// times in UTC, since a processing zone has no daylight saving.
type Cron struct {
	text                   string
	minutes, hours, months set
	// days holds the rule of the day field that counts, or of both; either may then fire.
	days []dayRule

	once sync.Once
	// daysBefore counts the days that fire before each year of the 400 after which the calendar repeats.
	daysBefore []int32
}

const cycleYears = 400

// set holds numbers below 64.
type set uint64

func (s set) has(n int) bool { return s>>n&1 == 1 }
func (s set) size() int      { return bits.OnesCount64(uint64(s)) }
func (s set) first() int     { return bits.TrailingZeros64(uint64(s)) }

// below counts the members that are less than n.
func (s set) below(n int) int { return (s & (1<<n - 1)).size() }

// member returns the one that has i others below it.
func (s set) member(i int) int {
	for range i {
		s &= s - 1
	}
	return s.first()
}

// A dayRule picks the days of a month that has the given length and starts on the given weekday.
type dayRule func(length int, first time.Weekday) set

// String returns the five fields.
func (c *Cron) String() string { return c.text }

// MarshalText gives the five fields.
func (c *Cron) MarshalText() ([]byte, error) { return []byte(c.text), nil }

// firingDays returns the days of a month that fire.
func (c *Cron) firingDays(year int, month time.Month) set {
	if !c.months.has(int(month)) {
		return 0
	}
	first := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	length := DaysInMonth(first)
	var days set
	for _, rule := range c.days {
		days |= rule(length, first.Weekday())
	}
	return days & (1<<(length+1) - 2)
}

func (c *Cron) cycle() []int32 {
	c.once.Do(func() {
		// A year is one of fourteen kinds, told apart by the weekdays of 1 January and 1 March.
		kinds := map[[2]time.Weekday]int32{}
		c.daysBefore = make([]int32, cycleYears+1)
		for year := range cycleYears {
			january := time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC)
			kind := [2]time.Weekday{january.Weekday(), january.AddDate(0, 2, 0).Weekday()}
			if _, known := kinds[kind]; !known {
				kinds[kind] = int32(c.daysInYearBefore(year, time.December+1))
			}
			c.daysBefore[year+1] = c.daysBefore[year] + kinds[kind]
		}
	})
	return c.daysBefore
}

func (c *Cron) daysInYearBefore(year int, month time.Month) int {
	days := 0
	for m := time.January; m < month; m++ {
		days += c.firingDays(year, m).size()
	}
	return days
}

// countBefore counts the firings from the year 0 up to, but not including, t.
func (c *Cron) countBefore(t time.Time) int {
	t = t.Add(time.Minute - time.Nanosecond)
	cycle, year, inMonth := c.cycle(), t.Year(), c.firingDays(t.Year(), t.Month())
	days := year/cycleYears*int(cycle[cycleYears]) + int(cycle[year%cycleYears]) + c.daysInYearBefore(year, t.Month()) + inMonth.below(t.Day())
	count := days * c.hours.size() * c.minutes.size()
	if inMonth.has(t.Day()) {
		count += c.hours.below(t.Hour()) * c.minutes.size()
		if c.hours.has(t.Hour()) {
			count += c.minutes.below(t.Minute())
		}
	}
	return count
}

// firing is the inverse of countBefore. It reports false if there is no such firing in the years that a date may have.
func (c *Cron) firing(n int) (time.Time, bool) {
	cycle, perHour := c.cycle(), c.minutes.size()
	perCycle, perDay := int(cycle[cycleYears]), c.hours.size()*perHour
	if n < 0 || perCycle*perDay == 0 || n/perDay/perCycle > MaxYear/cycleYears {
		return time.Time{}, false
	}
	cycles, day := n/perDay/perCycle, n/perDay%perCycle
	year := sort.Search(cycleYears, func(year int) bool { return int(cycle[year+1]) > day })
	day -= int(cycle[year])
	for month := time.January; ; month++ {
		days := c.firingDays(year, month)
		if day < days.size() {
			return time.Date(cycles*cycleYears+year, month, days.member(day), c.hours.member(n%perDay/perHour), c.minutes.member(n%perHour), 0, 0, time.UTC), true
		}
		day -= days.size()
	}
}

// interval reports whether the firings are evenly spaced. Only those that repeat daily or weekly can be.
func (c *Cron) interval() (time.Duration, bool) {
	const daysInCycle, minutesInDay = 146097, 24 * 60
	days, perDay := int(c.cycle()[cycleYears]), c.hours.size()*c.minutes.size()
	switch {
	case days == daysInCycle && perDay > 0 && minutesInDay%perDay == 0:
		return c.evenly(time.Duration(minutesInDay/perDay)*time.Minute, perDay)
	case days == daysInCycle/7 && perDay == 1:
		return c.evenly(7*24*time.Hour, days)
	}
	return 0, false
}

// evenly reports whether so many firings in a row are a step apart.
func (c *Cron) evenly(step time.Duration, count int) (time.Duration, bool) {
	last, _ := c.firing(0)
	for n := 1; n <= count; n++ {
		t, _ := c.firing(n)
		if t.Sub(last) != step {
			return 0, false
		}
		last = t
	}
	return step, true
}
