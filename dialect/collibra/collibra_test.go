package collibra_test

import (
	"cmp"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/dialect/collibra"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

type (
	vars       = map[string]any
	properties = collibra.Properties
)

func executor(t *testing.T, api *tasktest.API) *task.Executor {
	t.Helper()
	unset := map[string]connection.Value{"X-Key": connection.Env("HTTPTASK_TEST_NEVER_SET")}
	registry, err := connection.NewRegistry(
		connection.Connection{Name: "crm", Host: "https://api.test/v1"},
		connection.Connection{Name: "keyless", Host: "https://api.test", Headers: unset},
	)
	require.NoError(t, err)
	exec, err := task.NewExecutor(task.Options{Connections: registry, Transport: api})
	require.NoError(t, err)
	t.Cleanup(exec.Close)
	return exec
}

func run(t *testing.T, api *tasktest.API, p properties, v vars) (task.Result, error) {
	t.Helper()
	p.ModelID, p.ConnectionName = "call", cmp.Or(p.ConnectionName, "crm")
	return collibra.New(p).Run(t.Context(), executor(t, api), task.Input{Vars: v})
}

func TestByDefaultItGetsTheHostAndTakesAnyStatus(t *testing.T) {
	api := tasktest.New(t, tasktest.JSON(500, `{"a":1}`))
	result, err := run(t, api, properties{}, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"GET /v1"}, api.Calls())
	assert.Equal(t, vars{"callResponseBody": `{"a":1}`}, result.Variables)
}

func TestRequest(t *testing.T) {
	api := tasktest.New(t, tasktest.Status(204))
	result, err := run(t, api, properties{
		Method: "patch", Path: "${path}?q=a+b", Body: "{'id': ${id}, 'name': ${name}}",
		Headers: "Content-Type: ${type}\r\nAuthorization: Basic x",
	}, vars{"path": "/assets/7", "id": 7, "name": `O"Neil`, "type": "application/json"})

	require.NoError(t, err)
	assert.Equal(t, []string{"PATCH /v1/assets/7?q=a+b"}, api.Calls())
	assert.Equal(t, `{"id": 7, "name": "O\"Neil"}`, api.Last().Body)
	assert.Empty(t, api.Last().Header.Get("Authorization"))
	assert.Equal(t, []string{"Authorization"}, result.Stripped)
}

func TestHandleBeatsFail(t *testing.T) {
	api := tasktest.New(t, tasktest.Status(404), tasktest.Status(503))
	p := properties{FailStatusCodes: "404, 5XX", HandleStatusCodes: "4XX"}
	handled, _ := run(t, api, p, nil)
	failed, _ := run(t, api, p, nil)
	require.Equal(t, []task.Outcome{task.Handled, task.Failed}, []task.Outcome{handled.Outcome, failed.Outcome})
	assert.Equal(t, "HTTP404", handled.Error.Code)
}

func TestStoredVariables(t *testing.T) {
	for count, p := range map[int]properties{1: {}, 5: {SaveResponseDetails: true}, 17: {SaveRequestVariables: true}} {
		p.ResponseVariableName, p.ResultVariablePrefix = "out", "p"
		result, err := run(t, tasktest.New(t, tasktest.Text(200, "ok")), p, nil)
		require.NoError(t, err)
		assert.Len(t, result.Variables, count)
		assert.Equal(t, "ok", result.Variables["out"])
		assert.Equal(t, count > 1, result.Variables["pResponseStatusCode"] == 200)
	}
}

func TestSkippingMustBeEnabled(t *testing.T) {
	api := tasktest.New(t, tasktest.Status(200))
	result, err := run(t, api, properties{SkipExpression: "${n eq 1}"}, vars{"n": 1})
	require.NoError(t, err)
	assert.Equal(t, task.Completed, result.Outcome)

	unfinished := properties{SkipExpression: "${n eq 1}", ConnectionName: " "}
	result, err = run(t, api, unfinished, vars{"n": 1, "_FLOWABLE_SKIP_EXPRESSION_ENABLED": true})
	require.NoError(t, err)
	assert.Equal(t, task.Skipped, result.Outcome)
}

func TestErrorsAreToldApart(t *testing.T) {
	all := []error{
		collibra.ErrUnsupportedRequestFormat, collibra.ErrConnectionNotProvided, collibra.ErrConnectionNotFound,
		collibra.ErrSending, collibra.ErrTimeout, collibra.ErrResponseSizeExceeded,
	}
	ok, full := tasktest.Status(200), strings.Repeat("x", 100<<10)
	for name, c := range map[string]struct {
		p        properties
		reply    tasktest.Reply
		want     error
		requests int
	}{
		"a form":          {properties{Headers: "content-type: application/x-www-form-urlencoded"}, ok, all[0], 0},
		"a computed type": {properties{Headers: "Content-Type: ${type}"}, ok, all[0], 0},
		"bytes":           {properties{Method: "PUT", Body: "${bytes}"}, ok, all[0], 0},
		"no connection":   {properties{ConnectionName: " "}, ok, all[1], 0},
		"a null one":      {properties{ConnectionName: "${none}"}, ok, all[1], 0},
		"an unknown one":  {properties{ConnectionName: "erp"}, ok, all[2], 0},
		"a lost secret":   {properties{ConnectionName: "keyless"}, ok, task.ErrConnection, 0},
		"another method":  {properties{Method: "HEAD"}, ok, task.ErrInvalid, 0},
		"no answer":       {properties{}, tasktest.Drop(), all[3], 1},
		"too slow":        {properties{}, ok.After(10*time.Second + time.Millisecond), all[4], 1},
		"too large":       {properties{}, tasktest.Text(200, full+"x"), all[5], 1},
		"at the limits":   {properties{}, tasktest.Text(200, full).After(9 * time.Second), nil, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			api := tasktest.New(t, c.reply)
			result, err := run(t, api, c.p, vars{"type": "image/png", "bytes": []byte{1}, "none": nil})
			assert.ErrorIs(t, err, c.want, name)
			assert.Equal(t, err, result.Err(), name)
			assert.Len(t, api.Requests(), c.requests, name)
			for _, other := range all {
				assert.Equal(t, errors.Is(c.want, other), errors.Is(err, other), "%s: %v", name, other)
			}
		})
	}
}

func TestARequestThatNeverLeftIsTriedThreeMoreTimes(t *testing.T) {
	api := tasktest.Listen(t)
	api.Down()
	registry, err := connection.NewRegistry(connection.Connection{Name: "crm", Host: connection.Value(api.URL)})
	require.NoError(t, err)
	exec, err := task.NewExecutor(task.Options{Connections: registry})
	require.NoError(t, err)
	defer exec.Close()

	result, err := collibra.New(properties{ModelID: "a", ConnectionName: "crm"}).Run(t.Context(), exec, task.Input{})

	assert.ErrorIs(t, err, collibra.ErrSending)
	assert.Equal(t, []any{4, task.Unsent}, []any{result.Attempts, result.Delivery})
}

func TestCheckNamesTheProperties(t *testing.T) {
	exec := executor(t, tasktest.New(t))
	var named []string
	wrong := properties{ModelID: "a", Path: "/${a.b()}", Headers: "Content-Type: image/png", FailStatusCodes: "x"}
	for _, p := range collibra.New(wrong).Check(exec).Problems {
		named = append(named, p.Field)
	}
	assert.ElementsMatch(t, []string{"Path", "Headers", "FailStatusCodes", "ConnectionName"}, named)

	assert.Equal(t, task.Findings{Variables: []string{"id"}, Connections: []string{"crm"}},
		collibra.New(properties{ModelID: "a", ConnectionName: "crm", Path: "/${id}"}).Check(exec))
	assert.Empty(t, collibra.New(properties{ModelID: "a", ConnectionName: "${system}"}).Check(exec).Problems)
}
