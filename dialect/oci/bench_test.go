package oci_test

import (
	"bytes"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/dialect/oci"
	"github.com/httptask/httptask/task"
)

var order = merged(execute("POST", "https://oci.test/orders/${ID}", payload(`{"note": "${NOTE}"}`)),
	parameters(object{"ID": "1", "NOTE": "none", "WHEN": "SYS.RESPONSE_STATUS == 201"}))

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{100, 1000} {
		data := slices.Concat([]byte("["), bytes.Join(slices.Repeat([][]byte{file(order)}, n), []byte(",")), []byte("]"))
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			for b.Loop() {
				_, err := oci.Load(data)
				require.NoError(b, err)
			}
		})
	}
}

func BenchmarkBindAndCompile(b *testing.B) {
	exec, vars := executor(b, task.Options{}), object{"WHEN": "SYS.RESPONSE_STATUS == 200"}
	for name, data := range map[string][]byte{"fixed": file(order), "condition": file(order, success(text("${WHEN}")))} {
		definition := load(b, data)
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
