package conductor_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/dialect/conductor"
	"github.com/httptask/httptask/polling"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

// flat gives a MicroTx task with these inputs, and perhaps more members of its own.
func flat(inputs string, own ...string) string {
	return `{"name": "Call the shop", "taskReferenceName": "call", "type": "HTTP", ` +
		strings.Join(append(own, `"inputParameters": {`+inputs+`}}`), ", ")
}

func nested(fields string, own ...string) string { return flat(`"http_request": {`+fields+`}`, own...) }

const shop = `"uri": "https://shop.test/x"`

func poller(fields string) string {
	return strings.Replace(nested(shop+", "+fields), `"HTTP"`, `"HTTP_POLL"`, 1)
}

func load(t testing.TB, definition string) *conductor.Task {
	t.Helper()
	tasks, err := conductor.Load([]byte(definition))
	require.NoError(t, err)
	require.Len(t, tasks, 1)
	return tasks[0]
}

func executor(t testing.TB, options task.Options) *task.Executor {
	t.Helper()
	exec, err := task.NewExecutor(options)
	require.NoError(t, err)
	return exec
}

// input gives the variables of a workflow with this input.
func input(text string) task.Input {
	return task.Input{Vars: map[string]any{"workflow": json.RawMessage(`{"workflowId": "w1", "input": ` + text + `}`)}}
}

func run(t *testing.T, api *tasktest.API, definition string, in task.Input) (task.Result, error) {
	t.Helper()
	spec, err := load(t, definition).Bind(in.Vars)
	if err != nil {
		return task.Result{}, err
	}
	exec := executor(t, task.Options{Transport: api})
	compiled, err := exec.Compile(spec)
	require.NoError(t, err)
	return polling.New(exec, polling.Options{}).Run(t.Context(), compiled, in)
}

// sent gives the one request of a task that completes.
func sent(t *testing.T, definition string, in task.Input) tasktest.Request {
	t.Helper()
	api := tasktest.New(t, tasktest.Status(204))
	_, err := run(t, api, definition, in)
	require.NoError(t, err)
	require.Len(t, api.Requests(), 1)
	return api.Last()
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
