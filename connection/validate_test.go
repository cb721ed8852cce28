package connection_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/connection"
)

type values = map[string]connection.Value

func TestValidateNamesTheFieldAndTheCause(t *testing.T) {
	oauth := connection.OAuth2("https://example.com/token", "me", "pw", "read")
	styled, scoped := oauth, oauth
	styled.Style, scoped.Params = "post", values{"scope": "write"}
	for want, conn := range map[string]connection.Connection{
		"host: not an http or https URL":               {Host: "example.com"},
		"host: has a user name or password":            {Host: "https://a:b@example.com"},
		"host: has a query":                            {Host: "https://example.com?key=1"},
		"host: the port is not":                        {Host: "https://example.com:99999"},
		"host: must be one host":                       {Host: "https://*.example.com"},
		"host: has a NUL character, or a reference":    {Host: connection.Env("HOST") + "/v1"},
		"proxy: has a NUL character, or a reference":   {Proxy: "http://" + connection.Env("PROXY")},
		"proxy: not a proxy URL":                       {Proxy: "proxy:3128"},
		"origins[0]: an origin is":                     {Origins: connection.List{"https://example.com/v1"}},
		"origins[0]: * may stand only":                 {Origins: connection.List{"https://*"}},
		`rateLimit: "50" is not a rate`:                {RateLimit: "50"},
		"maxConcurrent: -1 is negative":                {MaxConcurrent: -1},
		"tls.key: needs tls.cert":                      {TLS: connection.TLS{Key: "me.key"}},
		"headers.A B: not a header name":               {Headers: values{"A B": "c"}},
		"headers.A: has a line break":                  {Headers: values{"A": "b\nc"}},
		"headers.host: a connection cannot set":        {Headers: values{"host": "b"}},
		"headers.a: is also set by headers.A":          {Headers: values{"A": "b", "a": "c"}},
		"headers.Authorization: is also set by auth":   {Headers: values{"Authorization": "b"}, Auth: oauth},
		"secrets.a: the reference names nothing":       {Secrets: values{"a": connection.Env("")}},
		"auth.type: is required":                       {Auth: connection.Auth{Token: "t"}},
		`"oauth" is unknown (did you mean "oauth2"?)`:  {Auth: connection.Auth{Type: "oauth"}},
		"auth.token: is required for type bearer":      {Auth: connection.Bearer("")},
		"auth.token: the secret was masked":            {Auth: connection.Bearer("*****")},
		"auth.token: does not belong to type basic":    {Auth: connection.Auth{Type: "Basic", Username: "a", Token: "t"}},
		"auth.username: has a colon":                   {Auth: connection.Basic("a:b", "c")},
		"auth: type apiKey needs either":               {Auth: connection.APIKeyQuery("", "k")},
		"auth.type: a signer can be given only in Go":  {Auth: connection.Signed(nil)},
		"auth.renewOn:":                                {Auth: connection.Auth{RenewOn: "4XXX"}},
		`auth.style: "post" is unknown`:                {Auth: styled},
		"auth.params.scope: is also set by auth.scope": {Auth: scoped},
	} {
		conn.Name = "shop"
		if conn.Host == "" {
			conn.Host = "https://example.com"
		}
		assert.ErrorContains(t, conn.Validate(), want)
	}
}

func TestRegistryReportsEveryProblem(t *testing.T) {
	_, err := connection.NewRegistry(
		connection.Connection{Name: "a"},
		connection.Connection{Name: "a", Host: "https://example.com", Auth: connection.Bearer("")},
	)
	assert.EqualError(t, err, `connection "a": host: is required; write it like https://api.example.com
connection "a": name: an earlier connection has the same name
connection "a": auth.token: is required for type bearer`)
}

func TestRegistryKeepsItsOwnCopy(t *testing.T) {
	headers := values{"A": "first"}
	registry, err := connection.NewRegistry(connection.Connection{Name: "shop", Host: "http://a", Headers: headers})
	require.NoError(t, err)
	for range 2 {
		headers["A"] = "changed"
		conn, err := registry.Resolve(t.Context(), "shop")
		require.NoError(t, err)
		assert.Equal(t, "first", string(conn.Headers["A"]))
		headers = conn.Headers
	}
	_, err = registry.Resolve(t.Context(), "shopp")
	assert.ErrorIs(t, err, connection.ErrNotFound)
	assert.ErrorContains(t, err, `did you mean "shop"`)
}
