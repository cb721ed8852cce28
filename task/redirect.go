package task

import (
	"net/http"

	"github.com/httptask/httptask/expr"
)

const maxRedirects = 10

// redirect gives the message that follows a response. If a redirect is not followed, it may say why.
func (x *exchange) redirect(m *message, resp *http.Response, followed int) (next *message, refusal string) {
	code := resp.StatusCode
	if code != http.StatusMovedPermanently && code != http.StatusFound && code != http.StatusSeeOther &&
		code != http.StatusTemporaryRedirect && code != http.StatusPermanentRedirect {
		return nil, ""
	}
	x.seeOther = x.seeOther || code == http.StatusSeeOther && !x.safe
	location := resp.Header.Get("Location")
	if location == "" || x.task.spec.DisallowRedirects || x.task.rules.Names(code) {
		return nil, ""
	}
	target, err := (&expr.Response{URL: m.url, SecretParam: x.client.KeyParam()}).Resolve(location)
	switch {
	case err != nil || checkURL(target) != nil:
		return nil, "its Location is not a plain http or https URL"
	case followed == maxRedirects:
		return nil, "10 redirects were followed already"
	case m.url.Scheme == "https" && target.Scheme == "http":
		return nil, "it leads from https to http"
	}

	next = &message{method: m.method, url: target, headers: m.headers, body: m.body, bare: m.bare}
	if code == http.StatusSeeOther && m.method != http.MethodHead {
		next.method, next.body = http.MethodGet, payload{}
		next.headers = m.headers.without(contentTypeHeader, "Content-Encoding", "Content-Language", idempotencyKeyHeader)
	}
	onlyReads := next.method == http.MethodGet || next.method == http.MethodHead
	trusted := !m.bare && x.trusts(target, originOf(x.message.url))
	switch {
	case !onlyReads && (code == http.StatusMovedPermanently || code == http.StatusFound):
		return nil, "only GET and HEAD follow 301 and 302"
	case !onlyReads && !trusted:
		return nil, "only GET and HEAD follow to another origin"
	case !trusted:
		next.headers, next.body, next.bare = nil, payload{}, true
	}
	return next, ""
}
