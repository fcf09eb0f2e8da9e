package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/protobuf/proto"

	"howdah/internal/codec"
	"howdah/internal/secret"
)

// The codec's tests that need a real Temporal are here, so that its own package need not link the server.

// flakyStore fails one call, the one numbered failAt.
type flakyStore struct {
	mu     sync.Mutex
	calls  int
	failAt int
	blobs  map[[2]string][]byte
}

func (s *flakyStore) use(do func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.calls++; s.calls == s.failAt {
		return errors.New("the store is down")
	}
	do()
	return nil
}

func (s *flakyStore) PutBlob(_ context.Context, owner, hash string, sealed []byte) error {
	return s.use(func() { s.blobs[[2]string{owner, hash}] = sealed })
}

func (s *flakyStore) Blob(_ context.Context, owner, hash string) (sealed []byte, err error) {
	err = s.use(func() { sealed = s.blobs[[2]string{owner, hash}] })
	return sealed, err
}

// relay passes its input through a local activity and an activity, and appends a signal.
func relay(ctx workflow.Context, text string) (string, error) {
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{StartToCloseTimeout: time.Minute})
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: time.Minute, RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Millisecond},
	})
	if err := workflow.ExecuteLocalActivity(ctx, echo, text).Get(ctx, &text); err != nil {
		return "", err
	}
	if err := workflow.ExecuteActivity(ctx, echo, text).Get(ctx, &text); err != nil {
		return "", err
	}
	var more string
	workflow.GetSignalChannel(ctx, "more").Receive(ctx, &more)
	return text + more, nil
}

func TestStoreOutageAtAnyCallOnlyDelaysAWorkflow(t *testing.T) {
	t.Parallel()
	store := &flakyStore{}
	options := codec.New(secret.NewKey([secret.KeySize]byte{}), store).Apply(start(t, Config{Dir: t.TempDir()}).ClientOptions())
	options.Logger = slog.New(slog.DiscardHandler)
	c := dial(t, options)
	startWorker(t, c, relay)
	for failAt, reached := 1, true; reached; failAt++ {
		store.mu.Lock()
		store.calls, store.failAt, store.blobs = 0, failAt, map[[2]string][]byte{}
		store.mu.Unlock()
		id, large := rand.Text(), incompressible(8<<10)
		if failAt == 1 {
			large = incompressible(3 << 20) // Past Temporal's limit on a payload.
		}
		retryOnce(t, func() error {
			_, err := c.SignalWithStartWorkflow(t.Context(), id, "more", large, client.StartWorkflowOptions{TaskQueue: queue}, relay, large)
			return err
		})
		var got string
		retryOnce(t, func() error { return c.GetWorkflow(t.Context(), id, "").Get(t.Context(), &got) })
		require.True(t, got == large+large, "wrong result after an outage at call %d", failAt)

		store.mu.Lock()
		reached, store.failAt = store.calls >= failAt, 0
		assert.Len(t, store.blobs, 2, "equal payloads share a blob")
		for name := range store.blobs {
			assert.Equal(t, id, name[0], "the owner")
		}
		store.mu.Unlock()
	}
}

func incompressible(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(rand.Text())
	}
	return text.String()
}

// retryOnce repeats a client's call that met the outage.
func retryOnce(t *testing.T, call func() error) {
	if err := call(); err != nil {
		require.ErrorContains(t, err, "the store is down")
		require.NoError(t, call())
	}
}

func TestHistoryHoldsNothingInClear(t *testing.T) {
	t.Parallel()
	plain := start(t, Config{Dir: t.TempDir()}).ClientOptions()
	c := dial(t, codec.New(secret.NewKey([secret.KeySize]byte{}), nil).Apply(plain))
	startWorker(t, c, relay)
	run, err := c.SignalWithStartWorkflow(t.Context(), "job", "more", "hunter22", client.StartWorkflowOptions{TaskQueue: queue}, relay, "hunter22")
	require.NoError(t, err)
	assert.Equal(t, "hunter22hunter22", result(t, run))

	events := dial(t, plain).GetWorkflowHistory(t.Context(), "job", "", false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	require.True(t, events.HasNext())
	for events.HasNext() {
		event, err := events.Next()
		require.NoError(t, err)
		stored, err := proto.Marshal(event)
		require.NoError(t, err)
		assert.NotContains(t, string(stored), "hunter22")
	}
}
