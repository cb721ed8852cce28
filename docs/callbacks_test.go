package docs_test

import (
	"context"
	"crypto/rand"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/callback"
	"github.com/httptask/httptask/callback/storetest"
	"github.com/httptask/httptask/polling"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

// approve makes the call of the page's curl line, and gives the status.
func approve(hooks http.Handler, key string) int {
	body := strings.NewReader(`{"executionId": "order-7", "inputs": {"approved": true}}`)
	req, response := httptest.NewRequest(http.MethodPost, "/hooks/triggers/approval", body), httptest.NewRecorder()
	req.Header.Set("X-Api-Key", key)
	hooks.ServeHTTP(response, req)
	return response.Code
}

func hubWithKey(secret string) *callback.Hub {
	keys := []callback.Key{callback.NewKey("crm", secret, callback.ScopeExecute)}
	return must(callback.NewHub(callback.Options{BaseURL: "https://engine.example.com/hooks", Keys: keys}))
}

func TestTheApprovalEndsWithACall(t *testing.T) {
	t.Setenv("CRM_KEY", "a long random secret")
	synctest.Test(t, func(t *testing.T) {
		exec := executor(t, task.Options{Transport: tasktest.New(t, tasktest.Status(202))})
		compiled, vars := firstTask(t, exec, "callbacks.md"), map[string]any{"orderId": 7}
		ctx, store, mux := t.Context(), callback.NewMemoryStore(), http.NewServeMux()

		hub, err := callback.NewHub(callback.Options{
			BaseURL: "https://engine.example.com/hooks",
			Store:   store,
			Keys:    []callback.Key{callback.NewKey("crm", os.Getenv("CRM_KEY"), callback.ScopeExecute)},
		})
		require.NoError(t, err)
		mux.Handle("/hooks/", hub) // any prefix, with or without http.StripPrefix
		time.AfterFunc(time.Minute, func() { approve(mux, "a long random secret") })

		poller := polling.New(exec, polling.Options{Callbacks: hub})
		res, err := poller.Run(ctx, compiled, task.Input{Vars: vars, ExecutionID: "order-7", StepKey: "approve#1"})

		require.NoError(t, err)
		assert.Equal(t, task.Completed, res.Outcome)
	})
}

func TestAKeyIsAddedAndRevoked(t *testing.T) {
	ctx, hub := t.Context(), hubWithKey("another secret")

	secret := rand.Text() // crypto/rand; hand this to the caller
	err := hub.AddKey(ctx, callback.NewKey("billing", secret, callback.ScopeRead, callback.ScopeExecute))
	require.NoError(t, err)
	assert.Equal(t, http.StatusNotFound, approve(hub, secret), "let in, to find that nothing waits")

	err = hub.RevokeKey(ctx, "billing")
	require.NoError(t, err)
	assert.Equal(t, http.StatusUnauthorized, approve(hub, secret))
}

type resumer func(ctx context.Context, executionID, stepKey string) error

func (r resumer) Resume(ctx context.Context, executionID, stepKey string) error {
	return r(ctx, executionID, stepKey)
}

func TestTheFeedResumesTheApproval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		exec := executor(t, task.Options{Transport: tasktest.New(t, tasktest.Status(202))})
		hub := hubWithKey("a long random secret")
		poller, compiled := polling.New(exec, polling.Options{Callbacks: hub}), firstTask(t, exec, "callbacks.md")
		ctx, stop := context.WithTimeout(t.Context(), time.Hour)
		defer stop()
		in := task.Input{Vars: map[string]any{"orderId": 7}, ExecutionID: "order-7", StepKey: "approve#1"}
		waiting := must(poller.Start(ctx, compiled, in))
		var outcomes []task.Outcome
		engine := resumer(func(ctx context.Context, executionID, stepKey string) error {
			named := task.Input{ExecutionID: executionID, StepKey: stepKey}
			step, err := poller.Resume(ctx, compiled, named, waiting.State)
			outcomes = append(outcomes, step.Result.Outcome)
			return err
		})
		require.Equal(t, http.StatusAccepted, approve(hub, "a long random secret"))

		for ctx.Err() == nil {
			ending, err := hub.Next(ctx) // a resolved or expired wait
			if err == nil {
				err = engine.Resume(ctx, ending.ExecutionID, ending.StepKey) // calls poller.Resume, and commits
			}
			if err == nil {
				err = hub.Ack(ctx, ending.ID)
			}
			if err != nil {
				log.Print(err)
				time.Sleep(time.Second)
			}
		}

		assert.Equal(t, []task.Outcome{task.Completed}, outcomes)
	})
}

func newEmptyStore(*testing.T) callback.Store { return callback.NewMemoryStore() }

func TestMyStore(t *testing.T) {
	storetest.Run(t, newEmptyStore)
}
