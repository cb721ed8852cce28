package client

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/httptask/httptask/connection"
)

// net/http dials for every request that finds no free socket, and finishes each handshake even when the request has
// since been served. On HTTP/2 a burst of 500 would make 500 handshakes and keep five. So only a few TLS sockets of a
// route open at once, and the other dials go ahead only if they are still needed.
const (
	lanes = 16
	// laneWait keeps a host that does not answer from holding up the others for long.
	laneWait = time.Second
)

var errNotNeeded = errors.New("the request no longer waits for a socket")

// dialer opens the sockets of one route.
type dialer struct {
	sockets    *sockets
	guard      connection.Guard
	handshakes int // of TLS, before a socket is ready: one for the target, one for an https proxy
	lanes      chan struct{}
}

func (d dialer) dial(ctx context.Context, network, address string) (_ net.Conn, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &socket{set: d.sockets, settle: func() {}}
	if !d.sockets.keep(s, func() error { cancel(); return nil }) {
		return nil, errClosed
	}
	defer func() {
		if err != nil {
			s.leave()
		}
	}()

	trip, timeout := tripOf(ctx), longestConnect
	if trip != nil && trip.connectTimeout > 0 {
		timeout = trip.connectTimeout
	}
	secure := trip != nil && d.handshakes > 0
	if secure {
		select {
		case d.lanes <- struct{}{}:
			s.settle = sync.OnceFunc(func() { <-d.lanes })
		case <-time.After(min(laneWait, timeout/4)):
		case <-ctx.Done():
		}
		if !trip.needsSocket() {
			return nil, errNotNeeded
		}
	}
	deadline := time.Now().Add(timeout)
	if s.Conn, err = (&net.Dialer{Deadline: deadline, Control: d.control}).DialContext(ctx, network, address); err != nil {
		return nil, err
	}
	if !d.sockets.keep(s, s.Conn.Close) {
		s.Conn.Close()
		return nil, errClosed
	}
	if secure {
		trip.limitHandshakes(s, d.handshakes, deadline)
	}
	return s, nil
}

// control runs between resolving and connecting, so a name cannot resolve to one address for the guard and to another
// for the socket.
func (d dialer) control(_, address string, _ syscall.RawConn) error {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	return check(d.guard, host)
}

// sockets is all that a pool has open or is opening. net/http can close only the idle ones.
type sockets struct {
	mu     sync.Mutex
	ends   map[*socket]func() error
	closed bool
}

// keep notes how to end s. It reports false if the set is closed.
func (set *sockets) keep(s *socket, end func() error) bool {
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.closed {
		return false
	}
	if set.ends == nil {
		set.ends = map[*socket]func() error{}
	}
	set.ends[s] = end
	return true
}

func (set *sockets) forget(s *socket) {
	set.mu.Lock()
	defer set.mu.Unlock()
	delete(set.ends, s)
}

func (set *sockets) close() {
	set.mu.Lock()
	ends := set.ends
	set.ends, set.closed = nil, true
	set.mu.Unlock()
	for _, end := range ends {
		_ = end()
	}
}

type socket struct {
	net.Conn
	set    *sockets
	settle func() // gives up the lane
}

func (s *socket) leave() {
	s.settle()
	s.set.forget(s)
}

func (s *socket) Close() error {
	s.leave()
	return s.Conn.Close()
}

// ReadFrom keeps the kernel's shortcut for uploading a file.
func (s *socket) ReadFrom(r io.Reader) (int64, error) { return io.Copy(s.Conn, r) }
