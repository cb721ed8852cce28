// Package polling runs tasks that take longer than one request: it starts a job, polls it or waits for a callback,
// and cancels it.
//
// A [Poller] is one state machine whose steps never sleep. Each gives a result, or a small State and the time to come
// back, so the engine keeps the timers and the storage:
//
//	step, err := poller.Start(ctx, compiled, in)
//	for step.State != nil {
//		// Store step.State, and at step.ResumeAt, in any process:
//		step, err = poller.Resume(ctx, compiled, in, step.State)
//	}
//
// [Poller.Run] is that loop with a timer. A Poller accepts any task, so an engine needs no other entry point.
package polling
