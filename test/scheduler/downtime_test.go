//go:build long

package scheduler

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/test/harness"
)

// No nominal times are closer than a minute, so this takes four.
func TestAServerStoppedAcrossNominalTimesRunsEachOnce(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	first := time.Now().UTC().Add(10 * time.Second).Truncate(time.Minute).Add(time.Minute)
	root := schedule{frequency: "* * * * *", zone: "UTC", start: first, end: first.Add(4 * time.Minute)}.files(t, logsItself)
	id := s.submit(root)
	s.awaitAction(id, 1, job.Succeeded)
	clock, err := s.clock(id)
	require.NoError(t, err)
	require.Equal(t, "1", clock.Info.ActionCount, "it was the Schedule that woke the coordinator")

	s.Stop()
	time.Sleep(time.Until(first.Add(2*time.Minute + 15*time.Second)))
	s.Start()
	s.finish(id)
	s.requireEachOnce(root, id, first, time.Minute, 4)
	harness.Eventually(t, "the Schedule to be removed", func() bool { _, err := s.clock(id); return err != nil })
}
