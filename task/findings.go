package task

import "errors"

// Findings is what can be known of a task without running it.
type Findings struct {
	// Variables and Connections are what the task needs, by name and in order.
	Variables, Connections []string
	// Problems keep the task from running.
	Problems []Problem
	// Notes are legal but suspect.
	Notes []Problem
}

// Check compiles a task, and gives what that finds.
func (e *Executor) Check(spec Spec) Findings {
	var f Findings
	if spec.Connection != "" {
		f.Connections = []string{spec.Connection}
	}
	task, err := e.Compile(spec)
	if invalid, ok := errors.AsType[*Error](err); ok {
		f.Problems = invalid.Problems
	} else {
		f.Variables, f.Notes = task.Variables(), task.Notes()
	}
	return f
}
