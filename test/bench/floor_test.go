// Package bench compares Howdah with Temporal's own floor. Each benchmark reports a ratio within one run:
//
//	go test ./test/bench -bench . -benchtime 3x
package bench

import (
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"howdah/test/harness"
	"howdah/worker/embedded"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func nothing(context.Context) error { return nil }

func bareChain(ctx workflow.Context, length int) error {
	ctx = workflow.WithStartToCloseTimeout(ctx, time.Minute)
	for range length {
		if err := workflow.ExecuteActivity(ctx, nothing).Get(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

// startFloor starts workflows that are a chain of activities which do nothing. The floor has every advantage: Howdah's
// tuning of Temporal and its durability, eager starts and activities, and no codec, store or HTTP.
func startFloor(b *testing.B, length int) starter {
	server, err := embedded.Start(b.Context(), embedded.Config{Dir: b.TempDir(), Logger: slog.New(slog.DiscardHandler)})
	require.NoError(b, err)
	temporal, err := client.Dial(server.ClientOptions())
	require.NoError(b, err)
	w := worker.New(temporal, "floor", worker.Options{MaxConcurrentActivityTaskPollers: 8, MaxConcurrentWorkflowTaskPollers: 8})
	w.RegisterWorkflow(bareChain)
	w.RegisterActivity(nothing)
	require.NoError(b, w.Start())
	b.Cleanup(func() {
		w.Stop()
		temporal.Close()
		require.NoError(b, server.Stop())
	})
	return func() (func() error, error) {
		options := client.StartWorkflowOptions{ID: rand.Text(), TaskQueue: "floor", EnableEagerStart: true}
		run, err := temporal.ExecuteWorkflow(b.Context(), options, bareChain, length)
		return func() error { return run.Get(b.Context(), nil) }, err
	}
}
