package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/httptask/httptask/callback"
	"github.com/httptask/httptask/polling"
)

// In every statement the placeholders first appear in ascending order, because SQLite numbers them by appearance.
const (
	columns = `version, status, deadline, ended_at, call_key, deliveries, due_at, purge_at, inputs,
		trigger_name, declared, id, namespace, execution_id, step_key, task_id, secret`
	selectWaits = `SELECT ` + columns + ` FROM httptask_waits WHERE `
	insertWait  = `INSERT INTO httptask_waits (` + columns + `)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17) ON CONFLICT DO NOTHING`
	setState = `UPDATE httptask_waits SET version = $1, status = $2, deadline = $3, ended_at = $4, call_key = $5,
		deliveries = $6, due_at = $7, purge_at = $8, inputs = $9`
	// Naming trigger_name would make SQLite rewrite its index entry for each call, changed or not.
	updateEndedWait = setState + ` WHERE id = $10 AND version = $11`
	updateOpenWait  = setState + `, trigger_name = $10, declared = $11 WHERE id = $12 AND version = $13`
)

func recordColumns(r *callback.Record) []any {
	return []any{
		&r.Version, &r.Status, (*instant)(&r.Deadline), (*instant)(&r.EndedAt), &r.CallKey, &r.Deliveries,
		(*instant)(&r.DueAt), (*instant)(&r.PurgeAt), (*[]byte)(&r.Inputs),
		&r.Trigger, &r.Declared, &r.ID, &r.Namespace, &r.ExecutionID, &r.StepKey, &r.TaskID, &r.Secret,
	}
}

func (s *store) Put(ctx context.Context, r callback.Record) (bool, error) {
	args := []any{
		r.Version, string(r.Status), micros(r.Deadline), micros(r.EndedAt), r.CallKey, r.Deliveries,
		micros(r.DueAt), micros(r.PurgeAt), []byte(r.Inputs),
	}
	var text string
	switch {
	case r.Version == 1:
		text = insertWait
		args = append(args, r.Trigger, r.Declared, r.ID, r.Namespace, r.ExecutionID, r.StepKey, r.TaskID, r.Secret)
	case r.Status == polling.Open:
		text, args = updateOpenWait, append(args, r.Trigger, r.Declared, r.ID, r.Version-1)
	default:
		text, args = updateEndedWait, append(args, r.ID, r.Version-1)
	}
	changed, err := s.exec(ctx, "store a wait", text, args...)
	return changed == 1, err
}

func (s *store) Get(ctx context.Context, id string) (callback.Record, error) {
	records, err := query(ctx, s, "read a wait", recordColumns, selectWaits+`id = $1`, id)
	if err != nil {
		return callback.Record{}, err
	}
	if len(records) == 0 {
		return callback.Record{}, polling.ErrUnknownWait
	}
	return records[0], nil
}

func (s *store) Find(ctx context.Context, namespace, trigger, executionID string) ([]callback.Record, error) {
	return query(ctx, s, "find the waits at a trigger", recordColumns,
		selectWaits+`namespace = $1 AND trigger_name = $2 AND execution_id = $3`, namespace, trigger, executionID)
}

func (s *store) Ended(ctx context.Context, ids []string) ([]string, error) {
	// As JSON, a list of any length is one argument that every driver takes.
	list, err := json.Marshal(ids)
	if err != nil {
		return nil, err
	}
	return query(ctx, s, "ask which waits have ended", func(id *string) []any { return []any{id} },
		`SELECT id FROM httptask_waits WHERE status <> 'open' AND id IN (`+s.selectItems+`)`, string(list))
}

func (s *store) Due(ctx context.Context, namespace string, now time.Time, limit int) ([]callback.Record, error) {
	return query(ctx, s, "read the feed", recordColumns,
		selectWaits+`namespace = $1 AND due_at <= $2 ORDER BY due_at LIMIT $3`, namespace, micros(now), limit)
}

func (s *store) Purge(ctx context.Context, namespace string, now time.Time, limit int) (int, error) {
	deleted, err := s.exec(ctx, "purge waits", `DELETE FROM httptask_waits WHERE id IN (SELECT id FROM httptask_waits
		WHERE namespace = $1 AND purge_at <= $2 ORDER BY purge_at LIMIT $3 `+s.skipLocked+`)`,
		namespace, micros(now), limit)
	return int(deleted), err
}

func (s *store) Count(ctx context.Context, namespace string, now time.Time) ([]callback.Count, error) {
	// An open wait is due at its deadline, so the index on due_at leaves out the finished ones.
	return query(ctx, s, "count waits",
		func(c *callback.Count) []any { return []any{&c.Trigger, &c.Declared, &c.Waiting} },
		`SELECT trigger_name, declared, COUNT(*) FROM httptask_waits
		WHERE namespace = $1 AND due_at > $2 AND status = 'open' AND trigger_name <> ''
		GROUP BY trigger_name, declared`,
		namespace, micros(now))
}

func (s *store) SetSetting(ctx context.Context, namespace, kind, name, value string) error {
	_, err := s.exec(ctx, "store a "+kind, `INSERT INTO httptask_settings (namespace, kind, name, value)
		VALUES ($1, $2, $3, $4) ON CONFLICT (namespace, kind, name) DO UPDATE SET value = excluded.value`,
		namespace, kind, name, value)
	return err
}

func (s *store) Settings(ctx context.Context, namespace, kind string) (map[string]string, error) {
	type setting struct{ name, value string }
	rows, err := query(ctx, s, "read each "+kind, func(row *setting) []any { return []any{&row.name, &row.value} },
		`SELECT name, value FROM httptask_settings WHERE namespace = $1 AND kind = $2`, namespace, kind)
	settings := make(map[string]string, len(rows))
	for _, row := range rows {
		settings[row.name] = row.value
	}
	return settings, err
}

// micros gives a time as a column holds it. The zero time is NULL.
func micros(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMicro(), Valid: !t.IsZero()}
}

// instant reads what micros wrote.
type instant time.Time

func (t *instant) Scan(column any) error {
	var n sql.NullInt64
	err := n.Scan(column)
	if n.Valid {
		*t = instant(time.UnixMicro(n.Int64).UTC())
	}
	return err
}
