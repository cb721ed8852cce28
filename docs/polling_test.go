package docs_test

import (
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/polling"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

// startExports gives the task of polling.md, and an API whose export is done at the third poll.
func startExports(t *testing.T) (*task.Executor, *task.Compiled, *tasktest.Job) {
	api := tasktest.New(t)
	exec := executor(t, task.Options{Transport: api, Connections: hostNamed(t, "reports", api.URL)})
	return exec, firstTask(t, exec, "polling.md"), api.Job("/exports", tasktest.JobOptions{Polls: 3})
}

func TestTheExportIsPolledToItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		exec, compiled, job := startExports(t)
		ctx := t.Context()
		in := task.Input{Vars: map[string]any{"table": "orders"}, ExecutionID: "order-42", StepKey: "1"}

		poller := polling.New(exec, polling.Options{})
		res, err := poller.Run(ctx, compiled, in) // blocks; to keep the timers in your engine, see "Driving the steps"

		require.NoError(t, err)
		assert.Equal(t, task.Completed, res.Outcome)
		assert.Equal(t, 3, job.Polls())
	})
}

type jobRow struct {
	Execution, StepKey string
	State              json.RawMessage
	due                time.Time
}

// jobTable stands in for an engine's table.
type jobTable struct{ outcome task.Outcome }

func (*jobTable) Update(row *jobRow, state json.RawMessage, due time.Time) error {
	row.State, row.due = state, due
	return nil
}

func (j *jobTable) Finish(_ *jobRow, res task.Result, err error) error {
	j.outcome = res.Outcome
	return err
}

func TestTheExportIsDrivenStepByStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		exec, compiled, job := startExports(t)
		ctx, poller, vars := t.Context(), polling.New(exec, polling.Options{}), map[string]any{"table": "orders"}
		jobs := new(jobTable)
		advance := func(row *jobRow) (err error) {
			var step polling.Step
			// For a row that is due, and that this worker has locked:
			in := task.Input{Vars: vars, ExecutionID: row.Execution, StepKey: row.StepKey}
			if row.State == nil {
				step, err = poller.Start(ctx, compiled, in)
			} else {
				step, err = poller.Resume(ctx, compiled, in, row.State)
			}
			if step.State != nil { // even beside an error: the context has ended, and the job runs on
				return jobs.Update(row, step.State, step.ResumeAt)
			}
			return jobs.Finish(row, step.Result, err)
		}

		for row := (&jobRow{Execution: "order-42", StepKey: "1"}); jobs.outcome == ""; time.Sleep(time.Until(row.due)) {
			require.NoError(t, advance(row))
		}

		assert.Equal(t, task.Completed, jobs.outcome)
		assert.Equal(t, 1, job.Starts())
	})
}
