package task_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/status"
	"github.com/httptask/httptask/task"
)

// exampleAPI starts the server that the examples call.
func exampleAPI() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.Method + " " + r.RequestURI {
		case "GET /orders/42":
			fmt.Fprint(w, `{"id": 42, "state": "PAID", "total": 250.10}`)
		case "GET /orders":
			fmt.Fprint(w, `{"orders": [41,42], "cursor": "c2"}`)
		case "GET /orders?cursor=c2":
			fmt.Fprint(w, `{"orders": [43]}`)
		case "POST /orders":
			w.WriteHeader(http.StatusConflict)
			fmt.Fprint(w, `{"code": "NO_STOCK", "title": "Sold out"}`)
		case "GET /v1/me":
			user, _, _ := r.BasicAuth()
			fmt.Fprintf(w, `{"user": %q}`, user)
		}
	}))
}

func ExampleExecute() {
	api := exampleAPI()
	defer api.Close()

	res, err := task.Execute(context.Background(), task.Spec{
		ID:      "getOrder",
		Request: task.Request{URL: api.URL + "/orders/${id}"},
		Success: `response.body.state == "PAID"`,
		Result:  task.Output{Extract: map[string]string{"total": "response.body.total"}},
	}, map[string]any{"id": 42})

	fmt.Println(res.Outcome, res.Variables, err)
	// Output: completed map[total:250.10] <nil>
}

func ExampleExecute_businessError() {
	api := exampleAPI()
	defer api.Close()

	res, err := task.Execute(context.Background(), task.Spec{
		ID:      "createOrder",
		Request: task.Request{Method: "POST", URL: api.URL + "/orders", Body: map[string]any{"item": "${item}"}},
		Status:  status.Rules{Handle: "409"},
		Error:   task.BusinessError{Code: "response.body.code", Message: "response.body.title"},
	}, map[string]any{"item": "book"})

	if failure, ok := errors.AsType[*task.Error](err); ok && failure.Handled {
		fmt.Println(res.Outcome, failure.Code, failure.Message)
	}
	// Output: handled NO_STOCK Sold out
}

func ExampleExecute_pagination() {
	api := exampleAPI()
	defer api.Close()

	res, err := task.Execute(context.Background(), task.Spec{
		ID:       "listOrders",
		Request:  task.Request{URL: api.URL + "/orders", Query: task.Fields{"cursor": "${page.next}"}},
		Paginate: &task.Paginate{Items: "response.body.orders", Next: "response.body.cursor"},
		Result:   task.Output{Variable: "orders"},
	}, nil)
	if err != nil {
		log.Panic(err)
	}

	fmt.Printf("%s\n", res.Variables["orders"])
	// Output: [41,42,43]
}

func ExampleCompile() {
	spec := task.Spec{
		ID:      "getOrder",
		Skip:    "dryRun",
		Request: task.Request{URL: "https://shop.example.com/orders/${order.id}"},
	}
	compiled, _ := task.Compile(spec)
	fmt.Println(compiled.Variables())

	spec.Request.Method, spec.Result.Format = "GETT", "xml"
	_, err := task.Compile(spec)
	if invalid, ok := errors.AsType[*task.Error](err); ok {
		for _, problem := range invalid.Problems {
			fmt.Println(problem)
		}
	}
	// Output:
	// [dryRun order]
	// request.method: "GETT" is not a method (did you mean "GET"?)
	// result.format: "xml" is not a format; write auto, json, text, plain, binary or sniff
}

func ExampleExecutor() {
	api := exampleAPI()
	defer api.Close()

	registry, err := connection.NewRegistry(connection.Connection{
		Name: "shop",
		Host: connection.Value(api.URL + "/v1"),
		Auth: connection.Basic("ann", "s3cret"),
	})
	if err != nil {
		log.Panic(err)
	}
	exec, err := task.NewExecutor(task.Options{Connections: registry})
	if err != nil {
		log.Panic(err)
	}
	defer exec.Close()
	whoAmI, err := exec.Compile(task.Spec{ID: "me", Connection: "shop", Request: task.Request{URL: "/me"}})
	if err != nil {
		log.Panic(err)
	}

	res, err := exec.Execute(context.Background(), whoAmI, task.Input{ExecutionID: "p1", StepKey: "me#1"})

	fmt.Printf("%s %v\n", res.Variables["meResponseBody"], err)
	// Output: {"user": "ann"} <nil>
}

func ExampleResult_Decode() {
	api := exampleAPI()
	defer api.Close()

	res, err := task.Execute(context.Background(), task.Spec{
		ID:      "getOrder",
		Request: task.Request{URL: api.URL + "/orders/42"},
		Result:  task.Output{Variable: "order"},
	}, nil)
	if err != nil {
		log.Panic(err)
	}

	var order struct {
		ID    int    `json:"id"`
		State string `json:"state"`
	}
	err = res.Decode("order", &order)
	fmt.Printf("%+v %v\n", order, err)
	// Output: {ID:42 State:PAID} <nil>
}
