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

func (p *Poller) machine(
	ctx context.Context, step task.Step, t *task.Compiled, in task.Input, s *state, memory *task.Memory,
) *machine {
	// An engine that resumes need not give the ids again.
	in.ExecutionID, in.StepKey = cmp.Or(in.ExecutionID, s.Execution), cmp.Or(in.StepKey, s.StepKey)
	job, spec := p.executor.NewJob(ctx, step, t, in, memory), t.Spec()
	return &machine{
		callbacks: p.callbacks, ctx: job.Context(), job: job, poll: spec.Poll, callback: spec.Callback, state: s,
	}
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

func (m *machine) resume() {
	answer, err := m.check()
	now := time.Now()
	isLast := answer.Status == Expired || !now.Before(m.state.Deadline)
	isDue := isLast || !now.Before(m.state.Next)
	switch {
	case errors.Is(err, ErrUnknownWait):
		m.job.Fail(&task.Error{
			Kind: task.ErrInvalid, Field: fieldCallback, Message: "callback: the wait is not stored", Cause: err,
		})
	case answer.Status == Resolved:
		m.resolve(answer)
	case answer.Status == Withdrawn && (m.poll == nil || !isDue):
		m.job.Fail(withdrawal())
	case m.ctx.Err() != nil || !isDue:
	case m.poll != nil:
		m.pollOnce(isLast, answer.Status == Withdrawn)
	case isLast:
		m.giveUp(m.timeout())
	default: // the task has been edited to poll no longer
		m.state.Next = m.state.Deadline
	}
}

// pollOnce polls even if the wait is withdrawn: this very step may have done that, in an engine that then crashed.
func (m *machine) pollOnce(isLast, withdrawn bool) {
	switch report := m.job.Poll(); {
	case !m.job.Waiting():
		m.yieldToCallback()
	case report.Outage != nil && m.ctx.Err() != nil:
	case withdrawn && report.Outage == nil && !isLast:
		m.job.Fail(withdrawal())
	default:
		if m.report = report; withdrawn {
			m.state.Wait = ""
		}
		m.afterPoll(isLast)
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
		err.Field = "poll.maxErrors"
		err.Message = fmt.Sprintf("%d polls in a row failed; the last: %s", s.Errors, err.Message)
		m.giveUp(&err)
	case m.poll.MaxPolls > 0 && s.Polls >= m.poll.MaxPolls:
		m.giveUp(&task.Error{
			Kind: task.ErrTimeout, Field: "poll.maxPolls",
			Message: fmt.Sprintf("the job has not ended after %d polls", s.Polls),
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
		return &task.Error{Kind: task.ErrTimeout, Field: "callback.timeout", Message: "nobody called back by the deadline"}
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
