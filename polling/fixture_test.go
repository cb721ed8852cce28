package polling_test

import (
	"encoding/json"
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/polling"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

type (
	replies = []tasktest.Reply
	vars    = map[string]any
)

const (
	post   = "POST /jobs"
	get    = "GET /jobs/7"
	cancel = "DELETE /jobs/7"
)

var (
	started = tasktest.JSON(202, `{"id": 7}`).Header("Location", "/jobs/7")
	running = tasktest.JSON(200, `{"state":"RUNNING"}`)
	done    = tasktest.JSON(200, `{"state":"DONE"}`)
	broken  = tasktest.JSON(200, `{"state":"FAILED"}`)
)

const usualTask = `
id: job
connection: api
request: {method: POST, url: /jobs}
success: response.body.state == "DONE"
poll:
  request: {url: "/jobs/${start.body.id}"}
  while: response.body.state == "RUNNING"
  interval: 10s
  timeout: 1m
  cancel: {method: DELETE, url: "/jobs/${start.body.id}"}
`

// byDefault is the edit that leaves polling to its defaults.
const byDefault = `{success: null, poll: {request: null, while: null}}`

// compile gives the usual task with edits, which are YAML merge patches (RFC 7396).
func compile(t require.TestingT, edits ...string) *task.Compiled {
	compiled, err := task.Compile(spec(t, edits...))
	require.NoError(t, err)
	return compiled
}

func spec(t require.TestingT, edits ...string) (spec task.Spec) {
	whole := vars{}
	for _, edit := range append([]string{usualTask}, edits...) {
		var patch vars
		require.NoError(t, yaml.Unmarshal([]byte(edit), &patch))
		merge(whole, patch)
	}
	require.NoError(t, json.Unmarshal([]byte(asJSON(t, whole)), &spec))
	return spec
}

func merge(into, patch vars) {
	for name, value := range patch {
		old, _ := into[name].(vars)
		if inner, ok := value.(vars); ok && old != nil {
			merge(old, inner)
		} else {
			into[name] = value
		}
	}
	maps.DeleteFunc(into, func(_ string, value any) bool { return value == nil })
}

func asJSON(t require.TestingT, v any) string {
	text, err := json.Marshal(v)
	require.NoError(t, err)
	return string(text)
}

// world is an API and an engine that remembers nothing: each step has a new Executor and a new Poller.
type world struct {
	*testing.T
	api       *tasktest.API
	conn      connection.Connection
	options   task.Options
	callbacks polling.Callbacks
	in        task.Input
	began     time.Time
}

func newWorld(t *testing.T, script ...tasktest.Reply) *world {
	return &world{
		T: t, api: tasktest.New(t, script...), conn: connection.Connection{Name: "api", Host: "https://api.test"},
		in: task.Input{ExecutionID: "e1", StepKey: "1"}, began: time.Now(),
	}
}

// bubble runs a subtest on a fake clock.
func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func (w *world) poller() *polling.Poller {
	registry, err := connection.NewRegistry(w.conn)
	require.NoError(w, err)
	options := w.options
	options.Connections, options.Transport = registry, w.api
	exec, err := task.NewExecutor(options)
	require.NoError(w, err)
	w.Cleanup(exec.Close)
	return polling.New(exec, polling.Options{Callbacks: w.callbacks})
}

// start makes the first step, after which the task must be waiting.
func (w *world) start(compiled *task.Compiled) polling.Step {
	w.Helper()
	step, err := w.poller().Start(w.Context(), compiled, w.in)
	require.NoError(w, err)
	require.NotNil(w, step.State)
	return step
}

// resume makes the next step when it is due.
func (w *world) resume(compiled *task.Compiled, step polling.Step) polling.Step {
	time.Sleep(time.Until(step.ResumeAt))
	next, err := w.poller().Resume(w.Context(), compiled, w.in, step.State)
	require.Equal(w, next.Result.Err(), err)
	return next
}

func (w *world) finish(compiled *task.Compiled, step polling.Step) task.Result {
	for step.State != nil {
		step = w.resume(compiled, step)
	}
	return step.Result
}

// step runs a task to its end in steps.
func (w *world) step(compiled *task.Compiled) task.Result {
	step, _ := w.poller().Start(w.Context(), compiled, w.in)
	return w.finish(compiled, step)
}

// block runs a task to its end in one call.
func (w *world) block(compiled *task.Compiled) task.Result {
	res, err := w.poller().Run(w.Context(), compiled, w.in)
	require.Equal(w, res.Err(), err)
	return res
}

// seconds gives the time of each request after the first.
func (w *world) seconds() (times []float64) {
	for _, r := range w.api.Requests()[1:] {
		times = append(times, r.Time.Sub(w.began).Seconds())
	}
	return times
}

// ending spells a result as "completed", "failed timeout" or "handled CODE".
func ending(res task.Result) string {
	switch {
	case res.Outcome == task.Handled:
		return "handled " + res.Error.Code
	case res.Error != nil:
		return string(res.Outcome) + " " + string(res.Error.Kind)
	}
	return string(res.Outcome)
}
