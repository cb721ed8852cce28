//go:build unix

package callbacks_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/httptask/httptask/callback"
	"github.com/httptask/httptask/callback/sqlstore"
	"github.com/httptask/httptask/internal/lab/labtest"
)

const apiKey = "key-for-the-tests"

// database is where a store can be opened.
type database struct {
	driver, dsn string
	newStore    func(context.Context, *sql.DB) (callback.Store, error)
}

// A system starts what it needs and gives a source of empty databases.
type system func(testing.TB) func(testing.TB) database

var systems = []struct {
	name  string
	start system
}{
	{"sqlite", sqliteFiles("")},
	{"sqlite-wal", sqliteFiles("?_pragma=journal_mode(WAL)")},
	{"postgres", postgresSchemas},
}

func sqliteFiles(query string) system {
	return func(testing.TB) func(testing.TB) database {
		return func(tb testing.TB) database { return sqliteAt(filepath.Join(tb.TempDir(), "waits.db") + query) }
	}
}

func postgresSchemas(tb testing.TB) func(testing.TB) database {
	url := labtest.Postgres(tb)
	admin := postgresAt(url).connect(tb)
	return func(tb testing.TB) database {
		schema := "s" + strings.ToLower(rand.Text())
		execute(tb, admin, "CREATE SCHEMA "+schema)
		return postgresAt(url + "&search_path=" + schema)
	}
}

func sqliteAt(path string) database  { return database{"sqlite", path, sqlstore.NewSQLite} }
func postgresAt(url string) database { return database{"pgx", url, sqlstore.NewPostgres} }

// onEachSystem runs a test for SQLite and for PostgreSQL.
func onEachSystem(t *testing.T, test func(t *testing.T, empty func(testing.TB) database)) {
	for _, system := range systems {
		t.Run(system.name, func(t *testing.T) { test(t, system.start(t)) })
	}
}

// connect gives a pool of its own, as another process would have.
func (d database) connect(tb testing.TB) *sql.DB {
	tb.Helper()
	db, err := sql.Open(d.driver, d.dsn)
	require.NoError(tb, err)
	db.SetMaxIdleConns(16)
	tb.Cleanup(func() { _ = db.Close() })
	return db
}

func (d database) store(tb testing.TB) callback.Store {
	tb.Helper()
	store, err := d.newStore(tb.Context(), d.connect(tb))
	require.NoError(tb, err)
	return store
}

func execute(tb testing.TB, db *sql.DB, statement string, args ...any) {
	tb.Helper()
	_, err := db.ExecContext(tb.Context(), statement, args...)
	require.NoError(tb, err)
}

func hubOptions(store callback.Store) callback.Options {
	keys := []callback.Key{callback.NewKey("test", apiKey, callback.ScopeExecute)}
	return callback.Options{BaseURL: "http://hub.test", Store: store, Keys: keys}
}

func newHub(tb testing.TB, store callback.Store) *callback.Hub {
	tb.Helper()
	hub, err := callback.NewHub(hubOptions(store))
	require.NoError(tb, err)
	return hub
}
