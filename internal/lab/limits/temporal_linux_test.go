package limits_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	httptask "github.com/httptask/httptask/contrib/temporal"
	"github.com/httptask/httptask/task"
)

// inWorkflow sends a variable and gets a response, of the given sizes, in the SDK's test environment.
func inWorkflow(sent, received int) func(*testing.T) error {
	return func(t *testing.T) (err error) {
		url := serve(t, answer("text/plain", strings.Repeat("x", received)))
		spec := task.Spec{ID: "probe", Request: task.Request{Method: http.MethodPost, URL: url, Body: "${text}"}}
		env := new(testsuite.WorkflowTestSuite).NewTestWorkflowEnvironment().SetTestTimeout(time.Minute).
			SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
		httptask.Register(env, executor(t, task.Options{}), httptask.Options{})
		env.ExecuteWorkflow(func(ctx workflow.Context) error {
			res, _ := httptask.Run(ctx, spec, httptask.Vars{"text": strings.Repeat("x", sent)})
			err = res.Err()
			return nil
		})
		return err
	}
}

var temporalProbes = []probe{
	{limit: "Temporal payload", input: "a variable of 20 MB", kind: task.ErrTooLarge, says: "has room for",
		try: inWorkflow(20_000_000, 1)},
	{limit: "Temporal payload", input: "a response of 9 MB", kind: task.ErrTooLarge, says: "has room for",
		try: inWorkflow(1, 9_000_000)},
}
