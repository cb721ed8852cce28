package client

import (
	"context"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/httptask/httptask/connection"
)

// dialer opens the sockets of one route.
type dialer struct {
	sockets    *sockets
	guard      connection.Guard
	handshakes int // of TLS, before a socket is ready: one for the target, one for an https proxy
}

func (d dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	trip, timeout := tripOf(ctx), longestConnect
	if trip != nil && trip.connectTimeout > 0 {
		timeout = trip.connectTimeout
	}
	deadline := time.Now().Add(timeout)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &socket{set: d.sockets}
	if !d.sockets.keep(s, func() error { cancel(); return nil }) {
		return nil, errClosed
	}
	conn, err := (&net.Dialer{Deadline: deadline, Control: d.control}).DialContext(ctx, network, address)
	if err != nil {
		d.sockets.forget(s)
		return nil, err
	}
	s.Conn = conn
	if !d.sockets.keep(s, conn.Close) {
		conn.Close()
		return nil, errClosed
	}
	if trip != nil && d.handshakes > 0 {
		trip.limitHandshakes(conn, d.handshakes, deadline)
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
	set *sockets
}

func (s *socket) Close() error {
	s.set.forget(s)
	return s.Conn.Close()
}

// ReadFrom keeps the kernel's shortcut for uploading a file.
func (s *socket) ReadFrom(r io.Reader) (int64, error) { return io.Copy(s.Conn, r) }
