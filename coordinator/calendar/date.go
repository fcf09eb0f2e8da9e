// Package calendar is Oozie's notion of time: its dates, Java's zones and calendar arithmetic, frequencies and Quartz
// cron. It never reads the clock.
package calendar

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// MaxYear is the last year that a date may have.
const MaxYear = 9999

// Processing is a processing zone, as the suffix that its dates carry, such as "+0800". The zero value is UTC, whose
// suffix is Z. Cron, the fields of a dataset's URI and formatted times are all in this zone.
type Processing string

// Java's parser takes any number of digits in a field, and blanks before them.
var datePattern = regexp.MustCompile(`^(\d{1,9})-[ \t]*(\d{1,9})-[ \t]*(\d{1,9})T[ \t]*(\d{1,9}):[ \t]*(\d{1,9})(Z|[+-](?:[01]\d|2[0-3])[0-5]\d)$`)

// ParseDate reads a date such as 2024-01-01T00:00Z or 2024-01-01T08:00+0800. It returns the instant, in UTC, and the
// processing zone in which Oozie would have accepted the text.
func ParseDate(text string) (time.Time, Processing, error) {
	match := datePattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return time.Time{}, "", fmt.Errorf("%.60q is not a date; write it to the minute, as 2024-01-31T23:00Z or 2024-01-31T23:00+0800", text)
	}
	var f [5]int
	for i := range f {
		f[i], _ = strconv.Atoi(match[i+1]) // the pattern admits only digits
	}
	zone := Processing(strings.TrimSuffix(match[6], "Z"))
	t := time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], 0, 0, zone.Location())
	if f != [5]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute()} || f[0] < 1 || f[0] > MaxYear {
		return time.Time{}, "", fmt.Errorf("there is no such date as %q; hours go up to 23, and years up to %d", text, MaxYear)
	}
	return t.UTC(), zone, nil
}

// Parse is ParseDate for a date that must be in this zone.
func (p Processing) Parse(text string) (time.Time, error) {
	t, zone, err := ParseDate(text)
	if err == nil && zone != p {
		return time.Time{}, fmt.Errorf("%q does not end in %s, as the coordinator's other dates do; give them all one offset: this one is %s", text, p.suffix(), p.Format(t))
	}
	return t, err
}

// Format writes a date as Parse reads it.
func (p Processing) Format(t time.Time) string { return p.FormatWall(t.In(p.Location())) }

// FormatWall writes the wall time that t has in its own location, with this zone's suffix all the same.
func (p Processing) FormatWall(t time.Time) string { return t.Format("2006-01-02T15:04") + p.suffix() }

func (p Processing) suffix() string {
	if p == "" {
		return "Z"
	}
	return string(p)
}

// String is the zone as oozie.processing.timezone names it.
func (p Processing) String() string {
	if p == "" {
		return "UTC"
	}
	return "GMT" + string(p)
}

// Location is the zone's fixed offset.
func (p Processing) Location() *time.Location {
	if location, ok := fixedZone(p.String()); ok {
		return location
	}
	return time.UTC
}
