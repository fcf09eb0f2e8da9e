package e2e

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/test/harness"
)

var crashTrials = flag.Int("crash-trials", 6, "how many seeded trials of kill -9 to run")

func note(name string) string {
	return harness.Sh("echo " + name + " >> ${dir}/ran; sleep 0.02; echo name=" + name)
}

// crashApp would notice any step that is lost or done twice. Each script notes that it ran. The fs actions would fail,
// or destroy the data, if done again. The decision would go the other way if it were evaluated after the move.
var crashApp = map[string]string{
	"data/staging/part": "the only copy",
	"data/live/stale":   "",
	"app/workflow.xml": harness.Workflow("first",
		harness.Action("first", note("first"), "staged"),
		`<decision name="staged"><switch><case to="publish">${fs:exists(concat(dir, '/data/staging'))}</case><default to="fail"/></switch></decision>`,
		harness.Action("publish", `<fs><delete path="${dir}/data/live"/><move source="${dir}/data/staging" target="${dir}/data/live"/>
			<touchz path="${dir}/data/live/_SUCCESS"/></fs>`, "fork"),
		`<fork name="fork"><path start="left"/><path start="right"/><path start="call"/></fork>`,
		harness.Action("left", note("left"), "mark"),
		harness.Action("mark", `<fs><mkdir path="${dir}/data/m"/><move source="${dir}/data/m" target="${dir}/data/${wf:actionData('left')['name']}"/></fs>`, "join"),
		harness.Action("right", note("right"), "join"),
		harness.Action("call", `<sub-workflow><app-path>${dir}/child</app-path><propagate-configuration/></sub-workflow>`, "join"),
		`<join name="join" to="archive"/>`,
		harness.Action("archive", `<fs><move source="${dir}/data/live" target="${dir}/data/archive"/></fs>`, "last"),
		harness.Action("last", note("last"), "end")),
	"child/workflow.xml": harness.Workflow("inner", harness.Action("inner", note("inner"), "end")),
}

// startRun returns once `howdah run` has printed the job's id.
func startRun(t *testing.T, state string, args ...string) (id string, kill func(), wait func() error) {
	cmd := harness.Howdah(t, state, append([]string{"run"}, args...)...)
	stderr := new(harness.Buffer)
	cmd.Stderr = stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err, "%s", stderr)
	return strings.TrimSpace(strings.TrimPrefix(line, "job:")), func() { _ = cmd.Process.Kill(); _ = cmd.Wait() }, cmd.Wait
}

func TestAResumedRunDoesEachActionOnce(t *testing.T) {
	// Kills are spread over the time that the job takes on this machine.
	root := harness.Files(t, crashApp)
	_, _, wait := startRun(t, filepath.Join(root, "state"), filepath.Join(root, "app"), "-D", "dir="+root)
	began := time.Now()
	require.NoError(t, wait())
	span := time.Since(began)

	for seed := range uint64(*crashTrials) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, root := rand.New(rand.NewPCG(seed, 0)), harness.Files(t, crashApp)
			state, args := filepath.Join(root, "state"), []string{filepath.Join(root, "app"), "-D", "dir=" + root}
			// In some trials the resumed run is killed too.
			for range 1 + random.IntN(3)/2 {
				id, kill, _ := startRun(t, state, args...)
				time.Sleep(time.Duration(random.Float64() * float64(span)))
				kill()
				args = []string{"--resume", id}
			}
			output, err := harness.Howdah(t, state, append([]string{"run"}, args...)...).CombinedOutput()
			require.NoError(t, err, "%s", output)

			assert.ElementsMatch(t, []string{"first", "left", "right", "inner", "last"}, lines(t, filepath.Join(root, "ran")))
			part, err := os.ReadFile(filepath.Join(root, "data/archive/part"))
			require.NoError(t, err)
			assert.Equal(t, "the only copy", string(part))
			left, err := filepath.Glob(filepath.Join(root, "data/*"))
			require.NoError(t, err)
			assert.Equal(t, []string{filepath.Join(root, "data/archive"), filepath.Join(root, "data/left")}, left)
			assert.FileExists(t, filepath.Join(root, "data/archive/_SUCCESS"))
		})
	}
}
