package docs_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/status"
	"github.com/httptask/httptask/task"
)

func Example_readme() {
	shop := serveJSON(`{"id": 9007199254740993}`)
	defer shop.Close()
	ctx, shopURL := context.Background(), shop.URL

	res, err := task.Execute(ctx, task.Spec{
		ID: "createOrder",
		Request: task.Request{
			Method: "POST",
			URL:    "${shop}/customers/${customer}/orders",
			Body:   map[string]any{"item": "${item}", "price": "${price}"},
		},
		Status: status.Rules{Handle: "409"},
		Result: task.Output{Extract: map[string]string{"orderId": "response.body.id"}},
	}, map[string]any{"shop": shopURL, "customer": "a/b", "item": `12" globe`, "price": 19.99})

	fmt.Println(res.Outcome, res.Variables["orderId"], err) // completed 9007199254740993 <nil>
	// Output: completed 9007199254740993 <nil>
}

func Example_engines() {
	bank := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "60")
		w.WriteHeader(map[string]int{"/ann": 201, "/bob": 402, "/cy": 429, "/di": 500}[r.URL.Path])
	}))
	defer bank.Close()
	ctx := context.Background()
	registry := must(connection.NewRegistry(connection.Connection{Name: "bank", Host: connection.Value(bank.URL)}))

	exec, err := task.NewExecutor(task.Options{Connections: registry, Logger: slog.Default()})
	if err != nil {
		log.Panic(err)
	}
	defer exec.Close()
	compiled := must(exec.Compile(task.Spec{
		ID: "charge", Connection: "bank", Request: task.Request{Method: "POST", URL: "/${payer}"},
		Status: status.Rules{Handle: "402"},
	}))

	for _, payer := range []string{"ann", "bob", "cy", "di"} {
		vars := map[string]any{"payer": payer}
		res, err := exec.Execute(ctx, compiled, task.Input{Vars: vars, ExecutionID: "order-17", StepKey: "charge#1"})
		maps.Copy(vars, res.Variables)

		var failure *task.Error
		switch {
		case !errors.As(err, &failure):
			fmt.Println("go on:", res.Outcome)
		case failure.Handled:
			fmt.Println("raise the business error", failure.Code)
		case failure.Retryable:
			fmt.Println("run the step again, after at least", failure.RetryAfter)
		default:
			fmt.Println("open an incident; the request is", res.Delivery)
		}
	}
	// Output:
	// go on: completed
	// raise the business error HTTP402
	// run the step again, after at least 1m0s
	// open an incident; the request is answered
}

func Example_errors() {
	bank := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		panic(http.ErrAbortHandler) // hangs up, once it has the request
	}))
	defer bank.Close()
	exec := must(task.NewExecutor(task.Options{}))
	defer exec.Close()
	ctx, pay := context.Background(), task.Spec{ID: "pay", Request: task.Request{Method: "POST", URL: bank.URL}}

	res, err := exec.Run(ctx, pay, task.Input{})
	if errors.Is(err, task.ErrSend) {
		fmt.Println("the request is", res.Delivery)
	}
	if failure, ok := errors.AsType[*task.Error](err); ok {
		fmt.Println(failure.Kind, "retryable:", failure.Retryable)
	}
	// Output:
	// the request is unknown
	// send retryable: false
}
