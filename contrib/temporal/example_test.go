package temporal_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	httptask "github.com/httptask/httptask/contrib/temporal"
	"github.com/httptask/httptask/status"
	"github.com/httptask/httptask/task"
)

func ExampleRun() {
	api := httptest.NewServer(http.NotFoundHandler())
	defer api.Close()
	executor, _ := task.NewExecutor(task.Options{})
	defer executor.Close()

	getOrder := task.Spec{
		ID:      "getOrder",
		Request: task.Request{URL: api.URL + "/orders/${id}"},
		Status:  status.Rules{Handle: "404"},
	}
	w := newEnvironment() // the SDK's test environment, in place of a worker
	httptask.Register(w, executor, httptask.Options{})
	w.ExecuteWorkflow(func(ctx workflow.Context) error {
		res, err := httptask.Run(ctx, getOrder, httptask.Vars{"id": 42})
		if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
			fmt.Println(res.Outcome, failure.Type(), failure.NonRetryable())
		}
		return nil
	})
	// Output: handled HTTP404 true
}
