package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"howdah/internal/job"
	"howdah/test/harness"
)

// Every fs step makes a new folder, and so pays for a durable change on disk.
func fsStep(i int) string {
	return fmt.Sprintf(`<fs><mkdir path="${root}/data/${wf:id()}-%d"/></fs>`, i)
}

func shellStep(int) string {
	return `<shell xmlns="uri:oozie:shell-action:1.0"><exec>echo</exec><argument>a=b</argument><capture-output/></shell>`
}

// submitter returns a function that submits the workflow through the REST API, and waits for it to succeed.
func submitter(b *testing.B, definition string) func() error {
	s := harness.StartServer(b, "log-level: warn")
	root := "file://" + harness.Files(b, map[string]string{"workflow.xml": definition})
	return func() error {
		submitted, err := s.Submit(b.Context(), harness.Properties("root="+root, "oozie.wf.application.path="+root), true)
		for since := int64(-1); err == nil; time.Sleep(10 * time.Millisecond) {
			progress, err := s.Progress(b.Context(), submitted.ID, since, false)
			if err != nil || progress.Status == job.Succeeded {
				return err
			}
			if since = progress.Version; progress.Status.Ended() {
				return fmt.Errorf("%s ended %s", submitted.ID, progress.Status)
			}
		}
		return err
	}
}

// race times the two in turn, after one round each to warm up, and returns the mean time of each.
func race(b *testing.B, howdah, floor func() error) (ours, theirs time.Duration) {
	timed := func(work func() error) time.Duration {
		began := time.Now()
		require.NoError(b, work())
		return time.Since(began)
	}
	timed(howdah)
	timed(floor)
	for b.Loop() {
		ours, theirs = ours+timed(howdah), theirs+timed(floor)
	}
	b.ReportMetric(0, "ns/op")
	return ours / time.Duration(b.N), theirs / time.Duration(b.N)
}

func benchmarkStep(b *testing.B, step func(int) string) {
	const length = 200
	floor := startFloor(b)
	ours, theirs := race(b, submitter(b, harness.Chain(length, step)), func() error { return floor(length) })
	b.ReportMetric(ours.Seconds()*1000/length, "ms/step")
	b.ReportMetric(theirs.Seconds()*1000/length, "floor-ms/step")
	b.ReportMetric(ours.Seconds()/theirs.Seconds(), "cost/floor")
}

func BenchmarkFSStep(b *testing.B)    { benchmarkStep(b, fsStep) }
func BenchmarkShellStep(b *testing.B) { benchmarkStep(b, shellStep) }

func BenchmarkJobsOfFourSteps(b *testing.B) {
	const jobs, atOnce = 300, 32
	burst := func(one func() error) func() error {
		return func() error {
			var group errgroup.Group
			group.SetLimit(atOnce)
			for range jobs {
				group.Go(one)
			}
			return group.Wait()
		}
	}
	floor := startFloor(b)
	ours, theirs := race(b, burst(submitter(b, harness.Chain(4, fsStep))), burst(func() error { return floor(4) }))
	b.ReportMetric(jobs/ours.Seconds(), "jobs/s")
	b.ReportMetric(jobs/theirs.Seconds(), "floor-jobs/s")
	b.ReportMetric(theirs.Seconds()/ours.Seconds(), "rate/floor")
}

// BenchmarkRun times `howdah run` from start to exit, in a new state folder each time.
func BenchmarkRun(b *testing.B) {
	for _, c := range []struct{ name, definition string }{
		{"one-fs", harness.Chain(1, fsStep)}, {"one-shell", harness.Chain(1, shellStep)},
		{"chain-10000-fs", harness.Chain(10_000, fsStep)}, {"fork-2000-shell", harness.Fork(2000, shellStep)},
	} {
		b.Run(c.name, func(b *testing.B) {
			root := harness.Files(b, map[string]string{"workflow.xml": c.definition})
			var peak float64
			for b.Loop() {
				run := harness.Howdah(b, b.TempDir(), "run", root, "-D", "root=file://"+root)
				require.NoError(b, run.Start())
				ended := make(chan error)
				go func() { ended <- run.Wait() }()
				for running := true; running; {
					select {
					case err := <-ended:
						require.NoError(b, err)
						running = false
					case <-time.After(2 * time.Millisecond):
						peak = max(peak, peakMB(run.Process.Pid))
					}
				}
			}
			b.ReportMetric(peak, "peak-MB")
		})
	}
}

// peakMB reads Linux's record of a live process. What wait() reports would include the memory of this one, from before exec.
func peakMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes * 1024 / 1e6
}
