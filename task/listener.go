package task

import (
	"context"
	"log/slog"
	"slices"
	"time"
)

// Listener is told of tasks. Any of its funcs may be nil. They are called on the task's goroutine, and so must be safe
// for concurrent use.
type Listener struct {
	// Start is called once when a task begins, before its skip condition.
	Start func(ctx context.Context, event Event)
	// End is called once when a task ends. For a task that polls or waits, that may be in another process.
	End func(ctx context.Context, event Event, result Result)
	// Around is called before each step, which is a stretch of work with no long wait in it. The step runs in the
	// context that it returns, and then calls done, unless that is nil. It is made for tracing.
	Around func(ctx context.Context, event Event, step Step) (_ context.Context, done func(Result))
}

// Event says which task a [Listener] is told of.
type Event struct {
	Task  *Compiled
	Input Input
	// Redact masks the secrets that the task has met so far. It is for the task's goroutine, and for middleware.
	Redact func(text string) string
}

// Step names a stretch of a task's work.
type Step string

// The steps.
const (
	StepExecute Step = "execute" // all of a task that does not wait
	StepStart   Step = "start"   // the first request of one that does
	StepResume  Step = "resume"  // a poll, or a look at its callback
	StepCancel  Step = "cancel"
)

func (r *run) event() Event { return Event{Task: r.task, Input: r.in, Redact: r.redact} }

// enter begins a step, and gives the func that ends it.
func (r *run) enter(ctx context.Context, step Step) (leave func()) {
	r.scope.Context, r.began = ctx, r.now()
	if len(r.executor.options.Listeners) == 0 {
		return func() {}
	}
	var dones []func(Result)
	for _, l := range r.executor.options.Listeners {
		if l.Around != nil {
			var done func(Result)
			r.scope.Context, done = l.Around(r.scope.Context, r.event(), step)
			dones = append(dones, done)
		}
	}
	return func() {
		for _, done := range slices.Backward(dones) {
			if done != nil {
				done(r.result)
			}
		}
	}
}

func (r *run) announceStart() {
	for _, l := range r.executor.options.Listeners {
		if l.Start != nil {
			l.Start(r.scope.Context, r.event())
		}
	}
}

func (r *run) announceEnd() {
	if res := &r.result; r.logs(slog.LevelInfo) {
		r.log(slog.LevelInfo, "task ended", res.Error,
			slog.String("outcome", string(res.Outcome)), slog.Int("status", res.Status),
			slog.Int("attempts", res.Attempts), slog.String("delivery", string(res.Delivery)), took(r.began))
	}
	for _, l := range r.executor.options.Listeners {
		if l.End != nil {
			l.End(r.scope.Context, r.event(), r.result)
		}
	}
}

func (x *exchange) logAttempt(began time.Time) {
	if x.logs(slog.LevelDebug) {
		x.log(slog.LevelDebug, "attempt ended", x.err, append(x.attemptAttrs(), took(began))...)
	}
}

func (x *exchange) logRetry(wait time.Duration) {
	if x.logs(slog.LevelWarn) {
		x.log(slog.LevelWarn, "trying again", x.err, append(x.attemptAttrs(), slog.Duration("after", wait))...)
	}
}

func (x *exchange) attemptAttrs() []slog.Attr {
	attrs := []slog.Attr{
		slog.String("request", x.redact(x.message.describe())), slog.Int("attempt", x.result.Attempts),
	}
	if x.err == nil {
		attrs = append(attrs, slog.Int("status", x.reply.Status))
	}
	return attrs
}

func took(began time.Time) slog.Attr { return slog.Duration("took", time.Since(began)) }

func (r *run) logs(level slog.Level) bool {
	return r.executor.options.Logger != nil && r.executor.options.Logger.Enabled(r.scope.Context, level)
}

func (r *run) log(level slog.Level, message string, err *Error, details ...slog.Attr) {
	attrs := []slog.Attr{slog.String("task", r.task.spec.ID)}
	if r.in.ExecutionID != "" {
		attrs = append(attrs, slog.String("execution", r.in.ExecutionID))
	}
	if attrs = append(attrs, details...); err != nil {
		attrs = append(attrs, slog.String("kind", string(err.Kind)), slog.String("error", r.redact(err.Error())))
	}
	r.executor.options.Logger.LogAttrs(r.scope.Context, level, message, attrs...)
}
