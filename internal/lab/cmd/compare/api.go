package main

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// shape is a way to fill a reply: the text before its repeated part, that part for a number, and the text after.
type shape struct{ open, item, close string }

// Every shape has the fields that the clients want at both ends, so that no client can stop early.
var shapes = map[string]shape{
	"rows": {
		`"lines":[`,
		`{"sku":"SKU-%06d","name":"Oak chair, model %[1]d","price":19.99,"count":2,"tags":["home","sale"],"gift":false},`,
		`null]`,
	},
	"wide":    {``, `"field_%d":"value %[1]d",`, `"last":0`},
	"deep":    {`"trees":[`, strings.Repeat(`{"child":[`, 25) + `%d` + strings.Repeat(`]}`, 25) + `,`, `0]`},
	"strings": {`"texts":[`, `"%d ` + strings.Repeat("Lorem ipsum dolor sit amet, café au lait. ", 100) + `\n",`, `""]`},
	"numbers": {`"series":[`, `%d.25,-1%[1]d,`, `0]`},
	"xml":     {`<lines>`, `<line sku="SKU-%06d"><name>Oak chair, model %[1]d</name><price>19.99</price></line>`, `</lines>`},
}

func document(name string, size int) []byte {
	head, tail := `{"ok":true,"id":9007199254740993,`, `,"state":"OPEN","customer":{"name":"Ann"}}`
	if name == "xml" {
		head = `<order><ok>true</ok><id>9007199254740993</id>`
		tail = `<state>OPEN</state><customer><name>Ann</name></customer></order>`
	}
	s := shapes[name]
	text := []byte(head + s.open)
	for i := 0; len(text)+len(s.item)/2+len(s.close)+len(tail) < size; i++ {
		text = fmt.Appendf(text, s.item, i+1)
	}
	return append(text, s.close+tail...)
}

func api() http.Handler {
	var documents sync.Map
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{shape}/{size}/customers/{id}/orders", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		body, ok := documents.Load(r.URL.Path)
		if !ok {
			size, _ := strconv.Atoi(r.PathValue("size"))
			body, _ = documents.LoadOrStore(r.URL.Path, document(r.PathValue("shape"), size))
		}
		contentType := "application/json"
		if r.PathValue("shape") == "xml" {
			contentType = "application/xml"
		}
		reply(w, contentType, body.([]byte))
	})
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, "application/json", []byte(`{"access_token":"`+token+`","token_type":"bearer","expires_in":3600}`))
	})
	page := document("rows", 2<<10)
	mux.HandleFunc("GET /pages", func(w http.ResponseWriter, r *http.Request) {
		if left, _ := strconv.Atoi(r.FormValue("left")); left > 1 {
			w.Header().Set("Link", fmt.Sprintf(`</pages?left=%d>; rel="next"`, left-1))
		}
		reply(w, "application/json", page)
	})
	mux.HandleFunc("PUT /file", func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	mux.HandleFunc("GET /file", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, bigFile()) })
	return mux
}

const token = "0123456789abcdef0123456789abcdef"

func reply(w http.ResponseWriter, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body)
}

const bigFileSize = 200 << 20

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func bigFile() io.Reader { return io.LimitReader(zeros{}, bigFileSize) }
