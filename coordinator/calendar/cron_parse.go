package calendar

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxCron bounds the bytes of a cron frequency.
const maxCron = 1000

// A field is one of the five parts of a cron frequency.
type field struct {
	name        string
	least, most int
	names       []string
}

var (
	minuteField  = field{name: "minute", most: 59}
	hourField    = field{name: "hour", most: 23}
	dayField     = field{name: "day of month", least: 1, most: 31}
	monthField   = field{name: "month", least: 1, most: 12, names: strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")}
	weekdayField = field{name: "day of week", least: 1, most: 7, names: strings.Fields("SUN MON TUE WED THU FRI SAT")}
)

// ParseCron reads five fields: minute, hour, day of month, month and day of week, in which Sunday is 1. If both day
// fields are restricted, either may fire. It also reads Quartz's own layout, with a first field of 0 for the seconds
// and a ? in one day field; String then differs from the text.
func ParseCron(text string) (*Cron, error) {
	c := new(Cron)
	if err := c.UnmarshalText([]byte(text)); err != nil {
		return nil, err
	}
	return c, nil
}

// UnmarshalText is ParseCron, for a Cron that has not been used.
func (c *Cron) UnmarshalText(text []byte) error {
	if len(text) > maxCron {
		return fmt.Errorf("cron is longer than %d bytes; use ranges and steps", maxCron)
	}
	fields := strings.Split(string(text), " ")
	if slices.Contains(fields, "") {
		return errors.New("cron's five fields are separated by single spaces")
	}
	if len(fields) == 6 && fields[0] == "0" && (fields[3] == "?" || fields[5] == "?") {
		fields = fields[1:]
	}
	if len(fields) != 5 {
		return fmt.Errorf("cron has five fields, not %d: minute, hour, day of month, month and day of week", len(fields))
	}
	c.text = strings.Join(fields, " ")
	fields = strings.Split(strings.ToUpper(c.text), " ")
	var errs [4]error
	c.minutes, errs[0] = minuteField.parse(fields[0])
	c.hours, errs[1] = hourField.parse(fields[1])
	c.days, errs[2] = parseDays(fields[2], fields[4])
	c.months, errs[3] = monthField.parse(fields[3])
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func parseDays(day, weekday string) ([]dayRule, error) {
	switch {
	case day == "?" && weekday == "?":
		return nil, errors.New("only one of cron's day fields may be ?; write * in the other")
	case day == "*" && weekday != "?":
		day = "?"
	case weekday == "*" && day != "?":
		weekday = "?"
	}
	var rules []dayRule
	if day != "?" {
		rule, err := parseDayOfMonth(day)
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	if weekday != "?" {
		rule, err := parseDayOfWeek(weekday)
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// Quartz reads as much of an item as it understands and overlooks the rest, so MONDAY is MON, and JAN-JUN/2 has no step.
// Hence these patterns are open at the end.
var (
	numbersPattern = regexp.MustCompile(`^(?:(\d+)(?:-(\d+))?|\*|)(?:/(\d+))?`)
	namesPattern   = regexp.MustCompile(`^([A-Z]{3})(?:-([A-Z]{3}))?`)
	lastPattern    = regexp.MustCompile(`^L(?:-(\d+))?(W?)$`)
	nearestPattern = regexp.MustCompile(`^(\d+)W$`)
	nthPattern     = regexp.MustCompile(`^(\d+|[A-Z]{3})(?:L|#(\d+))$`)
)

func (f field) fault(text string) error {
	allowed := fmt.Sprintf("%d to %d", f.least, f.most)
	if f.names != nil {
		allowed += fmt.Sprintf(" or %s to %s", f.names[0], f.names[len(f.names)-1])
	}
	return fmt.Errorf("cron's %s cannot be %q; write *, or values from %s, in lists, ranges or steps", f.name, text, allowed)
}

// value reads a number or a name.
func (f field) value(text string) (int, bool) {
	if i := slices.Index(f.names, text); i >= 0 {
		return f.least + i, true
	}
	n, err := strconv.Atoi(text)
	return n, err == nil && f.least <= n && n <= f.most
}

func (f field) parse(text string) (set, error) {
	var values set
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		from, to, step, ok := f.span(item)
		if !ok {
			return 0, f.fault(item)
		}
		// A range wraps round, and its step goes on across the end.
		period := f.most - f.least + 1
		for i := 0; i <= (to-from+period)%period; i += step {
			values |= 1 << (f.least + (from-f.least+i)%period)
		}
	}
	if values == 0 {
		return 0, f.fault(text)
	}
	return values, nil
}

// span reads one item of a list.
func (f field) span(item string) (from, to, step int, ok bool) {
	match := namesPattern.FindStringSubmatch(item)
	if match == nil {
		match = numbersPattern.FindStringSubmatch(item)
	} else {
		match = append(match, "")
	}
	read, first, last, every := match[0], match[1], match[2], match[3]
	rest := item[len(read):]
	named := slices.Contains(f.names, first)
	if read == "" || strings.HasPrefix(rest, "-") && last == "" && first != "" || !named && rest != "" && strings.ContainsAny(rest[:1], "/LW#") {
		return 0, 0, 0, false
	}
	from, to, step, ok = f.least, f.most, 1, true
	if first != "" {
		from, ok = f.value(first)
	}
	switch {
	case last == "0" && f.least == 1:
		to = f.most // Quartz wraps round, to the value before the first
	case last != "" && ok:
		to, ok = f.value(last)
	case first != "" && every == "":
		to = from
	}
	if every == "" || !ok {
		return from, to, step, ok
	}
	step, err := strconv.Atoi(every)
	if step == 0 && first != "" {
		to = from
	}
	return from, to, max(1, min(step, 64)), err == nil && (step <= f.most || last != "")
}

func parseDayOfMonth(text string) (dayRule, error) {
	if match := lastPattern.FindStringSubmatch(text); match != nil {
		back, err := strconv.Atoi("0" + match[1])
		if err != nil || back > 30 {
			return nil, fmt.Errorf("cron's day of month cannot be %q; count back at most 30 days", text)
		}
		return oneDay(func(length int) int { return length - back }, match[2] == "W"), nil
	}
	if match := nearestPattern.FindStringSubmatch(text); match != nil {
		day, ok := dayField.value(match[1])
		if !ok {
			return nil, dayField.fault(text)
		}
		return oneDay(func(int) int { return day }, true), nil
	}
	if strings.ContainsAny(text, "LW") {
		return nil, fmt.Errorf("cron's day of month cannot be %q; L, L-3, LW and 15W stand alone", text)
	}
	days, err := dayField.parse(text)
	return func(int, time.Weekday) set { return days }, err
}

// oneDay is the rule for a single day, or for the working day nearest to it within the month.
func oneDay(pick func(length int) int, working bool) dayRule {
	return func(length int, first time.Weekday) set {
		day := pick(length)
		if day < 1 {
			return 0
		}
		switch weekday := (first + time.Weekday(day-1)) % 7; {
		case !working:
		case weekday == time.Saturday && day == 1:
			day += 2
		case weekday == time.Saturday:
			day--
		case weekday == time.Sunday && day == length:
			day -= 2
		case weekday == time.Sunday:
			day++
		}
		return 1 << day
	}
}

func parseDayOfWeek(text string) (dayRule, error) {
	if text == "L" {
		text = "SAT"
	}
	match := nthPattern.FindStringSubmatch(text)
	if match == nil {
		if strings.ContainsAny(text, "L#") {
			return nil, fmt.Errorf("cron's day of week cannot be %q; L, 6L and 6#3 stand alone", text)
		}
		weekdays, err := weekdayField.parse(text)
		return onWeekdays(weekdays, func(int, int) bool { return true }), err
	}
	weekday, ok := weekdayField.value(match[1])
	if !ok {
		return nil, weekdayField.fault(text)
	}
	if match[2] == "" {
		return onWeekdays(1<<weekday, func(day, length int) bool { return day+7 > length }), nil
	}
	nth, err := strconv.Atoi(match[2])
	if err != nil || nth < 1 || nth > 5 {
		return nil, fmt.Errorf("cron's day of week cannot be %q; the number after # is from 1 to 5", text)
	}
	return onWeekdays(1<<weekday, func(day, _ int) bool { return (day+6)/7 == nth }), nil
}

// onWeekdays is the rule for the days that fall on one of the weekdays and pass a test.
func onWeekdays(weekdays set, test func(day, length int) bool) dayRule {
	return func(length int, first time.Weekday) set {
		var days set
		for day := 1; day <= length; day++ {
			if weekdays.has((int(first)+day-1)%7+1) && test(day, length) {
				days |= 1 << day
			}
		}
		return days
	}
}
