// Package otel reports tasks and their requests to OpenTelemetry, as spans and metrics.
//
//	exec, err := task.NewExecutor(otel.Instrument(task.Options{Connections: registry}, otel.Options{}))
//
// Each step of a task gets a span, with a client span under it for each request on the wire. Those follow the HTTP
// semantic conventions. No header, body, variable or query string is recorded, and secrets in a path are masked.
package otel

import (
	"cmp"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"

	global "go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/semconv/v1.45.0/httpconv"
	"go.opentelemetry.io/otel/trace"

	"github.com/httptask/httptask/task"
)

// Options say where telemetry goes. The zero value works.
type Options struct {
	// TracerProvider makes the spans. Default: the global one.
	TracerProvider trace.TracerProvider
	// MeterProvider makes the metrics. Default: the global one.
	MeterProvider metric.MeterProvider
	// Propagator writes the trace into a request's headers. Default: W3C Trace Context alone. It is not the global
	// one, which often adds baggage, because tasks call other people's systems.
	Propagator propagation.TextMapPropagator
}

// Instrument gives base with a listener and middleware added. Those that base has are kept, and run inside the spans.
func Instrument(base task.Options, options Options) task.Options {
	t := newTelemetry(options)
	base.Listeners = slices.Concat([]task.Listener{{Around: t.aroundStep}}, base.Listeners)
	inner := base.Middleware
	base.Middleware = func(next http.RoundTripper) http.RoundTripper {
		if inner != nil {
			next = inner(next)
		}
		return transport{t, next}
	}
	return base
}

const (
	scopeName      = "github.com/httptask/httptask/contrib/otel"
	defaultMethods = "CONNECT,DELETE,GET,HEAD,OPTIONS,PATCH,POST,PUT,QUERY,TRACE"
)

// telemetry holds the instruments of one executor.
type telemetry struct {
	tracer          trace.Tracer
	propagator      propagation.TextMapPropagator
	stepDuration    metric.Float64Histogram
	requestDuration httpconv.ClientRequestDuration
	knownMethods    []string
}

func newTelemetry(options Options) *telemetry {
	if options.TracerProvider == nil {
		options.TracerProvider = global.GetTracerProvider()
	}
	if options.MeterProvider == nil {
		options.MeterProvider = global.GetMeterProvider()
	}
	if options.Propagator == nil {
		options.Propagator = propagation.TraceContext{}
	}
	meter := options.MeterProvider.Meter(scopeName, metric.WithSchemaURL(semconv.SchemaURL))
	requestDuration, requestErr := httpconv.NewClientRequestDuration(meter)
	stepDuration, stepErr := meter.Float64Histogram("httptask.step.duration", metric.WithUnit("s"),
		metric.WithDescription("Duration of a task, or of one step of a task that waits."),
		metric.WithExplicitBucketBoundaries(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300))
	if err := errors.Join(requestErr, stepErr); err != nil {
		global.Handle(err) // Faulty telemetry must not keep an engine from starting.
	}
	methods := cmp.Or(os.Getenv("OTEL_INSTRUMENTATION_HTTP_KNOWN_METHODS"), defaultMethods)
	return &telemetry{
		tracer:          options.TracerProvider.Tracer(scopeName, trace.WithSchemaURL(semconv.SchemaURL)),
		propagator:      options.Propagator,
		stepDuration:    stepDuration,
		requestDuration: requestDuration,
		knownMethods:    strings.Split(strings.ReplaceAll(methods, " ", ""), ","),
	}
}
