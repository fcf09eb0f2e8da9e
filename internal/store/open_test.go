package store

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/secret"
)

var testKey = secret.NewKey([secret.KeySize]byte{1})

// databases each return a function that opens one new database, as often as it is called. The build tag "servers" adds PostgreSQL.
var databases = map[string]func(testing.TB) func(*secret.Key) (*Store, error){
	"sqlite": func(t testing.TB) func(*secret.Key) (*Store, error) {
		file := filepath.Join(t.TempDir(), "odd ?#% name.db")
		return func(key *secret.Key) (*Store, error) { return OpenSQLite(t.Context(), file, key) }
	},
}

// onEachDatabase runs a test on an empty store of each kind.
func onEachDatabase(t *testing.T, test func(*testing.T, *Store)) {
	t.Parallel()
	for name, create := range databases {
		t.Run(name, func(t *testing.T) {
			s, err := create(t)(testKey)
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, s.Close()) })
			test(t, s)
			assertTallies(t, s)
		})
	}
}

func TestReopening(t *testing.T) {
	t.Parallel()
	for name, create := range databases {
		t.Run(name, func(t *testing.T) {
			open := create(t)
			s, err := open(testKey)
			require.NoError(t, err)
			key := createRunning(t, s, "kept")
			require.NoError(t, s.Close())

			s, err = open(secret.NewKey([secret.KeySize]byte{2}))
			require.NoError(t, err)
			_, err = s.Setup(t.Context(), key)
			assert.ErrorIs(t, err, secret.ErrCannotOpen)
			require.NoError(t, s.Close())

			s, err = open(testKey)
			require.NoError(t, err)
			setup, err := s.Setup(t.Context(), key)
			require.NoError(t, err)
			definition, err := s.Definition(t.Context(), setup.Definition)
			require.NoError(t, err)
			assert.Equal(t, "<workflow-app/>", string(definition))

			_, err = s.writer.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
			require.NoError(t, err)
			require.NoError(t, s.Close())
			_, err = open(testKey)
			assert.ErrorContains(t, err, "its format is 9999")
		})
	}
}
