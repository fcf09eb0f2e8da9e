package coordinator_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/coordinator"
	"howdah/coordinator/calendar"
	"howdah/hpdl"
	"howdah/hpdl/props"
)

// sound is a daily coordinator that starts on Sunday 10 March 2024. Tests replace parts of it.
const sound = `<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="load-${area}" frequency="${coord:days(1)}" start="2024-03-10T00:00Z" end="2024-03-20T00:00Z" timezone="GMT">
<controls><!--controls--></controls>
<datasets><!--includes-->
<dataset name="a" frequency="1440" initial-instance="2024-03-01T00:00Z" timezone="UTC"><uri-template>/a/${MONTH}${DAY}</uri-template><done-flag/></dataset>
<dataset name="b" frequency="${coord:hours(24)}" initial-instance="2024-03-02T00:00Z" timezone="Etc/UTC"><uri-template>/b/${MONTH}${DAY}</uri-template></dataset></datasets>
<input-events><data-in name="a" dataset="a">` + soundInstance + `</data-in><!--inputs--></input-events><!--logic-->
<output-events><data-out name="out" dataset="b"><instance>${coord:current(1)}</instance></data-out></output-events>
<action><workflow><app-path>/app</app-path><configuration><property><name>p</name><value>` + soundValue + `</value></property></configuration></workflow><!--sla--></action>
</coordinator-app>`

const (
	soundInstance = `<instance>${coord:current(0)}</instance>`
	soundValue    = `${coord:dataIn('a')}`
)

func properties() *props.Set {
	set := new(props.Set)
	set.Put("user.name", "ann")
	set.Put("area", "north")
	set.Put("a.b", "x &amp; y")
	return set
}

func resolve(t *testing.T, files map[string]string, edits ...string) (*coordinator.Definition, hpdl.Diagnostics) {
	model, parsed := hpdl.ParseCoordinator("c.xml", []byte(strings.NewReplacer(edits...).Replace(sound)), hpdl.Options{})
	require.NoError(t, parsed.Err())
	return coordinator.Resolve(model, coordinator.Source{Properties: properties(), Include: func(path hpdl.Text) (*hpdl.Datasets, hpdl.Diagnostics) {
		return hpdl.ParseDatasets(path.Value, []byte("<datasets>"+files[path.Value]+"</datasets>"))
	}})
}

func define(t *testing.T, edits ...string) *coordinator.Definition {
	d, found := resolve(t, nil, edits...)
	require.NoError(t, found.Err())
	return d
}

func date(t *testing.T, text string) time.Time {
	parsed, _, err := calendar.ParseDate(text)
	require.NoError(t, err)
	return parsed
}

func summary(d hpdl.Diagnostic) string {
	return fmt.Sprintf("%s line %d: %s", d.Code, d.Line, d.Message)
}

func TestRefusals(t *testing.T) {
	for want, edits := range map[string][]string{
		"E0803 line 1: .*nowhere.* -D":               {"${area}", "${nowhere}"},
		"E1003 line 1: .*least of 5":                 {"${coord:days(1)}", "4"},
		"E1003 line 1: .*whole number":               {"${coord:days(1)}", "-5"},
		"E1004 line 1: .*above 0":                    {"days(1)", "days(0)"},
		"E1003 line 1: .*never fires":                {"${coord:days(1)}", "0 0 1 6 *"},
		"E1003 line 1: .*not later":                  {"03-20", "03-10"},
		"E1003 line 1: .*not a time zone":            {"GMT", "PDT"},
		"E1003 line 1: end: .*one offset":            {"03-20T00:00Z", "03-20T00:00+0800"},
		"E1003 line 2: .*FIFO":                       {"<!--controls-->", "<execution>fifo</execution>"},
		"E1003 line 2: .*timeout":                    {"<!--controls-->", "<timeout>soon</timeout>"},
		"E1021 line 4: .*1970":                       {"2024-03-01", "1969-12-31"},
		"E1004 line 4: .*not a number":               {"/a/${MONTH}", "/a/${MONTH + 0}"},
		"HW236 line 4":                               {"<done-flag/>", "<done-flag>file:/done</done-flag>"},
		"E1021 line 6: .*more than one":              {"current(0)}", "current(0)},${coord:current(1)}"},
		"E0803 line 6: two events":                   {"<!--inputs-->", `<data-in name="a" dataset="b">` + soundInstance + `</data-in>`},
		"E1004 line 8: .*no <data-in> is named .out": {soundValue, "${coord:dataIn('out')}"},
		"E1004 line 8: .*not a number":               {soundValue, "${coord:formatTime(coord:nominalTime(), 'H') + 1}"},
	} {
		d, found := resolve(t, nil, edits...)
		assert.Nil(t, d, want)
		require.Len(t, found, 1, want)
		assert.Regexp(t, want, summary(found[0]))
	}
}

func TestTooManyEventsAreRefused(t *testing.T) {
	_, found := resolve(t, nil, "<!--logic-->", "<input-logic>"+strings.Repeat(`<data-in dataset="a"/>`, 2000)+"</input-logic>")
	assert.ErrorContains(t, found.Err(), "at most 2000 events")
}

func TestControls(t *testing.T) {
	for controls, want := range map[string]coordinator.Controls{
		"": {Timeout: 120, Concurrency: 1, Throttle: 12, Execution: coordinator.FIFO},
		"<timeout>-1</timeout><concurrency>-1</concurrency><throttle>0</throttle>":               {Timeout: 86400, Concurrency: -1, Throttle: 500, Execution: coordinator.FIFO},
		"<timeout>${coord:days(2)}</timeout><execution>LIFO</execution><throttle>501</throttle>": {Timeout: 2880, Concurrency: 1, Throttle: 500, Execution: coordinator.LIFO},
	} {
		assert.Equal(t, want, define(t, "<!--controls-->", controls).Controls)
	}
}

func TestSkipped(t *testing.T) {
	for order, want := range map[string][2]int{"FIFO": {0, 0}, "LAST_ONLY": {2, 10}, "NONE": {3, 10}} {
		d := define(t, "<!--controls-->", "<execution>"+order+"</execution>")
		assert.Equal(t, want, [2]int{d.Skipped(date(t, "2024-03-12T12:00Z")), d.Skipped(date(t, "2030-01-01T00:00Z"))}, order)
	}
}

func TestSixFieldCronShowsItsFirstFirings(t *testing.T) {
	d, found := resolve(t, nil, "${coord:days(1)}", "0 0 2 * * ?")
	assert.Equal(t, "0 2 * * ?", d.Times.Frequency.String())
	assert.Contains(t, found.Error(), "in UTC and first fires at 2024-03-10T02:00Z, 2024-03-11T02:00Z")
}

func TestIncludes(t *testing.T) {
	dataset := func(name string) string {
		return `<dataset name="` + name + `" frequency="60" initial-instance="2024-01-01T00:00Z" timezone="UTC"><uri-template>/${area}</uri-template></dataset>`
	}
	files := map[string]string{"/north": "<include>/inner</include>" + dataset("b"), "/inner": dataset("c"), "/loop": "<include>/loop</include>", "/late": "<include>/${area}</include>"}
	d, found := resolve(t, files, "<!--includes-->", "<include>/${area}</include>", `dataset="a"`, `dataset="c"`)
	require.Empty(t, found)
	m := firstAction(t, d)
	assert.Equal(t, []string{"/north"}, m.Inputs[0].URIs())
	assert.Equal(t, []string{"/b/0311"}, m.Outputs[0].URIs(), "the coordinator's own dataset wins")

	for includes, want := range map[string]string{
		"<include>/north</include><include>/inner</include>": "E0803 .*included twice",
		"<include>/loop</include>":                           "E0803 .*includes itself",
		"<include>/late</include>":                           "E1002 .*not evaluated",
		strings.Repeat("<include>/empty</include>", 1001):    "HW303 .*at most 1000",
	} {
		_, found := resolve(t, files, "<!--includes-->", includes)
		require.Len(t, found, 1)
		assert.Regexp(t, want, summary(found[0]))
	}
}

func TestBundle(t *testing.T) {
	const sound = `<bundle-app xmlns="uri:oozie:bundle:0.2" name="all-${area}"><controls><kick-off-time>2024-01-01T08:00+0800</kick-off-time></controls>
<coordinator name="one" critical="TRUE"><app-path>/${area}</app-path><configuration>
<property><name>area</name><value>south</value></property><property><name>read</name><value>${bundle:conf('a.b')}</value></property></configuration></coordinator>
<coordinator name="two" enabled="${area eq 'west'}"><app-path>/two</app-path></coordinator></bundle-app>`
	resolve := func(edits ...string) (*coordinator.Bundle, hpdl.Diagnostics) {
		model, parsed := hpdl.ParseBundle("b.xml", []byte(strings.NewReplacer(edits...).Replace(sound)), hpdl.Options{})
		require.Empty(t, parsed)
		return coordinator.ResolveBundle(model, coordinator.Source{Properties: properties()})
	}
	b, found := resolve()
	require.Empty(t, found)
	assert.Equal(t, "all-north", b.Name)
	assert.Equal(t, date(t, "2024-01-01T00:00Z"), b.KickOff)
	assert.Equal(t, []bool{true, true, false, false}, []bool{b.Entries[0].Enabled, b.Entries[0].Critical, b.Entries[1].Enabled, b.Entries[1].Critical})
	assert.Subset(t, b.Entries[0].Properties().Map(), map[string]string{"area": "south", "user.name": "ann", "oozie.coord.application.path": "/north"})
	assert.Contains(t, b.XML(), "<app-path>/north</app-path>")

	for want, edits := range map[string][]string{
		"E1310 line 1: kick-off-time": {"+0800", ""}, "E1310 line 4: two coordinators": {`"two"`, `"one"`}, "E1310 line 3: user.name": {">area<", ">user.name<"},
	} {
		b, found := resolve(edits...)
		assert.Nil(t, b)
		assert.Regexp(t, want, summary(found[0]))
	}
}
