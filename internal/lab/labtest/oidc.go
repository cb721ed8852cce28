package labtest

import (
	_ "embed"
	"encoding/json"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

//go:embed oidc.mjs
var oidcScript string

// OIDCServer is an authorization server with the scopes read and write, and the clients "basic" and "body", which are
// named for how they send Secret. Its token endpoint is URL + "/token".
type OIDCServer struct{ URL, Secret string }

// OIDCProvider starts the npm package oidc-provider. Where that is not installed the test is skipped, or fails if
// HTTPTASK_REQUIRE_SERVERS is set.
func OIDCProvider(tb testing.TB) OIDCServer {
	tb.Helper()
	node, addr := Program(tb, "node"), FreeAddr(tb)
	// Node looks for the package upwards from the test's directory.
	if exec.Command(node, "-e", "require.resolve('oidc-provider/package.json')").Run() != nil {
		Lack(tb, "the npm package oidc-provider; run npm ci in internal/lab")
	}
	s := OIDCServer{"http://" + addr, "p+/=%: s3cret"}
	Start(tb, exec.Command(node, "--input-type=module", "-e", oidcScript, addr, s.Secret), addr)
	return s
}

// Introspect gives a token's scopes, and whether it is active. It may be called from any goroutine.
func (s OIDCServer) Introspect(tb testing.TB, token string) (scope string, active bool) {
	var reply struct {
		Scope  string
		Active bool
	}
	s.post(tb, "/token/introspection", token, &reply)
	return reply.Scope, reply.Active
}

// Revoke ends a token of the client "basic". It may be called from any goroutine.
func (s OIDCServer) Revoke(tb testing.TB, token string) { s.post(tb, "/token/revocation", token, nil) }

func (s OIDCServer) post(tb testing.TB, path, token string, reply any) {
	req, err := http.NewRequest(http.MethodPost, s.URL+path, strings.NewReader("token="+url.QueryEscape(token)))
	if !assert.NoError(tb, err) {
		return
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.SetBasicAuth("basic", url.QueryEscape(s.Secret))
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if !assert.NoError(tb, err) {
		return
	}
	defer resp.Body.Close()
	if assert.Equal(tb, http.StatusOK, resp.StatusCode) && reply != nil {
		assert.NoError(tb, json.NewDecoder(resp.Body).Decode(reply))
	}
}
