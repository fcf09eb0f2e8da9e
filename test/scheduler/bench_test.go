package scheduler

import (
	"flag"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"howdah/internal/job"
	"howdah/internal/wire"
	"howdah/test/harness"
)

// Each benchmark is one run, which reports its own figures: use -benchtime 1x and -timeout 0.
var scale = flag.Float64("scale", 1, "the share of each benchmark's full size to run")

func scaled(full int) int { return max(1, int(float64(full)**scale)) }

var oneFSAction = harness.Chain(1, func(int) string { return `<fs><mkdir path="${root}/made"/></fs>` })

func fiveMinutely(actions int) schedule {
	return schedule{frequency: "5", zone: "UTC", start: epoch, end: epoch.Add(time.Duration(actions) * 5 * time.Minute)}
}

// usage returns the server's processor time so far, and its resident memory in bytes.
func (s server) usage() (cpu time.Duration, resident float64) {
	output, err := exec.Command("ps", "-o", "time=,rss=", "-p", strconv.Itoa(s.PID())).Output()
	require.NoError(s.t, err)
	fields := strings.Fields(string(output))
	for part := range strings.SplitSeq(fields[0], ":") {
		seconds, err := strconv.ParseFloat(part, 64)
		require.NoError(s.t, err)
		cpu = cpu*60 + time.Duration(seconds*float64(time.Second))
	}
	kilobytes, err := strconv.ParseFloat(fields[1], 64)
	require.NoError(s.t, err)
	return cpu, kilobytes * 1024
}

// succeeded returns once that many actions have, and asks seldom enough to cost nothing.
func (s server) succeeded(id job.ID, count int) time.Time {
	for ; ; time.Sleep(20 * time.Millisecond) {
		summary, err := s.Summary(s.t.Context(), id)
		require.NoError(s.t, err)
		if summary.Counts[job.Succeeded] >= count {
			return time.Now()
		}
		require.False(s.t, summary.Stopped, "%+v", summary)
	}
}

func BenchmarkCatchUp(b *testing.B) {
	for _, concurrency := range []int{1, 10} {
		b.Run(fmt.Sprint(concurrency, "-at-a-time"), func(b *testing.B) {
			count := scaled(1000)
			s, plan := start(b, ""), fiveMinutely(count)
			plan.controls = fmt.Sprintf("<concurrency>%d</concurrency>", concurrency)
			root, began := plan.files(b, oneFSAction), time.Now()
			b.ReportMetric(float64(count)/s.succeeded(s.submit(root), count).Sub(began).Seconds(), "jobs/s")
			cpu, _ := s.usage()
			b.ReportMetric(float64(cpu.Milliseconds())/float64(count), "cpu-ms/job")
		})
	}
}

// BenchmarkHundredThousandthAction times the first and last hundredths of a five-minute coordinator's actions. It moves the
// end as it goes, so that both have the same backlog.
func BenchmarkHundredThousandthAction(b *testing.B) {
	const parts = 100
	s, each := start(b, ""), scaled(100_000/parts)
	plan := fiveMinutely(each)
	plan.output = "out/${YEAR}${MONTH}${DAY}${HOUR}${MINUTE}"
	began := time.Now()
	id := s.submit(plan.files(b, oneFSAction))
	var costs []float64
	for part := 1; part <= parts; part++ {
		ended := s.succeeded(id, part*each)
		costs, began = append(costs, ended.Sub(began).Seconds()*1000/float64(each)), ended
		if part < parts {
			s.put(id, "action", "change", "value", "endtime="+fiveMinutely((part+1)*each).end.Format(dateLayout))
		}
	}
	b.ReportMetric(costs[0], "first-ms/action")
	b.ReportMetric(costs[parts-1], "last-ms/action")
	b.ReportMetric(slices.Max(costs), "worst-ms/action")
}

func BenchmarkCoordinatorsDueAtOnce(b *testing.B) {
	s, count := start(b, ""), scaled(1700)
	// That leaves time to submit them all, and for their Schedules to be made.
	due := time.Now().UTC().Add(time.Duration(count)*80*time.Millisecond + time.Minute).Truncate(time.Minute)
	root := schedule{frequency: "60", zone: "UTC", start: due, end: due.AddDate(1, 0, 0)}.files(b, oneFSAction)
	for range count {
		s.submit(root)
	}
	require.True(b, time.Now().Before(due), "the submissions took too long")
	time.Sleep(time.Until(due))
	for started := (wire.Workflows{}); started.Total < count; time.Sleep(100 * time.Millisecond) {
		require.NoError(b, s.try(http.MethodGet, "v2/jobs", &started, "len", "1"))
	}
	b.ReportMetric(time.Since(due).Seconds(), "s-to-start-all")
	_, resident := s.usage()
	b.ReportMetric(resident/1e6, "MB")
}

func BenchmarkWaitingActionsIdle(b *testing.B) {
	const each, idleFor = 100, time.Minute
	s, plan := start(b, ""), fiveMinutely(each)
	plan.controls, plan.input = fmt.Sprintf("<throttle>%d</throttle>", each), "in/${which}/${DAY}${HOUR}${MINUTE}"
	root, count := plan.files(b, oneFSAction), scaled(20_000/each)
	for i := range count {
		s.submit(root, fmt.Sprint("which=", i))
	}
	for announced := (wire.Announced{}); announced.Waiting < count*each; time.Sleep(time.Second) {
		require.NoError(b, s.try(http.MethodPost, "v2/data", &announced, "uri", "file://"+root))
	}
	before, _ := s.usage()
	time.Sleep(idleFor)
	after, resident := s.usage()
	b.ReportMetric(100*(after-before).Seconds()/idleFor.Seconds(), "%-of-a-core")
	b.ReportMetric(resident/1e6, "MB")
}
