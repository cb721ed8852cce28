package task

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/status"
)

// finish sets the outcome of a judged response, and stores its variables.
func (r *run) finish(p *reply, err *Error) {
	waits := r.task.job == nil && r.task.rules.Judge(p.Status) == status.Wait
	if err == nil && !waits {
		err = r.writeOutput(p)
	}
	if err == nil && !waits {
		err = r.extract(r.task.output.extract)
	}
	if err = cmp.Or(err, r.storeResponse(p)); err != nil {
		for _, e := range r.task.output.extract {
			delete(r.result.Variables, e.name)
		}
		r.fail(err)
	} else if !waits {
		r.result.Outcome = Completed
	}
}

func (r *run) store(name string, value any) {
	if r.result.Variables == nil {
		r.result.Variables = map[string]any{}
	}
	r.result.Variables[name] = value
}

// writeOutput gives Input.Output a body that had to be read first.
func (r *run) writeOutput(p *reply) *Error {
	if r.in.Output == nil || p.streamed {
		return nil
	}
	failed, _ := errors.AsType[*Error](r.download(p, bytes.NewReader(p.content), 0))
	return failed
}

// extract stores every value that it can, and gives the first error.
func (r *run) extract(extractions []extraction) (first *Error) {
	for _, e := range extractions {
		value, err := e.value.Eval(&r.scope)
		if err != nil {
			first = cmp.Or(first, failure(ErrResult, e.field, err))
		} else if value != (expr.Omit{}) {
			r.store(e.name, value)
		}
	}
	return first
}

// storeResponse stores what is kept of any response. Its error is that of result.always.
func (r *run) storeResponse(p *reply) *Error {
	output := &r.task.output
	switch {
	case p.download != nil:
		r.store(cmp.Or(output.variable, output.prefix+"ResponseBody"), p.download)
	case output.variable != "" && (p.err == nil || p.content != nil):
		p.isShared = true
		r.store(output.variable, p.Body())
	}
	if r.task.spec.Result.SaveResponse {
		r.store(output.prefix+"ResponseStatusCode", p.Status)
		r.store(output.prefix+"ResponseReason", strings.ToValidUTF8(p.Reason, "?"))
		r.store(output.prefix+"ResponseProtocol", p.Protocol)
		r.store(output.prefix+"ResponseHeaders", r.savedHeaders(p.Headers()))
	}
	return r.extract(output.always)
}

func (r *run) savedHeaders(headers map[string]any) any {
	if !r.task.spec.Result.HeadersAsText {
		return headers
	}
	var lines []string
	for _, name := range sortedKeys(headers) {
		for _, value := range headers[name].([]any) {
			lines = append(lines, name+": "+value.(string))
		}
	}
	return strings.Join(lines, "\n")
}

func (r *run) storeRequest(m *message) {
	spec, shown := &r.task.spec, r.preview(m)
	var body, encoding any
	if shown.Body != "" {
		body, encoding = shown.Body, cmp.Or(m.body.charset, spec.Request.Encoding, "UTF-8")
	}
	for suffix, value := range map[string]any{
		"RequestMethod":          shown.Method,
		"RequestUrl":             shown.URL,
		"RequestHeaders":         r.savedHeaders((&expr.Response{Header: shown.Headers}).Headers()),
		"RequestBody":            body,
		"RequestBodyEncoding":    encoding,
		"RequestTimeout":         int(r.timeout().Milliseconds()),
		"DisallowRedirects":      spec.DisallowRedirects,
		"FailStatusCodes":        string(spec.Status.Fail),
		"HandleStatusCodes":      string(spec.Status.Handle),
		"IgnoreException":        spec.IgnoreErrors,
		"SaveRequestVariables":   spec.Result.SaveRequest,
		"SaveResponseParameters": spec.Result.SaveResponse,
	} {
		r.store(r.task.output.prefix+suffix, value)
	}
}
