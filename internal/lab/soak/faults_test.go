package soak_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/httptask/httptask/task"
)

// fault is one way for the server to answer, and the kind with which a task must then end.
type fault struct {
	name    string
	percent int
	kind    task.Kind // "" if the task completes
	serve   http.HandlerFunc
}

const jsonHead = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close\r\n"

var faults = []fault{
	{"fine", 61, "", answer(200)},
	{"conflict", 10, task.ErrStatus, answer(409)},
	{"false", 5, task.ErrCondition, text(`{"id": -1}`)},
	{"other-shape", 4, task.ErrResult, text(`{}`)},
	{"not-json", 4, task.ErrFormat, text(`<html>`)},
	{"slow-but-whole", 1, "", inPieces},
	{"reset", 2, task.ErrSend, reset},
	{"not-http", 1, task.ErrSend, onWire("220 mail.test ready\r\n\r\n", waitForClient)},
	{"stall", 1, task.ErrTimeout, onWire("", waitForClient)},
	{"stall-in-body", 1, task.ErrTimeout, onWire(jsonHead+"Content-Length: 9\r\n\r\n{", waitForClient)},
	{"trickle-headers", 1, task.ErrTimeout, onWire(jsonHead+"X-Slow: ", trickle)},
	{"trickle-body", 1, task.ErrTimeout, onWire(jsonHead+"\r\n", trickle)},
	{"length-too-high", 1, task.ErrSend, onWire(jsonHead+"Content-Length: 99\r\n\r\n{}", hangUp)},
	{"length-too-low", 1, task.ErrFormat, onWire(jsonHead+"Content-Length: 1\r\n\r\n{}", waitForClient)},
	{"length-absurd", 1, task.ErrTooLarge, onWire(jsonHead+"Content-Length: 999999999999\r\n\r\n", waitForClient)},
	{"bad-chunk", 1, task.ErrSend, onWire(jsonHead+"Transfer-Encoding: chunked\r\n\r\nzz\r\n", waitForClient)},
	{"gzip-bomb", 1, task.ErrTooLarge, onWire(jsonHead+"Content-Encoding: gzip\r\n\r\n"+bomb(16<<20), waitForClient)},
	{"huge-headers", 1, task.ErrSend, onWire(jsonHead+"X-Pad: "+strings.Repeat("x", 1100<<10), waitForClient)},
	{"redirect-loop", 2, task.ErrStatus, redirectToSelf},
}

func answer(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"id": %s}`, r.URL.RawQuery)
	}
}

func text(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, body)
	}
}

func inPieces(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	for _, piece := range []string{`{"i`, `d": `, r.URL.RawQuery, `}`} {
		fmt.Fprint(w, piece)
		_ = http.NewResponseController(w).Flush()
	}
}

func redirectToSelf(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Location", r.RequestURI)
	w.WriteHeader(http.StatusTemporaryRedirect)
}

var reset = onWire("", func(conn net.Conn) { _ = conn.(*countedConn).SetLinger(0) })

// onWire writes bytes that no handler could, does the rest, and closes the connection.
func onWire(start string, rest func(net.Conn)) http.HandlerFunc {
	data := []byte(start)
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer conn.Close()
		_, _ = conn.Write(data)
		rest(conn)
	}
}

func hangUp(net.Conn) {}

// waitForClient leaves the closing to the client, so that a socket which it forgets stays open and is counted.
func waitForClient(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

func trickle(conn net.Conn) {
	for {
		if _, err := io.WriteString(conn, " "); err != nil {
			return
		}
		time.Sleep(shortTimeout / 3)
	}
}

func bomb(size int) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(make([]byte, size))
	_ = w.Close()
	return out.String()
}
