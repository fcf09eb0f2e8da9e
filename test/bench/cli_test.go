package bench

import (
	"testing"

	"github.com/stretchr/testify/require"

	"howdah/test/harness"
)

// BenchmarkJobInfoCommand times `howdah job -info` from start to exit.
func BenchmarkJobInfoCommand(b *testing.B) {
	s := harness.StartServer(b, "log-level: warn")
	id := s.Run(harness.Files(b, map[string]string{"workflow.xml": harness.Chain(4, fsStep)}))
	s.Finish(id)
	for b.Loop() {
		output, err := harness.Howdah(b, s.StateDir, "job", "-oozie", s.URL, "-info", string(id)).CombinedOutput()
		require.NoError(b, err, "%s", output)
		require.Contains(b, string(output), "SUCCEEDED")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/command")
}
