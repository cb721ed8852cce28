// This is a user's first program: it runs a task against the URL that it is given.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/httptask/httptask/task"
)

func main() {
	spec := task.Spec{ID: "hello", Request: task.Request{URL: os.Args[1]}}
	res, err := task.Execute(context.Background(), spec, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Outcome, res.Variables["helloResponseBody"])
}
