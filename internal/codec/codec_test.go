package codec

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"howdah/internal/secret"
)

// Blobs are tested against a real Temporal, in worker/embedded.

func options(keyByte byte) client.Options {
	return New(secret.NewKey([secret.KeySize]byte{keyByte}), nil).Apply(client.Options{})
}

func TestPayloadIsReadableOnlyWithTheKey(t *testing.T) {
	payload, err := options(1).DataConverter.ToPayload("hunter22")
	require.NoError(t, err)
	assert.NotContains(t, string(payload.GetData()), "hunter22")

	var got string
	require.NoError(t, options(1).DataConverter.FromPayload(payload, &got))
	assert.Equal(t, "hunter22", got)
	assert.ErrorIs(t, options(2).DataConverter.FromPayload(payload, &got), secret.ErrCannotOpen)
}

func TestClearPayloadPassesThrough(t *testing.T) {
	payload, err := converter.GetDefaultDataConverter().ToPayload(7)
	require.NoError(t, err)
	var got int
	require.NoError(t, options(1).DataConverter.FromPayload(payload, &got))
	assert.Equal(t, 7, got)
}

func TestFailureIsEncryptedWithItsCauseAndDetails(t *testing.T) {
	failures := options(1).FailureConverter
	cause := fmt.Errorf("inner hunter22: %w", errors.New("root hunter22"))
	failure := failures.ErrorToFailure(temporal.NewApplicationErrorWithCause("outer hunter22", "JA018", cause, "detail hunter22"))
	assert.NotContains(t, failure.String(), "hunter22")

	var got *temporal.ApplicationError
	require.ErrorAs(t, failures.FailureToError(failure), &got)
	assert.Equal(t, "outer hunter22", got.Message())
	assert.ErrorContains(t, got.Unwrap(), "inner hunter22")
	var detail string
	require.NoError(t, got.Details(&detail))
	assert.Equal(t, "detail hunter22", detail)
}

func BenchmarkRoundTrip(b *testing.B) {
	data := options(1).DataConverter
	value := map[string]string{"node": "load", "path": "hdfs://nn:8020/data/in"}
	for b.Loop() {
		payload, err := data.ToPayload(value)
		if err := errors.Join(err, data.FromPayload(payload, &value)); err != nil {
			b.Fatal(err)
		}
	}
}
