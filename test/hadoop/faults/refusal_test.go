//go:build hadoop

package faults

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/internal/wire"
	"howdah/test/hadoop/bed"
)

func assertFault(t *testing.T, action wire.Action, code, cause string) {
	t.Helper()
	assert.Equal(t, code, bed.Text(action.ErrorCode))
	assert.Contains(t, bed.Text(action.ErrorMessage), cause)
}

func TestAFaultSuspendsTheJobUntilItIsMended(t *testing.T) {
	b := bed.New(t, "")
	line := newRelay(t, b.Cluster.ResourceManager)
	chmod := func(mode fs.FileMode) { require.NoError(t, b.HDFS.Chmod(t.Context(), b.Home, mode)) }
	admin := func(args ...string) {
		b.Cluster.Run(t, append(append([]string{"dfsadmin"}, args...), b.Home.Name())...)
	}
	for _, c := range []struct {
		code, cause string
		harm, mend  func()
	}{
		{"JA002", "Permission denied: user=" + b.User, func() { chmod(0o755) }, func() { chmod(0o777) }},
		{"JA004", "quota", func() { admin("-setSpaceQuota", "1") }, func() { admin("-clrSpaceQuota") }},
		{"JA006", line.address, func() { line.down.Store(true) }, func() { line.down.Store(false) }},
	} {
		c.harm()
		j := b.Launch(bed.Once, "resourceManager="+line.address)
		assertFault(t, j.AwaitSuspension(), c.code, c.cause)
		assert.Empty(t, j.Runs())
		c.mend()
		j.Command(job.Resume)
		j.RequireOneSuccess()
	}
}

func TestAClusterThatCannotTakeTheActionIsNamed(t *testing.T) {
	b := bed.New(t, "")
	closed := newRelay(t, b.Cluster.ResourceManager)
	closed.down.Store(true)
	for _, c := range []struct{ property, code, cause string }{
		{"nameNode=hdfs://" + closed.address, "JA006", closed.address},
		{"memory=1000000", "JA009", "maximum allowed allocation"},
	} {
		j := b.Launch(bed.Once, c.property)
		assertFault(t, j.AwaitSuspension(), c.code, c.cause)
		// Nothing was submitted, so the kill needs no cluster.
		j.Command(job.Kill)
		b.Finish(j.ID)
	}
	for _, c := range []struct{ property, code, cause string }{
		{"queue=nowhere", "HW040", "unknown queue: nowhere"},
		{"nameNode=file:///", "HW041", "<name-node>"},
	} {
		_, actions := b.Finish(b.Launch(bed.Once, c.property).ID)
		assert.Equal(t, job.ActionError, actions["a0"].Status)
		assertFault(t, actions["a0"], c.code, c.cause)
	}
}
