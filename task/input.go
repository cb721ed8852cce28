package task

import (
	"io"
	"net/http"
)

// Input is what the engine gives one run of a task. Nothing in it is changed.
type Input struct {
	// Vars are the process variables: any Go values that have a JSON form, bytes, and a [File]. Only those that the
	// task reads are touched.
	Vars map[string]any
	// ExecutionID names the process instance. [AutoKey] and callbacks need it.
	ExecutionID string
	// StepKey names this visit to the task: the same when the engine retries it, and new when the process loops back.
	// [AutoKey] and callbacks need it.
	StepKey string
	// Transaction holds the headers of the engine's distributed transaction. They are sent only by a task that enlists.
	Transaction http.Header
	// Secrets are read as ${secret.name}, besides those of the task's connection.
	Secrets map[string]string
	// Output receives the body of a response that completes the task, and the body's variable then holds its size, type
	// and sha256. The body is streamed, unless the task's expressions read it. A task that fails may have written a part.
	Output io.Writer
}
