package lint

import (
	"errors"

	"howdah/hpdl/el"
)

// signatures gives the number of arguments of each function in a group.
type signatures map[string]int

var (
	baseFunctions     = signatures{"coord:conf": 1, "coord:user": 0, "hadoop:conf": 2}
	durationFunctions = signatures{"coord:minutes": 1, "coord:hours": 1, "coord:days": 1, "coord:months": 1}
	endOfFunctions    = signatures{"coord:endOfDays": 1, "coord:endOfWeeks": 1, "coord:endOfMonths": 1}
	offsetFunctions   = signatures{"coord:dateOffset": 3, "coord:dateTzOffset": 2}
	formatFunctions   = signatures{"coord:formatTime": 2, "coord:epochTime": 2}
	instanceFunctions = signatures{
		"coord:current": 1, "coord:currentRange": 2, "coord:offset": 2, "coord:latest": 1, "coord:latestRange": 2,
		"coord:future": 2, "coord:futureRange": 3, "coord:absolute": 1,
		"coord:hoursInDay": 1, "coord:daysInMonth": 1, "coord:tzOffset": 0,
	}
	actionFunctions = signatures{
		"coord:nominalTime": 0, "coord:actualTime": 0, "coord:actionId": 0, "coord:name": 0,
		"coord:dataOut": 1, "coord:databaseOut": 1, "coord:tableOut": 1, "coord:dataOutPartitions": 1, "coord:dataOutPartitionValue": 2,
	}
	inputFunctions = signatures{
		"coord:dataIn": 1, "coord:databaseIn": 1, "coord:tableIn": 1, "coord:dataInPartitions": 2,
		"coord:dataInPartitionFilter": 2, "coord:dataInPartitionMin": 2, "coord:dataInPartitionMax": 2,
	}
)

// timeFields pass through submission, and are filled in for each instance of a dataset.
var timeFields = []string{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE"}

// What is legal in each place of a coordinator or bundle. These tables check calls and cannot evaluate them.
var (
	frequencyTable       = tableOf(nil, baseFunctions, durationFunctions, endOfFunctions)
	timeoutTable         = tableOf(nil, durationFunctions, signatures{"hadoop:conf": 2})
	plainTable           = tableOf(timeFields, baseFunctions)
	initialInstanceTable = tableOf(nil, baseFunctions, offsetFunctions)
	instanceTable        = tableOf(nil, baseFunctions, instanceFunctions, endOfFunctions, formatFunctions, offsetFunctions)
	actionTable          = tableOf(nil, baseFunctions, actionFunctions, inputFunctions, formatFunctions, offsetFunctions)
	coordinatorSLATable  = tableOf([]string{"MINUTES", "HOURS", "DAYS"}, baseFunctions, actionFunctions, formatFunctions, offsetFunctions)
	bundleTable          = tableOf(nil, signatures{"bundle:conf": 1})
)

// tolerated are the spellings that Oozie refuses and that have one harmless reading.
var tolerated = map[string]string{"hours": "coord:hours", "wf:user": "coord:user"}

// functionHomes says where a function that is used out of place belongs.
var functionHomes = func() map[string]string {
	homes := map[string]string{}
	add := func(home string, groups ...signatures) {
		for _, group := range groups {
			for name := range group {
				homes[name] = home
			}
		}
	}
	add("a frequency or a timeout", durationFunctions)
	add("an event's instances", instanceFunctions)
	add("the workflow's <configuration>", actionFunctions, inputFunctions)
	for name := range el.WorkflowTable.Functions {
		if _, shared := baseFunctions[name]; !shared && name != "wf:conf" {
			homes[name] = "a workflow"
		}
	}
	return homes
}()

func tableOf(constants []string, groups ...signatures) el.Table {
	table := el.Table{Constants: map[string]el.Value{}, Functions: map[string]el.Function{}}
	for _, name := range constants {
		table.Constants[name] = Unknown
	}
	for _, group := range groups {
		for name, count := range group {
			table.Functions[name] = el.PureFunc(func(el.Args) (el.Value, error) { return nil, errors.ErrUnsupported }, make([]el.Type, count)...)
		}
	}
	return table
}
