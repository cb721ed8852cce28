package servers_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/internal/lab/labtest"
	"github.com/httptask/httptask/task"
)

func TestOIDCProvider(t *testing.T) {
	login := labtest.OIDCProvider(t)
	var lastToken atomic.Value
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		lastToken.Store(bearer(r))
		scope, active := login.Introspect(t, bearer(r))
		if !active {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, scope)
	})
	as := func(t *testing.T, id connection.Value, secret string, style connection.Style) shop {
		auth := connection.OAuth2(connection.Value(login.URL+"/token"), id, connection.Value(secret), "read", "write")
		auth.Style = style
		return newShop(t, connection.Connection{Host: connection.Value(api), Auth: auth}, task.Options{})
	}

	t.Run("a token is kept until it is revoked", func(t *testing.T) {
		s := as(t, "basic", login.Secret, "")
		s.requireBody(t, "read write")
		first := lastToken.Load().(string)
		s.requireBody(t, "read write")
		assert.Equal(t, first, lastToken.Load())
		login.Revoke(t, first)
		s.requireBody(t, "read write")
		assert.NotEqual(t, first, lastToken.Load())
	})
	t.Run("credentials in the body", func(t *testing.T) {
		as(t, "body", login.Secret, connection.StyleBody).requireBody(t, "read write")
	})
	t.Run("a strict server refuses a secret that is not form-encoded", func(t *testing.T) {
		as(t, "basic", login.Secret, connection.StyleLiteral).requireFailure(t, "auth", "400 (invalid_request)", false)
	})
	t.Run("a wrong secret", func(t *testing.T) {
		as(t, "basic", "old s3cret", "").requireFailure(t, "auth", "401 (invalid_client)", false)
	})
}
