//go:build long

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/test/harness"
)

func TestAChainOfTenThousandInEightMegabytes(t *testing.T) {
	const length = 10_000
	padding := "<configuration><property><name>note</name><value>" + strings.Repeat("x", 680) + "</value></property></configuration>"
	definition := harness.Chain(length, func(i int) string { return fmt.Sprintf(`<fs>%s<mkdir path="${dir}/data/%d"/></fs>`, padding, i) })
	require.Greater(t, len(definition), 8<<20)
	root := harness.Files(t, map[string]string{"workflow.xml": definition})

	output, err := harness.Howdah(t, t.TempDir(), "run", root, "-D", "dir="+root).CombinedOutput()
	require.NoError(t, err, "%s", output[max(0, len(output)-2000):])
	assert.Equal(t, length, strings.Count(string(output), "\nOK "))
	made, err := os.ReadDir(filepath.Join(root, "data"))
	require.NoError(t, err)
	assert.Len(t, made, length)
}

func TestAForkOfTwoThousandScripts(t *testing.T) {
	const width = 2000
	root := harness.Files(t, map[string]string{
		"workflow.xml": harness.Fork(width, func(i int) string { return harness.Sh(fmt.Sprintf("echo %d >> ${dir}/ran", i)) }),
	})
	output, err := harness.Howdah(t, t.TempDir(), "run", root, "-D", "dir="+root).CombinedOutput()
	require.NoError(t, err, "%s", output[max(0, len(output)-2000):])
	ran := lines(t, filepath.Join(root, "ran"))
	assert.Len(t, ran, width)
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(ran))), width)
}

// Scripts that outlast Attempt's watch are all awaited by one activity, across continue-as-new.
func TestAWideForkOfWaitingScripts(t *testing.T) {
	const width = 1000
	s := harness.StartServer(t, "")
	root := harness.Files(t, map[string]string{"workflow.xml": harness.Fork(width, func(int) string { return gated })})
	id := s.Run(root)
	harness.Eventually(t, "the last action to be awaited", func() bool {
		_, actions := s.Info(id)
		return actions[fmt.Sprint("a", width-1)].ExternalID != nil
	})
	s.Kill()
	s.Start()
	require.NoError(t, os.WriteFile(filepath.Join(root, "gate"), nil, 0o644))
	info, _ := s.Finish(id)
	assert.Equal(t, job.Succeeded, info.Status)
	assert.Len(t, lines(t, filepath.Join(root, "ran")), width)
}

func TestCommandsReachALongChain(t *testing.T) {
	s := harness.StartServer(t, "")
	root := harness.Files(t, map[string]string{"workflow.xml": harness.Chain(10_000, func(int) string { return "<fs/>" })})
	id := s.Run(root)
	assert.Equal(t, job.Effect{Status: job.Suspended, Changed: true}, command(t, s, id, job.Suspend))
	assert.Equal(t, job.Effect{Status: job.Running, Changed: true}, command(t, s, id, job.Resume))
	assert.Equal(t, job.Effect{Status: job.Killed, Changed: true}, command(t, s, id, job.Kill))
	_, actions := s.Finish(id)
	assert.NotContains(t, actions, "end")
}
