package oozie

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"howdah/hpdl/el"
	"howdah/internal/wire"
)

// figures are those of one timer, histogram, counter or the like.
type figures map[string]javaText

// A figure is a line about a timer or a histogram. Java prints one that is a double with a point, even if it is whole.
type figure struct {
	label, key string
	double     bool
}

var (
	histogramFigures = []figure{
		{"999th percentile", "p999", true}, {"99th percentile", "p99", true}, {"98th percentile", "p98", true},
		{"95th percentile", "p95", true}, {"75th percentile", "p75", true}, {"50th percentile", "p50", true},
		{"mean", "mean", true}, {"max", "max", true}, {"min", "min", true}, {"count", "count", false}, {"standard deviation", "stddev", true},
	}
	timerFigures = slices.Concat(histogramFigures, []figure{
		// Oozie prints the 15 minute rate twice.
		{"15 minute rate", "m15_rate", true}, {"5 minute rate", "m5_rate", true}, {"1 minute rate", "m15_rate", true},
		{"mean rate", "mean_rate", true}, {"duration units", "duration_units", false}, {"rate units", "rate_units", false},
	})
	instrumentFigures = []figure{
		{"own time standard deviation", "ownTimeStdDev", true}, {"own average time", "ownTimeAvg", false},
		{"own max time", "ownMaxTime", false}, {"own min time", "ownMinTime", false},
		{"total time standard deviation", "totalTimeStdDev", true}, {"total average time", "totalTimeAvg", false},
		{"total max time", "totalMaxTime", false}, {"total min time", "totalMinTime", false}, {"ticks", "ticks", false},
	}
)

func (f figure) of(values figures) string {
	if n, err := strconv.ParseFloat(string(values[f.key]), 64); err == nil && f.double {
		return el.FormatDouble(n)
	}
	return string(values[f.key])
}

// singles prints a section in which each name has one figure.
func (p *printer) singles(heading string, underline int, named map[string]figures, f figure) {
	p.line(heading, strings.Repeat("-", underline))
	for _, name := range slices.Sorted(maps.Keys(named)) {
		p.line(name + " : " + f.of(named[name]))
	}
}

// blocks prints a section in which each name has several.
func (p *printer) blocks(heading string, underline int, named map[string]figures, lines []figure) {
	p.line(heading, strings.Repeat("-", underline))
	for _, name := range slices.Sorted(maps.Keys(named)) {
		p.line(name)
		for _, f := range lines {
			p.line("\t" + f.label + " : " + f.of(named[name]))
		}
	}
}

func (c *call) metrics() error {
	err := show(c, get(admin+"metrics"), func(m struct{ Counters, Gauges, Timers, Histograms map[string]figures }) {
		c.out.singles("COUNTERS", 8, m.Counters, figure{key: "count"})
		c.out.singles("\nGAUGES", 6, m.Gauges, figure{key: "value"})
		c.out.blocks("\nTIMERS", 6, m.Timers, timerFigures)
		c.out.blocks("\nHISTOGRAMS", 10, m.Histograms, histogramFigures)
	})
	return c.ifUnavailable(err, "Metrics are unavailable.  Try Instrumentation (-instrumentation) instead")
}

type instruments []struct {
	Group string
	Data  []figures
}

func (groups instruments) byName() map[string]figures {
	named := map[string]figures{}
	for _, group := range groups {
		for _, values := range group.Data {
			named[group.Group+"."+string(values["name"])] = values
		}
	}
	return named
}

func (c *call) instrumentation() error {
	err := show(c, get(admin+"instrumentation"), func(i struct{ Counters, Variables, Samplers, Timers instruments }) {
		c.out.singles("COUNTERS", 8, i.Counters.byName(), figure{key: "value"})
		c.out.singles("\nVARIABLES", 9, i.Variables.byName(), figure{key: "value"})
		c.out.singles("\nSAMPLERS", 9, i.Samplers.byName(), figure{key: "value", double: true})
		c.out.blocks("\nTIMERS", 9, i.Timers.byName(), instrumentFigures)
	})
	return c.ifUnavailable(err, "Instrumentation is unavailable.  Try Metrics (-metrics) instead")
}

// ifUnavailable answers for a server that keeps only the other kind of figures, which to Oozie is no error.
func (c *call) ifUnavailable(err error, advice string) error {
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Status == http.StatusServiceUnavailable && !c.has("json") {
		c.out.line(advice)
		return nil
	}
	return err
}
