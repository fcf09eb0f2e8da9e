package action

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/filesystem"
	"howdah/internal/job"
	"howdah/internal/launch"
	"howdah/internal/runner"
)

func TestARunnersAddressNamesBothHalvesOfTheCluster(t *testing.T) {
	nameNode, err := filesystem.ParsePath("hdfs://nn:8020/user/a b")
	require.NoError(t, err)
	for _, manager := range []string{"rm:8032", "logical", "ssh://host", "odd name"} {
		resourceManager, root, ok := OnYARN(RunnerAddress(manager, nameNode))
		assert.Equal(t, []any{manager, nameNode.Root(), true}, []any{resourceManager, root, ok})
	}
	for _, manager := range []string{"", "local"} {
		assert.Equal(t, LocalRunner, RunnerAddress(manager, nameNode))
	}
}

func TestAFaultInReadingHasOoziesClass(t *testing.T) {
	for cause, want := range map[error]job.Failure{
		filesystem.ErrUnknownHost: {Class: job.ClassTransient, Code: "JA001"},
		filesystem.ErrQuota:       {Class: job.ClassNonTransient, Code: "JA004"},
		filesystem.ErrSafeMode:    {Class: job.ClassNonTransient, Code: "JA005"},
		filesystem.ErrUnreachable: {Class: job.ClassTransient, Code: "JA006"},
		fs.ErrNotExist:            {Class: job.ClassError, Code: "JA008"},
		fs.ErrPermission:          {Class: job.ClassTransient, Code: "JA009"},
	} {
		want.Message = "reading: " + cause.Error()
		assert.Equal(t, &want, fileFailure(t.Context(), "reading", cause))
	}
	assert.Equal(t, "JA001", ClusterFailure(&runner.Fault{Kind: runner.UnknownHost, Err: errors.New("rm")}).Code)
}

func TestTheEndsThatOnlyAClusterHas(t *testing.T) {
	for cause, want := range map[launch.Cause]job.Failure{
		launch.Withdrawn: {Class: job.ClassTransient, Code: "JA009", Message: "why"},
		launch.JobFailed: {Class: job.ClassError, Message: "why"},
	} {
		result := launch.Failed(cause, errors.New("why"))
		outcome := Launch{}.Outcome(runner.Status{State: runner.Ended, Result: &result, ChildIDs: []string{"job_1_1", "job_1_2"}})
		assert.Equal(t, &want, outcome.Failure)
		assert.Equal(t, map[string]string{"hadoopJobs": "job_1_1,job_1_2"}, job.Action{External: outcome.External}.ActionData())
	}
}
