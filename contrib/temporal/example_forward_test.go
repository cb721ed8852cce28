package temporal_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/httptask/httptask/callback"
	httptask "github.com/httptask/httptask/contrib/temporal"
	"github.com/httptask/httptask/polling"
	"github.com/httptask/httptask/task"
)

// signalled stands in for Temporal's client, and passes on the id of each workflow that it is to signal.
type signalled struct {
	client.Client
	ids chan string
}

func (s signalled) SignalWorkflow(_ context.Context, id, _, _ string, _ any) error {
	s.ids <- id
	return nil
}

func ExampleForward() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	executor, _ := task.NewExecutor(task.Options{})
	defer executor.Close()
	hub, _ := callback.NewHub(callback.Options{BaseURL: "https://engine.example.com/hooks"})
	w, c, logger := newEnvironment(), signalled{ids: make(chan string)}, slog.Default()

	httptask.Register(w, executor, httptask.Options{Callbacks: hub})
	go httptask.Forward(ctx, hub, c, logger)

	// A task opens its wait, and another system calls.
	ticket, err := hub.Open(ctx, polling.Wait{
		ExecutionID: "order-7", StepKey: "1", TaskID: "approve", Deadline: time.Now().Add(time.Hour),
	})
	if err != nil {
		log.Panic(err)
	}
	hub.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, ticket.URL, strings.NewReader("{}")))

	fmt.Println("wakes the task:", strings.Contains(<-c.ids, "approve"))
	// Output: wakes the task: true
}
