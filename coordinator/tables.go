package coordinator

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"howdah/hpdl"
	"howdah/hpdl/el"
)

// TimeFields pass through submission, and are filled in for each instance of a dataset.
var TimeFields = []string{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE"}

// Spellings are the names that Oozie refuses and that have one harmless reading, with that reading.
var Spellings = map[string]string{"hours": "coord:hours", "wf:user": "coord:user"}

var slaConstants = map[string]el.Value{"MINUTES": 1, "HOURS": 60, "DAYS": 24 * 60}

// Tables hold what is legal at submission in each place of a coordinator or bundle. Other packages can check calls
// against them, but not evaluate.
var Tables = struct{ Frequency, Timeout, Plain, InitialInstance, Instance, Action, SLA, Bundle el.Table }{
	Frequency:       tableOf(nil, jobFunctions, clusterFunctions, periodFunctions, endOfPeriodFunctions),
	Timeout:         tableOf(nil, clusterFunctions, periodFunctions),
	Plain:           tableOf(passedThrough(TimeFields), jobFunctions, clusterFunctions),
	InitialInstance: tableOf(nil, jobFunctions, clusterFunctions, offsetFunctions),
	Instance:        tableOf(nil, jobFunctions, clusterFunctions, sampleLengthFunctions, echoed(fixedFunctions, searchFunctions, startFunctions, formatFunctions, offsetFunctions)),
	Action:          tableOf(nil, jobFunctions, clusterFunctions, echoed(actionFunctions, inputFunctions, outputFunctions, formatFunctions, offsetFunctions)),
	SLA:             tableOf(slaConstants, jobFunctions, clusterFunctions, echoed(actionFunctions, outputFunctions, formatFunctions, offsetFunctions)),
	Bundle:          tableOf(nil, group{"bundle:conf": jobFunctions["coord:conf"]}),
}

// The tables with which an action is worked out.
var (
	instanceTable = tableOf(nil, jobFunctions, clusterFunctions, lengthFunctions, fixedFunctions, deferred(searchFunctions, startFunctions), formatFunctions)
	rangeTable    = tableOf(nil, jobFunctions, clusterFunctions, lengthFunctions, deferred(fixedFunctions, searchFunctions, startFunctions), formatFunctions, offsetFunctions)
	actionTable   = tableOf(nil, jobFunctions, clusterFunctions, actionFunctions, inputFunctions, outputFunctions, formatFunctions, offsetFunctions)
	slaTable      = tableOf(slaConstants, jobFunctions, clusterFunctions, actionFunctions, outputFunctions, formatFunctions, offsetFunctions)
)

// A function is one of the expression language's. Those that only select instances for later have no call.
type function struct {
	call   func(*scope, el.Args) (el.Value, error)
	params []el.Type
	// event is "data-in" or "data-out" if the first argument must name such an event, and "event" if either will do.
	event string
}

// A group is functions that are legal in the same places.
type group map[string]function

func fn(call func(*scope, el.Args) (el.Value, error), params ...el.Type) function {
	return function{call: call, params: params}
}

func tableOf(constants map[string]el.Value, groups ...group) el.Table {
	table := el.Table{Constants: constants, Functions: map[string]el.Function{}}
	for name, f := range merged(groups) {
		table.Functions[name] = el.Func(f.call, f.params...)
	}
	for spelling, meant := range Spellings {
		if f, ok := table.Functions[meant]; ok {
			table.Functions[spelling] = f
		}
	}
	return table
}

func merged(groups []group) group {
	all := group{}
	for _, g := range groups {
		maps.Copy(all, g)
	}
	return all
}

func passedThrough(names []string) map[string]el.Value {
	constants := map[string]el.Value{}
	for _, name := range names {
		constants[name] = "${" + name + "}"
	}
	return constants
}

// callText spells a call as Oozie does when it puts one off.
func callText(name string, args el.Args) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = fmt.Sprint(arg)
	}
	return name + "(" + strings.Join(texts, ", ") + ")"
}

// echoed gives the functions as they are at submission, when there is no action yet: each takes any text, and comes to
// the text of its call. So, as in Oozie, arithmetic on the result is refused.
func echoed(groups ...group) group {
	all := merged(groups)
	for name, f := range all {
		all[name] = fn(func(s *scope, args el.Args) (el.Value, error) {
			if f.event != "" {
				if err := s.checkEvent(f.event, args.Text(0)); err != nil {
					return nil, err
				}
			}
			return callText(name, args), nil
		}, slices.Repeat([]el.Type{el.String}, len(f.params))...)
	}
	return all
}

// deferred gives functions that come to the text of their call, under which the scope keeps the call as a selector.
func deferred(groups ...group) group {
	all := merged(groups)
	for name, f := range all {
		all[name] = fn(func(s *scope, args el.Args) (el.Value, error) {
			text := callText(name, args)
			s.selectors[text] = selector{name, args}
			return text, nil
		}, f.params...)
	}
	return all
}

// unknownEventError is a call that names an event which the coordinator lacks.
type unknownEventError string

func (e unknownEventError) Error() string { return string(e) }

func (s *scope) checkEvent(kind, name string) error {
	var names []string
	if kind != "data-out" {
		if s.inputs[name] || s.anyInput {
			return nil
		}
		names = slices.AppendSeq(names, maps.Keys(s.inputs))
	}
	if kind != "data-in" {
		if s.outputs[name] {
			return nil
		}
		names = slices.AppendSeq(names, maps.Keys(s.outputs))
	}
	if s.unsure && (name == "" || !s.known(name)) {
		return nil
	}
	if kind != "event" {
		kind = "<" + kind + ">"
	}
	slices.Sort(names)
	return unknownEventError(fmt.Sprintf("no %s is named %.100q%s", kind, name, hpdl.DidYouMean(name, names)))
}
