// Package temporal runs tasks from Temporal workflows.
//
// A worker calls [Register] once, and workflow code calls [Run] for any task. Temporal's SDK has a package of the same
// name, so this one is usually imported as httptask:
//
//	httptask.Register(w, executor, httptask.Options{})
//
//	res, err := httptask.Run(ctx, spec, httptask.Vars{"id": 42})
//
// The first request is an activity. A task that then polls or waits for a callback goes on in a child workflow, which
// sleeps on durable timers. [Forward] wakes it when its callback comes.
package temporal
