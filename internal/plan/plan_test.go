package plan_test

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/app"
	"howdah/internal/filesystem"
	"howdah/internal/filesystem/local"
	"howdah/internal/plan"
)

const daily = `<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="daily" frequency="${coord:days(1)}" start="2024-03-09T10:00Z" end="2024-03-12T00:00Z" timezone="America/Chicago">
<controls><execution>FIFO</execution></controls>
<datasets><dataset name="logs" frequency="1440" initial-instance="2024-03-09T00:00Z" timezone="UTC"><uri-template>/${area}/${DAY}</uri-template></dataset></datasets>
<input-events><data-in name="logs" dataset="logs"><start-instance>${coord:current(-1)}</start-instance><end-instance>${coord:current(0)}</end-instance></data-in></input-events>
<output-events><data-out name="next" dataset="logs"><instance>${coord:current(1)}</instance></data-out></output-events>
<action><workflow><app-path>/app</app-path><configuration>
<property><name>day</name><value>${coord:formatTime(coord:nominalTime(), 'EEE')}</value></property><property><name>login</name><value>ann:${password}</value></property>
</configuration></workflow></action></coordinator-app>`

const bundle = `<bundle-app xmlns="uri:oozie:bundle:0.2" name="all">
<coordinator name="lost"><app-path>${dir}/none.xml</app-path></coordinator>
<coordinator name="off" enabled="false"><app-path>${dir}</app-path></coordinator>
<coordinator name="south"><app-path>${dir}</app-path><configuration><property><name>area</name><value>south</value></property></configuration></coordinator></bundle-app>`

func run(t testing.TB, request plan.Request, property string, out plan.Printer, edits ...string) (hpdl.Diagnostics, error) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "coordinator.xml"), []byte(strings.NewReplacer(edits...).Replace(daily)), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "bundle.xml"), []byte(bundle), 0o644))
	site := &app.Site{Files: new(filesystem.Registry)}
	require.NoError(t, local.Register(site.Files, t.TempDir()))
	request.Properties, request.Now = new(props.Set), time.Date(2024, 3, 10, 12, 0, 0, 0, time.UTC)
	for name, value := range map[string]string{app.UserName: "ann", "area": "north", "password": "hunter2222", "dir": dir, property: dir} {
		request.Properties.Put(name, value)
	}
	found, err := plan.Run(t.Context(), site, request, out)
	require.NoError(t, out.Close())
	return found, err
}

func actions(t *testing.T, request plan.Request, property string, edits ...string) ([]plan.Action, hpdl.Diagnostics) {
	var out strings.Builder
	found, err := run(t, request, property, plan.JSON(&out), edits...)
	require.NoError(t, err)
	var list []plan.Action
	require.NoError(t, json.Unmarshal([]byte(out.String()), &list))
	assert.NotContains(t, out.String(), "hunter")
	return list, found
}

func TestText(t *testing.T) {
	var out strings.Builder
	found, err := run(t, plan.Request{To: "2024-03-11"}, app.CoordinatorPath, plan.Text(&out, strings.Clone), "FIFO", "LAST_ONLY")
	require.NoError(t, err)
	assert.Equal(t, `@1  2024-03-09T10:00Z  (Sat 2024-03-09 04:00 America/Chicago)  SKIPPED
  in   logs  /north/09
             (1 dropped)
  out  next  /north/10
  conf day = Sat
  conf login = ann:*****
@2  2024-03-10T09:00Z  (Sun 2024-03-10 04:00 America/Chicago)
  in   logs  /north/10
             /north/09
  out  next  /north/11
  conf day = Sun
  conf login = ann:*****
`, out.String())
	assert.Regexp(t, `^.*skips the first 1 of the 3.*\n.*action 1 runs without 1 of the 2.*\n.*action 2 .* 04:00 in America/Chicago and 09:00 in UTC, .* 04:00 and 10:00$`, found.Error())
}

func TestRange(t *testing.T) {
	endless := []string{"2024-03-12", "9999-12-31", "America/Chicago", "UTC"}
	list, found := actions(t, plan.Request{From: "3000-01-01T18:00+0800"}, app.CoordinatorPath, endless...)
	require.Len(t, list, 100)
	assert.Equal(t, "3000-01-01T10:00Z", list[0].NominalTime)
	assert.Equal(t, 356410, list[0].Number)
	assert.Equal(t, map[string][]string{"logs": {"/north/01", "/north/31"}}, list[0].Inputs)
	assert.Subset(t, list[0].Conf, map[string]string{"area": "north", "day": "Wed", app.WorkflowPath: "/app"})
	assert.Contains(t, found.Error(), "of which 100 are shown")

	list, found = actions(t, plan.Request{From: "2030-01-01"}, app.CoordinatorPath)
	assert.Empty(t, list)
	assert.Contains(t, found.Error(), "no action in that range")

	_, err := run(t, plan.Request{To: "tomorrow"}, app.CoordinatorPath, plan.JSON(io.Discard))
	assert.ErrorContains(t, err, `--to: "tomorrow" is not a date`)
}

func TestAFaultEndsThePlanAtItsAction(t *testing.T) {
	list, found := actions(t, plan.Request{}, app.CoordinatorPath, "current(-1)", "current(coord:hoursInDay(0) == 23 ? 0 : 1)",
		`"UTC"`, `"CST"`, "2024-03-09T10", "2024-03-10T10")
	assert.Len(t, list, 1)
	assert.ErrorContains(t, found.Err(), "action 2 of daily: the start-instance is later")
}

func TestBundleGoesOnPastAFaultyEntry(t *testing.T) {
	list, found := actions(t, plan.Request{From: "2024-03-11"}, app.BundlePath)
	require.Len(t, list, 1)
	assert.Equal(t, "south", list[0].Coordinator)
	assert.Equal(t, []string{"/south/12"}, list[0].Outputs["next"])
	assert.ErrorContains(t, found.Err(), "bundle.xml:2:36: ")
}

func BenchmarkAYearOfHours(b *testing.B) {
	for b.Loop() {
		found, err := run(b, plan.Request{}, app.CoordinatorPath, plan.JSON(io.Discard), "days(1)", "hours(1)", "2024-03-12", "2025-03-09")
		require.NoError(b, err)
		require.NoError(b, found.Err())
	}
}
