package lint_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/lint"
)

const cluster = `<global><job-tracker>local</job-tracker><name-node>file:///</name-node></global>`

// workflow wraps nodes, the first of which is named a.
func workflow(t *testing.T, head, nodes string) *hpdl.Workflow {
	t.Helper()
	w, found := hpdl.ParseWorkflow("w.xml", []byte(`<workflow-app xmlns="uri:oozie:workflow:0.5" name="w">`+head+
		`<start to="a"/>`+nodes+`<kill name="fail"><message>m</message></kill><end name="end"/></workflow-app>`), hpdl.Options{})
	require.NoError(t, found.Err())
	return w
}

func action(name, attributes, body, ok string) string {
	return fmt.Sprintf(`<action name=%q %s>%s<ok to=%q/><error to="fail"/></action>`, name, attributes, body, ok)
}

func mkdir(path string) string  { return action("a", "", `<fs><mkdir path="`+path+`"/></fs>`, "end") }
func remove(path string) string { return action("a", "", `<fs><delete path="`+path+`"/></fs>`, "end") }
func shell(rest string) string {
	return `<shell xmlns="uri:oozie:shell-action:0.3"><exec>x</exec>` + rest + `</shell>`
}

func decision(name, test string) string {
	return `<decision name="` + name + `"><switch><case to="fail">` + test + `</case><default to="end"/></switch></decision>`
}

func configuration(name, value string) string {
	return `<configuration><property><name>` + name + `</name><value>` + value + `</value></property></configuration>`
}

func properties(t *testing.T, text string) *props.Set {
	t.Helper()
	set, err := props.ParseProperties("job.properties", []byte(text))
	require.NoError(t, err)
	return set
}

func findings(s *lint.Survey, job lint.Job) hpdl.Diagnostics {
	outcome := s.Apply(job)
	return slices.Concat(s.Faults(), outcome.Diagnostics, lint.Explain(map[*lint.Survey][]lint.Gap{s: outcome.Gaps}))
}

// expect compares findings with want, which is "severity code: part of the message", or "" for none.
func expect(t *testing.T, want string, found hpdl.Diagnostics) {
	t.Helper()
	if want == "" {
		assert.Empty(t, found)
		return
	}
	require.Len(t, found, 1)
	head, part, _ := strings.Cut(want, ": ")
	assert.Equal(t, head, fmt.Sprintf("%s %s", found[0].Severity, found[0].Code), found[0].Message)
	assert.Contains(t, found[0].Message, part)
}

func TestWorkflowWithCompleteProperties(t *testing.T) {
	const hive2 = `<hive2 xmlns="uri:oozie:hive2-action:0.2">%s<jdbc-url>u</jdbc-url><script>s</script>%s</hive2>`
	const sqoop = `<sqoop xmlns="uri:oozie:sqoop-action:0.4">%s<command>import --where "a = 1"</command></sqoop>`
	for name, c := range map[string]struct{ nodes, want string }{
		"sound":                 {mkdir("/${output}/${wf:id()}/${n-1}/${KB}/${blank}"), ""},
		"syntax":                {mkdir("${1 +}"), "error EL_ERROR: expected"},
		"function":              {mkdir("${wf:usr()}"), "error EL_ERROR: wf:user()"},
		"argument count":        {mkdir("${concat('a')}"), "error EL_ERROR: takes 2"},
		"method":                {mkdir("${output.trim()}"), "warning HW203: .trim()"},
		"undefined twice":       {mkdir("${other}/${other}"), "error EL_ERROR: -D other=VALUE"},
		"misspelt":              {mkdir("${ouptut}"), `error EL_ERROR: did you mean "output"`},
		"may be skipped":        {mkdir("${n gt 1 ? other : 'x'}"), `warning EL_ERROR: "other"`},
		"skipped and then sure": {mkdir("${n gt 1 ? other : 'x'}${other}"), `error EL_ERROR: "other"`},
		"guarded":               {mkdir("${empty wf:conf('other') ? 'x' : other}"), ""},
		"placeholder":           {mkdir("${project.version}"), "warning HW201: Maven"},
		"dotted property":       {mkdir("${team.queue}"), "error EL_ERROR: wf:conf('team.queue')"},
		"dashed":                {mkdir("${job-tracker}"), "error EL_ERROR: subtracts"},
		"subtraction":           {mkdir("${n-n}"), ""},
		"no such node":          {mkdir("${wf:errorCode('fial')}"), `warning HW204: did you mean "fail"`},
		"not captured":          {action("a", "", shell(""), "d") + decision("d", "${wf:actionData('a')['k']}"), "warning HW205: add <capture-output/>"},
		"captured":              {action("a", "", shell("<capture-output/>"), "d") + decision("d", "${wf:actionData('a')['k']}"), ""},
		"child jobs":            {action("a", "", "<map-reduce/>", "d") + decision("d", "${wf:actionData('a')['hadoopJobs']}"), ""},
		"shell output":          {action("a", "", shell(""), "d") + decision("d", "${volume gt 1}"), "error HW206: wf:actionData('a')['volume']"},
		"case outside braces":   {decision("a", "${n} eq ${n}"), "warning HW207: never taken"},
		"delete of a property":  {remove("/data/${wf:conf('day')}"), "warning HW210: may come out empty"},
		"delete of a blank":     {remove("/data/${blank}"), "warning HW210: ${blank}"},
		"delete that is filled": {remove("/data/${wf:conf('n')}/${firstNotNull(wf:conf('day'), 'x')}"), ""},
		"delete of a home":      {remove("hdfs://nn/user/joe/"), "warning HW211: a home"},
		"many retries":          {action("a", `retry-max="${n}"`, "<fs/>", "end"), "warning HW212: all 5"},
		"shell retries":         {action("a", `retry-max="1"`, shell(""), "end"), "warning HW213: safe to repeat"},
		"function in retry":     {action("a", `retry-max="${wf:run()}"`, "<fs/>", "end"), "error E0703: variables only"},
		"error to end":          {`<action name="a"><fs/><ok to="end"/><error to="end"/></action>`, "warning HW214: SUCCEEDED"},
		"unreachable":           {mkdir("/x") + action("b", "", "<fs/>", "c") + action("c", "", "<fs/>", "end"), `warning HW215: "b"`},
		"hive2 queue":           {action("a", "", fmt.Sprintf(hive2, configuration("tez.queue.name", "q"), ""), "end"), "warning HW216: --hiveconf"},
		"hive2 queue passed":    {action("a", "", fmt.Sprintf(hive2, configuration("tez.queue.name", "q"), "<argument>tez.queue.name=q</argument>"), "end"), ""},
		"sqoop quotes":          {action("a", "", fmt.Sprintf(sqoop, ""), "end"), "warning HW217: <arg>"},
		"sqoop splitter":        {action("a", "", fmt.Sprintf(sqoop, configuration("oozie.action.sqoop.shellsplitter", "true")), "end"), ""},
		"forbidden property":    {action("a", "", "<map-reduce>"+configuration("user.name", "x")+"</map-reduce>", "end"), "error JA010: user.name"},
		"credential":            {action("a", `cred="hcat"`, shell(""), "end"), `warning JA021: "hcat"`},
	} {
		t.Run(name, func(t *testing.T) {
			job := lint.Job{Properties: properties(t, "output=out\nn=5\nblank=\nteam.queue=q"), File: "job.properties", Complete: true}
			expect(t, c.want, findings(lint.Workflow(workflow(t, cluster, c.nodes)), job))
		})
	}
}

func TestWorkflowWithNoProperties(t *testing.T) {
	const declared = `<parameters><property><name>input</name></property><property><name>tmp</name><value>${tmp}</value></property></parameters>`
	for name, c := range map[string]struct{ path, want string }{
		"declared and usual names": {"${nameNode}/${queue_name}/${input}/${tmp}", ""},
		"one name":                 {"${day}", `warning EL_ERROR: "day"`},
		"many names":               {"${day}${region}${table}${owner}", "warning HW202: day, region, table, owner"},
		"misspelt parameter":       {"${inptu}", `warning EL_ERROR: did you mean "input"`},
		"misspelt usual name":      {"${nameNod}", `warning EL_ERROR: did you mean "nameNode"`},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, c.want, findings(lint.Workflow(workflow(t, declared, mkdir(c.path))), lint.Job{}))
		})
	}
}

func TestAParameterDefaultMayReferToOtherProperties(t *testing.T) {
	const declared = `<parameters><property><name>tmp</name><value>${ouptut}/tmp</value></property></parameters>`
	survey := lint.Workflow(workflow(t, declared, mkdir("${tmp}")))
	expect(t, `warning HW209: did you mean "output"`, findings(survey, lint.Job{Properties: properties(t, "output=x"), Complete: true}))
	expect(t, "", findings(survey, lint.Job{Properties: properties(t, "tmp=x"), Complete: true}))
}

func TestGlobalIsAnErrorOnlyIfAnActionTakesIt(t *testing.T) {
	global, job := "<global>"+configuration("k", "${other}")+"</global>", lint.Job{File: "job.properties", Complete: true}
	expect(t, "error EL_ERROR: other", findings(lint.Workflow(workflow(t, global, mkdir("/x"))), job))
	overriding := action("a", "", "<fs>"+configuration("k", "v")+"</fs>", "end")
	expect(t, "warning EL_ERROR: other", findings(lint.Workflow(workflow(t, global, overriding)), job))
}

func TestAtSubmissionOnlyWarns(t *testing.T) {
	w := workflow(t, "", mkdir("${ouptut}"))
	expect(t, `warning EL_ERROR: did you mean "output"`, lint.AtSubmission(w, w.Global, properties(t, "output=x")))
	w = workflow(t, "", mkdir("${nope()}"))
	expect(t, "warning EL_ERROR: nope()", lint.AtSubmission(w, w.Global, nil))
}

func TestAtSubmissionOfAHugeWorkflowIsBounded(t *testing.T) {
	const size = 10_000
	var global, nodes strings.Builder
	nodes.WriteString(action("a", "", "<fs/>", "n0") + action(fmt.Sprint("n", size), "", "<fs/>", "end"))
	for i := range size {
		fmt.Fprintf(&global, "<property><name>k%d</name><value>${g%[1]d}</value></property>", i)
		argument := fmt.Sprintf("<argument>%s${v%d}</argument>", strings.Repeat("x", 500), i)
		nodes.WriteString(action(fmt.Sprint("n", i), "", shell(argument), fmt.Sprint("n", i+1)))
	}
	w := workflow(t, "<global><configuration>"+global.String()+"</configuration></global>", nodes.String())
	found := lint.AtSubmission(w, w.Global, nil)
	require.Len(t, found, 101)
	assert.EqualValues(t, "HW200", found[100].Code)
}

func TestCoordinator(t *testing.T) {
	const sound = `<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="c" frequency="${coord:days(1)}" start="${start}" end="2030-01-01T00:00Z" timezone="UTC">
<controls><execution>FIFO</execution></controls>
<datasets><dataset name="logs" frequency="60" initial-instance="${start}" timezone="GMT"><uri-template>/logs/${YEAR}</uri-template><done-flag>ok</done-flag></dataset></datasets>
<input-events><data-in name="input" dataset="logs"><instance>${coord:current(0)}</instance></data-in></input-events>
<action><workflow><app-path>/app</app-path><configuration><property><name>p</name><value>${coord:dataIn('input')}</value></property></configuration></workflow></action>
</coordinator-app>`
	const frequency, value = "${coord:days(1)}", "${coord:dataIn('input')}"
	for name, c := range map[string]struct {
		edits []string
		want  string
	}{
		"sound":              {nil, ""},
		"hours":              {[]string{frequency, "${hours(1)}"}, "warning HW100: coord:hours"},
		"wf:user":            {[]string{value, "${wf:user()}"}, "warning HW100: coord:user"},
		"workflow function":  {[]string{value, "${concat('a', 'b')}"}, "error E1004: belongs in a workflow"},
		"function misplaced": {[]string{value, "${coord:current(0)}"}, "error E1004: an event's instances"},
		"function misspelt":  {[]string{value, "${coord:nominaltime()}"}, "error E1004: coord:nominalTime"},
		"no such event":      {[]string{value, "${coord:dataIn('inptu')}"}, `error E1004: did you mean "input"`},
		"input as output":    {[]string{value, "${coord:dataOut('input')}"}, "error E1004: no <data-out>"},
		"no such dataset":    {[]string{`dataset="logs"`, `dataset="log"`}, `error E0803: did you mean "logs"`},
		"empty instance":     {[]string{"${coord:current(0)}", ""}, "error E1021: empty"},
		"lower-case year":    {[]string{"${YEAR}", "${year}"}, "error E1004: ${YEAR}, in upper case"},
		"year in a property": {[]string{value, "${YEAR}"}, "error E1004: <uri-template> only"},
		"placeholder":        {[]string{frequency, "${tiles.frequency}"}, "error E1004: Maven"},
		"glob":               {[]string{"${YEAR}", "*"}, "error HW235: not a pattern"},
		"flag with a URI":    {[]string{">ok<", ">hdfs://nn/ok<"}, "error HW236: whole URI"},
		"dataset cron":       {[]string{`"60"`, `"0 * * * *"`}, "error E1003: cannot be cron"},
		"skipping":           {[]string{"FIFO", "NONE"}, "warning HW230: FIFO"},
		"latest":             {[]string{"current", "latest"}, "warning HW231: backfill"},
		"cron":               {[]string{frequency, "0 2 * * MON#2"}, ""},
		"cron in a zone":     {[]string{frequency, "0 2 * * *", "UTC", "Asia/Tokyo"}, "warning HW232: Asia/Tokyo"},
		"hourly in a zone":   {[]string{frequency, "5 * * * *", "UTC", "Asia/Tokyo"}, ""},
		"numeric weekday":    {[]string{frequency, "0 2 * * 1-5"}, "warning HW233: Sunday"},
		"seconds":            {[]string{frequency, "0 0 2 * * ?"}, `warning HW100: "0 2 * * ?"`},
		"six fields":         {[]string{frequency, "0 0 2 * * *"}, "error E1003: five fields"},
	} {
		t.Run(name, func(t *testing.T) {
			model, parsed := hpdl.ParseCoordinator("c.xml", []byte(strings.NewReplacer(c.edits...).Replace(sound)), hpdl.Options{})
			require.Empty(t, parsed)
			job := lint.Job{Properties: properties(t, "start=2020-01-01T00:00Z"), File: "job.properties", Complete: true}
			expect(t, c.want, findings(lint.Coordinator(model), job))
		})
	}
}

func TestBundle(t *testing.T) {
	for attributes, want := range map[string]string{
		`name="${bundle:conf('a.b')}"`: "",
		`name="first"`:                 "error E1310: two coordinators",
		`name="${coord:user()}"`:       "error E1310: no function",
		`name="b" critical="true"`:     "warning HW234: no effect",
	} {
		model, parsed := hpdl.ParseBundle("b.xml", []byte(`<bundle-app xmlns="uri:oozie:bundle:0.2" name="b">
<coordinator name="first"><app-path>/a</app-path></coordinator><coordinator `+attributes+`><app-path>/b</app-path></coordinator></bundle-app>`), hpdl.Options{})
		require.Empty(t, parsed)
		expect(t, want, findings(lint.Bundle(model), lint.Job{}))
	}
}
