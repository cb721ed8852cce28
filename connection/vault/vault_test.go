package vault_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/connection/vault"
)

const stored = `{"data": {"data": {"password": "hunter2", "pin": 12345678901234567890}}}`

func ExampleSource_Secret() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println(r.URL.Path)
		fmt.Fprint(w, stored)
	}))
	defer server.Close()

	source := vault.Source{Address: server.URL, Token: "token"}
	fmt.Println(source.Secret(context.Background(), "secret/shop#password"))
	// Output:
	// /v1/secret/data/shop
	// hunter2 <nil>
}

func TestFromEnv(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/v1/team/kv/data/a%20b%3F/c", r.RequestURI)
		assert.Equal(t, "s3cret", r.Header.Get("X-Vault-Token"))
		assert.Equal(t, "sales", r.Header.Get("X-Vault-Namespace"))
		fmt.Fprint(w, stored)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	block := &pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}
	require.NoError(t, os.WriteFile(ca, pem.EncodeToMemory(block), 0o600))
	const ref = "team/kv//a b?/c#pin"

	settings := [][2]string{{"VAULT_ADDR", server.URL + "/"}, {"VAULT_TOKEN", "s3cret\n"}, {"VAULT_CACERT", ca}}
	for _, setting := range settings {
		t.Setenv(setting[0], "")
		require.NoError(t, os.Unsetenv(setting[0]))
	}
	t.Setenv("VAULT_NAMESPACE", "sales")
	for _, setting := range settings {
		_, err := vault.FromEnv().Secret(t.Context(), ref)
		assert.ErrorIs(t, err, connection.ErrRefused)
		assert.ErrorContains(t, err, setting[0])
		t.Setenv(setting[0], setting[1])
	}
	got, err := vault.FromEnv().Secret(t.Context(), ref)
	require.NoError(t, err)
	assert.Equal(t, "12345678901234567890", got)
}

func TestFailuresSayWhetherToAskAgain(t *testing.T) {
	for _, tt := range []struct {
		ref, body, want string
		status          int
		outage          bool
	}{
		{"kv/a", stored, "mount/path#key", 200, false},
		{"kv/../sys#a", stored, "mount/path#key", 200, false},
		{"kv/a#pasword", stored, `did you mean "password"`, 200, false},
		{"kv/a#b", `{"data": {"b": "hunter2"}}`, "not a KV version 2", 200, false},
		{"kv/a#b", "hunter2", "secret not found", 404, false},
		{"kv/a#b", "hunter2", "policy", 403, false},
		{"kv/a#b", "hunter2", "sealed", 503, true},
		{"kv/a#b", "hunter2", "standby", 307, true},
	} {
		t.Run(tt.want, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				assert.NotEqual(t, "/moved", r.URL.Path)
				w.Header().Set("Location", "/moved")
				w.WriteHeader(tt.status)
				fmt.Fprint(w, tt.body)
			}))
			defer server.Close()
			_, err := vault.Source{Address: server.URL}.Secret(t.Context(), tt.ref)
			require.ErrorContains(t, err, tt.want)
			assert.NotContains(t, err.Error(), "hunter2")
			assert.Equal(t, tt.outage, !errors.Is(err, connection.ErrNotFound) && !errors.Is(err, connection.ErrRefused))
		})
	}
}
