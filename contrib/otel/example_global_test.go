package otel_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"go.opentelemetry.io/otel/trace"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/contrib/otel"
	"github.com/httptask/httptask/task"
)

// With no options the global providers are used. Even if none is installed, the caller's trace goes on to the API.
func ExampleInstrument_global() {
	api := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fmt.Println(r.Header.Get("Traceparent"))
	}))
	defer api.Close()
	registry, err := connection.NewRegistry(connection.Connection{Name: "shop", Host: connection.Value(api.URL)})
	if err != nil {
		log.Panic(err)
	}

	exec, err := task.NewExecutor(otel.Instrument(task.Options{Connections: registry}, otel.Options{}))
	if err != nil {
		log.Panic(err)
	}
	defer exec.Close()

	caller := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{15: 1}, SpanID: trace.SpanID{7: 2}})
	ping := task.Spec{ID: "ping", Connection: "shop", Request: task.Request{URL: "/ping"}}
	if _, err := exec.Run(trace.ContextWithSpanContext(context.Background(), caller), ping, task.Input{}); err != nil {
		log.Panic(err)
	}
	// Output: 00-00000000000000000000000000000001-0000000000000002-00
}
