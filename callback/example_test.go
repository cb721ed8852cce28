package callback_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/httptask/httptask/callback"
	"github.com/httptask/httptask/polling"
	"github.com/httptask/httptask/task"
)

// The feed tells an engine which task to resume. A caller who sends its call twice resumes it once.
func ExampleHub_Next() {
	ctx := context.Background()
	hub, err := callback.NewHub(callback.Options{BaseURL: "https://engine.example.com/hooks"})
	if err != nil {
		panic(err)
	}
	// A Poller does this when the task starts.
	ticket, err := hub.Open(ctx, polling.Wait{
		ExecutionID: "order-7", StepKey: "approve#1", TaskID: "approve", Deadline: time.Now().Add(time.Hour),
	})
	if err != nil {
		panic(err)
	}
	for range 2 {
		response := httptest.NewRecorder()
		body := strings.NewReader(`{"approved":true}`)
		hub.ServeHTTP(response, httptest.NewRequest(http.MethodPost, ticket.URL, body))
		fmt.Print(response.Code, " ", response.Body)
	}

	ending, err := hub.Next(ctx)
	if err != nil {
		panic(err)
	}
	fmt.Println(ending.ExecutionID, ending.StepKey, ending.Answer.Status, string(ending.Answer.Inputs))
	if err := hub.Ack(ctx, ending.ID); err != nil {
		panic(err)
	}
	// Output:
	// 202 {"status":"accepted"}
	// 200 {"status":"already accepted"}
	// order-7 approve#1 resolved {"approved":true}
}

func ExampleHub_Deploy() {
	ctx := context.Background()
	hub, err := callback.NewHub(callback.Options{BaseURL: "https://engine.example.com/hooks", Namespace: "staging"})
	if err != nil {
		panic(err)
	}
	approve := task.Spec{ID: "approve", Callback: &task.Callback{
		Trigger: "approval", Timeout: 72 * time.Hour, Inputs: map[string]task.InputType{"approved": "boolean"},
	}}
	if err := hub.Deploy(ctx, "order", approve); err != nil {
		panic(err)
	}
	triggers, err := hub.Triggers(ctx)
	fmt.Printf("%+v %v\n", triggers, err)
	// Output: [{Name:approval Inputs:map[approved:boolean] Waiting:0 Deployed:true}] <nil>
}

func ExampleHub_RevokeKey() {
	hub, err := callback.NewHub(callback.Options{
		BaseURL: "https://engine.example.com/hooks",
		Keys:    []callback.Key{callback.NewKey("dashboard", "a long random secret", callback.ScopeRead)},
	})
	if err != nil {
		panic(err)
	}
	listTriggers := func() {
		req, response := httptest.NewRequest(http.MethodGet, "/hooks/triggers", nil), httptest.NewRecorder()
		req.Header.Set("X-Api-Key", "a long random secret")
		hub.ServeHTTP(response, req)
		fmt.Print(response.Body)
	}
	listTriggers()
	if err := hub.RevokeKey(context.Background(), "dashboard"); err != nil {
		panic(err)
	}
	listTriggers()
	// Output:
	// {"triggers":[]}
	// {"title":"Unauthorized","status":401,"detail":"the API key is unknown or revoked"}
}

// The task asks a partner for a decision and tells it where to answer. This partner answers before it has even
// replied to the request, which does no harm.
func Example() {
	mux := http.NewServeMux()
	engine := httptest.NewServer(mux)
	defer engine.Close()
	hub, err := callback.NewHub(callback.Options{BaseURL: engine.URL + "/hooks"})
	if err != nil {
		panic(err)
	}
	mux.Handle("/hooks/", hub)

	partner := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		response, err := http.Post(req.FormValue("replyTo"), "application/json", strings.NewReader(`{"approved":true}`))
		if err != nil {
			panic(err)
		}
		defer response.Body.Close()
		w.WriteHeader(http.StatusAccepted)
	}))
	defer partner.Close()

	executor, err := task.NewExecutor(task.Options{})
	if err != nil {
		panic(err)
	}
	approve, err := executor.Compile(task.Spec{
		ID:       "approve",
		Request:  task.Request{Method: "POST", URL: partner.URL, Form: task.Fields{"replyTo": "${callback.url}"}},
		Callback: &task.Callback{Timeout: 72 * time.Hour, Inputs: map[string]task.InputType{"approved": "boolean"}},
		Result:   task.Output{Extract: map[string]string{"approved": "response.body.approved"}},
	})
	if err != nil {
		panic(err)
	}
	poller := polling.New(executor, polling.Options{Callbacks: hub})
	res, err := poller.Run(context.Background(), approve, task.Input{ExecutionID: "order-7", StepKey: "approve#1"})
	fmt.Println(res.Outcome, res.Variables, err)
	// Output: completed map[approved:true] <nil>
}
