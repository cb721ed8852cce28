package task

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/httptask/httptask/status"
)

// retryPlan is a compiled [Retry]. The zero value never retries.
type retryPlan struct {
	max             int
	delay, maxDelay time.Duration
	statuses        status.Matcher
	safe            *bool
}

func (c *compiler) retry() retryPlan {
	r := c.spec.Retry
	plan := retryPlan{
		max:      *cmp.Or(r.Max, new(defaultRetries)),
		delay:    cmp.Or(r.Delay, defaultRetryDelay),
		maxDelay: cmp.Or(r.MaxDelay, max(r.Delay, defaultMaxRetryDelay)),
		statuses: c.statuses("retry.statuses", r.Statuses),
	}
	if r.Safe != nil {
		plan.safe = new(*r.Safe)
	}
	notNegative(c, "retry.max", plan.max)
	notNegative(c, "retry.delay", r.Delay)
	notNegative(c, "retry.maxDelay", r.MaxDelay)
	return plan
}

var repeatableMethods = []string{http.MethodGet, http.MethodHead, http.MethodPut, http.MethodDelete}

func (p retryPlan) isSafe(m *message) bool {
	if p.safe != nil {
		return *p.safe
	}
	return m.headers.has(idempotencyKeyHeader) || slices.Contains(repeatableMethods, m.method)
}

// send sends a message until it is answered or must not be tried again.
func (r *run) send(m *message, retry retryPlan, limit Size) *exchange {
	x := r.first.exchange.take()
	*x = exchange{run: r, message: m, retry: retry, limit: limit, safe: retry.isSafe(m), delivery: Unsent}
	if x.attempt(); x.again() {
		x.keepTrying()
	}
	return x
}

// keepTrying has go-retryablehttp run the retries and their waits, with every one of its decisions replaced. What it
// takes for a round trip is a whole attempt, with redirects and the body, which it is never shown: it would resend a
// POST, log queries, and drop the last response.
func (x *exchange) keepTrying() {
	loop := retryablehttp.Client{
		HTTPClient: &http.Client{Transport: x},
		RetryMax:   x.retry.max,
		CheckRetry: func(context.Context, *http.Response, error) (bool, error) { return x.again(), nil },
		Backoff:    func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return x.wait() },
	}
	standIn := (&http.Request{URL: x.message.url, Header: http.Header{}}).WithContext(x.scope.Context)
	if _, err := loop.Do(&retryablehttp.Request{Request: standIn}); err != nil { // the context ended during a wait
		x.err = x.failure(x.message, err)
	}
}

// RoundTrip makes one attempt. The first has been made before the loop, which most tasks then never need.
func (x *exchange) RoundTrip(*http.Request) (*http.Response, error) {
	if x.retries > 0 {
		x.attempt()
	}
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

// again reports whether the message is to be sent once more.
func (x *exchange) again() bool {
	if x.retries >= x.retry.max || x.seeOther || x.scope.Context.Err() != nil {
		return false
	}
	if x.err == nil {
		code := x.reply.Status
		if x.retry.statuses.Has(code) && !x.reply.streamed &&
			(x.safe || code == http.StatusTooManyRequests || code == http.StatusServiceUnavailable) {
			return x.reply.retryAfter() <= x.retry.maxDelay
		}
		cutShort := x.reply.err != nil && x.reply.err.Kind == ErrSend
		return cutShort && x.safe && !x.reply.streamed && x.task.rules.Judge(code) == status.Complete
	}
	switch x.err.Kind {
	case ErrSend:
		return !x.left || x.safe
	case ErrTimeout:
		return !x.left
	case ErrAuth:
		return !x.left && x.err.Retryable
	}
	return false
}

// wait gives the time before the next attempt: between half of the backoff and all of it, or what the server asked for.
func (x *exchange) wait() time.Duration {
	backoff := min(float64(x.retry.delay)*math.Exp2(float64(x.retries)), float64(x.retry.maxDelay))
	wait := time.Duration(backoff * (1 - rand.Float64()/2))
	if x.retries++; x.err == nil {
		wait = max(wait, x.reply.retryAfter())
	}
	x.logRetry(wait)
	return wait
}

// retryAfter gives the wait that the response asks for, in seconds or as a date, or 0.
func (p *reply) retryAfter() time.Duration {
	value := strings.TrimSpace(p.Header.Get("Retry-After"))
	if value == "" {
		return 0
	}
	const longest = 10 * 365 * 24 * time.Hour
	if seconds, _ := strconv.ParseFloat(value, 64); seconds > 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second))
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// Against the server's own clock, the wait is right even if ours differs.
	now, err := http.ParseTime(p.Header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(max(date.Sub(now), 0), longest)
}

var outageStatuses = []int{
	http.StatusRequestTimeout, http.StatusTooManyRequests,
	http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

// isRetryable reports whether running the task again after this status is safe and may help.
func (x *exchange) isRetryable(code int) bool {
	switch {
	case x.seeOther:
		return false
	case code == http.StatusTooManyRequests:
		return true
	case code == http.StatusConflict:
		// The server is still working on an earlier attempt with the same key.
		return x.safe && x.resent && x.message.headers.has(idempotencyKeyHeader)
	}
	return x.safe && (code == http.StatusInternalServerError || slices.Contains(outageStatuses, code))
}
