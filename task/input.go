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
	// Resent says that the request of an earlier run of this step may have arrived. The delivery is then never [Unsent],
	// and a 409 to a request with an idempotency key is retryable.
	Resent bool
	// Transaction holds the headers of the engine's distributed transaction. They are sent only by a task that enlists.
	Transaction http.Header
	// Secrets are read as ${secret.name}, besides those of the task's connection.
	Secrets map[string]string
	// MaskSecrets masks the task's secrets in [Result.Variables] too, for a server that echoes them. Default: a response
	// is stored as it came.
	MaskSecrets bool
	// Output receives the body of a response that completes the task, and the body's variable then holds its size, type
	// and sha256. The body is streamed, unless the task's expressions read it. A task that fails may have written
	// a part.
	Output io.Writer
}
