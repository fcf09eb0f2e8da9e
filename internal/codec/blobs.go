package codec

import (
	"context"
	"fmt"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	sdkpb "go.temporal.io/api/sdk/v1"
	"go.temporal.io/sdk/converter"

	"howdah/internal/secret"
)

const (
	// maxInline is the size of the largest sealed payload that stays in Temporal's history.
	maxInline = 4 << 10

	// storeTimeout frees a worker from a store that hangs; the SDK sets no deadline of its own.
	storeTimeout = 30 * time.Second

	// Histories record these names, so they must not change.
	driverName = "howdah"
	claimOwner = "owner"
	claimHash  = "hash"
)

// A BlobStore holds sealed payloads. A blob's owner is the id of the workflow that needs it, so that it can be
// purged with its job.
type BlobStore interface {
	// PutBlob stores a blob durably. If the owner has that hash already, either copy may be kept.
	PutBlob(ctx context.Context, owner, hash string, sealed []byte) error
	// Blob returns what PutBlob stored.
	Blob(ctx context.Context, owner, hash string) ([]byte, error)
}

// blobDriver offers a BlobStore to the SDK as external storage.
type blobDriver struct {
	key   *secret.Key
	blobs BlobStore
}

func (*blobDriver) Name() string { return driverName }
func (*blobDriver) Type() string { return driverName }

// SelectDriver leaves clear payloads where they are, so that the store holds only ciphertext.
func (d *blobDriver) SelectDriver(_ converter.StorageDriverSelectContext, payload *commonpb.Payload) (converter.StorageDriver, error) {
	if !isSealed(payload) {
		return nil, nil
	}
	return d, nil
}

func (d *blobDriver) Store(call converter.StorageDriverStoreContext, payloads []*commonpb.Payload) ([]converter.StorageDriverClaim, error) {
	workflow, _ := call.Target.(converter.StorageDriverWorkflowInfo)
	return convertEach(payloads, func(payload *commonpb.Payload) (claim converter.StorageDriverClaim, err error) {
		err = call.Limiter.Permit(call.Context, payload, func() error {
			claim.ClaimData, err = d.put(call.Context, workflow.WorkflowID, payload.GetData())
			return err
		})
		return claim, err
	})
}

func (d *blobDriver) Retrieve(call converter.StorageDriverRetrieveContext, claims []converter.StorageDriverClaim) ([]*commonpb.Payload, error) {
	return convertEach(claims, func(claim converter.StorageDriverClaim) (payload *commonpb.Payload, err error) {
		err = call.Limiter.Permit(call.Context, claim, func() error {
			payload, err = d.get(call.Context, claim.ClaimData)
			return err
		})
		return payload, err
	})
}

func (d *blobDriver) put(ctx context.Context, owner string, sealed []byte) (claim map[string]string, err error) {
	// Named for the clear content: ciphertext differs each time, and every retry would leave another blob.
	plain, err := d.key.Open(sealed)
	if err != nil {
		return nil, err
	}
	hash := d.key.Hash(plain)
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if err := d.blobs.PutBlob(ctx, owner, hash, sealed); err != nil {
		return nil, fmt.Errorf("store a payload of %s: %w", owner, err)
	}
	return map[string]string{claimOwner: owner, claimHash: hash}, nil
}

func (d *blobDriver) get(ctx context.Context, claim map[string]string) (*commonpb.Payload, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	sealed, err := d.blobs.Blob(ctx, claim[claimOwner], claim[claimHash])
	if err != nil {
		return nil, fmt.Errorf("load payload %s of %s: %w", claim[claimHash], claim[claimOwner], err)
	}
	return sealedPayload(sealed), nil
}

// resolve fetches the payload that a reference stands for, and passes any other through.
func (d *blobDriver) resolve(ctx context.Context, payload *commonpb.Payload) (*commonpb.Payload, error) {
	reference := &sdkpb.ExternalStorageReference{}
	if string(payload.GetMetadata()[converter.MetadataMessageType]) != string(reference.ProtoReflect().Descriptor().FullName()) {
		return payload, nil
	}
	if err := converter.GetDefaultDataConverter().FromPayload(payload, reference); err != nil {
		return nil, fmt.Errorf("read a payload's reference: %w", err)
	}
	return d.get(ctx, reference.GetClaimData())
}
