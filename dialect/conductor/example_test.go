package conductor_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/httptask/httptask/dialect/conductor"
	"github.com/httptask/httptask/task"
)

func ExampleLoad() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"reserved": %q}`, r.URL.Query().Get("item"))
	}))
	defer server.Close()

	tasks, err := conductor.Load([]byte(`{
		"name": "Reserve stock", "taskReferenceName": "reserve", "type": "HTTP",
		"inputParameters": {"uri": "${workflow.input.shop}/stock?item=${workflow.input.item}"}
	}`))
	if err != nil {
		log.Panic(err)
	}
	vars := map[string]any{"workflow": map[string]any{"input": map[string]any{"shop": server.URL, "item": "nuts & bolts"}}}
	spec, err := tasks[0].Bind(vars)
	if err != nil {
		log.Panic(err)
	}
	result, err := task.Execute(context.Background(), spec, vars)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(result.Variables["response"].(map[string]any)["body"])
	// Output: map[reserved:nuts & bolts]
}

func ExampleXATransaction() {
	in := task.Input{Transaction: conductor.XATransaction("https://tcs.example.com/api/v1", "42")}
	fmt.Println(in.Transaction.Get("Link"))
	// Output: <https://tcs.example.com/api/v1/xa-transaction/42>; rel="https://otmm.oracle.com/xa-transaction/internal"
}
