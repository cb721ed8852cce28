package task

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/httptask/httptask/expr"
)

const (
	authorizationHeader  = "Authorization"
	contentTypeHeader    = "Content-Type"
	idempotencyKeyHeader = "Idempotency-Key"
)

// forbiddenHeaders belong to the transport or the connection, and are removed from a task.
var forbiddenHeaders = []string{
	"Access-Control-Request-Method", authorizationHeader, "Connection", "Content-Length", "Content-Transfer-Encoding",
	"Host", "Keep-Alive", "Origin", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer",
	"Transfer-Encoding", "Upgrade", "Via",
}

type headerPlan struct {
	pair
	constant []string // the values, if none has a placeholder
	secret   bool
}

// header is one rendered header. Its values may be shared, and are never changed.
type header struct {
	name   string // canonical
	values []string
	secret bool
}

type headerList []header

func (l headerList) get(name string) (value string, found bool) {
	for _, h := range l {
		if h.name == name {
			return h.values[0], true
		}
	}
	return "", false
}

func (l headerList) has(name string) bool {
	_, found := l.get(name)
	return found
}

// without gives a copy of the list that lacks the named headers.
func (l headerList) without(names ...string) headerList {
	return slices.DeleteFunc(slices.Clone(l), func(h header) bool { return slices.Contains(names, h.name) })
}

func (l headerList) with(name, value string) headerList {
	return append(l, header{name: name, values: []string{value}})
}

func (c *compiler) headers(plan *requestPlan, r Request, options expr.Options) {
	add := func(p pair, secret bool) {
		h := headerPlan{pair: p, secret: secret}
		h.name = http.CanonicalHeaderKey(strings.TrimSpace(p.name))
		for _, value := range p.values {
			if secret {
				plan.secretReads = append(plan.secretReads, value.Reads()...)
			}
			if text, ok := value.Constant(); ok {
				h.constant = append(h.constant, strings.TrimSpace(text))
			}
		}
		if c.check(p.field, checkHeaderValues(h.constant)); len(h.constant) < len(p.values) {
			h.constant = nil
		}
		h.constant = slices.Clip(h.constant)
		plan.headers = append(plan.headers, h)
	}
	for i, headers := range []Headers{r.Headers, r.SecretHeaders} {
		field := plan.field + []string{".headers", ".secretHeaders"}[i]
		for _, p := range c.pairs(field, c.allowedHeaders(plan, field, headers), options) {
			add(p, i == 1)
		}
	}
	field := plan.field + ".authorization"
	if t := c.template(field, strings.TrimSpace(r.Authorization), options); t != nil {
		add(pair{authorizationHeader, field, []*expr.Template{t}}, true)
	}
}

// allowedHeaders sets aside the forbidden headers before they are compiled, so that nothing they read is needed.
func (c *compiler) allowedHeaders(plan *requestPlan, field string, headers Headers) Headers {
	allowed := Headers{}
	for _, name := range sortedKeys(headers) {
		switch canonical := http.CanonicalHeaderKey(strings.TrimSpace(name)); {
		case !httpguts.ValidHeaderFieldName(canonical):
			c.problemf(field+"."+name, "%q is not a header's name", name)
		case slices.Contains(forbiddenHeaders, canonical):
			advice := "it belongs to the transport"
			if canonical == authorizationHeader {
				advice = "use a connection, or " + plan.field + ".authorization"
			}
			c.notef(field+"."+name, "the header %s will be removed; %s", name, advice)
			plan.stripped = append(plan.stripped, name)
		default:
			allowed[name] = headers[name]
		}
	}
	return allowed
}

func (p *requestPlan) header(name string) *headerPlan {
	if i := slices.IndexFunc(p.headers, func(h headerPlan) bool { return h.name == name }); i >= 0 {
		return &p.headers[i]
	}
	return nil
}

// constantHeader gives a header's value, or "" for none, if that is known before the request is rendered.
func (p *requestPlan) constantHeader(name string) (value string, known bool) {
	switch h := p.header(name); {
	case h == nil || h.values == nil:
		return "", true
	case h.constant != nil:
		return h.constant[0], true
	}
	return "", false
}

func checkHeaderValues(values []string) error {
	for _, value := range values {
		if !httpguts.ValidHeaderFieldValue(value) {
			return errors.New("a header cannot hold a line break or a control character")
		}
	}
	return nil
}

func (r *run) renderHeaders(plan *requestPlan) (headerList, *Error) {
	list := headerList(r.first.headers.take()[:0])
	for i := range plan.headers {
		h := &plan.headers[i]
		if h.name == authorizationHeader && r.client.HasAuth() {
			r.strip(authorizationHeader)
			continue
		}
		values, err := r.headerValues(h)
		if err != nil {
			return nil, renderFailure(h.field, err)
		}
		if h.name == idempotencyKeyHeader && (len(values) != 1 || strings.TrimSpace(values[0]) == "") {
			return nil, failuref(ErrRender, h.field, "the idempotency key is empty, or is a list")
		}
		if h.secret {
			r.hideCredentials(values)
		}
		if len(values) > 0 {
			list = append(list, header{h.name, values, h.secret})
		}
	}
	if !plan.isMain {
		return list, nil
	}
	return r.addEngineHeaders(list, plan)
}

func (r *run) headerValues(h *headerPlan) (values []string, err error) {
	if h.constant != nil {
		return h.constant, nil
	}
	for _, t := range h.values {
		if values, err = t.AppendValues(values, &r.scope); err != nil {
			return nil, err
		}
	}
	if err := checkHeaderValues(values); err != nil {
		return nil, fmt.Errorf("%w, and %s gives one", err, describeReads(h.values))
	}
	return slices.Clip(values), nil
}

func describeReads(templates []*expr.Template) string {
	var names []string
	for _, t := range templates {
		for _, read := range t.Reads() {
			names = append(names, strings.TrimPrefix(read.String(), nameVars+"."))
		}
	}
	if names == nil {
		return "the template"
	}
	return strings.Join(names, " or ")
}

func (r *run) addEngineHeaders(list headerList, plan *requestPlan) (headerList, *Error) {
	if r.task.spec.IdempotencyKey != "" {
		key, err := r.idempotencyKey(plan)
		if err != nil {
			return nil, renderFailure("idempotencyKey", err)
		}
		list = list.with(idempotencyKeyHeader, key)
	}
	if !r.task.spec.Enlist {
		return list, nil
	}
	if len(r.in.Transaction) == 0 {
		return nil, failuref(ErrRender, "enlist", "the engine gave no transaction to enlist in")
	}
	for _, name := range sortedKeys(r.in.Transaction) {
		values := r.in.Transaction[name]
		if !httpguts.ValidHeaderFieldName(name) || len(values) == 0 || checkHeaderValues(values) != nil {
			return nil, failuref(ErrRender, "enlist", "the transaction's header %q is not valid", name)
		}
		list = append(list, header{name: http.CanonicalHeaderKey(name), values: slices.Clip(values)})
	}
	return list, nil
}

func isAutoKey(key string) bool { return strings.EqualFold(key, AutoKey) }

func (r *run) idempotencyKey(plan *requestPlan) (string, error) {
	if plan.key == nil {
		if r.in.ExecutionID == "" || r.in.StepKey == "" {
			return "", errors.New("auto needs an execution id and a step key from the engine")
		}
		// Servers remember these keys, so the derivation must never change.
		ids := appendSized(appendSized(appendSized(nil, r.in.ExecutionID), r.in.StepKey), r.task.spec.ID)
		sum := sha256.Sum256(ids)
		return hex.EncodeToString(sum[:16]), nil
	}
	key, err := plan.key.Text(&r.scope)
	if err == nil && strings.TrimSpace(key) == "" {
		err = errors.New("the key is empty")
	}
	if err != nil {
		return "", err
	}
	return key, checkHeaderValues([]string{key})
}

func (r *run) strip(names ...string) {
	for _, name := range names {
		if !slices.Contains(r.result.Stripped, name) {
			r.result.Stripped = append(r.result.Stripped, name)
		}
	}
}
