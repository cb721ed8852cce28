package otel_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/httptask/httptask/contrib/otel"
	"github.com/httptask/httptask/task"
)

func ExampleInstrument() {
	api := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer api.Close()
	spans := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))

	exec, err := task.NewExecutor(otel.Instrument(task.Options{}, otel.Options{TracerProvider: provider}))
	if err != nil {
		log.Panic(err)
	}
	defer exec.Close()
	ping := task.Spec{ID: "ping", Request: task.Request{URL: api.URL}}
	if _, err := exec.Run(context.Background(), ping, task.Input{}); err != nil {
		log.Panic(err)
	}

	for _, span := range spans.Started() {
		fmt.Println(span.SpanKind(), span.Name())
	}
	// Output:
	// internal execute ping
	// client GET
}
