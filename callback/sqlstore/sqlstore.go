// Package sqlstore keeps the waits of a callback.Hub in SQLite or PostgreSQL.
//
// The caller opens the database with a driver of its choice, and closes it:
//
//	db, err := sql.Open("sqlite", "engine.db") // modernc.org/sqlite
//	store, err := sqlstore.NewSQLite(ctx, db)
//	hub, err := callback.NewHub(callback.Options{BaseURL: baseURL, Store: store})
//
// The names of its tables start with httptask_, so it can share a database with the engine.
package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/httptask/httptask/callback"
)

// NewSQLite creates or upgrades the tables in an SQLite database and gives a store on them.
// Several processes may share the file. The connection needs no busy timeout.
func NewSQLite(ctx context.Context, db *sql.DB) (callback.Store, error) {
	// SQLite has one writer at a time, and a queue here is fairer and faster than contending for its lock.
	return open(ctx, db, 1, dialect{beginMigration: []string{"BEGIN IMMEDIATE"}})
}

// NewPostgres creates or upgrades the tables in the current schema of a PostgreSQL database and gives a store on them.
// Replicas may start at the same time. The store uses at most db's limit of open connections, or 16 if it has none.
func NewPostgres(ctx context.Context, db *sql.DB) (callback.Store, error) {
	return open(ctx, db, cmp.Or(db.Stats().MaxOpenConnections, 16), dialect{
		beginMigration: []string{
			// At a stricter level, the snapshot would be older than the work of whoever held the lock before.
			"BEGIN ISOLATION LEVEL READ COMMITTED",
			"SELECT pg_advisory_xact_lock(x'687474707461736b'::bigint)", // "httptask"
		},
		skipLocked: "FOR UPDATE SKIP LOCKED",
	})
}

// dialect is the SQL that the two databases do not share.
type dialect struct {
	// beginMigration starts a transaction that no other migration runs beside.
	beginMigration []string
	// skipLocked makes a SELECT lock its rows and pass over those that others have locked.
	skipLocked string
}

type store struct {
	db *sql.DB
	dialect
	// turns holds a token for each statement that is running.
	turns chan struct{}
}

func open(ctx context.Context, db *sql.DB, connections int, d dialect) (callback.Store, error) {
	s := &store{db: db, dialect: d, turns: make(chan struct{}, connections)}
	if err := s.do(ctx, "prepare the tables", func() error { return s.migrate(ctx) }); err != nil {
		return nil, err
	}
	return s, nil
}

// lockPatience is how long an operation waits for another user of an SQLite file.
const lockPatience = 30 * time.Second

// do runs an operation in its turn, and again while SQLite says that the file is locked, which means that nothing was
// done. Drivers share no error type for that, but all pass on SQLite's own words.
func (s *store) do(ctx context.Context, what string, operation func() error) error {
	select {
	case s.turns <- struct{}{}:
		defer func() { <-s.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for start := time.Now(); ; time.Sleep(rand.N(5 * time.Millisecond)) {
		switch err := operation(); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !strings.Contains(err.Error(), "database is locked") || time.Since(start) > lockPatience:
			return fmt.Errorf("sqlstore: %s: %w", what, err)
		}
	}
}

// exec runs one statement, which commits by itself, and gives the number of rows that it changed.
func (s *store) exec(ctx context.Context, what, statement string, args ...any) (changed int64, err error) {
	err = s.do(ctx, what, func() error {
		result, err := s.db.ExecContext(ctx, statement, args...)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, err
}

// query gives a T for each row. columns says where in a T the columns go.
func query[T any](
	ctx context.Context, s *store, what string, columns func(*T) []any, statement string, args ...any,
) (items []T, err error) {
	err = s.do(ctx, what, func() error {
		rows, err := s.db.QueryContext(ctx, statement, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for items = nil; rows.Next(); {
			var item T
			if err := rows.Scan(columns(&item)...); err != nil {
				return err
			}
			items = append(items, item)
		}
		return rows.Err()
	})
	return items, err
}
