package scheduler

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"howdah/internal/job"
	"howdah/internal/wire"
)

func TestKillsDuringCatchUpRunEachNominalTimeOnce(t *testing.T) {
	t.Parallel()
	const days, kills = 45, 3
	plan := daily(days)
	plan.controls, plan.input = "<concurrency>3</concurrency>", "in"
	root := plan.files(t, logsItself)
	write(t, root, "in/_SUCCESS", "")
	s := start(t, "")
	id := s.submit(root)
	random, done := rand.New(rand.NewPCG(6, 1)), 0
	for range kills {
		goal := min(done+random.IntN(days/kills), days)
		done = s.await(id, "some progress", func(now wire.Summary) bool { return now.Counts[job.Succeeded] >= goal }).Counts[job.Succeeded]
		time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
		s.Kill()
		s.Start()
	}
	assert.Equal(t, job.Succeeded, s.finish(id).Status)
	s.requireEachOnce(root, id, epoch, 24*time.Hour, days)
}
