package collibra_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/httptask/httptask/dialect/collibra"
	"github.com/httptask/httptask/task"
)

func ExampleTask_Run() {
	exec, err := task.NewExecutor(task.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer exec.Close()

	lookup := collibra.New(collibra.Properties{ModelID: "lookup", ConnectionName: "crm", Path: "/customers/${id}"})
	result, err := lookup.Run(context.Background(), exec, task.Input{Vars: map[string]any{"id": 7}})

	fmt.Println(result.Outcome, result.Delivery, errors.Is(err, collibra.ErrConnectionNotFound))
	// Output: failed unsent true
}
