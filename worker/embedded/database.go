package embedded

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence"
	"go.temporal.io/server/common/persistence/serialization"
	"go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/resolver"
	schema "go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"
)

const databaseFile = "temporal.db"

// schemaVersions are recorded when the database is made, because Temporal neither checks nor migrates SQLite.
var schemaVersions = []struct{ name, version string }{
	{"main", schema.Version},
	{"visibility", schema.VisibilityVersion},
}

// prepareDatabase creates or checks the database in dir, and returns how to reach it.
func prepareDatabase(ctx context.Context, dir string, retention time.Duration) (*config.SQL, error) {
	path, err := filepath.Abs(filepath.Join(dir, databaseFile))
	if err != nil {
		return nil, err
	}
	// SQLite would let every account read a file that it created. Its log takes the mode of this one.
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = f.Close() // Nothing was written.
	} else if !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	cfg := databaseConfig(path)
	db, err := sql.NewSQLAdminDB(sqlplugin.DbKindUnknown, cfg, resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", databaseFile, err)
	}
	defer func() { _ = db.Close() }()

	tables, err := db.ListTables(cfg.DatabaseName)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", databaseFile, err)
	}
	if len(tables) == 0 {
		return cfg, createDatabase(db, cfg, retention)
	}
	if err := checkVersions(db, tables); err != nil {
		return nil, err
	}
	return cfg, setRetention(ctx, cfg, retention)
}

func databaseConfig(path string) *config.SQL {
	return &config.SQL{
		PluginName:        sqlite.PluginName,
		DatabaseName:      (&url.URL{Path: path}).EscapedPath(), // Temporal pastes it into a file: URI.
		ConnectAttributes: map[string]string{"mode": "rw", "journal_mode": "wal", "synchronous": "full"},
		MaxConns:          1,
	}
}

// createDatabase works in one transaction, so that a crash leaves an empty database or a whole one. Temporal
// gives all handles with one configuration the same single connection, so its helpers join the transaction.
func createDatabase(db sqlplugin.AdminDB, cfg *config.SQL, retention time.Duration) error {
	namespace, err := schema.NewNamespaceConfig(clusterName, Namespace, false, nil)
	if err != nil {
		return err
	}
	namespace.Detail.Config.Retention = durationpb.New(retention)

	if err := db.Exec("BEGIN IMMEDIATE"); err != nil {
		return fmt.Errorf("create %s: %w", databaseFile, err)
	}
	err = errors.Join(schema.SetupSchemaOnDB(db), schema.CreateNamespaces(cfg, namespace), db.CreateSchemaVersionTables())
	for _, s := range schemaVersions {
		err = errors.Join(err, db.UpdateSchemaVersion(s.name, s.version, s.version))
	}
	if err == nil {
		err = db.Exec("COMMIT")
	}
	if err != nil {
		_ = db.Exec("ROLLBACK") // SQLite may have rolled back already.
		return fmt.Errorf("create %s: %w", databaseFile, err)
	}
	return nil
}

func checkVersions(db sqlplugin.AdminDB, tables []string) error {
	if !slices.Contains(tables, "schema_version") {
		return fmt.Errorf("%s was not made by Howdah; move it away, or choose another state folder", databaseFile)
	}
	for _, s := range schemaVersions {
		found, err := db.ReadSchemaVersion(s.name)
		if err != nil {
			return fmt.Errorf("read the version of the %s schema in %s: %w", s.name, databaseFile, err)
		}
		if found != s.version {
			return fmt.Errorf("%s has version %s of Temporal's %s schema, and this Howdah needs %s; "+
				"use the release that made it, or choose another state folder", databaseFile, found, s.name, s.version)
		}
	}
	return nil
}

// setRetention edits the namespace before the server has cached it.
func setRetention(ctx context.Context, cfg *config.SQL, retention time.Duration) error {
	db, err := sql.NewSQLDB(sqlplugin.DbKindUnknown, cfg, resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	rows, err := db.SelectFromNamespace(ctx, sqlplugin.NamespaceFilter{Name: new(Namespace)})
	if err != nil {
		return fmt.Errorf("read namespace %s: %w", Namespace, err)
	}
	row, serializer := rows[0], serialization.NewSerializer()
	detail, err := serializer.NamespaceDetailFromBlob(persistence.NewDataBlob(row.Data, row.DataEncoding))
	if err != nil || detail.GetConfig().GetRetention().AsDuration() == retention {
		return err
	}
	detail.Config.Retention = durationpb.New(retention)
	blob, err := serializer.NamespaceDetailToBlob(detail)
	if err != nil {
		return err
	}
	row.Data, row.DataEncoding = blob.GetData(), blob.GetEncodingType().String()
	if _, err := db.UpdateNamespace(ctx, &row); err != nil {
		return fmt.Errorf("set the retention of namespace %s: %w", Namespace, err)
	}
	return nil
}
