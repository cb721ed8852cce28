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
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/trace"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/polling"
	"github.com/httptask/httptask/status"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

func TestATaskIsASpanBetweenItsCallerAndItsRequest(t *testing.T) {
	api := tasktest.New(t, tasktest.JSON(200, `{}`))
	shop := registry(t, connection.Connection{Name: "shop", Host: "https://shop.test"})
	o := observe(t, task.Options{Transport: api, Connections: shop})
	spec := task.Spec{ID: "getOrder", Connection: "shop", Request: task.Request{URL: "/orders/7?full=yes"}}

	ctx, process := o.tracer.Start(t.Context(), "process")
	_, err := o.Run(ctx, spec, task.Input{ExecutionID: "p1"})
	process.End()

	require.NoError(t, err)
	step, request := o.steps()[0], o.requests()[0]
	assert.Equal(t, []string{"execute getOrder", "GET"}, []string{step.Name(), request.Name()})
	assert.Equal(t, process.SpanContext(), step.Parent())
	assert.Equal(t, step.SpanContext(), request.Parent())
	assert.Equal(t, map[string]string{
		"httptask.task.id": "getOrder", "httptask.connection": "shop", "httptask.step": "execute",
		"httptask.execution.id": "p1", "httptask.outcome": "completed", "httptask.attempts": "1",
		"httptask.delivery": "answered",
	}, texts(step.Attributes()))
	assert.Equal(t, map[string]string{
		"http.request.method": "GET", "url.full": "https://shop.test/orders/7", "server.address": "shop.test",
		"server.port": "443", "http.response.status_code": "200", "network.protocol.version": "1.1",
	}, texts(request.Attributes()))
}

func TestOnlyAFailedTaskIsAnError(t *testing.T) {
	for code, want := range map[int]struct {
		outcome, errorType, code string
		status                   codes.Code
	}{
		404: {"completed", "", "", codes.Unset},
		409: {"handled", "", "HTTP409", codes.Unset},
		500: {"failed", "status", "HTTP500", codes.Error},
	} {
		o := observe(t, task.Options{Transport: tasktest.New(t, tasktest.Status(code))})
		spec := get("https://shop.test/")
		spec.Status = status.Rules{Complete: "404", Handle: "409"}

		o.run(spec)

		attrs := texts(o.steps()[0].Attributes())
		assert.Equal(t, want.outcome, attrs["httptask.outcome"])
		assert.Equal(t, want.errorType, attrs["error.type"])
		assert.Equal(t, want.code, attrs["httptask.error.code"])
		assert.Equal(t, want.status, o.steps()[0].Status().Code)
	}
}

func TestATaskThatWaitsHasASpanForEachStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := tasktest.New(t).On("POST /jobs", tasktest.Status(202).Header("Location", "/jobs/1")).
			On("GET /jobs/1", tasktest.Status(202)).On("DELETE /jobs/1", tasktest.Status(500))
		o := observe(t, task.Options{Transport: api})
		export, err := o.Compile(task.Spec{
			ID: "export", Request: task.Request{Method: "POST", URL: "https://jobs.test/jobs"},
			Poll: &task.Poll{
				Interval: time.Hour, Timeout: 2 * time.Hour, Cancel: task.Request{Method: "DELETE", URL: "${start.location}"},
			},
		})
		require.NoError(t, err)

		_, err = polling.New(o.Executor, polling.Options{}).Run(t.Context(), export, task.Input{})

		require.ErrorIs(t, err, task.ErrTimeout)
		assert.Equal(t, []string{"start", "resume", "resume"}, column(o.steps(), "httptask.step"))
		assert.Equal(t, []string{"waiting", "waiting", "failed"}, column(o.steps(), "httptask.outcome"))
		assert.Contains(t, column(o.steps(), "httptask.cancel.error")[2], "500")
		assert.Equal(t, []string{"POST", "GET", "GET", "DELETE"}, column(o.requests(), "http.request.method"))
		assert.Equal(t, o.steps()[2].SpanContext(), o.requests()[3].Parent())
	})
}

func TestDurationsAreMeasuredWithAttributesOfFewValues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := observe(t, task.Options{Transport: tasktest.New(t, tasktest.Status(500).After(3*time.Second))})
		o.run(get("http://shop.test/orders/1"))
		o.run(get("http://shop.test/orders/2"))

		got := map[string]map[string]string{}
		for _, m := range o.metrics().ScopeMetrics[0].Metrics {
			points := m.Data.(metricdata.Histogram[float64]).DataPoints
			require.Len(t, points, 1)
			assert.Equal(t, []any{"s", uint64(2), 6.0}, []any{m.Unit, points[0].Count, points[0].Sum})
			got[m.Name] = texts(points[0].Attributes.ToSlice())
		}
		assert.Equal(t, map[string]map[string]string{
			"http.client.request.duration": {
				"http.request.method": "GET", "server.address": "shop.test", "server.port": "80",
				"http.response.status_code": "500", "error.type": "500", "network.protocol.version": "1.1",
			},
			"httptask.step.duration": {
				"httptask.task.id": "get", "httptask.step": "execute", "httptask.outcome": "failed", "error.type": "status",
			},
		}, got)
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func TestTheEnginesOwnListenersAndMiddlewareRunInsideTheSpans(t *testing.T) {
	var inListener, inMiddleware trace.SpanContext
	o := observe(t, task.Options{
		Transport: tasktest.New(t, tasktest.Status(200)),
		Listeners: []task.Listener{{Start: func(ctx context.Context, _ task.Event) {
			inListener = trace.SpanContextFromContext(ctx)
		}}},
		Middleware: func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(req *http.Request) (*http.Response, error) {
				inMiddleware = trace.SpanContextFromContext(req.Context())
				return next.RoundTrip(req)
			})
		},
	})

	o.run(get("https://shop.test/"))

	assert.Equal(t, o.steps()[0].SpanContext(), inListener)
	assert.Equal(t, o.requests()[0].SpanContext(), inMiddleware)
}
