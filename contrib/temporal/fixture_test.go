package temporal_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/log"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	httptask "github.com/httptask/httptask/contrib/temporal"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

// engine is the SDK's test environment, with an API in memory.
type engine struct {
	*testsuite.TestWorkflowEnvironment
	t   *testing.T
	api *tasktest.API
}

func newEnvironment() *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	return suite.NewTestWorkflowEnvironment().SetTestTimeout(time.Minute)
}

func newEngine(t *testing.T, tasks task.Options, options httptask.Options) engine {
	e := engine{newEnvironment(), t, tasktest.New(t)}
	tasks.Transport = e.api
	executor, err := task.NewExecutor(tasks)
	require.NoError(t, err)
	t.Cleanup(executor.Close)
	httptask.Register(e, executor, options)
	return e
}

func (e engine) execute(body func(ctx workflow.Context)) {
	e.ExecuteWorkflow(func(ctx workflow.Context) error {
		body(ctx)
		return nil
	})
	require.NoError(e.t, e.GetWorkflowError())
}

// run runs one task, with at most three attempts.
func (e engine) run(spec task.Spec, vars httptask.Vars) (res task.Result, err error) {
	e.execute(func(ctx workflow.Context) {
		res, err = httptask.Run(workflow.WithRetryPolicy(ctx, sdk.RetryPolicy{MaximumAttempts: 3}), spec, vars)
	})
	return res, err
}

func post(body any) task.Spec {
	return task.Spec{ID: "pay", Request: task.Request{Method: "POST", URL: "https://api.test/pay", Body: body}}
}

func applicationError(t *testing.T, err error) *sdk.ApplicationError {
	t.Helper()
	var failure *sdk.ApplicationError
	require.ErrorAs(t, err, &failure)
	return failure
}
