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

// A starter starts one job, and returns a function that waits for it to succeed.
type starter func() (wait func() error, err error)

// startHowdah submits the workflow through the REST API, and polls its status as Oozie's clients do.
func startHowdah(b *testing.B, definition string) starter {
	s := harness.StartServer(b, "log-level: warn")
	root := "file://" + harness.Files(b, map[string]string{"workflow.xml": definition})
	return func() (func() error, error) {
		submitted, err := s.Submit(b.Context(), harness.Properties("root="+root, "oozie.wf.application.path="+root), true)
		return func() error {
			for ; ; time.Sleep(10 * time.Millisecond) {
				status, err := s.Status(b.Context(), submitted.ID)
				if err != nil || status == job.Succeeded {
					return err
				}
				if status.Ended() {
					return fmt.Errorf("%s ended %s", submitted.ID, status)
				}
			}
		}, err
	}
}

// burst starts that many jobs from eight threads, then waits for them all.
func burst(jobs int, start starter) func() error {
	return func() error {
		waits := make([]func() error, jobs)
		var group errgroup.Group
		group.SetLimit(8)
		for i := range waits {
			group.Go(func() (err error) {
				waits[i], err = start()
				return err
			})
		}
		err := group.Wait()
		for i := 0; i < jobs && err == nil; i++ {
			err = waits[i]()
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
	ours, theirs := race(b, burst(1, startHowdah(b, harness.Chain(length, step))), burst(1, startFloor(b, length)))
	b.ReportMetric(ours.Seconds()*1000/length, "ms/step")
	b.ReportMetric(theirs.Seconds()*1000/length, "floor-ms/step")
	b.ReportMetric(ours.Seconds()/theirs.Seconds(), "cost/floor")
}

func BenchmarkFSStep(b *testing.B)    { benchmarkStep(b, fsStep) }
func BenchmarkShellStep(b *testing.B) { benchmarkStep(b, shellStep) }

func BenchmarkJobsOfFourSteps(b *testing.B) {
	const jobs = 500
	ours, theirs := race(b, burst(jobs, startHowdah(b, harness.Chain(4, fsStep))), burst(jobs, startFloor(b, 4)))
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
