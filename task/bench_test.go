package task_test

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/task"
)

// canned answers every request with the same JSON, and no I/O.
type canned struct {
	header http.Header
	body   []byte
}

func (c canned) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{
		Status: "200 OK", StatusCode: http.StatusOK, Header: c.header,
		ContentLength: int64(len(c.body)), Body: io.NopCloser(bytes.NewReader(c.body)),
	}, nil
}

// BenchmarkPipeline is the cost of a small task less its transport, for profiling.
func BenchmarkPipeline(b *testing.B) {
	exec, err := task.NewExecutor(task.Options{Transport: canned{
		http.Header{"Content-Type": {"application/json"}},
		[]byte(`{"ok":true,"id":9007199254740993,"lines":[{"sku":"SKU-1","price":19.99}],"state":"OPEN","customer":{"name":"Ann"}}`),
	}})
	require.NoError(b, err)
	spec := task.Spec{
		ID: "order",
		Request: task.Request{
			Method:  "POST",
			URL:     home + "/customers/${customer}/orders",
			Headers: task.Headers{"X-Trace": "${trace}"},
			Body:    vars{"sku": "${order.sku}", "count": "${order.count}", "note": "${order.note}"},
		},
		Success: "response.body.ok == true",
		Result: task.Output{Extract: map[string]string{
			"id": "response.body.id", "state": "response.body.state", "name": "response.body.customer.name",
		}},
	}
	in := task.Input{Vars: vars{"customer": "c-42", "trace": "4bf92f35", "order": vars{"sku": "SKU-1", "count": 2, "note": `"Hi"`}}}
	compiled, err := exec.Compile(spec)
	require.NoError(b, err)

	b.Run("compiled", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if _, err := exec.Execute(b.Context(), compiled, in); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("from the cache", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if _, err := exec.Run(b.Context(), spec, in); err != nil {
				b.Fatal(err)
			}
		}
	})
}
