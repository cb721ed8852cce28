package connection_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/httptask/httptask/connection"
)

const marker = "s3cret"

type keyedSigner struct{ Key string }

func (keyedSigner) Sign(*http.Request) error { return nil }

func TestNoWayOfShowingAConnectionShowsASecret(t *testing.T) {
	table := map[string]connection.Value{"k": marker}
	conn := connection.Connection{
		Name: "shop", Host: "https://ann:" + marker + "@example.com", TestPath: "/health?key=" + marker,
		Headers: table, Secrets: table, Proxy: "ann:" + marker + "/#@proxy:3128",
		TLS: connection.TLS{Cert: "-----BEGIN PRIVATE KEY-----" + marker, Key: "MIG/" + marker},
		Auth: connection.Auth{
			Username: marker, Token: marker, Value: marker, ClientSecret: marker, Params: table,
			TokenURL: "https://login.example.com/token?code=" + marker, Signer: keyedSigner{marker},
		},
	}
	valid := connection.Connection{Name: "shop", Host: "https://example.com", Auth: connection.Basic("ann", marker)}
	registry, err := connection.NewRegistry(valid)
	require.NoError(t, err)

	for _, v := range []any{
		conn, &conn, []connection.Connection{valid}, conn.Auth, conn.TLS, conn.Headers, conn.Proxy, registry, *registry,
		conn.Validate(),
	} {
		var out strings.Builder
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
			fmt.Fprintf(&out, verb, v)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "v", v)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "v", v)
		require.NoError(t, json.NewEncoder(&out).Encode(v))
		require.NoError(t, yaml.NewEncoder(&out).Encode(v))
		assert.NotContains(t, out.String(), marker, "%T", v)
	}
}

func TestReferencesAndPublicFieldsRoundTrip(t *testing.T) {
	conn := connection.Connection{
		Name: "shop", Description: "The shop", Host: "https://example.com/v1", TestPath: "/health",
		Origins: connection.List{"https://*.example.net", connection.Env("MIRROR")},
		Headers: map[string]connection.Value{"X-Tenant": connection.From("aws", "tenant")},
		Auth:    connection.OAuth2("https://example.com/token", "me", connection.Vault("kv/shop#secret"), "read"),
		TLS:     connection.TLS{CA: connection.File("ca.pem"), Cert: "me.pem", Key: "me.key"},
		Proxy:   "http://proxy:3128", RateLimit: "5/s", MaxConcurrent: 2,
	}
	data, err := json.Marshal(conn)
	require.NoError(t, err)
	var back connection.Connection
	require.NoError(t, json.Unmarshal(data, &back))
	assert.Equal(t, conn, back)
}

func TestAMaskedSecretIsNotReadBack(t *testing.T) {
	for _, conn := range []connection.Connection{
		{Auth: connection.Bearer(marker)},
		{Proxy: "http://ann:" + marker + "@proxy"},
		{TestPath: "/health?key=" + marker},
	} {
		data, err := json.Marshal(conn)
		require.NoError(t, err)
		assert.ErrorContains(t, json.Unmarshal(data, new(connection.Connection)), "was masked")
	}
}

func TestTextIsNeverAReference(t *testing.T) {
	for _, text := range []string{"{env: HOME}", `{"env":"HOME"}`, "env:HOME", "${HOME}", "\x00env\x00HOME\x00"} {
		got, err := connection.Value(text).Read(t.Context(), nil)
		require.NoError(t, err)
		assert.Equal(t, text, got)
	}
}
