// Temporal runs a workflow that starts an export and polls it to its end, against a small API of its own.
//
// Start a server with `temporal server start-dev`, and then in the contrib module:
//
//	go run ./examples/temporal
//
// TEMPORAL_ADDRESS names another server than localhost:7233.
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/httptask/httptask/connection"
	httptask "github.com/httptask/httptask/contrib/temporal"
	"github.com/httptask/httptask/task"
)

const queue = "httptask-example"

var export = task.Spec{
	ID:             "export",
	Connection:     "reports",
	Request:        task.Request{Method: "POST", URL: "/exports", Body: map[string]any{"month": "${month}"}},
	IdempotencyKey: task.AutoKey,
	Poll: &task.Poll{
		Interval: time.Second,
		Timeout:  time.Hour,
		Cancel:   task.Request{Method: "DELETE", URL: "${start.location}"},
	},
	Result: task.Output{Extract: map[string]string{"rows": "response.body.rows"}},
}

// monthlyReport is the workflow.
func monthlyReport(ctx workflow.Context, month string) (rows int, err error) {
	res, err := httptask.Run(ctx, export, httptask.Vars{"month": month})
	if err == nil {
		err = res.Decode("rows", &rows)
	}
	return rows, err
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	api := httptest.NewServer(reportsAPI())
	defer api.Close()

	// The token stays in the worker: the history holds only the connection's name.
	connections, err := connection.NewRegistry(connection.Connection{
		Name: "reports", Host: connection.Value(api.URL), Auth: connection.Bearer("example-token"),
	})
	if err != nil {
		return err
	}
	executor, err := task.NewExecutor(task.Options{Connections: connections})
	if err != nil {
		return err
	}
	defer executor.Close()

	warnings := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	c, err := client.Dial(client.Options{
		HostPort: os.Getenv("TEMPORAL_ADDRESS"), Logger: sdklog.NewStructuredLogger(warnings),
	})
	if err != nil {
		return fmt.Errorf("start a server with `temporal server start-dev`: %w", err)
	}
	defer c.Close()

	w := worker.New(c, queue, worker.Options{WorkerStopTimeout: time.Minute})
	w.RegisterWorkflow(monthlyReport)
	httptask.Register(w, executor, httptask.Options{})
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()

	report, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: queue}, monthlyReport, "2026-03")
	if err != nil {
		return err
	}
	var rows int
	if err := report.Get(ctx, &rows); err != nil {
		return err
	}
	fmt.Println("exported", rows, "rows")
	return nil
}

// reportsAPI has one export, which is ready at the third poll.
func reportsAPI() http.Handler {
	var polls atomic.Int32
	mux := http.NewServeMux()
	mux.HandleFunc("POST /exports", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/exports/1")
		w.WriteHeader(http.StatusAccepted)
	})
	mux.HandleFunc("GET /exports/1", func(w http.ResponseWriter, _ *http.Request) {
		if polls.Add(1) < 3 {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"rows": 1200}`)
	})
	return mux
}
