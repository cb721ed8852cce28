// This is a user's first program with an adapter: it runs a task against the URL that it is given.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/httptask/httptask/contrib/otel"
	"github.com/httptask/httptask/task"
)

func main() {
	exec, err := task.NewExecutor(otel.Instrument(task.Options{}, otel.Options{}))
	if err != nil {
		log.Fatal(err)
	}
	spec := task.Spec{ID: "hello", Request: task.Request{URL: os.Args[1]}}
	res, err := exec.Run(context.Background(), spec, task.Input{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Outcome, res.Variables["helloResponseBody"])
}
