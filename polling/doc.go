// Package polling runs tasks that take longer than one request: it starts a job, polls it or waits for a callback,
// and cancels it.
package polling
