package task_test

import (
	"cmp"
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

// A connection that an executor keeps for reuse is no leak; internal/lab/soak counts those.
func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
		goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
}

const (
	home = "https://api.test"
	// awkward needs escaping in every position.
	awkward = "a \"quote\", a \\ slash,\na new line & <ü> 😀"
)

type (
	vars    = map[string]any
	replies = []tasktest.Reply
)

var ok = tasktest.Status(200)

// shop is an API in memory, and the executor that runs tasks against it.
type shop struct {
	*tasktest.API
	t       *testing.T
	options task.Options // may be changed until the first task
	exec    *task.Executor
}

func newShop(t *testing.T, script ...tasktest.Reply) *shop {
	api := tasktest.New(t, script...)
	return &shop{API: api, t: t, options: task.Options{Transport: api}}
}

// connect has every task that names no connection use conn, by the name "shop".
func (s *shop) connect(conn connection.Connection) *shop {
	conn.Name, conn.Host = "shop", cmp.Or(conn.Host, home)
	registry, err := connection.NewRegistry(conn)
	require.NoError(s.t, err)
	s.options.Connections = registry
	return s
}

// login connects through OAuth2.
func (s *shop) login() *tasktest.OAuth2 {
	auth := s.OAuth2(tasktest.OAuth2Options{})
	s.connect(connection.Connection{Auth: connection.OAuth2(home+"/oauth2/token", "test-client", "test-secret")})
	return auth
}

func (s *shop) executor() *task.Executor {
	if s.exec == nil {
		s.exec = newExecutor(s.t, s.options)
	}
	return s.exec
}

func newExecutor(t *testing.T, options task.Options) *task.Executor {
	exec, err := task.NewExecutor(options)
	require.NoError(t, err)
	t.Cleanup(exec.Close)
	return exec
}

func (s *shop) run(spec task.Spec, variables vars) task.Result {
	s.t.Helper()
	return s.runIn(s.t.Context(), spec, task.Input{Vars: variables})
}

// runIn also holds every run to the contract between the result and the error.
func (s *shop) runIn(ctx context.Context, spec task.Spec, in task.Input) task.Result {
	s.t.Helper()
	if s.options.Connections != nil {
		spec.Connection = cmp.Or(spec.Connection, "shop")
	}
	res, err := s.executor().Run(ctx, spec, in)
	require.Equal(s.t, res.Err(), err)
	require.Equal(s.t, res.Outcome == task.Failed || res.Outcome == task.Handled, err != nil, "%s: %v", res.Outcome, err)
	if err != nil {
		require.NotContains(s.t, err.Error(), "\n")
	}
	return res
}

func get(url string) task.Spec { return task.Spec{ID: "t", Request: task.Request{URL: url}} }

func send(method, url string, body any) task.Spec {
	return task.Spec{ID: "t", Request: task.Request{Method: method, URL: url, Body: body}}
}

// file reads a task from the text of a task file. Its id is t, and its URL is home unless the text has one.
func file(t *testing.T, text string) task.Spec {
	t.Helper()
	var spec task.Spec
	require.NoError(t, spec.UnmarshalJSON([]byte("{id: t, "+text+"}")))
	spec.Request.URL = cmp.Or(spec.Request.URL, home)
	return spec
}

func completed(t *testing.T, res task.Result) vars {
	t.Helper()
	require.NoError(t, res.Err())
	require.Equal(t, task.Completed, res.Outcome)
	return res.Variables
}

func failed(t *testing.T, res task.Result, kind task.Kind) task.Error {
	t.Helper()
	require.ErrorIs(t, res.Err(), kind, "%+v", res)
	require.Equal(t, task.Failed, res.Outcome)
	return *res.Error
}

// ending gives a result in short: "completed", "handled HTTP409", "failed send" or "failed send retryable".
func ending(res task.Result) string {
	switch err := res.Error; {
	case err == nil:
		return string(res.Outcome)
	case err.Handled && !err.Retryable:
		return string(res.Outcome) + " " + err.Code
	case err.Retryable:
		return string(res.Outcome) + " " + string(err.Kind) + " retryable"
	default:
		return string(res.Outcome) + " " + string(err.Kind)
	}
}

func raw(text string) json.RawMessage { return json.RawMessage(text) }

func typed(contentType, body string) tasktest.Reply {
	return tasktest.Text(200, body).Header("Content-Type", contentType)
}

func redirect(status int, to string) tasktest.Reply {
	return tasktest.Status(status).Header("Location", to)
}

// timed runs a subtest on a clock that waits cost nothing on.
func timed(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}
