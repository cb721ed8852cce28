package otel_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/contrib/otel"
	"github.com/httptask/httptask/task"
)

// observed is an executor that reports to the real SDK.
type observed struct {
	*task.Executor
	t        *testing.T
	tracer   trace.Tracer
	recorder *tracetest.SpanRecorder
	reader   *sdkmetric.ManualReader
}

func observe(t *testing.T, base task.Options, propagators ...propagation.TextMapPropagator) *observed {
	o := &observed{t: t, recorder: tracetest.NewSpanRecorder(), reader: sdkmetric.NewManualReader()}
	options := otel.Options{
		TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(o.recorder)),
		MeterProvider:  sdkmetric.NewMeterProvider(sdkmetric.WithReader(o.reader)),
	}
	if propagators != nil {
		options.Propagator = propagation.NewCompositeTextMapPropagator(propagators...)
	}
	exec, err := task.NewExecutor(otel.Instrument(base, options))
	require.NoError(t, err)
	o.Executor, o.tracer = exec, options.TracerProvider.Tracer("engine")
	t.Cleanup(func() {
		exec.Close()
		require.Len(t, o.recorder.Ended(), len(o.recorder.Started()), "every span is ended")
	})
	return o
}

func registry(t *testing.T, c connection.Connection) *connection.Registry {
	r, err := connection.NewRegistry(c)
	require.NoError(t, err)
	return r
}

func get(url string) task.Spec { return task.Spec{ID: "get", Request: task.Request{URL: url}} }

func (o *observed) run(spec task.Spec) task.Result {
	res, err := o.Run(o.t.Context(), spec, task.Input{})
	require.NotErrorIs(o.t, err, task.ErrInvalid)
	return res
}

func (o *observed) spans(kind trace.SpanKind) (spans []sdktrace.ReadOnlySpan) {
	for _, span := range o.recorder.Ended() {
		if span.SpanKind() == kind {
			spans = append(spans, span)
		}
	}
	return spans
}

func (o *observed) steps() []sdktrace.ReadOnlySpan    { return o.spans(trace.SpanKindInternal) }
func (o *observed) requests() []sdktrace.ReadOnlySpan { return o.spans(trace.SpanKindClient) }

func (o *observed) metrics() (collected metricdata.ResourceMetrics) {
	require.NoError(o.t, o.reader.Collect(o.t.Context(), &collected))
	return collected
}

// everything gives all that an exporter would be handed, as text.
func (o *observed) everything() string {
	data, err := json.Marshal([]any{tracetest.SpanStubsFromReadOnlySpans(o.recorder.Ended()), o.metrics()})
	require.NoError(o.t, err)
	return string(data)
}

func texts(attrs []attribute.KeyValue) map[string]string {
	all := map[string]string{}
	for _, a := range attrs {
		all[string(a.Key)] = a.Value.String()
	}
	return all
}

// column gives one attribute of each span, or "" where it is absent.
func column(spans []sdktrace.ReadOnlySpan, key string) (values []string) {
	for _, span := range spans {
		values = append(values, texts(span.Attributes())[key])
	}
	return values
}
