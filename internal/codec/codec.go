// Package codec keeps what Howdah hands to Temporal secret and small. Payloads and failure messages are encrypted,
// and large ones are moved to a blob store.
//
// The two steps are apart on purpose. A converter runs inside workflow code, where an error can fail the workflow
// or drop a signal, so ours does no I/O. Blobs move through the SDK's external storage, before and after a task
// runs: an outage of the store fails only that task, and Temporal retries it.
package codec

import (
	"context"
	"fmt"
	"slices"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"google.golang.org/protobuf/proto"

	"howdah/internal/secret"
)

// sealedEncoding marks a payload whose data is another payload, marshalled and sealed.
const sealedEncoding = "binary/howdah"

// A Codec converts between Howdah's values and Temporal's payloads.
type Codec struct {
	sealer sealer
	driver *blobDriver
}

// New returns a Codec. Every client and worker of one namespace needs the same key and store.
func New(key *secret.Key, blobs BlobStore) *Codec {
	return &Codec{sealer: sealer{key}, driver: &blobDriver{key: key, blobs: blobs}}
}

// Apply returns options that use the codec. Workers inherit it from their client.
func (c *Codec) Apply(options client.Options) client.Options {
	options.DataConverter = converter.NewCodecDataConverter(converter.GetDefaultDataConverter(), c.sealer)
	options.FailureConverter = temporal.NewDefaultFailureConverter(temporal.DefaultFailureConverterOptions{
		DataConverter:          options.DataConverter,
		EncodeCommonAttributes: true,
	})
	options.ExternalStorage = converter.ExternalStorage{
		Drivers:              []converter.StorageDriver{c.driver},
		DriverSelector:       c.driver,
		PayloadSizeThreshold: maxInline + 1,
	}
	options.Plugins = append(slices.Clip(options.Plugins), sizeCheckOff{})
	return options
}

// sizeCheckOff turns off the size check of every worker of a client. The SDK measures a local activity's result
// before moving it to the store, so one over 2 MB would fail its workflow task for ever.
type sizeCheckOff struct {
	client.PluginBase
	workerPluginBase
}

type workerPluginBase = worker.PluginBase

func (sizeCheckOff) Name() string { return "howdah-codec" }

func (sizeCheckOff) ConfigureWorker(_ context.Context, options worker.PluginConfigureWorkerOptions) error {
	options.WorkerOptions.DisablePayloadErrorLimit = true
	return nil
}

// Decode returns the clear form of a payload as Temporal holds it. One that is in clear already comes back as it is.
func (c *Codec) Decode(ctx context.Context, payload *commonpb.Payload) (*commonpb.Payload, error) {
	payload, err := c.driver.resolve(ctx, payload)
	if err != nil {
		return nil, err
	}
	return c.sealer.open(payload)
}

// sealer is the converter.PayloadCodec that encrypts.
type sealer struct{ key *secret.Key }

func (s sealer) Encode(payloads []*commonpb.Payload) ([]*commonpb.Payload, error) {
	return convertEach(payloads, s.seal)
}

func (s sealer) Decode(payloads []*commonpb.Payload) ([]*commonpb.Payload, error) {
	return convertEach(payloads, s.open)
}

func (s sealer) seal(payload *commonpb.Payload) (*commonpb.Payload, error) {
	// Deterministic, so that equal payloads share a blob.
	plain, err := proto.MarshalOptions{Deterministic: true}.Marshal(payload)
	if err != nil {
		return nil, fmt.Errorf("encrypt payload: %w", err)
	}
	return sealedPayload(s.key.Seal(plain)), nil
}

// open passes clear payloads through: Temporal writes some itself, and so does its command line.
func (s sealer) open(payload *commonpb.Payload) (*commonpb.Payload, error) {
	if !isSealed(payload) {
		return payload, nil
	}
	opened := &commonpb.Payload{}
	plain, err := s.key.Open(payload.GetData())
	if err == nil {
		err = proto.Unmarshal(plain, opened)
	}
	if err != nil {
		return nil, fmt.Errorf("decrypt payload: %w", err)
	}
	return opened, nil
}

func sealedPayload(sealed []byte) *commonpb.Payload {
	return &commonpb.Payload{Metadata: map[string][]byte{converter.MetadataEncoding: []byte(sealedEncoding)}, Data: sealed}
}

func isSealed(payload *commonpb.Payload) bool {
	return string(payload.GetMetadata()[converter.MetadataEncoding]) == sealedEncoding
}

func convertEach[From, To any](items []From, convert func(From) (To, error)) ([]To, error) {
	converted := make([]To, len(items))
	for i, item := range items {
		var err error
		if converted[i], err = convert(item); err != nil {
			return nil, err
		}
	}
	return converted, nil
}
