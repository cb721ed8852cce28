package servers_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/task"
)

// shop sends GETs through one connection.
type shop struct {
	exec     *task.Executor
	compiled *task.Compiled
}

func newShop(t *testing.T, conn connection.Connection, options task.Options) shop {
	t.Helper()
	conn.Name = "shop"
	registry, err := connection.NewRegistry(conn)
	require.NoError(t, err)
	options.Connections = registry
	exec, err := task.NewExecutor(options)
	require.NoError(t, err)
	t.Cleanup(func() { exec.Close() })
	compiled, err := exec.Compile(task.Spec{
		ID: "get", Connection: "shop", Request: task.Request{URL: "/${name}"}, Result: task.Output{Variable: "body"},
		ConnectTimeout: time.Minute, Retry: task.Retry{Max: new(0)},
	})
	require.NoError(t, err)
	return shop{exec, compiled}
}

// get gives the text at /name.
func (s shop) get(ctx context.Context, name string) (string, error) {
	res, err := s.exec.Execute(ctx, s.compiled, task.Input{Vars: map[string]any{"name": name}})
	if err != nil {
		return "", err
	}
	body, _ := res.Variables["body"].(string)
	return body, nil
}

func (s shop) requireBody(t *testing.T, want string) {
	t.Helper()
	body, err := s.get(t.Context(), "a")
	require.NoError(t, err)
	require.Equal(t, want, body)
}

func (s shop) requireFailure(t *testing.T, kind, text string, retryable bool) {
	t.Helper()
	_, err := s.get(t.Context(), "a")
	var failure *task.Error
	require.ErrorAs(t, err, &failure)
	require.ErrorContains(t, err, text)
	require.NotContains(t, err.Error(), "s3cret")
	require.EqualValues(t, kind, failure.Kind, err)
	require.Equal(t, retryable, failure.Retryable, err)
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}
