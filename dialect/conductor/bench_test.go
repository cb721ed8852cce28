package conductor_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/dialect/conductor"
	"github.com/httptask/httptask/task"
)

const order = `"uri": "https://shop.test/orders/${workflow.input.id}", "body": {"note": "${workflow.input.note}"}`

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{100, 1000} {
		tasks := make([]string, n)
		for i := range tasks {
			tasks[i] = strings.Replace(flat(order), `"call"`, `"call`+strconv.Itoa(i)+`"`, 1)
		}
		data := []byte(`{"tasks": [` + strings.Join(tasks, ",\n") + `]}`)
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			for b.Loop() {
				_, err := conductor.Load(data)
				require.NoError(b, err)
			}
		})
	}
}

func BenchmarkBindAndCompile(b *testing.B) {
	exec := executor(b, task.Options{})
	vars := map[string]any{"workflow": map[string]any{"input": map[string]any{"method": "PUT"}}}
	const method = `, "method": "${workflow.input.method}"`
	for name, fields := range map[string]string{"fixed": order, "method": order + method} {
		definition := load(b, flat(fields))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				spec, _ := definition.Bind(vars)
				if _, err := exec.Compile(spec); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
