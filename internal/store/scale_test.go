package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"howdah/internal/job"
)

const manyJobs = 1_000_000

const firstNumber = 10_000_000

// fill stores jobs of one action each. One name of 2,000 has a seventh of them, and one user of 50 a third.
// The newest 60 run, and of the others one in 13 has failed and one in 101 was killed.
func fill(b *testing.B, s *Store, jobs int) {
	sealed, err := s.seal(struct{}{})
	require.NoError(b, err)
	exec := func(query string, args ...any) {
		_, err := s.writer.Exec(s.writer.Rebind(query), args...)
		require.NoError(b, err)
	}
	sqlite := s.writer.DriverName() == "sqlite"
	if sqlite {
		exec(`PRAGMA cache_size = -200000`)
	}
	exec(fmt.Sprintf(`WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < %d)
		INSERT INTO workflow_jobs (id, run, app_name, app_path, user_name, group_name, external_id, parent_id, status, stage, created, started, modified)
		SELECT (%d + n) || '-240101120000123-oozie-oozi-W', 0,
			CASE WHEN n %% 7 = 0 THEN 'busy' ELSE 'app' || (n %% 1999) END, 'hdfs://cluster/apps/sales',
			CASE WHEN n %% 3 = 0 THEN 'etl' ELSE 'user' || (n %% 1999 %% 49) END, '', '', '',
			CASE WHEN n >= %[1]d - 60 THEN 'RUNNING' WHEN n %% 13 = 0 THEN 'FAILED' WHEN n %% 101 = 0 THEN 'KILLED' ELSE 'SUCCEEDED' END,
			'idle', 1700000000000000 + n, 1700000000000000 + n, 1700000000000000 + n FROM numbers`, jobs, firstNumber))
	exec(`INSERT INTO workflow_runs SELECT id, 0, 'hash', ? FROM workflow_jobs ORDER BY id`, sealed)
	exec(`INSERT INTO workflow_actions SELECT id, 'step', 0, 0, 'OK', 0, 0, ? FROM workflow_jobs ORDER BY id`, sealed)
	exec(`INSERT INTO workflow_tallies ` + recount)
	if sqlite {
		exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
	} else {
		// PostgreSQL does this by itself as tables grow. SQLite does not.
		exec(`ANALYZE`)
	}
}

// BenchmarkManyJobs compares the median cost of reads with 1,000 jobs stored and with 1,000,000.
func BenchmarkManyJobs(b *testing.B) {
	for name, create := range databases {
		b.Run(name, func(b *testing.B) {
			sizes := [2]int{1000, manyJobs}
			var stores [2]*Store
			for i, jobs := range sizes {
				s, err := create(b)(testKey)
				require.NoError(b, err)
				b.Cleanup(func() { require.NoError(b, s.Close()) })
				fill(b, s, jobs)
				stores[i] = s
			}
			compare := func(name string, read func(s *Store, jobs int) error) {
				b.Run(name, func(b *testing.B) {
					var times [2][]float64
					for b.Loop() {
						for i, s := range stores {
							began := time.Now()
							require.NoError(b, read(s, sizes[i]))
							times[i] = append(times[i], time.Since(began).Seconds()*1e6)
						}
					}
					slices.Sort(times[0])
					slices.Sort(times[1])
					few, many := times[0][b.N/2], times[1][b.N/2]
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(few, "µs/few")
					b.ReportMetric(many, "µs/many")
					b.ReportMetric(many/few, "many/few")
				})
			}
			compare("info", func(s *Store, jobs int) error {
				id := job.ID(fmt.Sprint(firstNumber+rand.IntN(jobs), "-240101120000123-oozie-oozi-W"))
				w, err := s.Workflow(b.Context(), id)
				_, setupErr := s.Setup(b.Context(), w.RunKey)
				_, actionsErr := s.Actions(b.Context(), id, Everything)
				return errors.Join(err, setupErr, actionsErr)
			})
			list := func(name string, filter Filter) {
				compare(name, func(s *Store, _ int) error {
					jobs, total, err := s.Workflows(b.Context(), filter, Page{Limit: 50})
					if err == nil && (total == 0 || len(jobs) != min(total, 50)) {
						err = fmt.Errorf("%d jobs of %d", len(jobs), total)
					}
					return err
				})
			}
			busy, etl := []string{"busy"}, []string{"etl"}
			list("none", Filter{})
			list("status", Filter{Statuses: []string{"SUCCEEDED"}})
			list("active", Filter{Statuses: []string{"PREP", "RUNNING", "SUSPENDED"}})
			list("ended-badly", Filter{Statuses: []string{"FAILED", "KILLED"}})
			list("user", Filter{Users: etl})
			list("name", Filter{Names: busy})
			list("rare-name", Filter{Names: []string{"app5"}})
			list("status+name", Filter{Names: busy, Statuses: []string{"SUCCEEDED"}})
			list("rare-status+name", Filter{Names: busy, Statuses: []string{"RUNNING"}})
			list("status+user", Filter{Users: etl, Statuses: []string{"FAILED"}})
			list("active+user", Filter{Users: etl, Statuses: []string{"PREP", "RUNNING", "SUSPENDED"}})
			list("name+user", Filter{Names: busy, Users: etl})
		})
	}
}

// BenchmarkJob is the store's part of a job with no actions: the writes that its indexes and tallies weigh on most.
func BenchmarkJob(b *testing.B) {
	for name, create := range databases {
		b.Run(name, func(b *testing.B) {
			s, err := create(b)(testKey)
			require.NoError(b, err)
			for i := 0; b.Loop(); i++ {
				p := Progress{RunKey: job.RunKey{ID: job.ID(fmt.Sprint(i))}, Execution: "e", Status: job.Running}
				_, createErr := s.CreateWorkflow(b.Context(), runOf(job.Workflow{RunKey: p.RunKey, AppName: "app", User: "etl", Status: job.Running}))
				_, advanceErr := s.Advance(b.Context(), p, 1)
				p.Status = job.Succeeded
				_, err := s.End(b.Context(), p, true)
				require.NoError(b, errors.Join(createErr, advanceErr, err))
			}
			require.NoError(b, s.Close())
		})
	}
}
