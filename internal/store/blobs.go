package store

import "context"

// PutBlob keeps a payload that is too large for Temporal's history.
func (s *Store) PutBlob(ctx context.Context, owner, hash string, sealed []byte) error {
	return s.write(ctx, func(tx session) error {
		_, err := tx.exec(`INSERT INTO blobs (owner, hash, sealed) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`, owner, hash, sealed)
		return err
	})
}

// Blob returns what PutBlob kept.
func (s *Store) Blob(ctx context.Context, owner, hash string) ([]byte, error) {
	var sealed []byte
	err := s.read(ctx).get(&sealed, `SELECT sealed FROM blobs WHERE owner = ? AND hash = ?`, owner, hash)
	return sealed, err
}
