//go:build servers

package store

import (
	"log"
	"testing"

	"github.com/stretchr/testify/require"

	"howdah/internal/secret"
	"howdah/test/postgres"
)

func TestMain(m *testing.M) {
	server, err := postgres.Start()
	if err != nil {
		log.Fatal(err)
	}
	databases["postgres"] = func(t testing.TB) func(*secret.Key) (*Store, error) {
		url, err := server.NewDatabase()
		require.NoError(t, err)
		return func(key *secret.Key) (*Store, error) { return OpenPostgres(t.Context(), url, key) }
	}
	m.Run()
	if err := server.Stop(); err != nil {
		log.Fatal(err)
	}
}
