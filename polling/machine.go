package polling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/httptask/httptask/task"
)

// machine makes one step of one task. The job sends and judges; the machine keeps the clock and the callback.
type machine struct {
	callbacks Callbacks
	ctx       context.Context
	job       *task.Job
	poll      *task.Poll     // may be nil
	callback  *task.Callback // may be nil
	state     *state
	report    task.Report
	retryAt   time.Time // when to look at the callback store again, if it is down
}

const (
	fieldCallback   = "callback"
	storeRetryDelay = 5 * time.Second
	storeTimeout    = 10 * time.Second // for a withdrawal, which goes ahead even if the context has ended
)

func (p *Poller) machine(
	ctx context.Context, step task.Step, t *task.Compiled, in task.Input, s *state, memory *task.Memory,
) *machine {
	// An engine that resumes need not give the ids again.
	in.ExecutionID, in.StepKey = cmp.Or(in.ExecutionID, s.Execution), cmp.Or(in.StepKey, s.StepKey)
	job, spec := p.executor.NewJob(ctx, step, t, in, memory), t.Spec()
	return &machine{callbacks: p.callbacks, ctx: job.Context(), job: job, poll: spec.Poll, callback: spec.Callback, state: s}
}

func (m *machine) start() {
	var ticket Ticket
	if m.callback != nil {
		if ticket = m.openWait(); !m.job.Waiting() || ticket.Answer.Status == Resolved {
			return
		}
	}
	m.report = m.job.Send(ticket.URL)
	switch {
	case m.job.Waiting():
		m.beginWaiting()
	case m.job.Retryable() || m.ctx.Err() != nil && !isTerminated(m.ctx):
		// The engine's next try finds the wait open, so a call that comes in between is not lost.
		if answer, _ := m.check(); answer.Status == Resolved {
			m.resolve(answer)
		}
	default:
		m.yieldToCallback()
	}
}

func (m *machine) beginWaiting() {
	s := m.state
	if m.poll != nil {
		if deadline := time.Now().Add(m.poll.Timeout); s.Wait == "" || deadline.Before(s.Deadline) {
			s.Deadline = deadline
		}
	}
	s.Next = s.Deadline
	answer, _ := m.check()
	switch {
	case answer.Status == Resolved:
		m.resolve(answer)
	case m.poll != nil && m.poll.Repeat:
		m.afterPoll(false)
	case m.poll != nil:
		m.schedule()
	}
}

// openWait stores the wait. It ends the task if that fails, or if an earlier try's wait has ended since.
func (m *machine) openWait() Ticket {
	s := m.state
	if s.Execution == "" || s.StepKey == "" {
		m.job.Fail(&task.Error{
			Kind: task.ErrRender, Field: fieldCallback, Message: "callback: a wait needs an execution id and a step key from the engine",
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

func (m *machine) resume() {
	answer, err := m.check()
	now := time.Now()
	isLast := answer.Status == Expired || !now.Before(m.state.Deadline)
	switch {
	case errors.Is(err, ErrUnknownWait):
		m.job.Fail(&task.Error{Kind: task.ErrInvalid, Field: fieldCallback, Message: "callback: the wait is not stored", Cause: err})
	case answer.Status == Resolved:
		m.resolve(answer)
	case answer.Status == Withdrawn:
		m.job.Fail(&task.Error{Kind: task.ErrCanceled, Field: fieldCallback, Message: "callback: the wait was withdrawn"})
	case m.ctx.Err() != nil || !isLast && now.Before(m.state.Next):
	case m.poll != nil:
		report := m.job.Poll()
		if !m.job.Waiting() {
			m.yieldToCallback()
		} else if report.Outage == nil || m.ctx.Err() == nil {
			m.report = report
			m.afterPoll(isLast)
		}
	case isLast:
		m.giveUp(m.timeout())
	default: // the task has been edited to poll no longer
		m.state.Next = m.state.Deadline
	}
}

// resolve ends the task with a callback, or has the step come back soon to try that again.
func (m *machine) resolve(answer Answer) {
	if outage := m.job.Resolve(answer.Inputs).Outage; outage != nil {
		outage.Field = fieldCallback
		m.retryAt, m.report.Outage = time.Now().Add(storeRetryDelay), outage
	}
}

// afterPoll decides about a job that a poll has not ended.
func (m *machine) afterPoll(isLast bool) {
	s := m.state
	s.Polls++
	if s.Errors++; m.report.Outage == nil {
		s.Errors = 0
	}
	switch {
	case isLast:
		m.giveUp(m.timeout())
	case m.poll.MaxErrors > 0 && s.Errors >= m.poll.MaxErrors:
		err := *m.report.Outage
		err.Field, err.Message = "poll.maxErrors", fmt.Sprintf("%d polls in a row failed; the last: %s", s.Errors, err.Message)
		m.giveUp(&err)
	case m.poll.MaxPolls > 0 && s.Polls >= m.poll.MaxPolls:
		m.giveUp(&task.Error{
			Kind: task.ErrTimeout, Field: "poll.maxPolls", Message: fmt.Sprintf("the job has not ended after %d polls", s.Polls),
		})
	default:
		m.schedule()
	}
}

// schedule sets the time of the next poll. The last is at the deadline.
func (m *machine) schedule() {
	p, waits := m.poll, float64(m.state.Polls)
	if p.Repeat {
		waits = max(waits-1, 0)
	}
	grown := float64(p.Interval)*math.Pow(cmp.Or(p.Backoff, 1), waits) + float64(p.Increment)*waits
	wait := time.Duration(min(grown, float64(cmp.Or(p.MaxInterval, p.Timeout))))
	if m.state.Next = time.Now().Add(max(wait, m.report.RetryAfter)); m.state.Next.After(m.state.Deadline) {
		m.state.Next = m.state.Deadline
	}
}

func (m *machine) timeout() *task.Error {
	if m.poll == nil {
		return &task.Error{Kind: task.ErrTimeout, Field: "callback.timeout", Message: "nobody called back before the deadline"}
	}
	err := &task.Error{Kind: task.ErrTimeout, Field: "poll.timeout", Message: "the job has not ended by the deadline"}
	if m.report.Outage != nil {
		err.Message += "; the last poll failed: " + m.report.Outage.Message
	}
	return err
}

// giveUp cancels the job and fails the task, unless a callback has come. If that cannot be known, the task waits on.
func (m *machine) giveUp(err *task.Error) {
	switch answer, storeErr := m.withdraw(); {
	case storeErr != nil:
		m.state.Next = m.retryAt
	case answer.Status == Resolved:
		m.resolve(answer)
	default:
		m.job.Cancel()
		m.job.Fail(err)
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
	ctx, stop := context.WithTimeout(context.WithoutCancel(m.ctx), storeTimeout)
	defer stop()
	answer, err := m.callbacks.Withdraw(ctx, m.state.Wait)
	if errors.Is(err, ErrUnknownWait) {
		return Answer{}, nil
	}
	return m.noting(answer, err)
}

// noting has the step come back soon if the callback store has failed.
func (m *machine) noting(answer Answer, err error) (Answer, error) {
	if err != nil {
		m.retryAt, m.report.Outage = time.Now().Add(storeRetryDelay), storeFailure(err)
	}
	return answer, err
}

func storeFailure(err error) *task.Error {
	return &task.Error{
		Kind: task.ErrConnection, Field: fieldCallback, Message: "callback: the store of waits failed: " + err.Error(),
		Retryable: true, Cause: err,
	}
}

func (m *machine) close() (Step, error) {
	s, waiting := m.state, m.job.Waiting()
	s.Job = m.job.Memory()
	res, err := m.job.Close()
	step := Step{Result: res, Polls: s.Polls, WaitID: s.Wait}
	if !waiting {
		return step, err
	}
	s.Next, s.Deadline = s.Next.UTC(), s.Deadline.UTC()
	step.State, step.ResumeAt, step.Deadline = s.encode(), s.Next, s.Deadline
	step.Progress, step.Outage = m.report.Progress, m.report.Outage
	if !m.retryAt.IsZero() && m.retryAt.Before(s.Next) {
		step.ResumeAt = m.retryAt
	}
	return step, nil
}
