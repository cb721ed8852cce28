package activity

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/httptask/httptask/dialect/internal/spell"
	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/status"
	"github.com/httptask/httptask/task"
)

const defaultTimeout = 5 * time.Second

// builder makes the Spec for one binding.
type builder struct {
	*Task
	binding
	values   map[Name]string
	problems []task.Problem
}

func (t *Task) build(given binding) (task.Spec, []task.Problem) {
	b := &builder{Task: t, binding: given, values: maps.Clone(t.constants)}
	for i, text := range given.texts {
		if name := t.bound[i].name; name == Headers || name == SecureHeaders {
			b.values[name] += expr.Literal(text) + "\n"
		} else {
			b.values[name] = strings.TrimSpace(text)
		}
	}
	rules := status.Rules{Complete: status.Any, Handle: b.statuses(HandleCodes), Fail: b.statuses(FailCodes)}
	spec := task.Spec{
		ID:                t.specID,
		Name:              t.source.Name,
		Documentation:     t.source.Documentation,
		Connection:        b.values[Connection],
		Request:           b.request(),
		Status:            rules,
		Result:            b.result(),
		Timeout:           b.timeout(),
		DisallowRedirects: b.flag(DisallowRedirects),
		IgnoreErrors:      b.flag(IgnoreException),
	}
	if t.skip != nil {
		spec.Skip = t.skip.String()
	}
	t.source.Finish(&spec)
	return spec, b.problems
}

func (b *builder) failf(name Name, format string, args ...any) {
	b.problems = append(b.problems, b.problemf(name, format, args...))
}

func (b *builder) flag(name Name) bool {
	value := strings.ToLower(b.values[name])
	if value != "" && value != "true" && value != "false" {
		b.failf(name, "%.40q is not true or false", b.values[name])
	}
	return value == "true"
}

func (b *builder) timeout() time.Duration {
	ms, err := strconv.ParseUint(cmp.Or(b.values[Timeout], "0"), 10, 31)
	if err != nil {
		b.failf(Timeout, "%.40q is not a whole number of milliseconds", b.values[Timeout])
	}
	return cmp.Or(time.Duration(ms)*time.Millisecond, defaultTimeout)
}

func (b *builder) statuses(name Name) status.Set {
	set := status.Set(b.values[name])
	if _, err := set.Parse(); err != nil {
		b.failf(name, "%v", err)
	}
	return set
}

func (b *builder) result() task.Output {
	out := task.Output{
		Variable:     b.values[ResponseVariable],
		Prefix:       b.values[Prefix],
		Format:       task.Plain,
		SaveRequest:  b.flag(SaveRequest),
		SaveResponse: b.flag(SaveResponse),
	}
	out.HeadersAsText = out.SaveRequest || out.SaveResponse
	if out.Prefix == "" && b.specID != b.source.ID {
		out.Prefix = b.source.ID
	}
	if b.flag(AsJSON) {
		out.Format = task.JSON
	}
	if b.flag(Transient) {
		prefix := cmp.Or(out.Prefix, b.source.ID) + "Response"
		if out.Transient = []string{cmp.Or(out.Variable, prefix+"Body")}; out.SaveResponse {
			for _, detail := range []string{"StatusCode", "Reason", "Protocol", "Headers"} {
				out.Transient = append(out.Transient, prefix+detail)
			}
		}
	}
	return out
}

func (b *builder) request() task.Request {
	r := task.Request{
		Method:        strings.ToUpper(b.values[Method]),
		URL:           strings.TrimSpace(b.url.spell(b.nulls)),
		Headers:       b.parseHeaders(Headers),
		SecretHeaders: b.parseHeaders(SecureHeaders),
	}
	if _, known := b.values[Method]; !known {
		r.Method = http.MethodPost // until it is bound, one with which the body is checked too
	} else if r.Method == "" && !b.hasProblem(Method) {
		b.failf(Method, "a method is required, such as GET")
	}
	body := b.body.spell(b.nulls)
	if body == "" || slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, r.Method) {
		return r
	}
	r.Body, r.Encoding = body, b.values[BodyEncoding]
	if spell.Header(r, "Content-Type") == nil && b.body.isProse() {
		if r.Headers == nil {
			r.Headers = task.Headers{}
		}
		r.Headers["Content-Type"] = "text/plain; charset=" + cmp.Or(r.Encoding, "utf-8")
	}
	return r
}

func (b *builder) hasProblem(name Name) bool {
	label := b.problemf(name, "").Field
	return slices.ContainsFunc(b.source.Problems, func(p task.Problem) bool { return p.Field == label })
}

func (b *builder) parseHeaders(name Name) task.Headers {
	headers, err := task.ParseHeaders(b.headers[name].spell(b.nulls) + b.values[name])
	if err != nil {
		b.failf(name, "%v", err)
	}
	if len(headers) == 0 {
		return nil
	}
	return headers
}
