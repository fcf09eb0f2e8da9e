// Package secret keeps secrets out of sight: a Key encrypts what is stored, and a Masker hides them in what is shown.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/klauspost/compress/s2"
)

// KeySize is the length of a key, and of its file, in bytes.
const KeySize = 32

// Sealed data is a format byte, a random salt, and AES-256-GCM ciphertext under a key derived from both.
// A key per message lifts GCM's limit of 2^32 random nonces, which a busy server would reach.
const (
	formatPlain      = 1
	formatCompressed = 2 // S2 block format

	headerSize   = 1 + 24
	tagSize      = 16
	compressFrom = 512
)

var zeroNonce = make([]byte, 12)

// ErrCannotOpen reports data that is damaged or was sealed with another key.
var ErrCannotOpen = errors.New("the data is damaged or was encrypted with another key; use the key file it was written with")

// A Key encrypts and names data. It is safe for concurrent use.
type Key struct {
	sealing, hashing []byte
}

// NewKey makes a Key from bytes that should be random.
func NewKey(material [KeySize]byte) *Key {
	return &Key{sealing: mac(material[:], []byte("seal")), hashing: mac(material[:], []byte("hash"))}
}

// LoadKey reads the key file at path, creating it if it is missing.
func LoadKey(path string) (*Key, error) {
	fresh := make([]byte, KeySize)
	_, _ = rand.Read(fresh) // Never fails.
	material, err := ReadOrCreateFile(path, fresh)
	if err != nil {
		return nil, fmt.Errorf("encryption key: %w", err)
	}
	if len(material) != KeySize {
		return nil, fmt.Errorf("encryption key: %s has %d bytes, not %d; restore it from a backup, as stored jobs cannot be read without it",
			path, len(material), KeySize)
	}
	return NewKey([KeySize]byte(material)), nil
}

// Seal encrypts and authenticates plain, which must be under 4 GB, compressing it first if that helps.
// No two results are alike.
func (k *Key) Seal(plain []byte) []byte {
	var header [headerSize]byte
	header[0] = formatPlain
	_, _ = rand.Read(header[1:]) // Never fails.
	if len(plain) >= compressFrom {
		if packed := s2.Encode(nil, plain); len(packed) < len(plain) {
			header[0], plain = formatCompressed, packed
		}
	}
	sealed := append(make([]byte, 0, headerSize+len(plain)+tagSize), header[:]...)
	return k.aead(header[:]).Seal(sealed, zeroNonce, plain, nil)
}

// Open undoes Seal.
func (k *Key) Open(sealed []byte) ([]byte, error) {
	if len(sealed) < headerSize+tagSize {
		return nil, ErrCannotOpen
	}
	format := sealed[0]
	if format != formatPlain && format != formatCompressed {
		return nil, fmt.Errorf("encrypted data has the unknown format %d: it is damaged, or a newer Howdah wrote it", format)
	}
	plain, err := k.aead(sealed[:headerSize]).Open(nil, zeroNonce, sealed[headerSize:], nil)
	if err != nil {
		return nil, ErrCannotOpen
	}
	if format == formatCompressed {
		return s2.Decode(nil, plain)
	}
	return plain, nil
}

// Hash names content in 64 hexadecimal digits. It is keyed, so that a name cannot confirm a guess at a password.
func (k *Key) Hash(content []byte) string {
	return hex.EncodeToString(mac(k.hashing, content))
}

func (k *Key) aead(header []byte) cipher.AEAD {
	block, err := aes.NewCipher(mac(k.sealing, header))
	if err != nil {
		panic(err) // Only for a wrong key length.
	}
	aead, err := cipher.NewGCM(block)
	if err != nil {
		panic(err) // Only for a wrong block size.
	}
	return aead
}

func mac(key, message []byte) []byte {
	h := hmac.New(sha256.New, key)
	h.Write(message)
	return h.Sum(nil)
}
