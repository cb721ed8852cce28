package task_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

func TestListenersHearOfATaskOnceAndInOrder(t *testing.T) {
	for text, outcome := range map[string]string{
		`retry: {statuses: 503}`: "completed", `ignoreErrors: true`: "completed", `skip: "true"`: "skipped",
		`status: {handle: 503}`: "handled", `status: {wait: 503}`: "waiting", `skip: missing`: "failed",
	} {
		timed(t, text, func(t *testing.T) {
			var heard []string
			listener := func(name string) task.Listener {
				hear := func(what ...any) { heard = append(heard, name+" "+fmt.Sprint(what...)) }
				return task.Listener{
					Start: func(_ context.Context, e task.Event) { hear(e.Task.Spec().ID, " in ", e.Input.ExecutionID) },
					End:   func(_ context.Context, _ task.Event, res task.Result) { hear(res.Outcome) },
					Around: func(ctx context.Context, _ task.Event, step task.Step) (context.Context, func(task.Result)) {
						hear(step)
						return ctx, func(res task.Result) { hear("done ", res.Outcome) }
					},
				}
			}
			s := newShop(t, tasktest.Status(503), ok)
			s.options.Listeners = []task.Listener{listener("a"), {}, listener("b")}

			s.runIn(t.Context(), file(t, text), task.Input{ExecutionID: "p1"})

			assert.Equal(t, []string{
				"a execute", "b execute", "a t in p1", "b t in p1", "a " + outcome, "b " + outcome,
				"b done " + outcome, "a done " + outcome,
			}, heard)
		})
	}
}

func TestAListenersContextReachesMiddleware(t *testing.T) {
	type spanKey struct{}
	s := newShop(t, ok)
	s.options.Listeners = []task.Listener{{
		Around: func(ctx context.Context, _ task.Event, _ task.Step) (context.Context, func(task.Result)) {
			return context.WithValue(ctx, spanKey{}, "span-1"), nil
		},
	}}
	s.options.Middleware = func(next http.RoundTripper) http.RoundTripper {
		return transportFunc(func(r *http.Request) (*http.Response, error) {
			r.Header.Set("Trace", fmt.Sprint(r.Context().Value(spanKey{})))
			return next.RoundTrip(r)
		})
	}
	completed(t, s.run(get(home), nil))
	assert.Equal(t, "span-1", s.Last().Header.Get("Trace"))
}

func TestTheLogTellsOfAttemptsRetriesAndTheEnding(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		s := newShop(t, tasktest.Text(429, "private").Header("Retry-After", "2"), tasktest.Status(400))
		s.options.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{
			Level: slog.LevelDebug,
			ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
				if a.Key == slog.TimeKey {
					return slog.Attr{}
				}
				return a
			},
		}))

		s.runIn(t.Context(), file(t, `request: {query: {q: private}}, retry: {statuses: 429}`), task.Input{ExecutionID: "p1"})

		const request = ` task=t execution=p1 request="GET https://api.test" `
		assert.Equal(t, []string{
			`level=DEBUG msg="attempt ended"` + request + `attempt=1 status=429 took=0s`,
			`level=WARN msg="trying again"` + request + `attempt=1 status=429 after=2s`,
			`level=DEBUG msg="attempt ended"` + request + `attempt=2 status=400 took=0s`,
			`level=INFO msg="task ended" task=t execution=p1 outcome=failed status=400 attempts=2 delivery=answered took=2s ` +
				`kind=status error="GET https://api.test answered 400 Bad Request"`,
		}, strings.Split(strings.TrimSpace(log.String()), "\n"))
	})
}
