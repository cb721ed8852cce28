package polling

import (
	"context"
	"errors"
	"time"

	"github.com/httptask/httptask/task"
)

const (
	fieldCallback   = "callback"
	storeRetryDelay = 5 * time.Second
	storeTimeout    = 10 * time.Second // for a withdrawal, which goes ahead even if the context has ended
)

// openWait stores the wait. It ends the task if that fails, or if an earlier try's wait has ended since.
func (m *machine) openWait() Ticket {
	s := m.state
	if s.Execution == "" || s.StepKey == "" {
		m.job.Fail(&task.Error{
			Kind: task.ErrRender, Field: fieldCallback,
			Message: "callback: a wait needs an execution id and a step key from the engine",
		})
		return Ticket{}
	}
	ticket, err := m.callbacks.Open(m.ctx, Wait{
		ExecutionID: s.Execution, StepKey: s.StepKey, TaskID: s.Task,
		Trigger: m.callback.Trigger, Inputs: m.callback.Inputs, Deadline: time.Now().Add(m.callback.Timeout),
	})
	switch {
	case err != nil:
		m.job.Fail(storeFailure(err))
	case ticket.Answer.Status == Resolved:
		m.resolve(ticket.Answer)
	case ticket.Answer.Status == Expired:
		m.job.Fail(m.timeout())
	}
	s.Wait, s.Deadline, s.Next = ticket.ID, ticket.Deadline, ticket.Deadline
	return ticket
}

func withdrawal() *task.Error {
	return &task.Error{Kind: task.ErrCanceled, Field: fieldCallback, Message: "callback: the wait was withdrawn"}
}

// resolve ends the task with a callback, or has the step come back soon to try that again.
func (m *machine) resolve(answer Answer) {
	if outage := m.job.Resolve(answer.Inputs).Outage; outage != nil {
		outage.Field = fieldCallback
		m.retryAt, m.report.Outage = time.Now().Add(storeRetryDelay), outage
	}
}

// yieldToCallback withdraws the wait of a task that has ended. A call that was accepted first decides it instead.
func (m *machine) yieldToCallback() {
	if answer, _ := m.withdraw(); answer.Status == Resolved {
		m.resolve(answer)
	}
}

func (m *machine) check() (Answer, error) {
	if m.state.Wait == "" {
		return Answer{}, nil
	}
	return m.noting(m.callbacks.Check(m.ctx, m.state.Wait))
}

func (m *machine) withdraw() (Answer, error) {
	if m.state.Wait == "" {
		return Answer{}, nil
	}
	return m.noting(withdraw(m.ctx, m.callbacks, m.state.Wait))
}

func withdraw(ctx context.Context, callbacks Callbacks, id string) (Answer, error) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer stop()
	answer, err := callbacks.Withdraw(ctx, id)
	if errors.Is(err, ErrUnknownWait) {
		return Answer{}, nil
	}
	return answer, err
}

// noting has the step come back soon if the callback store has failed.
func (m *machine) noting(answer Answer, err error) (Answer, error) {
	if err != nil {
		m.retryAt, m.report.Outage = time.Now().Add(storeRetryDelay), storeFailure(err)
	}
	return answer, err
}

func storeFailure(err error) *task.Error {
	if refused, ok := errors.AsType[*task.Error](err); ok {
		return new(*refused)
	}
	return &task.Error{
		Kind: task.ErrConnection, Field: fieldCallback, Message: "callback: the store of waits failed: " + err.Error(),
		Retryable: true, Cause: err,
	}
}
