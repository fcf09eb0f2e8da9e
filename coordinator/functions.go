package coordinator

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"howdah/coordinator/calendar"
	"howdah/hpdl/el"
)

var jobFunctions = group{
	"coord:conf": fn(func(s *scope, a el.Args) (el.Value, error) { return s.conf(a.Text(0)), nil }, el.String),
	"coord:user": fn(func(s *scope, _ el.Args) (el.Value, error) { return s.conf(userName), nil }),
}

func (s *scope) conf(name string) el.Value {
	if value, _ := s.property(name); value != "" {
		return value
	}
	return nil
}

var clusterFunctions = group{
	"hadoop:conf": fn(func(s *scope, a el.Args) (el.Value, error) {
		if s.source.HadoopConf == nil {
			s.unsure = s.unsure || s.source.Known != nil
			return "", nil
		}
		return s.source.HadoopConf(a.Text(0), a.Text(1))
	}, el.String, el.String),
}

var (
	periodFunctions = group{
		"coord:minutes": period(1, calendar.Minute, false),
		"coord:hours":   period(60, calendar.Minute, false),
		"coord:days":    period(1, calendar.Day, false),
		"coord:months":  period(1, calendar.Month, false),
	}
	endOfPeriodFunctions = group{
		"coord:endOfDays":   period(1, calendar.Day, true),
		"coord:endOfWeeks":  period(1, calendar.Week, true),
		"coord:endOfMonths": period(1, calendar.Month, true),
	}
)

// period makes a function that comes to a plain number, and leaves its unit in the scope.
func period(factor int, unit calendar.Unit, endOf bool) function {
	return fn(func(s *scope, a el.Args) (el.Value, error) {
		if a.Int(0) <= 0 {
			return nil, fmt.Errorf("its argument is %d; it must be above 0", a.Int(0))
		}
		s.period = calendar.Frequency{Unit: unit, EndOf: endOf}
		return a.Int(0) * factor, nil
	}, el.Int)
}

// onDate makes a function whose first argument is a date, which it gets in the processing zone.
func onDate(call func(calendar.Processing, time.Time, el.Args) (el.Value, error), params ...el.Type) function {
	return fn(func(s *scope, a el.Args) (el.Value, error) {
		zone := s.processing
		if s.anyZone {
			_, zone, _ = calendar.ParseDate(a.Text(0)) // Parse meets the same fault
		}
		t, err := zone.Parse(a.Text(0))
		if err != nil {
			return nil, err
		}
		return call(zone, t.In(zone.Location()), a)
	}, append([]el.Type{el.String}, params...)...)
}

var offsetFunctions = group{
	"coord:dateOffset": onDate(func(p calendar.Processing, t time.Time, a el.Args) (el.Value, error) {
		unit, err := calendar.ParseUnit(a.Text(2))
		if err != nil {
			return nil, err
		}
		return formatDate(p, calendar.Add(t, a.Int(1), unit))
	}, el.Int, el.String),
	"coord:dateTzOffset": onDate(func(p calendar.Processing, t time.Time, a el.Args) (el.Value, error) {
		zone, err := calendar.LoadZone(a.Text(1))
		return p.FormatWall(t.In(zone.Location())), err
	}, el.String),
}

func formatDate(p calendar.Processing, t time.Time) (string, error) {
	if year := t.In(p.Location()).Year(); year < 1 || year > calendar.MaxYear {
		return "", fmt.Errorf("the date falls outside the years 1 to %d", calendar.MaxYear)
	}
	return p.Format(t), nil
}

var formatFunctions = group{
	"coord:formatTime": onDate(func(_ calendar.Processing, t time.Time, a el.Args) (el.Value, error) {
		return calendar.Format(a.Text(1), t)
	}, el.String),
	"coord:epochTime": onDate(func(_ calendar.Processing, t time.Time, a el.Args) (el.Value, error) {
		if strings.EqualFold(a.Text(1), "true") {
			return strconv.FormatInt(t.UnixMilli(), 10), nil
		}
		return strconv.FormatInt(t.Unix(), 10), nil
	}, el.String),
}

var actionFunctions = group{
	"coord:nominalTime": fn(func(s *scope, _ el.Args) (el.Value, error) { return s.processing.Format(s.action.Nominal), nil }),
	"coord:actualTime":  fn(func(s *scope, _ el.Args) (el.Value, error) { return s.processing.Format(s.action.Created), nil }),
	"coord:actionId":    fn(func(s *scope, _ el.Args) (el.Value, error) { return s.action.ID, nil }),
	"coord:name":        fn(func(s *scope, _ el.Args) (el.Value, error) { return s.definition.ownName, nil }),
}

var inputFunctions = group{
	"coord:dataIn": {event: "data-in", params: []el.Type{el.String}, call: func(s *scope, a el.Args) (el.Value, error) {
		uris, met := s.action.dataIn(a.Text(0))
		if !met {
			// Workflows test for this text to learn which branch of the input logic was met.
			return "${coord:dataIn('" + a.Text(0) + "')}", nil
		}
		return joined(uris), nil
	}},
	"coord:databaseIn":            onPartitions(inputURIs, database),
	"coord:tableIn":               onPartitions(inputURIs, tableName),
	"coord:dataInPartitionFilter": onPartitions(inputURIs, partitionFilter, el.String),
	"coord:dataInPartitions":      onPartitions(inputURIs, exportedPartition, el.String),
	"coord:dataInPartitionMin":    onPartitions(inputURIs, leastValue, el.String),
	"coord:dataInPartitionMax":    onPartitions(inputURIs, greatestValue, el.String),
}

var outputFunctions = group{
	"coord:dataOut": {event: "data-out", params: []el.Type{el.String}, call: func(s *scope, a el.Args) (el.Value, error) {
		return joined(outputURIs(s.action, a.Text(0))), nil
	}},
	"coord:databaseOut":           onPartitions(outputURIs, database),
	"coord:tableOut":              onPartitions(outputURIs, tableName),
	"coord:dataOutPartitions":     onPartitions(outputURIs, storedPartition),
	"coord:dataOutPartitionValue": onPartitions(outputURIs, partitionValue, el.String),
}

func inputURIs(m *Materialization, name string) []string  { return named(m.Inputs, name).URIs() }
func outputURIs(m *Materialization, name string) []string { return named(m.Outputs, name).URIs() }

func joined(uris []string) el.Value {
	if len(uris) == 0 {
		return nil
	}
	return strings.Join(uris, ",")
}
