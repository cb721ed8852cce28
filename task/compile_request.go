package task

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/internal/media"
	"github.com/httptask/httptask/internal/suggest"
)

// requestPlan is a compiled [Request].
type requestPlan struct {
	field    string // "request", "poll.request" or "poll.cancel"
	method   string
	url      *expr.URL
	origin   typedOrigin
	query    []pair
	headers  []headerPlan
	stripped []string
	body     *expr.Body
	form     []pair
	parts    []partPlan
	encoding string

	reads       []*expr.Read
	secretReads []*expr.Read // those of the headers that are credentials
	isMain      bool         // it carries the idempotency key and the transaction
	key         *expr.Template
}

// pair is one key of a query, a form or the headers.
type pair struct {
	name, field string
	values      []*expr.Template
}

type partPlan struct {
	name, field           string
	value                 *expr.Body
	filename, contentType *expr.Template
}

var methods = []string{
	"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "QUERY", "MERGE", "PURGE",
	"PROPFIND", "PROPPATCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK", "REPORT", "SEARCH",
}

func (r Request) isZero() bool { return reflect.ValueOf(r).IsZero() }

func (c *compiler) mainRequest() *requestPlan {
	if c.spec.Callback != nil && c.spec.Poll == nil && c.spec.Request.isZero() {
		return nil
	}
	options := c.options()
	if c.spec.Paginate != nil {
		options.Names = append(options.Names, namePage)
	}
	if c.spec.Callback != nil {
		options.Names = append(options.Names, nameCallback)
	}
	plan := c.request("request", c.spec.Request, options)
	plan.isMain = true
	if key := c.spec.IdempotencyKey; !isAutoKey(key) {
		if plan.key = c.template("idempotencyKey", key, options); plan.key != nil {
			plan.reads = append(plan.reads, plan.key.Reads()...)
		}
	}
	if c.spec.IdempotencyKey != "" && plan.header(idempotencyKeyHeader) != nil {
		c.problemf("idempotencyKey", "request.headers sets %s too; keep one of them", idempotencyKeyHeader)
	}
	return plan
}

func (c *compiler) request(field string, r Request, options expr.Options) *requestPlan {
	options.Secrets = true
	first := len(c.reads)
	plan := &requestPlan{field: field, method: strings.ToUpper(cmp.Or(strings.TrimSpace(r.Method), http.MethodGet))}
	if !slices.Contains(methods, plan.method) {
		c.problemf(field+".method", "%q is not a method%s", r.Method, suggest.Hint(plan.method, methods))
	}
	if plan.url = c.url(field+".url", r.URL, options); plan.url != nil {
		plan.origin = originTypedIn(plan.url)
	}
	plan.query = c.pairs(field+".query", r.Query, options)
	c.headers(plan, r, options)
	c.body(plan, r, options)
	plan.reads = slices.Clone(c.reads[first:])
	return plan
}

func (c *compiler) url(field, source string, options expr.Options) *expr.URL {
	if strings.TrimSpace(source) == "" {
		c.problemf(field, "a URL is required")
		return nil
	}
	u := compiledAt(c, field, expr.CompileURL, source, options)
	if u != nil {
		c.check(field, checkAddress(u, c.spec.Connection != ""))
	}
	return u
}

func (c *compiler) pairs(field string, values map[string]any, options expr.Options) (pairs []pair) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		p := pair{name: name, field: field + "." + name}
		sources, err := expr.Texts(values[name])
		c.check(p.field, err)
		for _, source := range sources {
			if t := compiledAt(c, p.field, expr.CompileText, source, options); t != nil {
				p.values = append(p.values, t)
			}
		}
		pairs = append(pairs, p)
	}
	return pairs
}

func (c *compiler) body(plan *requestPlan, r Request, options expr.Options) {
	var given []string
	if r.Body != nil && r.Body != "" {
		given = append(given, "body")
		plan.body = compiledAt(c, plan.field+".body", expr.CompileBody, r.Body, options)
		if contentType, known := plan.constantHeader("Content-Type"); known && plan.body != nil {
			c.check(plan.field+".body", plan.body.Check(contentType))
		}
	}
	if len(r.Form) > 0 {
		given, plan.form = append(given, "form"), c.pairs(plan.field+".form", r.Form, options)
	}
	if len(r.Multipart) > 0 {
		given, plan.parts = append(given, "multipart"), c.parts(plan.field+".multipart", r.Multipart, options)
	}
	_, err := media.Encoding(r.Encoding)
	c.check(plan.field+".encoding", err)
	plan.encoding = r.Encoding

	switch {
	case len(given) > 1:
		c.problemf(plan.field+"."+given[1], "a request has one body, and this has %s", strings.Join(given, " and "))
	case len(given) == 1 && slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodDelete}, plan.method):
		c.notef(plan.field+"."+given[0], "a body is sent with %s, which many servers ignore or refuse", plan.method)
	}
}

func (c *compiler) parts(field string, parts []Part, options expr.Options) (plans []partPlan) {
	for i, part := range parts {
		field := fmt.Sprintf("%s[%d]", field, i)
		if part.Name == "" || strings.ContainsAny(part.Name, "\r\n") {
			c.problemf(field+".name", "a part needs a name, on one line")
		}
		plans = append(plans, partPlan{
			name:        part.Name,
			field:       field,
			value:       compiledAt(c, field+".value", expr.CompileBody, any(part.Value), options),
			filename:    c.template(field+".filename", part.Filename, options),
			contentType: c.template(field+".type", part.Type, options),
		})
	}
	return plans
}

func (p *requestPlan) readsFrom(root string) bool {
	return slices.ContainsFunc(p.reads, func(r *expr.Read) bool { return r.Root() == root })
}

// isSteered reports whether the first response can decide the request's origin.
func (p *requestPlan) isSteered() bool {
	return p.origin.url == nil &&
		slices.ContainsFunc(p.url.Reads(), func(r *expr.Read) bool { return r.Root() == nameStart })
}
