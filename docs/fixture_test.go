package docs_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/task"
)

func executor(t *testing.T, options task.Options) *task.Executor {
	exec, err := task.NewExecutor(options)
	require.NoError(t, err)
	t.Cleanup(exec.Close)
	return exec
}

// hostNamed gives one connection with no auth.
func hostNamed(t *testing.T, name, host string) *connection.Registry {
	registry, err := connection.NewRegistry(connection.Connection{Name: name, Host: connection.Value(host)})
	require.NoError(t, err)
	return registry
}

// serveJSON starts a server for an Example, which has no test for tasktest.
func serveJSON(body string) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	}))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
