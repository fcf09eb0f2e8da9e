package joblog

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"howdah/coordinator/calendar"
)

// maxFilter is the length of the longest filter, in bytes.
const maxFilter = 4096

var levelNames = []string{"ALL", "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"}

// Filter chooses entries. The zero Filter passes all.
type Filter struct {
	// OnlyTrouble leaves out all but warnings and errors.
	OnlyTrouble bool

	levels   []string
	text     *regexp.Regexp
	from, to time.Time
	limit    int
}

func (f Filter) admits(e entry) bool {
	return (!f.OnlyTrouble || e.level != levelInfo) &&
		(f.levels == nil || slices.Contains(f.levels, "ALL") || slices.Contains(f.levels, string(e.level))) &&
		!e.at.Before(f.from) && (f.to.IsZero() || !e.at.After(f.to))
}

// ParseFilter reads Oozie's logfilter. The offsets of start and end count from the job's submission, and recent from now.
func ParseFilter(text string, created, now time.Time) (f Filter, err error) {
	if len(text) > maxFilter {
		return f, fmt.Errorf("logfilter is over %d bytes", maxFilter)
	}
	for term := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' }) {
		switch name, value, _ := strings.Cut(term, "="); strings.ToLower(name) {
		// Oozie's client sends "null" for no filter.
		case "debug", "null":
		case "loglevel":
			f.levels, err = parseLevels(value)
		case "text":
			f.text, err = regexp.Compile(value)
		case "limit":
			if f.limit, err = strconv.Atoi(value); err != nil || f.limit < 1 {
				err = errors.New("the limit must be a whole number, 1 or more")
			}
		case "start":
			f.from, err = parseTime(value, created)
		case "end":
			f.to, err = parseTime(value, created)
		case "recent":
			var age time.Duration
			age, err = parseOffset(value)
			f.from = now.Add(-age)
		default:
			err = errors.New("it takes loglevel, text, limit, start, end and recent")
		}
		if err != nil {
			return f, fmt.Errorf("logfilter has %q: %w", term, err)
		}
	}
	return f, nil
}

func parseLevels(text string) ([]string, error) {
	if text == "" {
		return nil, nil
	}
	levels := strings.Split(text, "|")
	if slices.ContainsFunc(levels, func(name string) bool { return !slices.Contains(levelNames, name) }) {
		return nil, fmt.Errorf("the levels are %v, with | between", levelNames)
	}
	return levels, nil
}

func parseTime(text string, origin time.Time) (time.Time, error) {
	if at, _, err := calendar.ParseDate(text); err == nil {
		return at, nil
	}
	if at, err := time.Parse(time.DateTime, text); err == nil {
		return at, nil
	}
	offset, err := parseOffset(text)
	if err != nil {
		err = fmt.Errorf("write a time as 2024-01-31T23:00Z or 2024-01-31 23:00:00, or %w", err)
	}
	return origin.Add(offset), err
}

// parseOffset takes a bare number for hours.
func parseOffset(text string) (time.Duration, error) {
	unit, digits := time.Hour, strings.TrimSuffix(text, "h")
	if minutes, found := strings.CutSuffix(text, "m"); found {
		unit, digits = time.Minute, minutes
	}
	n, err := strconv.ParseUint(digits, 10, 21)
	if err != nil {
		return 0, errors.New("write an offset as 3h or 90m")
	}
	return time.Duration(n) * unit, nil
}
