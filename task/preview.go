package task

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/httptask/httptask/internal/redact"
)

// Preview is a rendered request with its secrets masked.
type Preview struct {
	Method  string      `json:"method"`
	URL     string      `json:"url"`
	Headers http.Header `json:"headers"`
	// Body is the body's text. A binary body is given by its size.
	Body string `json:"body"`
}

// Preview renders a task's first request and sends nothing, not even a token request. It gives nil if the task is
// skipped or has no request. Its error is an [*Error].
func (e *Executor) Preview(ctx context.Context, task *Compiled, in Input) (*Preview, error) {
	r := e.newRun(task, in)
	r.scope.Context = ctx
	if !r.checkSkip() || task.request == nil {
		r.sanitize(r.result.Error)
		return nil, r.result.Err()
	}
	r.name(namePage, firstPage())
	r.name(nameCallback, map[string]any{"url": redact.Mask})
	m, err := r.prepare(task.request)
	if err != nil {
		r.sanitize(err)
		return nil, err
	}
	return r.preview(m), nil
}

func (r *run) preview(m *message) *Preview {
	masked := *m
	masked.headers = slices.Clone(m.headers)
	for i, h := range masked.headers {
		values := make([]string, len(h.values))
		for j, value := range h.values {
			if values[j] = r.redact(value); h.secret {
				values[j] = redact.Mask
			}
		}
		masked.headers[i].values = values
	}
	req := masked.request(r.scope.Context)
	r.client.Mask(req)
	return &Preview{
		Method: m.method, URL: r.redact(req.URL.String()), Headers: req.Header, Body: r.redact(m.body.String()),
	}
}

// String gives the payload's text, or says that it has none.
func (p *payload) String() string {
	switch {
	case p.binary && p.size() < 0:
		return "(a stream)"
	case p.binary:
		return fmt.Sprintf("(%d bytes)", p.size())
	case p.text != nil:
		return string(p.text)
	}
	return string(p.data)
}
