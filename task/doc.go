// Package task runs the HTTP step of a workflow.
//
// A [Spec] is the task as plain data. Execute renders its request from the process variables, sends it, maps the
// status to an outcome, and returns the variables to store:
//
//	res, err := task.Execute(ctx, task.Spec{
//		ID:      "getOrder",
//		Request: task.Request{URL: "https://api.example.com/orders/${id}"},
//		Status:  status.Rules{Handle: "404"},
//	}, map[string]any{"id": 42})
//
// The error is nil only when the task completed, was skipped or is waiting. Otherwise it is an [*Error] that says
// what went wrong and whether running the task again is safe.
//
// An engine makes one [Executor], which holds its connections, and compiles each task when a process is deployed.
// Tasks that poll or wait for a callback are run by package polling.
package task
