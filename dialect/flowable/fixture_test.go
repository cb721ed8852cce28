package flowable_test

import (
	"fmt"
	"html"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/dialect/flowable"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

type (
	fields = map[string]string
	vars   = map[string]any
)

func process(tasks ...string) []byte {
	return []byte(`<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:x="urn:other" ` +
		`xmlns:f="http://flowable.org/bpmn" xmlns:a="http://activiti.org/bpmn"><process id="p">` +
		strings.Join(tasks, "\n") + `</process></definitions>`)
}

// service writes a task whose fields are expressions. By default it is a GET.
func service(id string, given fields, extensions ...string) string {
	all := fields{"requestMethod": "GET", "requestUrl": "https://api.test/"}
	maps.Copy(all, given)
	var text strings.Builder
	fmt.Fprintf(&text, `<serviceTask id=%q f:type="http" f:skipExpression="%s"><extensionElements>`,
		id, html.EscapeString(all["skipExpression"]))
	delete(all, "skipExpression")
	for _, name := range slices.Sorted(maps.Keys(all)) {
		fmt.Fprintf(&text, "\n<f:field name=%q><f:expression>%s</f:expression></f:field>",
			name, html.EscapeString(all[name]))
	}
	return text.String() + strings.Join(extensions, "") + "</extensionElements></serviceTask>"
}

func load(t testing.TB, service string) *flowable.Task {
	t.Helper()
	tasks, err := flowable.Load(process(service))
	require.NoError(t, err)
	require.Len(t, tasks, 1)
	return tasks[0]
}

func executor(t testing.TB, api *tasktest.API) *task.Executor {
	t.Helper()
	exec, err := task.NewExecutor(task.Options{Transport: api})
	require.NoError(t, err)
	t.Cleanup(exec.Close)
	return exec
}

func execute(t *testing.T, api *tasktest.API, call *flowable.Task, v vars) (task.Result, error) {
	t.Helper()
	spec, err := call.Bind(v)
	if err != nil {
		return task.Result{}, err
	}
	return executor(t, api).Run(t.Context(), spec, task.Input{Vars: v, ExecutionID: "e1"})
}

func run(t *testing.T, api *tasktest.API, f fields, v vars) (task.Result, error) {
	t.Helper()
	return execute(t, api, load(t, service("call", f)), v)
}

// sent gives the request of a task that completes.
func sent(t *testing.T, f fields, v vars) tasktest.Request {
	t.Helper()
	api := tasktest.New(t, tasktest.Status(200))
	_, err := run(t, api, f, v)
	require.NoError(t, err)
	return api.Last()
}

func texts(problems []task.Problem) (list []string) {
	for _, p := range problems {
		list = append(list, p.String())
	}
	return list
}
