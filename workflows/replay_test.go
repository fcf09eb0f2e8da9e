package workflows_test

import (
	"compress/gzip"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"howdah/workflows"
)

// The histories in testdata are those of jobs that a release may have left running. Never change or remove one: if it
// stops replaying, put the change to the workflow code behind workflow.GetVersion. To add some: go test ./worker -record

func readHistory(t *testing.T, name string) *historypb.History {
	file, err := os.Open(name)
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	unpacked, err := gzip.NewReader(file)
	require.NoError(t, err)
	history, err := client.HistoryFromJSON(unpacked, client.HistoryJSONOptions{})
	require.NoError(t, err)
	return history
}

func replay(history *historypb.History) error {
	replayer := worker.NewWorkflowReplayer()
	workflows.Register(replayer)
	return replayer.ReplayWorkflowHistory(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), history)
}

func TestRecordedHistoriesReplay(t *testing.T) {
	files, err := filepath.Glob("testdata/*.json.gz")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { assert.NoError(t, replay(readHistory(t, file))) })
	}
}

func TestAHistoryOfOtherCodeDoesNotReplay(t *testing.T) {
	history := readHistory(t, "testdata/job-pipeline-1.json.gz")
	first := slices.IndexFunc(history.Events, func(e *historypb.HistoryEvent) bool { return e.GetActivityTaskScheduledEventAttributes() != nil })
	history.Events[first].GetActivityTaskScheduledEventAttributes().ActivityType.Name = "Other"
	assert.ErrorContains(t, replay(history), "TMPRL1100")
}
