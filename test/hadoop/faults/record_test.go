//go:build hadoop

package faults

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/test/hadoop/bed"
	"howdah/test/harness"
)

func get(t *testing.T, url string) (status int, body string) {
	response, err := http.Get(url)
	require.NoError(t, err)
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode, string(content)
}

func one(script string) string {
	return harness.Chain(1, func(int) string { return harness.Sh(script) })
}

func TestAFailureTellsWhereItsLogsAre(t *testing.T) {
	b := bed.New(t, "")
	j := b.Launch(one(`echo "fs is ${hadoop:conf(resourceManager, 'fs.defaultFS')}"; echo no luck >&2; exit 3`))
	_, actions := b.Finish(j.ID)
	assert.Equal(t, b.Cluster.ResourceManager, bed.Text(actions["a0"].TrackerURI))
	assert.Contains(t, bed.Text(actions["a0"].ConsoleURL), bed.Text(actions["a0"].ExternalID))

	why, err := b.Why(t.Context(), j.ID)
	require.NoError(t, err)
	require.Len(t, why.Faults, 1)
	assert.Contains(t, why.Faults[0].Message, "status 3")
	assert.Equal(t, "no luck\n", why.Faults[0].Stderr)
	_, stderr := get(t, why.Faults[0].Logs)
	assert.Contains(t, stderr, "no luck")
	_, stdout := get(t, why.Faults[0].Stdout)
	assert.Contains(t, stdout, "fs is "+b.Cluster.NameNode)
}

func TestTheLauncherStaysUnder30MB(t *testing.T) {
	b := bed.New(t, "")
	// What the script writes passes by the launcher, and must not gather in it.
	_, actions := b.Finish(b.Launch(one(`head -c 50000000 /dev/zero >&2; awk '/VmHWM/ {print "kB=" $2}' /proc/$PPID/status`)).ID)
	_, peak, _ := strings.Cut(bed.Text(actions["a0"].Data), "kB=")
	kB, err := strconv.Atoi(strings.TrimSpace(peak))
	require.NoError(t, err)
	t.Logf("the launcher's peak memory is %d kB", kB)
	assert.Less(t, kB, 30_000)
}

func TestAJobsFolderGoesOnceItHasStopped(t *testing.T) {
	b := bed.New(t, "")
	kept, running, ended := b.Launch(bed.Once, "oozie.action.keep.action.dir=true"), b.Launch(bed.Once), b.Launch(bed.Once)
	running.AwaitRun()
	kept.RequireOneSuccess()
	ended.RequireOneSuccess()
	b.Kill()
	b.Start()
	harness.Eventually(t, "a folder to go", func() bool { return len(b.Folders()) < 3 })
	assert.ElementsMatch(t, []string{string(kept.ID) + ".0", string(running.ID) + ".0"}, b.Folders())
	running.RequireOneSuccess()
}

func TestACallbackNeedsNoLoginAndIsNotBelieved(t *testing.T) {
	b := bed.New(t, "")
	j := b.Launch(bed.Once)
	j.AwaitRun()
	status, body := get(t, b.URL+"/callback?id="+j.ID.Action("a0")+"&status=FAILED")
	assert.Equal(t, http.StatusOK, status)
	assert.Empty(t, body)
	status, body = get(t, b.URL+"/callback?id="+j.ID.Action("a0"))
	assert.Equal(t, http.StatusBadRequest, status)
	assert.Contains(t, body, "E0402")
	j.RequireOneSuccess()
}

func TestRunNeedsNoConfiguration(t *testing.T) {
	b := bed.New(t, "")
	b.Kill()
	definition := strings.NewReplacer(">local<", ">"+b.Cluster.ResourceManager+"<", "file:///", b.Cluster.NameNode).Replace(one(`test -n "$CONTAINER_ID"`))
	dir := harness.Files(t, map[string]string{"workflow.xml": definition, "stubs.yaml": "expect: {status: SUCCEEDED}"})
	output, err := harness.Howdah(t, t.TempDir(), "run", dir, "-D", "user.name="+b.User).CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Contains(t, string(output), job.Succeeded)
	assert.Empty(t, b.Folders())

	output, err = harness.Howdah(t, t.TempDir(), "run", dir, "--stub", dir+"/stubs.yaml").CombinedOutput()
	assert.Error(t, err)
	assert.Contains(t, string(output), "stub the action")
}
