package zeebe_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/dialect/zeebe"
	"github.com/httptask/httptask/task"
)

var order = texts{"url": shop + "/orders/{{id}}?note={{note}}", "method": "put", "errorCodePath": "error.code"}

const orderVariables = `{"id": 7, "note": "a b", "body": {"items": [1, 2]}, "authorization": "token t", "other": true}`

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{100, 1000} {
		elements := make([]string, n)
		for i := range elements {
			elements[i] = serviceTask(fmt.Sprint("t", i), "http", order)
		}
		file := []byte(process(elements...))
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				_, err := zeebe.Load(file)
				require.NoError(b, err)
			}
		})
	}
}

func BenchmarkBindAndCompile(b *testing.B) {
	loaded, vars := loadOne(b, order), newJob(b, nil, orderVariables).Variables
	for b.Loop() {
		spec, _ := loaded.Bind(vars)
		if _, err := task.Compile(spec); err != nil {
			b.Fatal(err)
		}
	}
}

// instant answers with no network, which leaves only the cost of the task.
type instant struct{}

func (instant) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"id": 7}`))}, nil
}

func BenchmarkJob(b *testing.B) {
	exec, err := task.NewExecutor(task.Options{Transport: instant{}})
	require.NoError(b, err)
	job := newJob(b, order, orderVariables)
	b.Run("handler", func(b *testing.B) {
		handler := zeebe.NewHandler(exec, nil)
		for b.Loop() {
			if command := handler.Handle(b.Context(), job); command.Action != zeebe.Complete {
				b.Fatal(command)
			}
		}
	})
	b.Run("compiled", func(b *testing.B) {
		spec, _ := loadOne(b, order).Bind(job.Variables)
		compiled, err := exec.Compile(spec)
		require.NoError(b, err)
		for b.Loop() {
			if _, err := exec.Execute(b.Context(), compiled, task.Input{Vars: job.Variables}); err != nil {
				b.Fatal(err)
			}
		}
	})
}
