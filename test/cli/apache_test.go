//go:build hadoop

package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/test/harness"
	"howdah/test/testbed"
)

// localZone is both command lines' own, and is not GMT, so that it shows where Oozie uses it.
const localZone = "America/Sao_Paulo"

// result is what a command line did.
type result struct {
	stdout, stderr string
	status         int
}

// rig is an Apache Oozie of the test's own, with both command lines.
type rig struct {
	testbed.Cluster
	url, stateDir string
	// root is an HDFS folder.
	root     string
	commands io.Writer
	results  *bufio.Reader
}

func newRig(t *testing.T) *rig {
	r := &rig{Cluster: testbed.Get(t), stateDir: t.TempDir()}
	r.root = r.NameNode + r.TempDir(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	require.NoError(t, listener.Close())
	r.url = "http://127.0.0.1:" + port + "/oozie"
	t.Setenv("TESTBED_OOZIE_PORT", port)
	t.Cleanup(func() {
		r.Run(t, "stop", "oozie")
		assert.NoError(t, os.RemoveAll(filepath.Join(r.Home, "oozie-"+port)))
	})
	r.Run(t, "start", "oozie", "tuned",
		"oozie.services.ext=org.apache.oozie.service.EventHandlerService,org.apache.oozie.sla.service.SLAService")
	t.Setenv("OOZIE_URL", r.url)
	t.Setenv("TZ", localZone)
	r.startApache(t)
	return r
}

// startApache keeps one JVM for all of Apache's commands.
func (r *rig) startApache(t *testing.T) {
	classes := t.TempDir()
	classPath := strings.Join([]string{classes, r.Home + "/oozie/lib/*", r.Home + "/oozie/hadoop/*"}, ":")
	output, err := exec.Command(r.JavaHome+"/bin/javac", "-proc:none", "-cp", classPath, "-d", classes, "testdata/Commands.java").CombinedOutput()
	require.NoError(t, err, "%s", output)
	java := exec.Command(r.JavaHome+"/bin/java", "-XX:TieredStopAtLevel=1", "-cp", classPath, "Commands")
	stdin, err := java.StdinPipe()
	require.NoError(t, err)
	stdout, err := java.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, java.Start())
	t.Cleanup(func() {
		assert.NoError(t, stdin.Close())
		assert.NoError(t, java.Wait())
	})
	r.commands, r.results = stdin, bufio.NewReader(stdout)
}

func (r *rig) apache(t *testing.T, args ...string) result {
	t.Helper()
	_, err := fmt.Fprintln(r.commands, strings.Join(args, "\x00"))
	require.NoError(t, err)
	line, err := r.results.ReadBytes('\n')
	require.NoError(t, err)
	var reply struct {
		Stdout, Stderr string
		Status         int
	}
	require.NoError(t, json.Unmarshal(line, &reply))
	return result{reply.Stdout, reply.Stderr, reply.Status}
}

func (r *rig) howdah(t *testing.T, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := harness.Howdah(t, r.stateDir, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		require.IsType(t, &exec.ExitError{}, err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// must runs one of Howdah's commands, which has to succeed, and returns its output.
func (r *rig) must(t *testing.T, args ...string) string {
	t.Helper()
	got := r.howdah(t, args...)
	require.Zero(t, got.status, "%v: %s", args, got.stderr)
	return got.stdout
}

// submit returns the id of a job.
func (r *rig) submit(t *testing.T, args ...string) string {
	t.Helper()
	return idIn(t, r.must(t, args...))
}

func idIn(t *testing.T, output string) string {
	t.Helper()
	require.Regexp(t, `^job: \S+-[WCB]\n$`, output)
	return strings.Fields(output)[1]
}

func (r *rig) await(t *testing.T, id, status string) {
	t.Helper()
	harness.Eventually(t, id+" is "+status, func() bool {
		var reply struct{ Status string }
		got := r.howdah(t, "job", "-info", id, "--json")
		return json.Unmarshal([]byte(got.stdout), &reply) == nil && reply.Status == status
	})
}

// same requires each command to succeed and print the same with both command lines. Oozie goes on touching a job's
// times for a while, so a command is compared once Apache's has printed the same before and after Howdah's.
func (r *rig) same(t *testing.T, commands ...string) {
	t.Helper()
	for _, command := range commands {
		args := strings.Fields(command)
		var want, got result
		for range 50 {
			want, got = r.apache(t, args...), r.howdah(t, args...)
			if want.stdout == got.stdout || want.stdout == r.apache(t, args...).stdout {
				break
			}
		}
		require.Zero(t, want.status, "%s: %s", command, want.stderr)
		assert.Zero(t, got.status, "%s: %s", command, got.stderr)
		assert.Equal(t, want.stdout, got.stdout, command)
	}
}

// alike gives a command that changes a job to twins, one by each command line. JOB stands for the id. Oozie refuses
// some commands while the last is still pending, which no reply shows, so each is repeated until it is taken.
func (r *rig) alike(t *testing.T, twins [2]string, command string) {
	t.Helper()
	var outputs [2]string
	for i, run := range []func(*testing.T, ...string) result{r.apache, r.howdah} {
		var got result
		harness.Eventually(t, command+" is taken", func() bool {
			got = run(t, strings.Fields(strings.ReplaceAll(command, "JOB", twins[i]))...)
			return !strings.Contains(got.stderr, "pending")
		})
		require.Zero(t, got.status, "%s: %s", command, got.stderr)
		outputs[i] = strings.ReplaceAll(got.stdout, twins[i], "JOB")
	}
	assert.Equal(t, outputs[0], outputs[1], command)
}
