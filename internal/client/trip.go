package client

import (
	"context"
	"crypto/tls"
	"net"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"
)

// Trip is a request's context, and watches that request's way to the wire.
type Trip struct {
	context.Context
	connectTimeout time.Duration
	trace          httptrace.ClientTrace
	seen           atomic.Bool // our transport, or the guard, had the request
	left           atomic.Bool // some of it may have been written

	mu         sync.Mutex
	opening    []net.Conn // sockets that carry the connect deadline
	handshakes int        // how many more must end before it is lifted
}

type tripKey struct{}

// NewTrip makes the context for one request. connectTimeout limits dialling and the TLS handshake together; 0 is no
// limit. An httptrace in ctx keeps working.
func NewTrip(ctx context.Context, connectTimeout time.Duration) *Trip {
	t := &Trip{connectTimeout: connectTimeout}
	// WroteHeaders and WroteRequest come too late on HTTP/2: a request can fail, and still arrive, before they fire.
	t.trace.GotConn = func(httptrace.GotConnInfo) { t.left.Store(true) }
	t.trace.TLSHandshakeDone = func(tls.ConnectionState, error) { t.handshakeDone() }
	t.Context = httptrace.WithClientTrace(ctx, &t.trace)
	return t
}

// Value implements [context.Context].
func (t *Trip) Value(key any) any {
	if key == (tripKey{}) {
		return t
	}
	return t.Context.Value(key)
}

func tripOf(ctx context.Context) *Trip {
	t, _ := ctx.Value(tripKey{}).(*Trip)
	return t
}

// Unsent reports whether it is certain that nothing of the request has left. It is false when there is no telling: over
// a foreign transport, or behind middleware that replaced the context.
func (t *Trip) Unsent() bool { return t.seen.Load() && !t.left.Load() }

// limitHandshakes holds a new socket to deadline until its TLS handshakes have ended. The transport's own handshake
// timeout cannot differ between requests.
func (t *Trip) limitHandshakes(conn net.Conn, handshakes int, deadline time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = conn.SetDeadline(deadline) // A socket that refuses is closed, and fails its handshake.
	t.opening = append(t.opening, conn)
	t.handshakes = handshakes
	// The trace does not say whose handshake ended. With two sockets opening, lifting both deadlines early is harmless,
	// while leaving one on a socket in use is not.
	if len(t.opening) > 1 {
		t.handshakes = 1
	}
}

func (t *Trip) handshakeDone() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.handshakes--; t.handshakes > 0 {
		return
	}
	for _, conn := range t.opening {
		_ = conn.SetDeadline(time.Time{})
	}
	t.opening = nil
}
