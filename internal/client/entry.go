package client

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/httptask/httptask/connection"
)

const (
	// localTTL and storeTTL are how long secrets are cached: those of the environment and files, and all others.
	localTTL = time.Second
	storeTTL = 30 * time.Second
	// outageGrace is how long after their last reading secrets stay in use while they cannot be read.
	outageGrace = 15 * time.Minute
)

// entry is the cache of one named connection. Its secrets are read together, so that an id and its password, or a
// certificate and its key, change together.
type entry struct {
	pool      *Pool
	described atomic.Pointer[description]
	last      atomic.Pointer[reading] // of any description; the next reading inherits its sockets, limits and token
	building  sync.Mutex
}

// description is one version of a connection as the resolver gave it, with references in place of secrets.
type description struct {
	conn    connection.Connection
	ttl     time.Duration // 0 if there is nothing to read again
	reading atomic.Pointer[reading]

	mu     sync.Mutex
	flight *flight[*Client]
}

// reading is a client made from a description's secrets as they were at one time.
type reading struct {
	client *Client
	read   time.Time
	due    time.Time
}

func newEntry(p *Pool, conn connection.Connection) *entry {
	e := &entry{pool: p}
	e.described.Store(newDescription(conn))
	return e
}

func newDescription(conn connection.Connection) *description {
	d := new(description)
	d.conn = conn.Rewrite(func(field string, v connection.Value) connection.Value {
		switch source, _, ok := v.Reference(); {
		case ok && source != "env" && source != "file":
			d.ttl = storeTTL
		case ok, isTLSPath(field, string(v)):
			d.ttl = max(d.ttl, localTTL)
		}
		return v
	})
	return d
}

// describe gives the description of conn, which is the cached one unless conn has changed.
func (e *entry) describe(conn connection.Connection) *description {
	for {
		d := e.described.Load()
		if reflect.DeepEqual(&d.conn, &conn) {
			return d
		}
		if next := newDescription(conn); e.described.CompareAndSwap(d, next) {
			return next
		}
	}
}

func (d *description) fresh(r *reading, reread bool) bool {
	return r != nil && (d.ttl == 0 || !reread && time.Until(r.due) > 0)
}

func (e *entry) client(ctx context.Context, d *description, reread bool) (*Client, error) {
	if r := d.reading.Load(); d.fresh(r, reread) {
		return r.client, nil
	}
	d.mu.Lock()
	flying := d.flight.flying()
	r := d.reading.Load()
	if d.fresh(r, reread) {
		d.mu.Unlock()
		return r.client, nil
	}
	if !flying {
		d.flight = launch(e.pool.crew, Connection, func(ctx context.Context) (*Client, error) { return e.refresh(ctx, d) })
	}
	f := d.flight
	d.mu.Unlock()
	if r.usable() && !reread {
		return f.wait(ctx, &r.client)
	}
	return f.wait(ctx, nil)
}

func (r *reading) usable() bool { return r != nil && time.Since(r.read) < outageGrace }

// refresh reads the secrets again. The last reading outlives an outage, and a rotation caught halfway (an empty file,
// a new certificate beside the old key), but not a secret that was deleted or to which access was withdrawn.
func (e *entry) refresh(ctx context.Context, d *description) (*Client, error) {
	c, err := e.read(ctx, d)
	if err == nil {
		return c, nil
	}
	if r := d.reading.Load(); r.usable() && isOutage(err) {
		d.reading.Store(&reading{r.client, r.read, time.Now().Add(min(d.ttl, outagePause))})
		return r.client, nil
	}
	d.reading.Store(nil)
	return nil, err
}

func (e *entry) read(ctx context.Context, d *description) (*Client, error) {
	name := d.conn.Name
	if err := d.conn.Validate(); err != nil {
		return nil, connectionError(name, false, err)
	}
	var failure *Error
	conn := d.conn.Rewrite(func(field string, v connection.Value) connection.Value {
		if failure != nil {
			return ""
		}
		text, err := e.pool.readValue(ctx, field, v)
		if err != nil {
			failure = connectionError(name, isOutage(err) && !errors.Is(err, errEmpty), fmt.Errorf("%s: %w", field, err))
		}
		return connection.Value(text)
	})
	if failure != nil {
		return nil, failure
	}
	if err := conn.Validate(); err != nil {
		return nil, connectionError(name, false, err)
	}

	e.building.Lock()
	defer e.building.Unlock()
	var previous *Client
	if last := e.last.Load(); last != nil {
		previous = last.client
	}
	_, _, hostIsSecret := d.conn.Host.Reference()
	c, err := e.newClient(conn, hostIsSecret, previous)
	if err != nil {
		return nil, connectionError(name, false, err)
	}
	now := time.Now()
	r := &reading{c, now, now.Add(d.ttl)}
	d.reading.Store(r)
	e.last.Store(r)
	if previous != nil && previous.transport != c.transport {
		previous.transport.closeIdle()
	}
	return c, nil
}

var errEmpty = errors.New("is empty")

func (p *Pool) readValue(ctx context.Context, field string, v connection.Value) (string, error) {
	text, err := v.Read(ctx, p.options.Secrets)
	switch {
	case err != nil:
		return "", err
	case text == "" && v != "" && field != "proxy":
		return "", fmt.Errorf("%v %w", v, errEmpty)
	case !isTLSPath(field, text):
		return text, nil
	}
	pem, err := connection.File(text).Read(ctx, p.options.Secrets)
	if err != nil && (field == "tls.key" || text != string(v)) {
		// What was taken for a path may be a key in some other format, so it must not be repeated.
		return "", fmt.Errorf("%w: it is neither PEM text nor the path of a file that can be read", connection.ErrNotFound)
	}
	if err == nil && pem == "" {
		err = fmt.Errorf("the file %w", errEmpty)
	}
	return pem, err
}

func isTLSPath(field, text string) bool {
	return strings.HasPrefix(field, "tls.") && text != "" && !strings.Contains(text, "-----BEGIN")
}
