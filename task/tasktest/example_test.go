package tasktest_test

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/httptask/httptask/task/tasktest"
)

// exampleT stands in for the *testing.T that an example lacks.
type exampleT struct{ cleanups []func() }

func (*exampleT) Helper()                           {}
func (*exampleT) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }
func (t *exampleT) Cleanup(f func())                { t.cleanups = append(t.cleanups, f) }

func (t *exampleT) end() {
	for _, cleanup := range t.cleanups {
		cleanup()
	}
}

func ExampleNew() {
	t := new(exampleT)
	defer t.end()

	api := tasktest.New(t)
	api.On("POST /orders", tasktest.Status(503), tasktest.JSON(201, `{"id": 7}`))

	for range 2 {
		fmt.Println(summary(api.Client().Post(api.URL+"/orders", "text/plain", strings.NewReader("one book"))))
	}
	fmt.Println(api.Calls(), api.Last().Body)
	// Output:
	// 503
	// 201 {"id": 7}
	// [POST /orders POST /orders] one book
}

func ExampleFunc() {
	t := new(exampleT)
	defer t.end()

	api := tasktest.New(t).On("GET /users/{name}", tasktest.Func(func(r tasktest.Request) tasktest.Reply {
		return tasktest.JSON(200, map[string]string{"name": r.PathValue("name")})
	}))

	fmt.Println(summary(api.Client().Get(api.URL + "/users/ada")))
	// Output: 200 {"name":"ada"}
}

func ExampleAPI_OAuth2() {
	t := new(exampleT)
	defer t.end()

	api := tasktest.New(t, tasktest.Status(204))
	auth := api.OAuth2(tasktest.OAuth2Options{Lifetime: time.Hour})

	fmt.Println(summary(api.Client().Get(api.URL + "/orders")))
	fmt.Println(summary(api.Client().PostForm(auth.TokenURL, url.Values{"client_id": {"stranger"}})))
	fmt.Println(auth.Fetches())
	// Output:
	// 401 {"error":"invalid_token"}
	// 401 {"error":"invalid_client"}
	// 1
}

func ExampleAPI_Job() {
	t := new(exampleT)
	defer t.end()

	api := tasktest.New(t)
	job := api.Job("/exports", tasktest.JobOptions{Polls: 2, Result: `{"rows": 12}`})

	started, err := api.Client().Post(api.URL+"/exports", "", nil)
	fmt.Println(summary(started, err))
	for job.State() == tasktest.Running {
		fmt.Println(summary(api.Client().Get(api.URL + started.Header.Get("Location"))))
	}
	// Output:
	// 202 {"id":"1","state":"RUNNING","percent":0}
	// 202 {"id":"1","state":"RUNNING","percent":50}
	// 200 {"id":"1","state":"DONE","percent":100,"result":{"rows":12}}
}
