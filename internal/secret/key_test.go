package secret

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestRacingLoadersShareOnePrivateKeyFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	path := filepath.Join(dir, "key")
	hashes := make([]string, 8)
	var wg sync.WaitGroup
	for i := range hashes {
		wg.Go(func() {
			if key, err := LoadKey(path); assert.NoError(t, err) {
				hashes[i] = key.Hash(nil)
			}
		})
	}
	wg.Wait()
	for _, hash := range hashes {
		assert.Equal(t, hashes[0], hash)
	}
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1, "no temporary file is left")
}

func TestBadKeyFileIsRefusedAndKept(t *testing.T) {
	for want, file := range map[string]struct {
		size int
		mode os.FileMode
	}{
		"chmod 600":           {KeySize, 0o640},
		"has 5 bytes, not 32": {5, 0o600},
		"at most 4096 bytes":  {5000, 0o600},
	} {
		path := filepath.Join(t.TempDir(), "key")
		require.NoError(t, os.WriteFile(path, make([]byte, file.size), 0o600))
		require.NoError(t, os.Chmod(path, file.mode))
		_, err := LoadKey(path)
		assert.ErrorContains(t, err, want)
		kept, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Len(t, kept, file.size)
	}
}

func TestOnlyUnchangedDataOpensWithItsOwnKey(t *testing.T) {
	key, other := NewKey([KeySize]byte{1}), NewKey([KeySize]byte{2})
	rapid.Check(t, func(t *rapid.T) {
		plain := bytes.Repeat(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"), rapid.IntRange(1, 300).Draw(t, "times"))
		sealed := key.Seal(plain)
		assert.NotEqual(t, sealed, key.Seal(plain))
		opened, err := key.Open(sealed)
		require.NoError(t, err)
		assert.Equal(t, string(plain), string(opened))

		_, err = other.Open(sealed)
		assert.ErrorIs(t, err, ErrCannotOpen)
		assert.NotEqual(t, key.Hash(plain), other.Hash(plain))

		at := rapid.IntRange(0, len(sealed)-1).Draw(t, "at")
		_, err = key.Open(sealed[:at])
		assert.Error(t, err)
		sealed[at] ^= rapid.ByteMin(1).Draw(t, "flip")
		_, err = key.Open(sealed)
		assert.Error(t, err)
	})
}

func TestSealCompresses(t *testing.T) {
	plain := bytes.Repeat([]byte("<property><name>a</name></property>"), 1000)
	assert.Less(t, len(NewKey([KeySize]byte{}).Seal(plain)), len(plain)/10)
}

func BenchmarkSealAndOpen(b *testing.B) {
	key, plain := NewKey([KeySize]byte{}), make([]byte, 400)
	for b.Loop() {
		if _, err := key.Open(key.Seal(plain)); err != nil {
			b.Fatal(err)
		}
	}
}
