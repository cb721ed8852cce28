package flowable_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/dialect/flowable"
	"github.com/httptask/httptask/task"
)

var typical = fields{
	"requestMethod": "POST", "requestUrl": "https://api.test/orders/${id}", "failStatusCodes": "5XX",
	"requestHeaders": "Content-Type: application/json\nX-Trace: ${trace}",
	"requestBody":    `{"name": "${customer.name}", "total": ${total}}`,
}

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{100, 1000} {
		services := make([]string, n)
		for i := range services {
			services[i] = service(fmt.Sprint("call", i), typical)
		}
		data := process(services...)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				_, err := flowable.Load(data)
				require.NoError(b, err)
			}
		})
	}
}

func BenchmarkBindAndCompile(b *testing.B) {
	bound := maps.Clone(typical)
	bound["requestMethod"], bound["requestTimeout"] = "${method}", "${id}"
	v := vars{"id": 7000, "trace": "t", "customer": vars{"name": "Ada"}, "total": 12.5, "method": "PUT"}
	for name, f := range map[string]fields{"typical": typical, "bound settings": bound} {
		call := load(b, service("call", f))
		b.Run(name+"/Bind", func(b *testing.B) {
			for b.Loop() {
				if _, err := call.Bind(v); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(name+"/Bind and Compile", func(b *testing.B) {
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
		})
	}
}
