package docs_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/polling"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

func TestATaskOutlastsTheUnsteadyShop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		exec, err := task.NewExecutor(task.Options{Transport: unsteadyShop(t)})
		require.NoError(t, err)
		res, err := exec.Run(t.Context(), task.Spec{
			ID: "get", Request: task.Request{URL: "https://shop.example.com/orders/7"},
			Retry: task.Retry{Statuses: "429"}, Success: `response.body.id == "7"`,
		}, task.Input{})
		require.NoError(t, err)
		assert.Equal(t, 3, res.Attempts)
	})
}

func TestOrderIsCreated(t *testing.T) {
	api := tasktest.New(t).On("POST /orders", tasktest.JSON(201, `{"id": 7}`))
	exec, err := task.NewExecutor(task.Options{Transport: api})
	require.NoError(t, err)
	create, err := exec.Compile(task.Spec{ID: "create", Request: task.Request{
		Method: "POST", URL: "https://shop.example.com/orders", Body: map[string]any{"item": "${item}"},
	}})
	require.NoError(t, err)

	_, err = exec.Execute(t.Context(), create, task.Input{Vars: map[string]any{"item": "book"}})

	require.NoError(t, err)
	assert.Equal(t, `{"item":"book"}`, api.Last().Body)
}

func unsteadyShop(t *testing.T) *tasktest.API {
	return tasktest.New(t).On("GET /orders/{id}",
		tasktest.Status(429).Header("Retry-After", "2"),
		tasktest.Drop(),
		tasktest.Func(func(r tasktest.Request) tasktest.Reply {
			return tasktest.JSON(200, map[string]string{"id": r.PathValue("id")})
		}))
}

func TestRefusedPaymentIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := tasktest.New(t, tasktest.Status(201))
		api.Refuse(2)
		exec, err := task.NewExecutor(task.Options{Transport: api})
		require.NoError(t, err)
		pay := task.Spec{ID: "pay", Request: task.Request{Method: "POST", URL: "https://bank.example.com/charges"}}

		res, err := exec.Run(t.Context(), pay, task.Input{})

		require.NoError(t, err)
		assert.Equal(t, 3, res.Attempts)
		assert.Equal(t, []string{"POST /charges"}, api.Calls())
	})
}

func TestExportOutlivesItsToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := tasktest.New(t)
		auth := api.OAuth2(tasktest.OAuth2Options{Lifetime: time.Hour})
		job := api.Job("/exports", tasktest.JobOptions{Takes: 6 * time.Hour})
		shop, err := connection.NewRegistry(connection.Connection{Name: "shop", Host: "https://api.test",
			Auth: connection.Auth{Type: "oauth2", TokenURL: "https://api.test/oauth2/token",
				ClientID: "test-client", ClientSecret: "test-secret"}})
		require.NoError(t, err)
		exec, err := task.NewExecutor(task.Options{Connections: shop, Transport: api})
		require.NoError(t, err)
		export, err := exec.Compile(task.Spec{ID: "export", Connection: "shop",
			Request: task.Request{Method: "POST", URL: "/exports"},
			Poll:    &task.Poll{Interval: time.Minute, Timeout: 8 * time.Hour}})
		require.NoError(t, err)

		_, err = polling.New(exec, polling.Options{}).Run(t.Context(), export, task.Input{})

		require.NoError(t, err)
		assert.Equal(t, 360, job.Polls())
		assert.Greater(t, auth.Fetches(), 5)
	})
}
