package task

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/internal/client"
)

// run is one task on its way through the pipeline. Each stage reads and fills it in turn.
type run struct {
	executor *Executor
	task     *Compiled
	in       Input
	scope    expr.Scope // its Context is that of the current step
	client   *client.Client
	secrets  []string // to redact, besides the connection's
	result   Result
	began    time.Time
	polling  bool // the message that is being sent is a poll

	reusable
}

func (e *Executor) newRun(task *Compiled, in Input) *run {
	r := runs.Get().(*run)
	r.executor, r.task, r.in, r.result = e, task, in, Result{Outcome: Waiting, Delivery: Unsent}
	if in.Resent {
		r.result.Delivery = Unknown
	}
	r.scope = expr.Scope{Vars: in.Vars, Defaults: task.defaults}
	if task.spec.Connection != "" || in.Secrets != nil {
		r.scope.Secrets = r
	}
	if in.ExecutionID != "" && (task.spec.Callback != nil || task.readsExecution) {
		execution := map[string]any{"id": in.ExecutionID, "stepKey": in.StepKey}
		r.name(nameExecution, execution)
		// Without a callback the name is not reserved, so a variable of that name wins.
		r.scope.Defaults = map[string]any{nameExecution: execution}
		maps.Copy(r.scope.Defaults, task.defaults)
	}
	return r
}

// name gives one of our own names its value.
func (r *run) name(name string, value map[string]any) {
	if r.scope.Names == nil {
		r.scope.Names = map[string]any{}
	}
	r.scope.Names[name] = value
}

// begin starts the task, and reports whether there is anything to do.
func (r *run) begin() bool {
	r.announceStart()
	return r.checkSkip()
}

func (r *run) checkSkip() (goOn bool) {
	if r.task.skip == nil {
		return true
	}
	skip, err := r.task.skip.Bool(&r.scope)
	switch {
	case err != nil:
		r.fail(failure(ErrRender, "skip", err))
	case skip:
		r.result.Outcome = Skipped
	}
	return err == nil && !skip
}

// execute is the pipeline: resolve the connection, render, send and read, judge, store.
func (r *run) execute() {
	if r.task.pages != nil {
		r.paginate()
	} else if _, reply := r.request(r.task.request, r.task.retry); reply != nil {
		r.conclude(reply)
	}
}

// request renders and sends one of the task's requests. If no response can be judged, it fails the task.
func (r *run) request(plan *requestPlan, retry retryPlan) (*message, *reply) {
	m, err := r.prepare(plan)
	if err != nil {
		r.fail(err)
		return nil, nil
	}
	if r.task.spec.Result.SaveRequest {
		r.storeRequest(m)
	}
	return m, r.deliver(m, retry, r.responseCap())
}

func (r *run) prepare(plan *requestPlan) (m *message, err *Error) {
	if r.client, err = r.executor.client(r.scope.Context, r.task.spec.Connection); err != nil {
		return nil, err
	}
	return r.render(plan)
}

// deliver sends m and gives the response to judge. If there is none it fails the task, and keeps any earlier response.
func (r *run) deliver(m *message, retry retryPlan, limit Size) *reply {
	x := r.send(m, retry, limit)
	if r.result.Delivery == Unsent || x.delivery != Unsent {
		r.result.Delivery = x.delivery
	}
	if x.err == nil {
		return x.reply
	}
	if x.reply != nil {
		r.observe(x.reply)
		_ = r.storeResponse(x.reply) // the transport's error comes first
	}
	r.fail(x.err)
	return nil
}

func (e *Executor) client(ctx context.Context, name string) (*client.Client, *Error) {
	if name == "" && e.options.RequireConnection {
		return nil, failuref(ErrConnection, "connection", "every task must name a connection, and this names none")
	}
	c, err := e.pool.Client(ctx, name)
	if err != nil {
		failed := transportFailure(ctx, err)
		if failed.Kind != ErrConnection {
			failed.Retryable = true
		}
		return nil, failed
	}
	return c, nil
}

func (r *run) fail(err *Error) {
	if ctxErr := r.scope.Context.Err(); ctxErr != nil && (err.Kind == ErrRender || err.Kind == ErrResult) &&
		errors.Is(err.Cause, ctxErr) {
		err.Kind = ErrCanceled // an expression was stopped
	}
	r.result.Outcome, r.result.Error = Failed, err
	if err.Handled {
		r.result.Outcome = Handled
	}
}

// neverIgnored are the faults that ignoreErrors does not cover.
var neverIgnored = []Kind{ErrInvalid, ErrRender, ErrConnection, ErrBlocked, ErrCanceled}

// end finishes the result and tells the listeners.
func (r *run) end() (Result, error) {
	res := &r.result
	r.sanitize(res.Error)
	r.sanitize(res.CancelError)
	if r.task.spec.IgnoreErrors && res.Outcome == Failed && !slices.Contains(neverIgnored, res.Error.Kind) &&
		r.scope.Context.Err() == nil {
		r.store(r.task.output.prefix+"ErrorMessage", ignoredMessage(res.Error))
		res.Outcome, res.Error = Completed, nil
	}
	if r.in.MaskSecrets {
		for name, value := range res.Variables {
			res.Variables[name] = r.masked(value)
		}
	}
	for _, name := range r.task.spec.Result.Transient {
		if _, stored := res.Variables[name]; stored {
			res.Transient = append(res.Transient, name)
		}
	}
	r.announceEnd()
	return *res, res.Err()
}

// ignoredMessage is HTTP<status> for a plain status failure, which a process can compare.
func ignoredMessage(err *Error) string {
	if err.Kind == ErrStatus && err.Field == fieldStatus {
		return err.Code
	}
	return err.Message
}

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }
