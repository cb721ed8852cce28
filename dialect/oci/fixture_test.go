package oci_test

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/dialect/oci"
	"github.com/httptask/httptask/polling"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

type object = map[string]any

func merged(parts ...object) object {
	all := object{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

func text(value string) object { return object{"stringValue": value} }

func config(method, url string, values ...object) object {
	all := merged(object{"requestURL": text(url)}, merged(values...))
	return object{"methodType": method, "configValues": object{"configParamValues": all}}
}

func execute(method, url string, values ...object) object {
	return object{"executeRestCallConfig": config(method, url, values...)}
}

func jsonText(payload string) object {
	values := object{"configParamValues": object{"dataParam": text(payload)}}
	return object{"modelType": "JSON_TEXT", "configValues": values}
}

func payload(content string) object {
	return object{"requestPayload": object{"refValue": jsonText(content)}}
}

func success(condition object) object {
	return object{"opConfigValues": object{"configParamValues": object{"successCondition": condition}}}
}

// parameters declares each parameter with a default, under the key "key-NAME".
func parameters(defaults object) object {
	var list []object
	for name, value := range defaults {
		list = append(list, object{"key": "key-" + name, "name": name, "defaultValue": value})
	}
	return object{"parameters": list}
}

func typed(name, expression string) object {
	return object{"typedExpressions": []object{{"name": name, "expression": expression}}}
}

// polls gives a task a job, which it asks about every 30 seconds for 2 minutes.
func polls(condition string, values ...object) object {
	return merged(typed("JOB", "CAST(json_path(SYS.RESPONSE_HEADERS, '$.job-id[0]') AS String)"), object{
		"apiCallMode": "ASYNC_GENERIC",
		"pollRestCallConfig": config("GET", "https://oci.test/jobs/#{JOB}", object{
			"pollCondition": object{"refValue": object{"exprString": condition}},
			"pollInterval":  object{"objectValue": 0.5}, "pollIntervalUnit": text("MINUTES"),
			"pollMaxDuration": object{"intValue": 120}, "pollMaxDurationUnit": text("SECONDS"),
		}, merged(values...)),
	})
}

// file gives a task that posts to /jobs, with parts in place of its own members.
func file(parts ...object) []byte {
	base := object{"modelType": "REST_TASK", "identifier": "CALL"}
	data, _ := json.MarshalIndent(merged(base, execute("POST", "https://oci.test/jobs"), merged(parts...)), "", " ")
	return data
}

func load(t testing.TB, data []byte) *oci.Task {
	t.Helper()
	tasks, err := oci.Load(data)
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

func run(t *testing.T, api *tasktest.API, data []byte, vars object) (task.Result, error) {
	t.Helper()
	spec, err := load(t, data).Bind(vars)
	if err != nil {
		return task.Result{}, err
	}
	exec := executor(t, task.Options{Transport: api})
	compiled, err := exec.Compile(spec)
	require.NoError(t, err)
	return polling.New(exec, polling.Options{}).Run(t.Context(), compiled, task.Input{Vars: vars})
}

func sent(t *testing.T, data []byte, vars object) tasktest.Request {
	t.Helper()
	api := tasktest.New(t, tasktest.Status(204))
	_, err := run(t, api, data, vars)
	require.NoError(t, err)
	return api.Last()
}
