package delivery_test

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The faults, of which each request names one.
const (
	none       = "none"
	dropEarly  = "drop-early" // before the body is read
	dropLate   = "drop-late"
	killSocket = "kill-socket" // on HTTP/2 this takes other requests with it
	stall      = "stall"
	goAway     = "go-away"  // answer, and announce that the connection ends
	goStale    = "go-stale" // answer, and end the connection unannounced
)

// bank counts the arrivals of each payment.
type bank struct {
	*httptest.Server
	arrivals [payments]atomic.Int32
	sockets  atomic.Int32
}

type socketKey struct{}

// newBank serves HTTP/2 if it has a certificate, and else HTTP/1.1.
func newBank(t *testing.T, cert *tls.Certificate) *bank {
	b := new(bank)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /{id}/{fault}", b.pay)
	b.Server = &httptest.Server{Listener: newUnsteadyListener(t), EnableHTTP2: true, Config: &http.Server{
		Handler:  routes,
		ErrorLog: log.New(io.Discard, "", 0),
		ConnContext: func(ctx context.Context, socket net.Conn) context.Context {
			b.sockets.Add(1)
			if secure, ok := socket.(*tls.Conn); ok {
				socket = secure.NetConn()
			}
			return context.WithValue(ctx, socketKey{}, socket)
		},
	}}
	if cert == nil {
		b.Start()
	} else {
		b.TLS = &tls.Config{Certificates: []tls.Certificate{*cert}}
		b.StartTLS()
	}
	t.Cleanup(b.Close)
	return b
}

func (b *bank) pay(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	b.arrivals[id].Add(1)
	fault, socket := r.PathValue("fault"), r.Context().Value(socketKey{}).(net.Conn)
	if fault != dropEarly {
		_, _ = io.Copy(io.Discard, r.Body)
	}
	switch fault {
	case dropEarly, dropLate:
		panic(http.ErrAbortHandler)
	case killSocket:
		socket.Close()
	case stall:
		<-r.Context().Done()
	case goAway:
		w.Header().Set("Connection", "close")
	case goStale:
		time.AfterFunc(200*time.Microsecond, func() { socket.Close() })
	}
}

// unsteadyListener now and then closes its port for a moment, so that connections are refused.
type unsteadyListener struct {
	address net.Addr
	random  *rand.Rand

	mu     sync.Mutex
	socket net.Listener
	closed bool
}

func newUnsteadyListener(t *testing.T) net.Listener {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	// A live connection keeps the system from giving the port to someone else while it is closed.
	near, err := net.Dial("tcp", socket.Addr().String())
	require.NoError(t, err)
	far, err := socket.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { near.Close(); far.Close() })
	return &unsteadyListener{address: socket.Addr(), random: rand.New(rand.NewPCG(*seed, 1)), socket: socket}
}

func (l *unsteadyListener) Addr() net.Addr { return l.address }

func (l *unsteadyListener) Accept() (net.Conn, error) {
	if l.random.IntN(10) == 0 {
		if err := l.blink(); err != nil {
			return nil, err
		}
	}
	return l.socket.Accept()
}

func (l *unsteadyListener) blink() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return net.ErrClosed
	}
	l.socket.Close()
	time.Sleep(5 * time.Millisecond)
	socket, err := net.Listen("tcp", l.address.String())
	if err == nil {
		l.socket = socket
	}
	return err
}

func (l *unsteadyListener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	return l.socket.Close()
}
