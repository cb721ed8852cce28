package flowable_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/httptask/httptask/dialect/flowable"
	"github.com/httptask/httptask/task"
)

func ExampleLoad() {
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "asked for ", r.URL)
	}))
	defer shop.Close()

	tasks, err := flowable.Load([]byte(`
<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:flowable="http://flowable.org/bpmn">
  <process id="restock">
    <serviceTask id="stock" flowable:type="http">
      <extensionElements>
        <flowable:field name="requestMethod" stringValue="GET"/>
        <flowable:field name="requestUrl" expression="${shop}/stock?item=${empty item ? 'all' : item}"/>
      </extensionElements>
    </serviceTask>
  </process>
</definitions>`))
	if err != nil {
		fmt.Println(err)
		return
	}
	vars := map[string]any{"shop": shop.URL, "item": "nuts&bolts"}
	spec, err := tasks[0].Bind(vars)
	if err != nil {
		fmt.Println(err)
		return
	}
	result, err := task.Execute(context.Background(), spec, vars)
	fmt.Println(result.Variables, err)
	// Output: map[stockResponseBody:asked for /stock?item=nuts%26bolts] <nil>
}
