package connection_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/connection"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestLoadReadsEveryField(t *testing.T) {
	path := write(t, "\uFEFF"+strings.ReplaceAll(`connections:
  - name: shop
    description: The shop
    host: {env: HOST}
    origins: "https://*.example.net"
    testPath: /health
    headers: {X-Version: 1.10, X-Pin: 007}
    secrets: {a: {file: a.txt}, b: {vault: "kv/shop#b"}, c: "{env: C}"}
    auth:
      type: oauth2
      tokenUrl: https://example.com/token
      clientId: 12345678901234567890123
      clientSecret: {aws: shop}
      scopes: [read, write]
      params: {audience: api}
      style: body
      renewOn: [401, 403]
    tls: {ca: ca.pem, cert: "-----BEGIN CERTIFICATE-----", key: {env: KEY}, trustSelfSigned: true}
    proxy: none
    rateLimit: 50/s
    maxConcurrent: 20
`, "\n", "\r\n"))
	registry, err := connection.Load(path)
	require.NoError(t, err)
	got, err := registry.Resolve(t.Context(), "shop")
	require.NoError(t, err)

	beside := func(name string) string { return filepath.Join(filepath.Dir(path), name) }
	auth := connection.OAuth2("https://example.com/token", "12345678901234567890123", connection.From("aws", "shop"))
	auth.Scopes, auth.Params = connection.List{"read", "write"}, values{"audience": "api"}
	auth.Style, auth.RenewOn = connection.StyleBody, "401, 403"
	assert.Equal(t, connection.Connection{
		Name: "shop", Description: "The shop", Host: connection.Env("HOST"), TestPath: "/health",
		Origins: connection.List{"https://*.example.net"},
		Headers: values{"X-Version": "1.10", "X-Pin": "007"},
		Secrets: values{"a": connection.File(beside("a.txt")), "b": connection.Vault("kv/shop#b"), "c": "{env: C}"},
		Auth:    auth,
		TLS: connection.TLS{
			CA: connection.Value(beside("ca.pem")), Cert: "-----BEGIN CERTIFICATE-----", Key: connection.Env("KEY"),
			TrustSelfSigned: true,
		},
		Proxy: connection.NoProxy, RateLimit: "50/s", MaxConcurrent: 20,
	}, got)
}

func TestLoadReportsEachProblemOnceWithItsLine(t *testing.T) {
	path := write(t, `connections:
  - name: a
    host: example.com
    heders: {}
  - name: b
    host: {env: SHOP_HOST, file: host.txt}
    auth:
      type: bearer
`)
	_, err := connection.Load(path)
	require.Error(t, err)
	lines := strings.Split(err.Error(), "\n")
	require.Len(t, lines, 4)
	for i, want := range []string{
		"connections[0].host (line 3): not an http",
		`connections[0].heders (line 4): unknown key (did you mean "headers"?)`,
		"connections[1].host (line 6): want text",
		"connections[1].auth.token (line 7): is required",
	} {
		assert.Contains(t, lines[i], path+": "+want)
	}
}

func TestAMisplacedSecretIsNotRepeated(t *testing.T) {
	for _, line := range []string{
		"auth: Bearer s3cret", `headers: "X-Key: s3cret"`, "secrets: [s3cret]", "proxy: ann:s3cret@proxy",
		"auth: {type: bearer, token: {s3cret}}", "auth: {type: bearer, token: a,s3cret}", "tls: s3cret",
	} {
		_, err := connection.Parse([]byte("connections:\n- name: a\n  host: http://a\n  " + line))
		require.Error(t, err, line)
		assert.NotContains(t, err.Error(), marker)
	}
}

func TestAFileWithoutConnectionsIsRefused(t *testing.T) {
	for _, text := range []string{"", "{}", "name: a", "- name: a"} {
		_, err := connection.Parse([]byte(text))
		assert.Error(t, err, text)
	}
}

func TestASecretFileLosesOnlyItsBOMAndLastLineBreak(t *testing.T) {
	for content, want := range map[string]string{
		"pw": "pw", "pw\n": "pw", "\uFEFFpw\r\n": "pw", "p w \n\n": "p w \n", "\xff\xfep\x00w\x00\r\x00\n\x00": "pw",
	} {
		got, err := connection.File(write(t, content)).Read(t.Context(), nil)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestAMissingSecretIsNamed(t *testing.T) {
	for want, v := range map[string]connection.Value{
		"{env: HTTPTASK_UNSET}: not found":      connection.Env("HTTPTASK_UNSET"),
		"{file: absent}: file not found":        connection.File("absent"),
		`"evn" not found (did you mean "env"?)`: connection.From("evn", "A"),
	} {
		_, err := v.Read(t.Context(), nil)
		assert.ErrorIs(t, err, connection.ErrNotFound)
		assert.ErrorContains(t, err, want)
	}
}
