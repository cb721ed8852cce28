package polling_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/polling"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

// endsAfter gives a context that is cancelled after a time, with a cause that may be nil.
func endsAfter(t *testing.T, delay time.Duration, cause error) context.Context {
	ctx, stop := context.WithCancelCause(t.Context())
	time.AfterFunc(delay, func() { stop(cause) })
	return ctx
}

func TestCancelSendsItsRequestOnceAndReportsItsFailure(t *testing.T) {
	for _, c := range []struct {
		name  string
		reply tasktest.Reply
		want  error
	}{
		{"accepted", status(204), nil},
		{"refused", status(503), task.ErrStatus},
		{"dropped", tasktest.Drop(), task.ErrSend},
		{"stalled", tasktest.Stall(), task.ErrTimeout},
	} {
		bubble(t, c.name, func(t *testing.T) {
			w, job := newWorld(t, started, c.reply), compile(t, "{retry: {statuses: 503}, ignoreErrors: true}")
			ended, stop := context.WithCancel(t.Context())
			stop()

			res, err := w.poller().Cancel(ended, job, w.in, w.start(job).State)

			assert.ErrorIs(t, err, c.want)
			assert.Equal(t, c.want != nil, res.CancelError != nil)
			assert.Equal(t, "failed canceled", ending(res))
			assert.Equal(t, []string{post, cancel}, w.api.Calls())
		})
	}
}

func TestACancelRequestThatFailsDoesNotHideATimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, started, running)
		w.api.On(cancel, status(500))
		res := w.step(compile(t))
		assert.Equal(t, "failed timeout", ending(res))
		assert.Equal(t, 200, res.Status)
		assert.ErrorIs(t, res.CancelError, task.ErrStatus)
	})
}

func TestAnEndedContextCancelsOnlyAJobThatNobodyCouldFindAgain(t *testing.T) {
	saves := func(json.RawMessage) error { return nil }
	for _, c := range []struct {
		name       string
		checkpoint func(json.RawMessage) error
		cause      error
		want       task.Outcome
		last       string
	}{
		{"no checkpoint", nil, nil, task.Failed, cancel},
		{"a checkpoint", saves, nil, task.Waiting, get},
		{"a failing checkpoint", func(json.RawMessage) error { return errors.New("full") }, nil, task.Failed, cancel},
		{"terminated", saves, polling.ErrTerminate, task.Failed, cancel},
	} {
		for moment, poll := range map[string]tasktest.Reply{"asleep": running, "in a poll": tasktest.Stall()} {
			bubble(t, c.name+", "+moment, func(t *testing.T) {
				w := newWorld(t, started, poll, status(204))

				res, err := w.poller().RunWith(endsAfter(t, 15*time.Second, c.cause), compile(t), w.in,
					polling.RunOptions{Checkpoint: c.checkpoint})

				assert.ErrorIs(t, err, task.ErrCanceled)
				assert.Equal(t, c.want, res.Outcome)
				assert.Equal(t, c.last, w.api.Last().String())
				assert.Equal(t, 15*time.Second, time.Since(w.began))
			})
		}
	}
}

func TestTheCallersDeadlineIsATimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, started, running)
		ctx, stop := context.WithTimeout(t.Context(), 15*time.Second)
		defer stop()
		_, err := w.poller().Run(ctx, compile(t, "ignoreErrors: true"), w.in)
		assert.ErrorIs(t, err, task.ErrTimeout)
		assert.Equal(t, []string{post, get, cancel}, w.api.Calls())
	})
}

func TestABlockingRunGoesOnFromItsCheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, job := newWorld(t, started, running, done), compile(t)
		var options polling.RunOptions
		options.Checkpoint = func(state json.RawMessage) error {
			options.State = state
			return nil
		}
		_, err := w.poller().RunWith(endsAfter(t, 15*time.Second, nil), job, w.in, options)
		require.ErrorIs(t, err, context.Canceled)

		_, err = w.poller().RunWith(t.Context(), job, w.in, options)

		require.NoError(t, err)
		assert.Equal(t, []string{post, get, get}, w.api.Calls())
		assert.Equal(t, []float64{10, 20}, w.seconds())
	})
}

func TestAStepThatIsInterruptedJustReturns(t *testing.T) {
	for name, c := range map[string]struct {
		edit  string
		reply tasktest.Reply
	}{
		"before the answer": {"", tasktest.Stall()},
		"in the body":       {"", done.StallMidBody()},
		"in a download":     {byDefault, done.StallMidBody()},
	} {
		bubble(t, name, func(t *testing.T) {
			w, job := newWorld(t, started, c.reply, done), compile(t, c.edit, "poll: {maxErrors: 1}")
			w.in.Output = io.Discard
			step := w.start(job)
			time.Sleep(time.Hour) // not even the last poll counts

			step, err := w.poller().Resume(endsAfter(t, time.Second, nil), job, w.in, step.State)

			assert.ErrorIs(t, err, task.ErrCanceled)
			assert.Equal(t, task.Waiting, step.Result.Outcome)
			assert.Equal(t, "completed", ending(w.finish(job, step)))
			assert.Equal(t, []string{post, get, get}, w.api.Calls())
		})
	}
}

func TestAStartThatIsRepeatedSendsTheSameKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, job := newWorld(t, started), compile(t, "idempotencyKey: auto")
		w.start(job)
		key := w.api.Last().Header.Get("Idempotency-Key")
		w.start(job)
		assert.NotEmpty(t, key)
		assert.Equal(t, key, w.api.Last().Header.Get("Idempotency-Key"))
	})
}

func TestListenersHearOfOneStartAndOneEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, started, running, done)
		var heard []string
		w.options.Listeners = []task.Listener{{
			Start: func(context.Context, task.Event) { heard = append(heard, "start") },
			End:   func(_ context.Context, _ task.Event, res task.Result) { heard = append(heard, ending(res)) },
		}}
		w.step(compile(t))
		assert.Equal(t, []string{"start", "completed"}, heard)
	})
}
