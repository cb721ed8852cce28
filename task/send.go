package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/httptask/httptask/internal/client"
)

// exchange is the sending of one message, over all its attempts and redirects.
type exchange struct {
	*run
	message *message
	retry   retryPlan
	limit   Size // of the decoded body

	safe     bool // the message may be repeated
	seeOther bool // a 303 has answered it, though it is not safe to repeat
	resent   bool // an attempt has followed one that may have arrived
	renewed  bool // its credentials were refused once
	retries  int
	delivery Delivery

	// The last response, and the error of the last attempt if that got none.
	reply *reply
	err   *Error
	left  bool // something of the last attempt may have left
}

// attempt sends the message once, or twice if its credentials are refused and others are to be had.
func (x *exchange) attempt() {
	x.left, x.resent = false, x.in.Resent || x.delivery != Unsent
	defer x.logAttempt(x.now())
	var refused *message
	if refused, x.err = x.follow(x.message); refused != nil {
		if x.err = x.renew(refused); x.err == nil {
			_, x.err = x.follow(refused)
		}
	}
}

// follow sends a message, follows its redirects and reads the response. It stops at a message whose credentials are
// refused, if they can be renewed.
func (x *exchange) follow(m *message) (refused *message, _ *Error) {
	x.result.Attempts++
	// Waiting for the connection's limits is not part of the timeout.
	release, err := x.client.Admit(x.scope.Context)
	if err != nil {
		return nil, x.failure(m, err)
	}
	defer release()
	ctx, cancel := context.WithTimeout(x.scope.Context, x.timeout())
	defer cancel()

	for redirects := 0; ; redirects++ {
		resp, grant, err := x.roundTrip(ctx, m)
		if err != nil {
			return nil, x.failure(m, err)
		}
		next, refusal := x.redirect(m, resp, redirects)
		switch {
		case !m.bare && !x.renewed && x.client.Renew(ctx, grant, resp.StatusCode):
			discard(resp)
			return m, nil
		case next == nil:
			x.reply = x.receive(ctx, m, resp)
			x.reply.refusal = refusal
			return nil, nil
		}
		discard(resp)
		m = next
	}
}

// renew takes up the connection as it is now, to send m again.
func (x *exchange) renew(m *message) *Error {
	x.renewed, x.secrets = true, append(x.secrets, x.client.Secrets()...)
	renewed, err := x.executor.client(x.scope.Context, x.task.spec.Connection)
	if err != nil {
		err.Retryable = err.Retryable && !x.seeOther
		return err
	}
	if x.client = renewed; !renewed.Allows(m.url) {
		return x.outsideConnection("connection", m.url)
	}
	return nil
}

var (
	acceptGzip = []string{"gzip"}
	userAgent  = []string{"httptask"}
)

func (x *exchange) roundTrip(ctx context.Context, m *message) (_ *http.Response, grant client.Grant, err error) {
	trip := client.NewTrip(ctx, cmp.Or(x.task.spec.ConnectTimeout, defaultConnectTimeout))
	req := m.request(trip)
	if !m.headers.has("User-Agent") {
		req.Header["User-Agent"] = userAgent
	}
	if !m.headers.has("Accept-Encoding") && !m.headers.has("Range") && m.method != http.MethodHead {
		req.Header["Accept-Encoding"] = acceptGzip
	}
	m.body.attach(req)
	if !m.bare {
		if grant, err = x.client.Authorize(trip, req); err != nil {
			return nil, grant, err
		}
	}
	preventReplay(req, x.safe)

	resp, err := x.client.RoundTrip(req)
	switch {
	case err == nil:
		x.left, x.delivery = true, Answered
	case !trip.Unsent() && !x.executor.vouchesUnsent(err):
		if x.left = true; !x.seeOther {
			x.delivery = Unknown
		}
	}
	return resp, grant, err
}

// vouchesUnsent reports whether Options.Transport says that nothing left. Behind middleware that proves nothing: it may
// have sent the request more than once.
func (e *Executor) vouchesUnsent(err error) bool {
	vouching, ok := err.(interface{ Unsent() bool })
	return ok && e.options.Middleware == nil && vouching.Unsent()
}

// request gives a request with the message's method, URL and headers.
func (m *message) request(ctx context.Context) *http.Request {
	req := http.Request{
		Method: m.method, URL: m.url, Host: m.url.Host, Header: make(http.Header, len(m.headers)+3),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
	}
	for _, h := range m.headers {
		if earlier := req.Header[h.name]; earlier != nil {
			h.values = append(earlier, h.values...)
		}
		req.Header[h.name] = h.values
	}
	return req.WithContext(ctx)
}

// preventReplay stops net/http from sending a request again on its own, uncounted, when a reused connection drops. It
// does that to any request with an idempotency key under its canonical name, and to a GET whose body it can rebuild.
func preventReplay(req *http.Request, safe bool) {
	for _, name := range [...]string{idempotencyKeyHeader, "X-Idempotency-Key"} {
		if values, ok := req.Header[name]; ok {
			delete(req.Header, name)
			req.Header[strings.ToLower(name)] = values
		}
	}
	if !safe && (req.Method == http.MethodGet || req.Method == http.MethodHead || req.Method == http.MethodOptions) {
		if req.GetBody = nil; req.Body == nil {
			req.Body = io.NopCloser(strings.NewReader(""))
		}
	}
}

// discard reads a short body to its end, so that the connection can be used again.
func discard(resp *http.Response) {
	if 0 < resp.ContentLength && resp.ContentLength <= 4<<10 {
		_, _ = io.Copy(io.Discard, resp.Body)
	}
	_ = resp.Body.Close()
}

// failure words an error that kept an attempt from getting a whole response.
func (x *exchange) failure(m *message, err error) *Error {
	failed := transportFailure(x.scope.Context, err)
	harmless := x.safe || x.delivery == Unsent
	switch failed.Kind {
	case ErrAuth, ErrConnection:
		failed.Retryable = failed.Retryable && !x.seeOther
		return failed
	case ErrBlocked:
	case ErrTimeout:
		if _, dialing := errors.AsType[*net.OpError](err); !dialing && errors.Is(err, context.DeadlineExceeded) &&
			x.scope.Context.Err() == nil {
			failed.Field = "timeout"
			failed.Message = fmt.Sprintf("no whole answer within the timeout of %v", x.timeout())
		}
		fallthrough
	default:
		failed.Retryable = harmless
	}
	if failed.Kind != ErrBlocked {
		// Redaction comes first, because a secret that has lost its middle is no longer found.
		failed.Message = foreignText.ReplaceAllString(x.redact(failed.Message), "…")
	}
	failed.Message = m.describe() + ": " + failed.Message
	if !harmless && x.delivery == Unknown {
		failed.Message += "; the request may have arrived, so it was not sent again"
	}
	return failed
}

// foreignText matches a query, and what net/http quotes in its errors: a URL, or bytes that the server sent.
var foreignText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\?\S+`)

var clientKinds = [...]Kind{client.Connection: ErrConnection, client.Auth: ErrAuth, client.Blocked: ErrBlocked}

// transportFailure gives err its kind. ctx is the caller's context.
func transportFailure(ctx context.Context, err error) *Error {
	if own, ok := errors.AsType[*client.Error](err); ok {
		return &Error{Kind: clientKinds[own.Kind], Message: own.Error(), Retryable: own.Temporary, Cause: own}
	}
	switch ctx.Err() {
	case context.Canceled:
		return &Error{Kind: ErrCanceled, Message: "the task was cancelled", Cause: ctx.Err()}
	case context.DeadlineExceeded:
		return &Error{Kind: ErrTimeout, Message: "the caller's deadline passed", Cause: ctx.Err()}
	}
	failed := &Error{Kind: ErrSend, Message: err.Error(), Cause: err}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		failed.Kind = ErrTimeout
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		failed.Message = "the server closed the connection before its answer was complete"
	}
	return failed
}

// now reads the clock only if someone will see the time.
func (r *run) now() time.Time {
	if r.executor.options.Logger == nil {
		return time.Time{}
	}
	return time.Now()
}

func (r *run) timeout() time.Duration { return cmp.Or(r.task.spec.Timeout, defaultTimeout) }
