package zeebe

import (
	"context"
	"time"
)

// Job is a job that a worker has activated.
type Job struct {
	// Key and ProcessInstanceKey are the values of the placeholders jobKey and processInstanceKey.
	Key, ProcessInstanceKey int64
	// ElementID is the id of the BPMN element. It names the task to listeners and in logs.
	ElementID string
	// Retries is how many tries the job has left, this one included.
	Retries int
	// Headers are the job's custom headers.
	Headers map[string]string
	// Variables are all the variables that the job can see. A json.RawMessage keeps every digit.
	Variables map[string]any
	// SetLocal stores variables in the scope of the job's element instance. It is called before a request that is not
	// safe to repeat, which is then never sent twice, even if this worker dies. If it fails, nothing is sent.
	// Default: such a request is sent again if the broker never gets the job's command.
	SetLocal func(ctx context.Context, variables map[string]any) error
}

// Action is what a worker is to tell the broker about a job.
type Action string

// The actions.
const (
	Complete   Action = "complete"    // CompleteJob, with Variables
	Fail       Action = "fail"        // FailJob, with Retries, RetryBackoff, ErrorMessage and Variables
	ThrowError Action = "throw error" // ThrowError, with ErrorCode and ErrorMessage
	Wait       Action = "wait"        // leave the job to the callee; if there are Variables, SetVariables, locally
)

// Command is the answer to a job.
type Command struct {
	Action Action
	// Variables are the result of a job that completes, in which a JSON body may be a json.RawMessage. With any other
	// action they are local to the job's element.
	Variables map[string]any
	// Retries is what a failed job has left. It is 0, which raises an incident, when another try could do harm.
	Retries int
	// RetryBackoff is how long the server asked to be left alone.
	RetryBackoff time.Duration
	// ErrorCode is the code of the BPMN error.
	ErrorCode string
	// ErrorMessage is one line, and holds no secret.
	ErrorMessage string
}
