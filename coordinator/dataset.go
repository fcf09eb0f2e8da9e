package coordinator

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"howdah/coordinator/calendar"
	"howdah/hpdl"
	"howdah/hpdl/el"
)

const defaultDoneFlag = "_SUCCESS"

// Dataset is a <dataset> as submission leaves it.
type Dataset struct {
	Name string `json:"name"`
	// Times are those of the instances.
	Times calendar.Series `json:"times"`
	// Template is the uri-template, in which only the time is still to be filled in.
	Template string `json:"template"`
	// DoneFlag is the name under an instance's URI that shows it to be ready. If it is empty, the URI itself does.
	DoneFlag string `json:"doneFlag,omitempty"`

	pos hpdl.Pos
}

// locator returns the function that gives an instance's URI. Its errors are hpdl.Diagnostics.
func (d *Dataset) locator() (func(time.Time) (string, error), error) {
	template, err := el.Parse(d.Template)
	if err != nil {
		return nil, d.templateFault(err)
	}
	location := d.Times.Processing.Location()
	return func(t time.Time) (string, error) {
		t = t.In(location)
		fields := []int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute()}
		uri, err := template.Eval(el.Scope{Lookup: func(name string) (string, bool) {
			i := slices.Index(TimeFields, name)
			if i < 0 {
				return "", false
			}
			if fields[i] < 10 {
				return "0" + strconv.Itoa(fields[i]), true
			}
			return strconv.Itoa(fields[i]), true
		}})
		if err != nil {
			return "", d.templateFault(err)
		}
		if IsPartition(uri) {
			if _, err := ParsePartition(uri); err != nil {
				return "", hpdl.Errorf(codeBadURI, d.pos, "%v", err)
			}
		}
		return uri, nil
	}, nil
}

func (d *Dataset) templateFault(err error) error {
	return hpdl.Errorf(codeExpression, d.pos, "the URI of dataset %q comes to %.200q at submission, in which only YEAR, MONTH, DAY, HOUR and MINUTE may be left: %v", d.Name, d.Template, err)
}

// errTooManyInstances refuses a range before it is listed.
var errTooManyInstances = fmt.Errorf("an action may have at most %d instances; narrow the range, or use a dataset with a longer period", maxInstances)

// between lists the instances with indexes from first to last, newest first, and counts those before the initial one.
func (d *Dataset) between(first, last int) (times []time.Time, dropped int, err error) {
	dropped = max(0, min(last, -1)-first+1)
	if first = max(first, 0); last-first >= maxInstances {
		return nil, 0, errTooManyInstances
	}
	for i := last; i >= first; i-- {
		t, ok := d.Times.At(i)
		if !ok {
			return nil, 0, fmt.Errorf("the instance falls after the year %d", calendar.MaxYear)
		}
		times = append(times, t)
	}
	return times, dropped, nil
}
