package collibra_test

import (
	"testing"

	"github.com/httptask/httptask/dialect/collibra"
	"github.com/httptask/httptask/task"
)

func BenchmarkBindAndCompile(b *testing.B) {
	call := collibra.New(collibra.Properties{
		ModelID: "call", ConnectionName: "crm", Method: "POST", Path: "/orders/${id}",
		Headers: "Content-Type: application/json", Body: "{'name': ${name}}",
	})
	v := vars{"id": 7, "name": "Ada"}
	b.ReportAllocs()
	for b.Loop() {
		spec, err := call.Bind(v)
		if err == nil {
			_, err = task.Compile(spec)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
