package task

import (
	"cmp"
	"slices"
	"strings"

	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/status"
)

// jobPlan is a compiled [Poll] and [Callback].
type jobPlan struct {
	poll, cancel     *requestPlan // nil where there is none
	byLocation       bool         // poll is the default request
	while, progress  *expr.Expression
	tolerate, handle status.Matcher

	kept []*expr.Read // what is read after the first request
	live []*expr.Read // what credentials are made of, which is never kept
}

// job compiles the parts of a task that waits. The reads from index afterRequest on happen after its first request.
func (c *compiler) job(request *requestPlan, afterRequest int) *jobPlan {
	if c.spec.Poll == nil && c.spec.Callback == nil {
		return nil
	}
	plan := &jobPlan{}
	if c.spec.Callback != nil {
		c.callback(c.spec.Callback)
	}
	if c.spec.Poll != nil {
		c.poll(plan, c.spec.Poll, request)
	}
	plan.kept = slices.Clone(c.reads[afterRequest:])
	if plan.poll == request && request != nil {
		plan.kept = append(plan.kept, request.reads...)
	}
	for _, r := range []*requestPlan{request, plan.poll, plan.cancel} {
		if r == nil {
			continue
		}
		plan.live = append(plan.live, r.secretReads...)
		if slices.ContainsFunc(r.secretReads, func(read *expr.Read) bool { return read.Root() == nameStart }) {
			c.problemf(r.field, "authorization and secretHeaders cannot read start, because a credential is never stored; "+
				"fetch it in a task of its own")
		}
	}
	return plan
}

func (c *compiler) poll(plan *jobPlan, p *Poll, request *requestPlan) {
	c.pollTimes(p)
	switch {
	case p.Repeat:
		if plan.poll = request; !p.Request.isZero() {
			c.problemf("poll.request", "poll.repeat polls with the task's own request; keep one of them")
		}
		if request.readsFrom(nameCallback) {
			c.problemf("poll.repeat", "a request that reads callback cannot be repeated, because its URL is never stored")
		}
	default:
		r := p.Request
		plan.byLocation, r.URL = r.URL == "", cmp.Or(r.URL, "${start.location}")
		plan.poll = c.laterRequest("poll.request", r, request)
	}
	if !p.Cancel.isZero() {
		plan.cancel = c.laterRequest("poll.cancel", p.Cancel, request)
	}

	loop := c.overResponse()
	loop.Loop = true
	if plan.while = c.condition("poll.while", p.While, loop); plan.while != nil && plan.while.Note() != "" {
		c.notef("poll.while", "%s", plan.while.Note())
	}
	if strings.TrimSpace(p.While) != "" && strings.TrimSpace(c.spec.Success) == "" {
		c.problemf("success", "poll.while needs a success condition, or a job that failed would complete the task")
	}
	plan.progress = c.expression("poll.progress", p.Progress, lenient(c.overResponse()))
	plan.tolerate = c.statuses("poll.tolerate", p.Tolerate)
	plan.handle, _ = c.spec.Status.Handle.Parse() // its problems are those of the status rules
}

// laterRequest compiles a poll or cancel request, which takes the first request's authorization if it has none.
func (c *compiler) laterRequest(field string, r Request, first *requestPlan) *requestPlan {
	plan := c.request(field, r, c.options(nameStart))
	if shared := first.header(authorizationHeader); shared != nil && plan.header(authorizationHeader) == nil {
		plan.headers = append(plan.headers, *shared)
	}
	return plan
}

func (c *compiler) pollTimes(p *Poll) {
	switch {
	case p.Interval <= 0:
		c.problemf("poll.interval", "an interval is required, such as 5s")
	case p.Timeout > 0 && p.Interval >= p.Timeout:
		c.problemf("poll.interval", "%v is not less than poll.timeout, %v", p.Interval, p.Timeout)
	}
	if p.Timeout <= 0 {
		c.problemf("poll.timeout", "a timeout is required, such as 1h")
	}
	if p.Backoff != 0 && !(p.Backoff >= 1) {
		c.problemf("poll.backoff", "%v is less than 1", p.Backoff)
	}
	if p.MaxInterval != 0 && p.MaxInterval < p.Interval {
		c.problemf("poll.maxInterval", "%v is less than poll.interval, %v", p.MaxInterval, p.Interval)
	}
	notNegative(c, "poll.increment", p.Increment)
	notNegative(c, "poll.maxErrors", p.MaxErrors)
	notNegative(c, "poll.maxPolls", p.MaxPolls)
}

func (c *compiler) callback(cb *Callback) {
	switch {
	case cb.Trigger != "" && (!isName(cb.Trigger, "_-.") || cb.Trigger[0] == '.'):
		c.problemf("callback.trigger", "%.140q is not a name; write 1 to 128 letters, digits, _, - and dots", cb.Trigger)
	case cb.Trigger == "" && c.spec.Request.isZero():
		c.problemf("callback.trigger", "a task with no request needs a trigger, or nobody could resume it")
	}
	if cb.Timeout <= 0 {
		c.problemf("callback.timeout", "a timeout is required, such as 72h")
	}
	for _, name := range sortedKeys(cb.Inputs) {
		if _, _, ok := cb.Inputs[name].Parse(); !ok {
			c.problemf("callback.inputs."+name, "%q is not a type; write string, number, boolean, object or array, "+
				"with optional before it if need be", cb.Inputs[name])
		}
	}
}
