package task

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/status"
)

// Job is one step in the life of a task that waits: its requests and judgements, with no clock and no storage. It is
// what package polling is built on; an engine uses a polling.Poller instead. It belongs to one goroutine.
type Job struct {
	run    *run
	leave  func()
	memory Memory
	last   *reply // the response that the task would keep if it failed now
}

// Report is what a job learned from its first response or from a poll, if that did not end it.
type Report struct {
	// Outage is set if the poll failed in a way that polling rides out.
	Outage *Error
	// RetryAfter is the wait that the server asked for.
	RetryAfter time.Duration
	// Progress is the value of [Poll.Progress], or nil.
	Progress any
}

// NewJob begins a step. memory is nil for the first step. The step ends with [Job.Close].
func (e *Executor) NewJob(ctx context.Context, step Step, task *Compiled, in Input, memory *Memory) *Job {
	j := &Job{run: e.newRun(task, in)}
	j.leave = j.run.enter(ctx, step)
	if memory == nil {
		j.run.begin()
	} else {
		j.recall(memory)
	}
	return j
}

// Context gives the context of the step.
func (j *Job) Context() context.Context { return j.run.scope.Context }

// Waiting reports whether the task goes on.
func (j *Job) Waiting() bool { return j.run.result.Outcome == Waiting }

// Retryable reports whether the task has failed in a way that the engine will try again.
func (j *Job) Retryable() bool {
	err := j.run.result.Error
	return err != nil && err.Retryable && !j.run.task.spec.IgnoreErrors
}

// Close ends the step, and gives the result. Its outcome is [Waiting] if the task goes on.
func (j *Job) Close() (Result, error) {
	defer j.leave()
	r := j.run
	if j.Waiting() {
		waiting := r.result
		waiting.Variables = nil
		return waiting, nil
	}
	if err := r.result.Error; err != nil && j.memory.Accepted {
		err.Retryable = false // running the task again would start a second job
	}
	return r.end()
}

// Send sends the first request, if the task has one. callbackURL is the value of callback.url.
func (j *Job) Send(callbackURL string) Report {
	r, plan := j.run, j.run.task.job
	if callbackURL != "" {
		r.name(nameCallback, map[string]any{"url": callbackURL})
		r.secrets = append(r.secrets, callbackURL)
	}
	if r.task.request == nil {
		j.remember()
		return Report{}
	}
	// A job that could not be polled or cancelled is not started.
	for _, later := range []*requestPlan{plan.poll, plan.cancel} {
		if later == nil {
			continue
		}
		if err := r.scope.Require(later.reads); err != nil {
			r.fail(failure(ErrRender, later.field, err))
			return Report{}
		}
	}

	m, p := r.request(r.task.request, r.task.retry)
	if p == nil {
		return Report{}
	}
	r.observe(p)
	r.scope.Start, j.last = &p.Response, p
	verdict := r.task.rules.Judge(p.Status)
	if verdict == status.Handle || verdict == status.Fail {
		r.finish(p, r.judge(p, verdict))
		return Report{}
	}
	j.memory.Accepted, j.memory.Origin = true, originOf(m.url)
	j.remember()
	return j.afterStart(p, verdict)
}

func (j *Job) afterStart(p *reply, verdict status.Verdict) Report {
	r, plan := j.run, j.run.task.job
	switch {
	case plan.poll == nil:
	case plan.poll == r.task.request:
		return j.judgePoll(p)
	case !plan.byLocation || p.Header.Get("Location") != "":
		// What would fail the first poll fails the task now.
		if _, err := j.prepare(plan.poll); err != nil && !err.Retryable {
			j.Fail(err)
		}
	case p.Status == http.StatusAccepted || verdict == status.Wait:
		j.Fail(failuref(ErrResult, "poll.request", "the server answered %d with no Location; say where to poll", p.Status))
	default:
		r.finish(p, r.judge(p, verdict))
	}
	return Report{RetryAfter: p.retryAfter()}
}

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
	hasCredentials := plan.readsFrom(nameSecret) || slices.ContainsFunc(m.headers, func(h header) bool { return h.secret })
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
	case isTransport(err) || err.Kind == ErrAuth || err.Kind == ErrConnection && err.Retryable:
		return j.outage(err)
	}
	j.Fail(err)
	return Report{}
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
	case plan.tolerate.Has(p.Status) || isDown && !(verdict == status.Handle && r.task.rules.Names(p.Status)):
		return j.outage(p.statusError())
	case verdict == status.Complete && isTransport(p.err) && !p.streamed:
		return j.outage(p.err)
	}
	running, err := j.isRunning(p, verdict)
	switch {
	case err != nil && j.Context().Err() != nil:
		return j.outage(transportFailure(j.Context(), err))
	case !running:
		r.finish(p, err)
		return Report{}
	}
	report := Report{RetryAfter: p.retryAfter()}
	if plan.progress != nil {
		report.Progress, _ = plan.progress.Eval(&r.scope)
	}
	return report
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

// Resolve ends the task with the inputs of a callback as the response's body, whatever its request came to.
func (j *Job) Resolve(inputs json.RawMessage) {
	r := j.run
	j.memory.Accepted, r.result.Error = true, nil
	j.dropResponse()
	if err := j.restoreSecrets(); err != nil {
		r.fail(err)
		return
	}
	p := &reply{content: inputs, Response: expr.Response{
		Status: http.StatusOK, Reason: "OK", Header: http.Header{contentTypeHeader: {"application/json"}},
	}}
	p.decode(JSON, r.task.paths)
	r.scope.Response = &p.Response
	r.finish(p, r.judge(p, status.Complete))
}

// Fail ends the task with err. It keeps the last response of this step.
func (j *Job) Fail(err *Error) {
	if j.last != nil {
		j.run.storeResponse(j.last)
	}
	j.run.fail(err)
}

// Cancel sends the cancel request, if the task has one, even if the step's context has ended. A failure is reported as
// [Result.CancelError].
func (j *Job) Cancel() {
	r, plan := j.run, j.run.task.job.cancel
	if plan == nil {
		return
	}
	ctx := r.scope.Context
	defer func() { r.scope.Context = ctx }()
	var stop context.CancelFunc
	r.scope.Context, stop = context.WithTimeout(context.WithoutCancel(ctx), 2*r.timeout())
	defer stop()

	p, err := j.exchange(plan)
	if err == nil && p.Status/100 != 2 {
		err = p.statusError()
	}
	r.result.CancelError = err
}
