package task_test

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

// onLoopback gives a shop that the executor reaches through its own transport.
func onLoopback(t *testing.T, script ...tasktest.Reply) *shop {
	return &shop{API: tasktest.Listen(t, script...), t: t}
}

// keptAlive is a server that reuses connections and drops every request for /drop.
type keptAlive struct {
	*httptest.Server
	sockets, drops atomic.Int32
}

func newKeptAlive(t *testing.T) *keptAlive {
	s := new(keptAlive)
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/drop":
			s.drops.Add(1)
			panic(http.ErrAbortHandler)
		case "/moved":
			http.Redirect(w, r, "/", http.StatusFound)
		case "/busy":
			http.Error(w, "busy", http.StatusServiceUnavailable)
		case "/zipped":
			gzipped(200, "[1]")(w, r)
		}
	}))
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.sockets.Add(1)
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func TestTheTransportNeverResendsOnItsOwn(t *testing.T) {
	for _, text := range []string{
		`request: {method: POST, body: pay}`,
		`request: {method: POST, body: pay}, idempotencyKey: k, retry: {max: 0}`,
		`request: {method: POST, headers: {X-Idempotency-Key: k}}`,
		`request: {method: OPTIONS}`,
		`retry: {safe: false}`,
	} {
		server, s, spec := newKeptAlive(t), &shop{t: t}, file(t, text)
		completed(t, s.run(get(server.URL), nil))

		spec.Request.URL = server.URL + "/drop"
		res := s.run(spec, nil)

		failed(t, res, task.ErrSend)
		assert.Equal(t, task.Unknown, res.Delivery)
		assert.EqualValues(t, 1, server.drops.Load(), text)
	}
}

func TestFailuresAndRedirectsKeepTheConnection(t *testing.T) {
	const rounds = 20
	server, s, spec := newKeptAlive(t), &shop{t: t}, file(t, `retry: {statuses: 503, delay: 1ns}`)
	for range rounds {
		for _, path := range []string{"/busy", "/moved", "/zipped"} {
			spec.Request.URL = server.URL + path
			assert.Equal(t, task.Answered, s.run(spec, nil).Delivery)
		}
	}
	// On a busy machine net/http gives up the odd socket by itself.
	assert.Less(t, int(server.sockets.Load()), rounds/2)
}

func TestARefusedConnectionIsUnsent(t *testing.T) {
	s := onLoopback(t)
	s.Down()
	spec := send("POST", s.URL, "pay")
	spec.Retry.Delay = 1
	res := s.run(spec, nil)
	assert.Equal(t, []any{"failed send retryable", task.Unsent, 4}, []any{ending(res), res.Delivery, res.Attempts})
}

func TestAHandshakeThatFailsIsUnsent(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()

	for url, tt := range map[string]struct{ timeout, want string }{
		untrusted.URL:                       {"1m", "failed send retryable"},
		"https://" + silent.Addr().String(): {"20ms", "failed timeout retryable"},
	} {
		spec := file(t, `request: {method: POST}, retry: {max: 1, delay: 1ns}, connectTimeout: `+tt.timeout)
		spec.Request.URL = url
		res := (&shop{t: t}).run(spec, nil)
		assert.Equal(t, []any{tt.want, task.Unsent, 2}, []any{ending(res), res.Delivery, res.Attempts})
	}
}

func TestTheGuardRefusesAnAddressWhenItIsDialled(t *testing.T) {
	s := onLoopback(t)
	s.options.Guard = connection.Guard{DenyLoopback: true}
	res := s.run(get(s.URL), nil)
	assert.Equal(t, []any{"failed blocked", task.Unsent, 1}, []any{ending(res), res.Delivery, res.Attempts})
}

func TestHugeHeadersAreRefused(t *testing.T) {
	s := onLoopback(t, ok.Header("X-Pad", strings.Repeat("x", 2<<20)))
	assert.Less(t, len(failed(t, s.run(send("POST", s.URL, nil), nil), task.ErrSend).Message), 300)
}

func TestConcurrentTasksShareATaskATokenAndTheirVariables(t *testing.T) {
	s := onLoopback(t, tasktest.Func(func(r tasktest.Request) tasktest.Reply { return tasktest.JSON(200, r.Body) }))
	auth := s.OAuth2(tasktest.OAuth2Options{})
	s.connect(connection.Connection{
		Host: connection.Value(s.URL), Auth: connection.OAuth2(connection.Value(auth.TokenURL), "test-client", "test-secret"),
	})
	const text = `connection: shop, defaults: {base: [0]}, enlist: true, idempotencyKey: "${n}", connectTimeout: 1m,
		request: {method: POST, url: /, headers: {Link: [a, b], X-N: "${n}"}, body: {n: "${n}", l: "${sort(list)}"}},
		result: {saveRequest: true, extract: {got: "concat(base, [response.body.n], response.body.l)"}}`
	spec, list, exec := file(t, text), []any{2, 1}, s.executor()
	transaction := http.Header{"Link": append(make([]string, 0, 8), "<tx>")}

	var tasks sync.WaitGroup
	for n := range 64 {
		tasks.Go(func() {
			res, err := exec.Run(t.Context(), spec, task.Input{Vars: vars{"n": n, "list": list}, Transaction: transaction})
			assert.NoError(t, err)
			assert.Equal(t, []any{0, n, 1, 2}, res.Variables["got"])
		})
	}
	tasks.Wait()

	assert.Equal(t, 1, auth.Fetches())
	assert.Equal(t, file(t, text), spec)
	assert.Equal(t, []any{2, 1}, list)
	assert.Equal(t, http.Header{"Link": {"<tx>"}}, transaction)
}
