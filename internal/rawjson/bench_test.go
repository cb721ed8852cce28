package rawjson_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/internal/rawjson"
)

type shape struct {
	name string
	data []byte
}

// shapes gives replies of about 100 KB, with two of the wanted fields before the bulk and two after it.
func shapes(b *testing.B) []shape {
	r := rand.New(rand.NewPCG(1, 1))
	word := func() string { return "abcdefghijklmnopqrstuvwxyz"[:2+r.IntN(22)] }
	reply := func(before, after string, part func() string) []byte {
		var parts []string
		for size := 0; size < 100_000; size += len(parts[len(parts)-1]) {
			parts = append(parts, part())
		}
		return fmt.Appendf(nil, `{"id":"o-1","status":"DONE",%s%s%s,"total":250.10,"next":"o-2"}`,
			before, strings.Join(parts, ","), after)
	}
	list := func(part func() string) []byte { return reply(`"items":[`, "]", part) }
	rows := list(func() string {
		return fmt.Sprintf(`{"sku":"S-%d","name":%q,"qty":%d,"price":%.2f,"tags":["new",%q],"paid":%t}`,
			r.IntN(1e6), word(), r.IntN(20), r.Float64()*500, word(), r.IntN(2) == 0)
	})
	var pretty bytes.Buffer
	require.NoError(b, json.Indent(&pretty, rows, "", "    "))
	return []shape{
		{"rows", rows},
		{"pretty", pretty.Bytes()},
		{"wide", reply("", "", func() string { return fmt.Sprintf(`"field%d":%q`, r.IntN(1e9), word()) })},
		{"deep", list(func() string { return strings.Repeat(`{"child":[`, 50) + strings.Repeat("]}", 50) })},
		{"strings", list(func() string { return `"` + strings.Repeat(strings.Repeat(word()+" ", 30)+`\n`, 20) + `"` })},
		{"numbers", list(func() string { return fmt.Sprint(r.IntN(1e6), ",", r.NormFloat64()) })},
		{"unicode", list(func() string { return `"` + strings.Repeat("Заказ 注文を確認 café ", 1+r.IntN(8)) + `"` })},
		{"escapes", list(func() string { return `"` + strings.Repeat(`\u6ce8\u6587 \"a\" `, 1+r.IntN(8)) + `"` })},
	}
}

func benchmarkShapes(b *testing.B, read func(data []byte) error) {
	for _, shape := range shapes(b) {
		b.Run(shape.name, func(b *testing.B) {
			b.SetBytes(int64(len(shape.data)))
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, read(shape.data))
			}
		})
	}
}

func BenchmarkFields(b *testing.B) {
	var sel rawjson.Selection
	for _, name := range []string{"id", "status", "total", "next"} {
		sel.Add(path(name))
	}
	benchmarkShapes(b, func(data []byte) error {
		_, err := rawjson.Scan(data, &sel)
		return err
	})
}

func BenchmarkFieldsWithEncodingJSON(b *testing.B) {
	benchmarkShapes(b, func(data []byte) error {
		var fields struct {
			ID, Status, Next string
			Total            float64
		}
		return json.Unmarshal(data, &fields)
	})
}

func BenchmarkMaps(b *testing.B) {
	benchmarkShapes(b, func(data []byte) error {
		doc, err := rawjson.Scan(data, nil)
		rawjson.Decode(doc.Raw())
		return err
	})
}

func BenchmarkMapsWithEncodingJSON(b *testing.B) {
	benchmarkShapes(b, func(data []byte) error {
		var value any
		return json.Unmarshal(data, &value)
	})
}

func BenchmarkAppendEscaped(b *testing.B) {
	text := strings.Repeat(strings.Repeat("some plain words ", 60)+"\n", 100)
	var buffer []byte
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		buffer = rawjson.AppendEscaped(buffer[:0], text)
	}
}
