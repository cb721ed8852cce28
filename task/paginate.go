package task

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/status"
)

const fieldNext = "paginate.next"

// pagePlan is a compiled [Paginate].
type pagePlan struct {
	items, next *expr.Expression
	maxPages    int
	byCursor    bool // the request reads page, and is rendered again for each one
}

func (c *compiler) pages(request *requestPlan) *pagePlan {
	p := c.spec.Paginate
	if p == nil {
		return nil
	}
	if c.spec.Poll != nil || c.spec.Callback != nil {
		c.problemf("paginate", "a task cannot both fetch pages and poll or wait for a callback; make it two tasks")
	}
	notNegative(c, "paginate.maxPages", p.MaxPages)
	return &pagePlan{
		items:    c.required("paginate.items", p.Items, c.overResponse()),
		next:     c.required(fieldNext, p.Next, lenient(c.overResponse())),
		maxPages: cmp.Or(p.MaxPages, defaultMaxPages),
		byCursor: request != nil && request.readsFrom(namePage),
	}
}

func firstPage() map[string]any { return map[string]any{"number": 1, "next": nil, "url": nil} }

// pager is the state of a task that fetches pages.
type pager struct {
	*run
	first  *message
	page   map[string]any // the value of the name page
	number int
	joined []byte // the items so far, as an open JSON list
	left   Size   // of the cap
	seen   map[string]bool
}

// paginate fetches every page. The task completes only with the last, and any other ending is that page's.
func (r *run) paginate() {
	g := &pager{run: r, page: firstPage(), number: 1, joined: []byte{'['}, left: r.responseCap(), seen: map[string]bool{}}
	r.name(namePage, g.page)
	var p *reply
	if g.first, p = r.request(r.task.request, r.task.retry); p != nil {
		g.seen[g.first.url.String()] = true
	}
	for p != nil {
		r.observe(p)
		verdict := r.task.rules.Judge(p.Status)
		err := r.judge(p, verdict)
		var next *message
		if err == nil && verdict == status.Complete {
			if next, err = g.turn(p); next == nil && err == nil {
				g.complete(p)
				return
			}
		}
		if next == nil {
			r.finish(p, err)
			if r.task.spec.IgnoreErrors && r.result.Outcome == Failed && verdict == status.Complete {
				// The task is about to complete, and this one good page would pass for the whole list.
				delete(r.result.Variables, r.task.output.variable)
			}
			break
		}
		p = r.deliver(next, r.task.retry, g.left)
	}
	if err := r.result.Error; err != nil && g.number > 1 && !r.task.retry.isSafe(g.first) {
		err.Retryable = false // running the task again would repeat the pages before
	}
}

// turn takes a page's items, and gives the request for the next page, or nil after the last.
func (g *pager) turn(p *reply) (*message, *Error) {
	g.left -= Size(len(p.content))
	if err := g.takeItems(); err != nil {
		return nil, err
	}
	next, err := g.task.pages.next.JSON(&g.scope)
	switch {
	case err != nil:
		return nil, failure(ErrResult, fieldNext, err)
	case slices.Contains([]string{`null`, `""`, `false`, `[]`, `{}`}, string(next)):
		return nil, nil
	case g.number == g.task.pages.maxPages:
		return nil, failuref(ErrResult, "paginate.maxPages", "there are more than %d pages", g.number)
	}
	g.number++
	g.page["number"], g.page["next"], g.page["url"] = g.number, json.RawMessage(next), withoutQuery(p.URL.String())

	m, identity, failed := g.nextMessage(p, next)
	if failed != nil {
		return nil, failed
	}
	if g.seen[identity] {
		return nil, failuref(ErrResult, fieldNext, "page %d points to a page that was fetched already", g.number-1)
	}
	g.seen[identity] = true
	if key, keyed := m.headers.get(idempotencyKeyHeader); keyed {
		m.headers = m.headers.without(idempotencyKeyHeader).with(idempotencyKeyHeader, key+"-"+strconv.Itoa(g.number))
	}
	return m, nil
}

func (g *pager) takeItems() *Error {
	items, err := g.task.pages.items.JSON(&g.scope)
	switch {
	case err != nil:
		return failure(ErrResult, "paginate.items", err)
	case string(items) == "null":
		return nil
	case items[0] != '[':
		return failuref(ErrResult, "paginate.items", "%s is not a list on page %d", g.task.pages.items, g.number)
	}
	if items = bytes.TrimSpace(items[1 : len(items)-1]); len(items) > 0 && len(g.joined) > 1 {
		g.joined = append(g.joined, ',')
	}
	g.joined = append(g.joined, items...)
	return nil
}

// nextMessage also gives what tells this page from the others.
func (g *pager) nextMessage(p *reply, next []byte) (m *message, identity string, failed *Error) {
	if g.task.pages.byCursor {
		m, failed = g.render(g.task.request)
		identity = string(next)
	} else {
		var link string
		if json.Unmarshal(next, &link) != nil {
			return nil, "", failuref(ErrResult, fieldNext,
				"the value is not a URL; to use it as a cursor, put ${page.next} in the request")
		}
		target, err := p.Resolve(link)
		if err != nil || checkURL(target) != nil {
			return nil, "", failuref(ErrResult, fieldNext, "the value is not a plain http or https URL")
		}
		m = &message{method: g.first.method, url: target, headers: g.first.headers, body: g.first.body}
		identity = target.String()
	}
	if failed == nil && !g.trusts(m.url, originOf(g.first.url)) {
		failed = g.elsewhere(fieldNext, m)
	}
	return m, identity, failed
}

// elsewhere is the error of a request that a response has pointed away from where the task's credentials belong.
func (r *run) elsewhere(field string, m *message) *Error {
	if r.client.Base() != nil {
		return r.outsideConnection(field, m.url)
	}
	return failuref(ErrBlocked, field, "the response points to another origin, %s; to follow it, use a connection that "+
		"has both among its origins", originOf(m.url))
}

// complete ends the task with the joined list as its body. Expressions see the last page, and the list as page.items.
func (g *pager) complete(last *reply) {
	joined := json.RawMessage(append(g.joined, ']'))
	g.page["items"], last.content = joined, joined
	g.finish(last, nil)
	if g.result.Outcome == Completed && last.download == nil {
		g.store(g.task.output.variable, joined)
	}
}
