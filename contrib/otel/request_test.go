package otel_test

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/codes"

	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

func redirect(to string) tasktest.Reply { return tasktest.Status(302).Header("Location", to) }

func TestRetriesAndRedirectsAreResends(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := tasktest.New(t).On("GET /old", tasktest.Drop(), redirect("/new")).
			On("GET /new", tasktest.Status(503), tasktest.Status(200))
		o := observe(t, task.Options{Transport: api})
		spec := get("https://shop.test/old")
		spec.Retry.Statuses = "503"

		require.Equal(t, task.Completed, o.run(spec).Outcome)

		assert.Equal(t, []string{"", "302", "503", "302", "200"}, column(o.requests(), "http.response.status_code"))
		assert.Equal(t, []string{"", "1", "2", "3", "4"}, column(o.requests(), "http.request.resend_count"))
	})
}

func TestTheNextPageIsNoResendEvenAtTheSameURL(t *testing.T) {
	api := tasktest.New(t, tasktest.JSON(200, `{"items": [1], "next": "b"}`), tasktest.JSON(200, `{"items": [2]}`))
	o := observe(t, task.Options{Transport: api})

	o.run(task.Spec{
		ID:       "search",
		Request:  task.Request{Method: "POST", URL: "https://shop.test/search", Body: map[string]any{"at": "${page.next}"}},
		Paginate: &task.Paginate{Items: "response.body.items", Next: "response.body.next"},
	})

	assert.Equal(t, []string{"", ""}, column(o.requests(), "http.request.resend_count"))
}

func TestAFailedRequestHasAnErrorType(t *testing.T) {
	for name, tc := range map[string]struct {
		reply tasktest.Reply
		want  string
	}{
		"client error": {tasktest.Status(404), "404"},
		"server error": {tasktest.Text(503, "down"), "503"},
		"no answer":    {tasktest.Stall(), "timeout"},
		"stalled body": {tasktest.Text(200, "a long story").StallMidBody(), "timeout"},
		"dropped":      {tasktest.Drop(), "connection_closed"},
		"body cut off": {tasktest.Text(200, "a long story").DropMidBody(), "connection_closed"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				o := observe(t, task.Options{Transport: tasktest.New(t, tc.reply)})

				o.run(task.Spec{ID: "post", Request: task.Request{Method: "POST", URL: "https://shop.test/"}})

				require.Equal(t, []string{tc.want}, column(o.requests(), "error.type"))
				assert.Equal(t, codes.Error, o.requests()[0].Status().Code)
			})
		})
	}
}

func TestARequestThatItsCallerCancelsIsNoError(t *testing.T) {
	for _, cause := range []error{nil, assert.AnError} {
		synctest.Test(t, func(t *testing.T) {
			o := observe(t, task.Options{Transport: tasktest.New(t, tasktest.Stall())})
			ctx, cancel := context.WithCancelCause(t.Context())
			time.AfterFunc(time.Second, func() { cancel(cause) })

			_, err := o.Run(ctx, get("https://shop.test/"), task.Input{})

			require.ErrorIs(t, err, task.ErrCanceled)
			assert.Equal(t, codes.Unset, o.requests()[0].Status().Code)
		})
	}
}

func TestARefusedPOSTIsStillUnsent(t *testing.T) {
	api := tasktest.Listen(t)
	api.Down()
	o := observe(t, task.Options{})

	res := o.run(task.Spec{
		ID: "charge", Request: task.Request{Method: "POST", URL: api.URL}, Retry: task.Retry{Max: new(1), Delay: 1},
	})

	assert.Equal(t, task.Unsent, res.Delivery)
	assert.True(t, res.Error.Retryable)
	assert.Equal(t, []string{"*net.OpError", "*net.OpError"}, column(o.requests(), "error.type"))
}

func TestTheIdempotencyKeyKeepsTheSpellingThatStopsSilentReplays(t *testing.T) {
	var header http.Header
	o := observe(t, task.Options{Transport: roundTripper(func(req *http.Request) (*http.Response, error) {
		header = req.Header
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
	})})

	o.run(task.Spec{ID: "charge", Request: task.Request{Method: "POST", URL: "https://shop.test/"}, IdempotencyKey: "k"})

	assert.Contains(t, header, "idempotency-key")
	assert.NotContains(t, header, "Idempotency-Key")
}

func TestAnUncommonMethodIsOtherUnlessItIsListed(t *testing.T) {
	for listed, want := range map[string][]string{"": {"HTTP", "_OTHER", "PURGE"}, "GET, PURGE": {"PURGE", "PURGE", ""}} {
		t.Setenv("OTEL_INSTRUMENTATION_HTTP_KNOWN_METHODS", listed)
		o := observe(t, task.Options{Transport: tasktest.New(t, tasktest.Status(200))})

		o.run(task.Spec{ID: "purge", Request: task.Request{Method: "PURGE", URL: "https://shop.test/"}})

		span := o.requests()[0]
		attrs := texts(span.Attributes())
		assert.Equal(t, want, []string{span.Name(), attrs["http.request.method"], attrs["http.request.method_original"]})
	}
}
