//go:build unix

package callbacks_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/callback"
	"github.com/httptask/httptask/callback/storetest"
	"github.com/httptask/httptask/polling"
	"github.com/httptask/httptask/task"
)

var approvalInputs = map[string]task.InputType{"approved": "boolean"}

func approval(execution string, deadline time.Time) polling.Wait {
	return polling.Wait{
		ExecutionID: execution, StepKey: "1", TaskID: "approve",
		Trigger: "approval", Inputs: approvalInputs, Deadline: deadline,
	}
}

func post(hub http.Handler, url, key, body string) int {
	req, response := httptest.NewRequest(http.MethodPost, url, strings.NewReader(body)), httptest.NewRecorder()
	req.Header.Set("X-Api-Key", key)
	hub.ServeHTTP(response, req)
	return response.Code
}

func TestTheSQLStoresKeepTheContract(t *testing.T) {
	onEachSystem(t, func(t *testing.T, empty func(testing.TB) database) {
		storetest.Run(t, func(t *testing.T) callback.Store { return empty(t).store(t) })
	})
	t.Run("sqlite in memory", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) callback.Store { return sqliteAt(":memory:").store(t) })
	})
}

func TestReplicasStartAndWorkAtTheSameTime(t *testing.T) {
	onEachSystem(t, func(t *testing.T, empty func(testing.TB) database) {
		shared := empty(t)
		var replicas sync.WaitGroup
		tickets, statuses := make([]polling.Ticket, 8), make([]int, 8)
		for i := range tickets {
			db := shared.connect(t)
			replicas.Go(func() {
				store, err := shared.newStore(t.Context(), db)
				if !assert.NoError(t, err) {
					return
				}
				hub := newHub(t, store)
				tickets[i], err = hub.Open(t.Context(), approval("e1", time.Now().Add(time.Hour)))
				if assert.NoError(t, err) {
					statuses[i] = post(hub, tickets[i].URL, "", `{"approved":true}`)
				}
			})
		}
		replicas.Wait()
		assert.ElementsMatch(t, []int{202, 200, 200, 200, 200, 200, 200, 200}, statuses)
		for _, ticket := range tickets {
			assert.Equal(t, tickets[0].URL, ticket.URL)
		}
	})
}

func TestAVersion1DatabaseOpens(t *testing.T) {
	dump, err := os.ReadFile("testdata/version1.sql")
	require.NoError(t, err)
	const inputs = `{"approved": true, "amount": 250.10}`
	onEachSystem(t, func(t *testing.T, empty func(testing.TB) database) {
		old, ctx := empty(t), t.Context()
		db := old.connect(t)
		execute(t, db, string(dump))
		// The two databases share no literal for bytes.
		execute(t, db, `UPDATE httptask_waits SET inputs = $1 WHERE status = 'resolved'`, []byte(inputs))
		hub := newHub(t, old.store(t))

		triggers, err := hub.Triggers(ctx)
		require.NoError(t, err)
		want := callback.Trigger{Name: "approval", Inputs: approvalInputs, Waiting: 1, Deployed: true}
		assert.Equal(t, []callback.Trigger{want}, triggers)

		ending, err := hub.Next(ctx)
		require.NoError(t, err)
		assert.Equal(t, "answered", ending.ExecutionID)
		assert.Equal(t, polling.Answer{Status: polling.Resolved, Inputs: []byte(inputs)}, ending.Answer)

		ticket, err := hub.Open(ctx, approval("waiting", time.Now().Add(time.Hour)))
		require.NoError(t, err)
		assert.Equal(t, "http://hub.test/waits/35e3c33914a4057d4d6e4c7daa2e6898GOLDENGOLDENGOLDENGOLDEN22", ticket.URL)
		assert.Equal(t, time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC), ticket.Deadline)

		const call = `{"executionId":"waiting","inputs":{"approved":false}}`
		assert.Equal(t, http.StatusUnauthorized, post(hub, "/triggers/approval", apiKey, call), "revoked in the dump")
		assert.Equal(t, http.StatusAccepted, post(hub, "/triggers/approval", "stored-secret", call))
		assert.Equal(t, http.StatusOK, post(hub, ticket.URL, "", `{"approved":false}`))
	})
}

func TestTablesOfALaterVersionAreRefused(t *testing.T) {
	onEachSystem(t, func(t *testing.T, empty func(testing.TB) database) {
		newer := empty(t)
		newer.store(t)
		db := newer.connect(t)
		execute(t, db, `INSERT INTO httptask_migrations VALUES (99)`)
		_, err := newer.newStore(t.Context(), db)
		assert.ErrorContains(t, err, "at version 99")
	})
}

func TestAFailedMigrationLeavesNothingBehind(t *testing.T) {
	onEachSystem(t, func(t *testing.T, empty func(testing.TB) database) {
		database := empty(t)
		db := database.connect(t)
		execute(t, db, `CREATE TABLE httptask_settings (in_the_way TEXT)`)
		_, err := database.newStore(t.Context(), db)
		require.ErrorContains(t, err, "httptask_settings")

		execute(t, db, `DROP TABLE httptask_settings`)
		_, err = database.newStore(t.Context(), db)
		assert.NoError(t, err)
	})
}

func TestCurrentTablesNeedNoRightToCreate(t *testing.T) {
	owner := postgresSchemas(t)(t)
	owner.store(t)
	_, schema, _ := strings.Cut(owner.dsn, "search_path=")
	execute(t, owner.connect(t), `CREATE ROLE engine LOGIN; GRANT USAGE ON SCHEMA `+schema+` TO engine;
		GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA `+schema+` TO engine`)
	hub := newHub(t, postgresAt(strings.Replace(owner.dsn, "postgres@", "engine@", 1)).store(t))
	_, err := hub.Open(t.Context(), approval("e1", time.Now().Add(time.Hour)))
	assert.NoError(t, err)
}

func TestABurstDoesNotExhaustTheServersConnections(t *testing.T) {
	hub := newHub(t, postgresSchemas(t)(t).store(t))
	var callers sync.WaitGroup
	for i := range 500 {
		callers.Go(func() {
			_, err := hub.Open(t.Context(), approval(strconv.Itoa(i), time.Now().Add(time.Hour)))
			assert.NoError(t, err)
		})
	}
	callers.Wait()
}

func TestSQLiteWaitsForTheEnginesOwnTransaction(t *testing.T) {
	file := sqliteFiles("")(t)(t)
	hub := newHub(t, file.store(t))
	tx, err := file.connect(t).BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = tx.Exec(`CREATE TABLE engine (id TEXT)`)
	require.NoError(t, err)
	wait := approval("e1", time.Now().Add(time.Hour))

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = hub.Open(ctx, wait)
	assert.ErrorIs(t, err, context.DeadlineExceeded)

	time.AfterFunc(50*time.Millisecond, func() { _ = tx.Rollback() })
	_, err = hub.Open(t.Context(), wait)
	assert.NoError(t, err)
}
