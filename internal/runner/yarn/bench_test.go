//go:build hadoop

package yarn

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/launch"
	"howdah/internal/runner"
	"howdah/internal/runner/runnertest"
)

// BenchmarkShell times attempts from Submit to the Poll that follows their hint.
func BenchmarkShell(b *testing.B) {
	for _, width := range []int{1, 12} {
		b.Run(fmt.Sprint(width, " at once"), func(b *testing.B) {
			cluster, hints := newBed(b), make(chan string, width)
			cluster.config.Hint = func(jobID string) { hints <- jobID }
			r, spec, number := cluster.runner(), script("echo hello"), 0
			spec.Children = launch.Children{Tag: newTag()}
			round := func() {
				number++
				var submitters sync.WaitGroup
				attempts := make([]runner.Attempt, width)
				for i := range attempts {
					attempts[i] = runnertest.Attempt(fmt.Sprint(number, "-", i))
					submitters.Go(func() {
						_, err := r.Submit(b.Context(), attempts[i], spec)
						assert.NoError(b, err)
					})
				}
				submitters.Wait()
				for range attempts {
					<-hints
				}
				for _, attempt := range attempts {
					status, err := r.Poll(b.Context(), attempt)
					require.NoError(b, err)
					require.True(b, status.Result.Succeeded())
				}
			}
			round() // The launcher is uploaded and cached.
			for b.Loop() {
				round()
			}
		})
	}
}
