package task

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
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

	callbackURL string // known in the first step only
	restored    bool   // the scope has the secrets that memory refers to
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
		j.restored = true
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

// Close ends the step, and gives the result. Its outcome is [Waiting] if the task goes on. The job cannot be used
// afterwards.
func (j *Job) Close() (Result, error) {
	defer func() { j.run.release(); j.run = nil }()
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
	r := j.run
	if j.callbackURL = callbackURL; callbackURL != "" {
		r.name(nameCallback, map[string]any{"url": callbackURL})
		r.secrets = append(r.secrets, callbackURL)
	}
	if r.task.request == nil {
		j.remember()
		return Report{}
	}
	if err := cmp.Or(j.require(r.task.job.poll), j.require(r.task.job.cancel)); err != nil {
		r.fail(err)
		return Report{}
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

// require finds a variable or a secret that a later request lacks, so that no job is started that could not be polled
// or cancelled.
func (j *Job) require(plan *requestPlan) (failed *Error) {
	if plan == nil {
		return nil
	}
	r := j.run
	if err := r.scope.Require(plan.reads); err != nil {
		return failure(ErrRender, plan.field, err)
	}
	for _, read := range plan.reads {
		if read.Root() != nameSecret || r.scope.Secrets == nil {
			continue
		}
		if r.client, failed = r.executor.client(j.Context(), r.task.spec.Connection); failed != nil {
			return failed
		}
		if _, err := r.Secret(read.Field()); err != nil {
			return renderFailure(plan.field, err)
		}
	}
	return nil
}

func (j *Job) afterStart(p *reply, verdict status.Verdict) Report {
	r, plan := j.run, j.run.task.job
	switch {
	case plan.poll == nil:
	case plan.poll == r.task.request:
		return j.judgePoll(p)
	case !plan.byLocation || p.Header.Get("Location") != "":
		// What would fail the first poll fails the task now.
		if _, err := j.prepare(plan.poll); err != nil && !j.isOutage(err) {
			j.Fail(err)
		}
	case p.Status == http.StatusAccepted || verdict == status.Wait:
		j.Fail(failuref(ErrResult, "poll.request", "the server answered %d with no Location; say where to poll", p.Status))
	default:
		r.finish(p, r.judge(p, verdict))
	}
	return Report{RetryAfter: p.retryAfter()}
}

// Resolve ends the task with the inputs of a callback as the response's body, whatever its request came to. After
// an outage the task waits on.
func (j *Job) Resolve(inputs json.RawMessage) Report {
	r := j.run
	written := r.result.Outcome == Completed // a poll's body is in Input.Output already
	j.memory.Accepted, r.result.Outcome, r.result.Error = true, Waiting, nil
	j.dropResponse()
	if err := j.restoreSecrets(); err != nil && j.isOutage(err) {
		return j.outage(err)
	} else if err != nil {
		r.fail(err)
		return Report{}
	}
	p := &reply{content: inputs, streamed: written, Response: expr.Response{
		Status: http.StatusOK, Reason: "OK", Header: http.Header{contentTypeHeader: {"application/json"}},
	}}
	p.decode(JSON, r.task.paths)
	r.scope.Response = &p.Response
	return j.conclude(p, r.judge(p, status.Complete))
}

// Fail ends the task with err. It keeps the last response of this step.
func (j *Job) Fail(err *Error) {
	if j.last != nil {
		_ = j.run.storeResponse(j.last) // err comes first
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
