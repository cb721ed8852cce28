package servers_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/connection/vault"
	"github.com/httptask/httptask/internal/lab/labtest"
	"github.com/httptask/httptask/task"
)

func TestVault(t *testing.T) {
	store := labtest.Vault(t)
	var valid atomic.Value
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if bearer(r) != valid.Load() {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, "in")
	})
	rotate := func(token string) {
		store.Put(t, "team/shop", map[string]string{"host": api, "token": token})
		valid.Store(token)
	}
	with := func(vaultToken, ref string) shop {
		t.Setenv("VAULT_ADDR", store.URL)
		t.Setenv("VAULT_TOKEN", vaultToken)
		t.Setenv("VAULT_NAMESPACE", "")
		conn := connection.Connection{
			Host: connection.Vault("secret/team/shop#host"), Auth: connection.Bearer(connection.Vault(ref)),
		}
		return newShop(t, conn, task.Options{Secrets: map[string]connection.SecretSource{"vault": vault.FromEnv()}})
	}
	const ref = "secret/team/shop#token"

	rotate("s3cret-1")
	running := with(store.Token, ref)
	running.requireBody(t, "in")
	rotate("s3cret-2")
	running.requireBody(t, "in")

	with(store.Token, "secret/team/shop#tokn").requireFailure(t, "connection", `did you mean "token"`, false)
	with(store.Token, "secret/data/team/shop#token").requireFailure(t, "connection", "without data/", false)
	with("s3cret", ref).requireFailure(t, "connection", "403", false)

	require.Equal(t, http.StatusNoContent, store.Call(t, http.MethodPut, "sys/seal", nil))
	with(store.Token, ref).requireFailure(t, "connection", "sealed", true)
	running.requireBody(t, "in")
}
