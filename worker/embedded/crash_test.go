package embedded

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
)

const childDirVariable = "EMBEDDED_TEST_CHILD_DIR"

func TestMain(m *testing.M) {
	if dir := os.Getenv(childDirVariable); dir != "" {
		if err := runChild(dir); err != nil {
			log.Fatal(err)
		}
		return
	}
	m.Run()
}

// runChild starts a server and a workflow, with no worker, and waits to be killed.
func runChild(dir string) error {
	ctx := context.Background()
	fmt.Println("starting")
	s, err := Start(ctx, Config{Dir: dir})
	if err != nil {
		return err
	}
	c, err := client.Dial(s.ClientOptions())
	if err != nil {
		return err
	}
	if _, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: "survivor", TaskQueue: queue}, echoWorkflow, "alive"); err != nil {
		return err
	}
	fmt.Println("acknowledged")
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// killChild runs a child until it prints line, and kills it after delay.
func killChild(t *testing.T, dir, line string, delay time.Duration) {
	executable, err := os.Executable()
	require.NoError(t, err)
	child := exec.CommandContext(t.Context(), executable)
	child.Env = append(os.Environ(), childDirVariable+"="+dir)
	var stderr bytes.Buffer
	child.Stderr = &stderr
	_, err = child.StdinPipe()
	require.NoError(t, err)
	stdout, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if lines.Text() == line {
			break
		}
	}
	time.Sleep(delay)
	require.NoError(t, child.Process.Kill())
	assert.EqualError(t, child.Wait(), "signal: killed")
	assert.Empty(t, stderr.String())
}

func TestFolderOpensAfterAKillDuringTheFirstStart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 12 {
		// Each trial takes its moment from another part of the start, which lasts some 50 ms.
		delay := time.Duration((float64(trial) + random.Float64()) * float64(4*time.Millisecond))
		t.Run(strconv.Itoa(trial), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			killChild(t, dir, "starting", delay)
			killChild(t, dir, "acknowledged", 0)
		})
	}
}

func TestAcknowledgedWorkflowSurvivesAKill(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	killChild(t, dir, "acknowledged", 0)
	c := dial(t, start(t, Config{Dir: dir}).ClientOptions())
	startWorker(t, c, echoWorkflow)
	assert.Equal(t, "alive", result(t, c.GetWorkflow(t.Context(), "survivor", "")))
}
