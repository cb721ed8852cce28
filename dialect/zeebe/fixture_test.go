package zeebe_test

import (
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/dialect/zeebe"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

const shop = "https://shop.test"

type texts = map[string]string

// worker is a handler in front of a scripted API.
type worker struct {
	*zeebe.Handler
	t    *testing.T
	api  *tasktest.API
	exec *task.Executor
}

func newWorker(t *testing.T, configuration texts, replies ...tasktest.Reply) *worker {
	t.Helper()
	if replies == nil {
		replies = []tasktest.Reply{tasktest.Status(204)}
	}
	api := tasktest.New(t, replies...)
	exec, err := task.NewExecutor(task.Options{Transport: api})
	require.NoError(t, err)
	t.Cleanup(exec.Close)
	opened, err := zeebe.OpenConfiguration(t.Context(), zeebe.Source{Variables: configuration})
	require.NoError(t, err)
	return &worker{zeebe.NewHandler(exec, opened), t, api, exec}
}

func (w *worker) run(headers texts, variables string) zeebe.Command {
	return w.Handle(w.t.Context(), newJob(w.t, headers, variables))
}

// sent runs a job that must complete, and gives its request.
func (w *worker) sent(headers texts, variables string) tasktest.Request {
	w.t.Helper()
	command := w.run(headers, variables)
	require.Equal(w.t, zeebe.Complete, command.Action, command.ErrorMessage)
	return w.api.Last()
}

// refusal runs a job that must fail with nothing sent, and gives its message.
func (w *worker) refusal(headers texts, variables string) string {
	w.t.Helper()
	before := len(w.api.Requests())
	command := w.run(headers, variables)
	require.Equal(w.t, zeebe.Fail, command.Action)
	require.Len(w.t, w.api.Requests(), before)
	return command.ErrorMessage
}

func newJob(t testing.TB, headers texts, variables string) zeebe.Job {
	job := zeebe.Job{
		Key: 9007199254740993, ProcessInstanceKey: 77, ElementID: "call", Retries: 3,
		Headers: headers, Variables: map[string]any{},
	}
	if variables != "" {
		var members map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(variables), &members))
		for name, member := range members {
			job.Variables[name] = member
		}
	}
	return job
}

func process(elements ...string) string {
	return `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" ` +
		`xmlns:zeebe="http://camunda.org/schema/zeebe/1.0"><process id="p">` + "\n" +
		strings.Join(elements, "\n") + "</process></definitions>"
}

// serviceTask takes one line, and one more for each header in the order of their keys.
func serviceTask(id, jobType string, headers texts) string {
	var text strings.Builder
	fmt.Fprintf(&text,
		`<serviceTask id="%s"><extensionElements><zeebe:taskDefinition type="%s"/><zeebe:taskHeaders>`,
		id, html.EscapeString(jobType))
	for _, key := range slices.Sorted(maps.Keys(headers)) {
		fmt.Fprintf(&text, "\n"+`<zeebe:header key="%s" value="%s"/>`, key, html.EscapeString(headers[key]))
	}
	return text.String() + "</zeebe:taskHeaders></extensionElements></serviceTask>"
}

func loadOne(t testing.TB, headers texts) *zeebe.Task {
	t.Helper()
	tasks, err := zeebe.Load([]byte(process(serviceTask("call", "http", headers))))
	require.NoError(t, err)
	require.Len(t, tasks, 1)
	return tasks[0]
}
