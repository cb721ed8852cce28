package files_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/dialect"
	"github.com/httptask/httptask/internal/document"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

func load[T any](t *testing.T, name string, parse func([]byte) (T, error)) T {
	t.Helper()
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	parsed, err := parse(data)
	require.NoError(t, err)
	return parsed
}

func TestTheFilesCreateAnOrder(t *testing.T) {
	t.Setenv("SHOP_SECRET", "open-sesame")
	api := tasktest.New(t).On("POST shop.example.com/v1/customers/77/orders", tasktest.JSON(201, `{"id": "A-1"}`))
	api.OAuth2(tasktest.OAuth2Options{Path: "/token", ClientID: "order-process", ClientSecret: "open-sesame"})
	connections := load(t, "connections.yaml", connection.Parse)
	exec, err := task.NewExecutor(task.Options{Connections: connections, Transport: api})
	require.NoError(t, err)
	defer exec.Close()
	var vars map[string]any
	require.Empty(t, document.Decode(load(t, "vars.yaml", document.Parse), &vars))
	compiled, err := dialect.Compile(exec, load(t, "create-order.yaml", dialect.Load)[0], vars)
	require.NoError(t, err)

	res, err := exec.Execute(t.Context(), compiled, task.Input{Vars: vars})

	require.NoError(t, err)
	assert.Empty(t, compiled.Notes())
	assert.Equal(t, map[string]any{"orderId": "A-1"}, res.Variables)
	assert.Equal(t, `{"items":[{"name":"12\" globe","quantity":2,"price":49.90}],"note":"For Smith & Sons"}`,
		api.Last().Body)
}
