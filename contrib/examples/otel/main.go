// Otel runs a task whose first attempt meets a 503, and prints its spans as they end. The API runs in this process.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/httptask/httptask/contrib/otel"
	"github.com/httptask/httptask/task"
)

func main() {
	var calls atomic.Int32
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer api.Close()

	// An engine would export to its collector here.
	provider := sdktrace.NewTracerProvider(sdktrace.WithSyncer(printer{}))
	exec, err := task.NewExecutor(otel.Instrument(task.Options{}, otel.Options{TracerProvider: provider}))
	if err != nil {
		log.Panic(err)
	}
	defer exec.Close()

	getOrder := task.Spec{ID: "getOrder", Request: task.Request{URL: api.URL + "/orders/7"}}
	getOrder.Retry.Statuses = "503"
	if _, err := exec.Run(context.Background(), getOrder, task.Input{}); err != nil {
		log.Panic(err)
	}
}

// printer is an exporter that shows each span with a few of its attributes.
type printer struct{}

func (printer) ExportSpans(_ context.Context, spans []sdktrace.ReadOnlySpan) error {
	for _, span := range spans {
		fmt.Print(span.Name())
		for _, a := range span.Attributes() {
			switch a.Key {
			case "http.response.status_code", "http.request.resend_count", "httptask.outcome", "httptask.attempts":
				fmt.Printf("  %s=%v", a.Key, a.Value.AsInterface())
			}
		}
		fmt.Println()
	}
	return nil
}

func (printer) Shutdown(context.Context) error { return nil }
