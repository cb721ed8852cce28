// Package activity shows a custom activity: a typed Go call, for an engine to register, with a task inside.
package activity

import (
	"context"
	"encoding/json"

	"github.com/httptask/httptask/status"
	"github.com/httptask/httptask/task"
)

var charge = task.Spec{
	ID:         "charge",
	Connection: "payments",
	Request: task.Request{
		Method: "POST",
		URL:    "/customers/${order.customer}/charges",
		Body:   map[string]any{"amount": "${order.total}"},
	},
	// With a key the API charges an order once, however often it is asked, so a lost answer can be asked for again.
	IdempotencyKey: "charge-${order.id}",
	Status:         status.Rules{Handle: "402"},
	Error:          task.BusinessError{Code: "response.body.reason"},
	Result:         task.Output{Variable: "receipt"},
}

// Order is what the activity takes. The task reads its fields by their JSON names.
type Order struct {
	ID       string      `json:"id"`
	Customer string      `json:"customer"`
	Total    json.Number `json:"total"`
}

// Receipt is what the activity gives.
type Receipt struct {
	ID string `json:"id"`
}

// Payments holds the activity. It is safe for concurrent use.
type Payments struct {
	// Executor has a connection named "payments".
	Executor *task.Executor
}

// Charge takes the money for an order. A declined card is a [*task.Error] that is Handled, with the reason as its Code.
// After any other failure, the error's Retryable tells the engine whether to call again.
func (p Payments) Charge(ctx context.Context, order Order) (Receipt, error) {
	res, err := p.Executor.Run(ctx, charge, task.Input{Vars: map[string]any{"order": order}})
	if err != nil {
		return Receipt{}, err
	}
	var receipt Receipt
	err = res.Decode("receipt", &receipt)
	return receipt, err
}
