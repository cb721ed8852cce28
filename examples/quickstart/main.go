// Quickstart logs in to a small shop with OAuth2, creates an order, reads it back, and catches a 409 as a business
// error. The shop runs in this process, on loopback.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/status"
	"github.com/httptask/httptask/task"
)

// A task is plain data. Each ${...} is escaped for the place where it stands.
var createOrder = task.Spec{
	ID:         "createOrder",
	Connection: "shop",
	Request: task.Request{
		Method: "POST",
		URL:    "/orders",
		Body:   map[string]any{"item": "${item}", "quantity": "${quantity}"},
	},
	Status: status.Rules{Handle: "409"},
	Error:  task.BusinessError{Code: "response.body.code", Message: "response.body.message"},
	Result: task.Output{Extract: map[string]string{"orderId": "response.body.id"}},
}

var getOrder = task.Spec{
	ID:         "getOrder",
	Connection: "shop",
	Request:    task.Request{URL: "/orders/${orderId}"},
	Result:     task.Output{Variable: "order"},
}

func main() {
	shop := startShop()
	defer shop.Close()
	if err := run(context.Background(), connection.Value(shop.URL)); err != nil {
		log.Panic(err)
	}
}

func run(ctx context.Context, host connection.Value) error {
	// The connection holds the credentials, so tasks hold none. A real secret would be connection.Env("SHOP_SECRET").
	connections, err := connection.NewRegistry(connection.Connection{
		Name: "shop",
		Host: host,
		Auth: connection.OAuth2(host+"/token", clientID, clientSecret),
	})
	if err != nil {
		return err
	}
	exec, err := task.NewExecutor(task.Options{Connections: connections})
	if err != nil {
		return err
	}
	defer exec.Close()

	// The first task fetches a token, and the others reuse it.
	cart := task.Input{Vars: map[string]any{"item": `12" globe`, "quantity": 2}}
	created, err := exec.Run(ctx, createOrder, cart)
	if err != nil {
		return err
	}
	fmt.Printf("createOrder %s: orderId = %v\n", created.Outcome, created.Variables["orderId"])

	// What one task stores, the next can read.
	found, err := exec.Run(ctx, getOrder, task.Input{Vars: created.Variables})
	if err != nil {
		return err
	}
	fmt.Printf("getOrder    %s: order = %s\n", found.Outcome, found.Variables["order"])

	// Two more are too many. The shop answers 409, which the task handles: a process would branch on the code.
	refused, err := exec.Run(ctx, createOrder, cart)
	if refused.Outcome != task.Handled {
		return err
	}
	fmt.Printf("createOrder %s: %s (%s)\n", refused.Outcome, refused.Error.Code, refused.Error.Message)
	return nil
}
