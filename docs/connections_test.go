package docs_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/connection/vault"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

func TestTheConnectionInGoIsTheOneInTheFile(t *testing.T) {
	registry, err := connection.NewRegistry(connection.Connection{
		Name: "shop",
		Host: "https://api.example.com/v1",
		Auth: connection.OAuth2("https://login.example.com/token", "shop", connection.Env("SHOP_SECRET"), "orders"),
	})
	require.NoError(t, err)
	exec, err := task.NewExecutor(task.Options{Connections: registry})
	require.NoError(t, err)
	defer exec.Close()

	file, err := connection.Parse(blocks(t, "yaml", "connections.md")[0].file())

	require.NoError(t, err)
	assert.Equal(t, must(registry.Resolve(t.Context(), "shop")), must(file.Resolve(t.Context(), "shop")))
}

func TestASecretComesFromVault(t *testing.T) {
	store := tasktest.Listen(t)
	store.On("GET /v1/secret/data/shop", tasktest.JSON(200, `{"data": {"data": {"key": "k-123"}}}`))
	t.Setenv("VAULT_ADDR", store.URL)
	t.Setenv("VAULT_TOKEN", "test-token")
	shop := tasktest.Listen(t, tasktest.Status(204))
	registry := must(connection.NewRegistry(connection.Connection{
		Name: "shop", Host: connection.Value(shop.URL), Auth: connection.Bearer(connection.Vault("secret/shop#key")),
	}))

	stores := map[string]connection.SecretSource{"vault": vault.FromEnv()}
	exec, err := task.NewExecutor(task.Options{Connections: registry, Secrets: stores})
	require.NoError(t, err)
	defer exec.Close()
	_, err = exec.TestConnection(t.Context(), "shop")

	require.NoError(t, err)
	assert.Equal(t, "Bearer k-123", shop.Last().Header.Get("Authorization"))
}
