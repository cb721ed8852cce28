package task

import (
	"errors"
	"net/http"
	"slices"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/internal/client"
	"github.com/httptask/httptask/status"
)

// prepare renders a poll or cancel request.
func (j *Job) prepare(plan *requestPlan) (*message, *Error) {
	r := j.run
	if err := j.restoreSecrets(); err != nil {
		return nil, err
	}
	m, err := r.prepare(plan)
	if err != nil {
		return nil, err
	}
	// With no connection to say where credentials may go, a response cannot send them to another origin.
	hasCredentials := plan.readsFrom(nameSecret) ||
		slices.ContainsFunc(m.headers, func(h header) bool { return h.secret })
	if hasCredentials && plan.isSteered() && !r.trusts(m.url, j.memory.Origin) {
		return nil, r.elsewhere(plan.field+".url", m)
	}
	return m, nil
}

// exchange sends a poll or cancel request, once.
func (j *Job) exchange(plan *requestPlan) (*reply, *Error) {
	m, err := j.prepare(plan)
	if err != nil {
		return nil, err
	}
	j.run.polling = plan == j.run.task.job.poll
	x := j.run.send(m, retryPlan{}, j.run.responseCap())
	return x.reply, x.err
}

// Poll asks once how the job is doing. If the step's context ends meanwhile, that is an outage.
func (j *Job) Poll() Report {
	p, err := j.exchange(j.run.task.job.poll)
	switch {
	case err == nil:
		j.run.observe(p)
		j.last = p
		return j.judgePoll(p)
	case j.isOutage(err):
		return j.outage(err)
	}
	j.Fail(err)
	return Report{}
}

// isOutage reports whether an error that kept a poll from being answered may pass, with no change to the task.
func (j *Job) isOutage(err *Error) bool {
	if isTransport(err) || err.Kind == ErrAuth || j.Context().Err() != nil {
		return true
	}
	connections := j.run.executor.options.Connections
	if _, ofClient := errors.AsType[*client.Error](err); !ofClient || err.Kind != ErrConnection || connections == nil {
		return false
	}
	// A secret may be missing for a moment while it is replaced. A connection is missing by a mistake.
	_, missing := connections.Resolve(j.Context(), j.run.task.spec.Connection)
	return !errors.Is(missing, connection.ErrNotFound)
}

func isTransport(err *Error) bool {
	return err != nil && (err.Kind == ErrSend || err.Kind == ErrTimeout || err.Kind == ErrCanceled)
}

func (j *Job) outage(err *Error) Report {
	j.run.sanitize(err)
	return Report{Outage: err, RetryAfter: err.RetryAfter}
}

func (j *Job) judgePoll(p *reply) Report {
	r, plan := j.run, j.run.task.job
	verdict := r.task.rules.Judge(p.Status)
	isDown := p.Status == http.StatusRequestTimeout || p.Status == http.StatusTooManyRequests || p.Status/100 == 5
	switch {
	case verdict != status.Wait && (plan.tolerate.Has(p.Status) || isDown && !plan.handle.Names(p.Status)):
		return j.outage(p.statusError())
	case verdict == status.Complete && isTransport(p.err) && !p.streamed:
		return j.outage(p.err)
	}
	running, err := j.isRunning(p, verdict)
	if !running {
		return j.conclude(p, err)
	}
	report := Report{RetryAfter: p.retryAfter()}
	if plan.progress != nil {
		report.Progress, _ = plan.progress.Eval(&r.scope)
	}
	return report
}

// conclude ends the task on a response, unless the end of the step's context has kept it from being read or judged.
func (j *Job) conclude(p *reply, err *Error) Report {
	r, ctx := j.run, j.Context()
	r.finish(p, err)
	if failed := r.result.Error; failed != nil && ctx.Err() != nil && errors.Is(failed, ctx.Err()) {
		r.result.Outcome, r.result.Error = Waiting, nil
		return j.outage(transportFailure(ctx, failed))
	}
	return Report{}
}

// isRunning reports whether polling goes on. If not, it gives the task's error, if there is one.
func (j *Job) isRunning(p *reply, verdict status.Verdict) (bool, *Error) {
	r, while := j.run, j.run.task.job.while
	switch {
	case verdict == status.Wait || p.Status == http.StatusAccepted && p.err == nil && p.Body() == nil:
		return true, nil
	case verdict != status.Complete:
		return false, r.judge(p, verdict)
	case while == nil && p.Status == http.StatusAccepted:
		return true, nil
	case p.err != nil:
		return false, p.err
	case while == nil:
		err := r.checkSuccess()
		return err != nil && err.Kind == ErrCondition, err
	}
	running, err := while.Bool(&r.scope)
	switch {
	case err != nil:
		return false, failure(ErrResult, "poll.while", err)
	case running:
		return true, nil
	}
	return false, r.checkSuccess()
}

// finalPoll reports whether a status that would complete the task is sure to end its polling.
func (r *run) finalPoll(code int) bool {
	return r.polling && r.task.job.while == nil && r.task.success == nil && code != http.StatusAccepted &&
		code/100 == 2 && !r.task.job.tolerate.Has(code)
}
