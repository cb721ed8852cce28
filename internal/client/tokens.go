package client

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// remembered is how many tokens are kept for redaction: a slow reply may echo one that has since been replaced.
const remembered = 8

// token is an access token, ready to send.
type token struct {
	header  string
	expires time.Time
}

// tokens caches the token of one set of credentials. oauth2.TokenSource will not do: it keeps its first caller's
// context, makes waiters ignore their own, and cannot be told that a token was refused.
type tokens struct {
	request tokenRequest
	current atomic.Pointer[lease]

	mu     sync.Mutex
	flight *flight[*token]
	values []string
}

// lease is a token and when to get the next.
type lease struct {
	token *token
	renew time.Time
}

// tokensFor gives the cache for request. Connections with the same credentials share one, since some servers end a
// token when they issue the next.
func (p *Pool) tokensFor(request tokenRequest, previous *Client) *tokens {
	fits := func(c *Client) bool {
		return c != nil && c.tokens != nil && reflect.DeepEqual(c.tokens.request, request)
	}
	if fits(previous) {
		return previous.tokens
	}
	for _, e := range p.entries.Range {
		if last := e.(*entry).last.Load(); last != nil && fits(last.client) {
			return last.client.tokens
		}
	}
	return &tokens{request: request}
}

func (l *lease) fresh() bool { return l != nil && time.Until(l.renew) > 0 }

// get gives a token for req, fetching it through c if need be.
func (ts *tokens) get(ctx context.Context, c *Client, req *http.Request) (*token, error) {
	if l := ts.current.Load(); l.fresh() {
		return l.token, nil
	}
	var connectTimeout time.Duration
	if trip := tripOf(req.Context()); trip != nil {
		connectTimeout = trip.connectTimeout
	}
	ts.mu.Lock()
	flying := ts.flight.flying()
	l := ts.current.Load()
	if l.fresh() {
		ts.mu.Unlock()
		return l.token, nil
	}
	if !flying {
		ts.flight = launch(c.entry.pool.crew, Auth, func(ctx context.Context) (*token, error) {
			return ts.renew(NewTrip(ctx, connectTimeout), c)
		})
	}
	f := ts.flight
	ts.mu.Unlock()
	if l != nil && time.Until(l.token.expires) > 2*patience {
		return f.wait(ctx, &l.token)
	}
	return f.wait(ctx, nil)
}

func (ts *tokens) renew(ctx context.Context, c *Client) (*token, error) {
	asked := time.Now()
	value, lifetime, err := ts.request.send(ctx, c)
	if err != nil {
		// Renewal starts ahead of expiry, so the old token can bridge a short outage.
		failure, _ := errors.AsType[*Error](err)
		if l := ts.current.Load(); l != nil && failure.Temporary {
			left := time.Until(l.token.expires) - patience
			if left > 0 && ts.current.CompareAndSwap(l, &lease{l.token, time.Now().Add(min(left, outagePause))}) {
				return l.token, nil
			}
		}
		return nil, err
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.values = slices.Concat(ts.values[max(0, len(ts.values)-remembered+1):], []string{value})
	t := &token{header: "Bearer " + value, expires: asked.Add(lifetime)}
	// The margin shrinks with the lifetime: a fixed one would make a short-lived token stale on arrival.
	ts.current.Store(&lease{t, t.expires.Add(-min(lifetime/5, time.Minute))})
	return t, nil
}

// drop forgets t, unless it has already been replaced.
func (ts *tokens) drop(t *token) {
	for l := ts.current.Load(); l != nil && l.token == t; l = ts.current.Load() {
		ts.current.CompareAndSwap(l, nil)
	}
}

func (ts *tokens) recent() []string {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.values
}
