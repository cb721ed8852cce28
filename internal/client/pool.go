// Package client is the live side of connections: their secrets, tokens, limits and sockets.
//
// One attempt at a request goes like this:
//
//	c, err := pool.Client(ctx, name)
//	release, err := c.Admit(ctx)
//	trip := client.NewTrip(ctx, connectTimeout) // the request's context
//	grant, err := c.Authorize(trip, req)
//	resp, err := c.RoundTrip(req)
//
// A call that is left because its context ended returns that context's error, not an [Error].
package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/internal/pace"
)

// Options configure a [Pool]. Every field may be left out.
type Options struct {
	Connections connection.Resolver
	// Secrets are sources by name, such as "vault". "env" and "file" are built in.
	Secrets map[string]connection.SecretSource
	Guard   connection.Guard
	// Middleware wraps each connection's transport, and so sees token requests too.
	Middleware func(http.RoundTripper) http.RoundTripper
	// Transport replaces our own, and with it the connections' TLS and proxy. The guard then judges only names.
	Transport http.RoundTripper
}

// Pool keeps what tasks share. It is safe for concurrent use.
type Pool struct {
	options Options
	fixed   bool // the resolver's answers never change, so it is asked once
	plain   *Client
	entries sync.Map // name to *entry
	crew    *crew
	sockets sockets
	rush    pace.Rush
	closed  atomic.Bool
}

// NewPool makes a pool. It does no I/O and starts no goroutine.
func NewPool(options Options) *Pool {
	p := &Pool{options: options, crew: newCrew()}
	_, p.fixed = options.Connections.(*connection.Registry)
	p.plain = &Client{gate: pace.NewGate(0, 0), transport: p.newTransport(transportSettings{}, tlsSettings{})}
	return p
}

// Client gives the named connection as it is now, or for "" the client of tasks that name none.
func (p *Pool) Client(ctx context.Context, name string) (*Client, error) {
	if p.closed.Load() {
		return nil, errClosed
	}
	if name == "" {
		return p.plain, nil
	}
	return p.client(ctx, name, false)
}

// client is Client for a named connection. With reread, cached secrets will not do.
func (p *Pool) client(ctx context.Context, name string, reread bool) (*Client, error) {
	if p.fixed {
		if found, ok := p.entries.Load(name); ok {
			e := found.(*entry)
			return e.client(ctx, e.described.Load(), reread)
		}
	}
	conn, err := p.resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	// A signer cannot be compared with the last one, so it stays out of the cache.
	signer := conn.Auth.Signer
	if signer != nil && !p.fixed {
		conn.Auth.Signer = anySigner{}
	}
	found, ok := p.entries.Load(name)
	if !ok {
		found, _ = p.entries.LoadOrStore(name, newEntry(p, conn))
	}
	e := found.(*entry)
	if p.fixed {
		return e.client(ctx, e.described.Load(), reread)
	}
	c, err := e.client(ctx, e.describe(conn), reread)
	if err != nil || signer == nil {
		return c, err
	}
	signed := *c
	signed.signer = signer
	return &signed, nil
}

// anySigner marks a cached connection as having a signer.
type anySigner struct{ connection.Signer }

func (p *Pool) resolve(ctx context.Context, name string) (connection.Connection, error) {
	if p.options.Connections == nil {
		err := fmt.Errorf("%w, as no connections are configured", connection.ErrNotFound)
		return connection.Connection{}, unknownConnection(name, err)
	}
	conn, err := p.options.Connections.Resolve(ctx, name)
	switch {
	case err == nil:
		conn.Name = name
		return conn, nil
	case ctx.Err() != nil:
		return conn, ctx.Err()
	case errors.Is(err, connection.ErrNotFound):
		if gone, ok := p.entries.LoadAndDelete(name); ok {
			if last := gone.(*entry).last.Load(); last != nil {
				last.client.transport.closeIdle()
			}
		}
		return conn, unknownConnection(name, err)
	}
	return conn, connectionError(name, isOutage(err), err)
}

// isOutage judges an error of a resolver or a secret source.
func isOutage(err error) bool {
	return !errors.Is(err, connection.ErrNotFound) && !errors.Is(err, connection.ErrRefused)
}

func connectionError(name string, temporary bool, err error) *Error {
	return newError(Connection, temporary, fmt.Errorf("connection %q: %w", name, err), nil)
}

func unknownConnection(name string, err error) *Error {
	unknown := connectionError(name, false, err)
	unknown.Unknown = true
	return unknown
}

// Close ends background work and closes every socket, which fails the requests that are still under way.
func (p *Pool) Close() {
	p.closed.Store(true)
	p.sockets.close()
	p.crew.stop()
}
