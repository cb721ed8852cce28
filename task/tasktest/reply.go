package tasktest

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"
)

// Reply is one step of a script. Any handler func is one. Its methods give a changed copy.
type Reply func(http.ResponseWriter, *http.Request)

// Status replies with no body.
func Status(status int) Reply {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

// Text replies with plain text. For another type, add a Content-Type with [Reply.Header].
func Text(status int, body string) Reply { return content(status, "text/plain; charset=utf-8", body) }

// JSON replies with JSON. A string or a []byte is sent as it is, valid or not. Any other value is marshalled, and JSON
// panics if that fails.
func JSON(status int, body any) Reply { return content(status, "application/json", jsonText(body)) }

func jsonText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case []byte:
		return string(value)
	}
	return string(must(json.Marshal(value)))
}

func content(status int, contentType, body string) Reply {
	return func(w http.ResponseWriter, _ *http.Request) {
		if _, chosen := w.Header()["Content-Type"]; !chosen {
			w.Header().Set("Content-Type", contentType)
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body) // A client that has left is no fault of the script.
	}
}

// Func chooses the reply from the request. It runs on the server's goroutines, perhaps on several at once.
func Func(choose func(Request) Reply) Reply {
	return func(w http.ResponseWriter, r *http.Request) {
		request, _ := receive(r) // The body is in memory by now.
		request.source = r
		choose(request)(w, r)
	}
}

// Drop takes the whole request, then closes the connection with no answer.
func Drop() Reply {
	return func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
}

// Stall takes the whole request, then sends nothing until the client gives up.
func Stall() Reply {
	return func(w http.ResponseWriter, r *http.Request) {
		<-r.Context().Done()
		Drop()(w, r)
	}
}

// Header adds a header. Repeat a name to send several values.
func (reply Reply) Header(name, value string) Reply {
	return func(w http.ResponseWriter, r *http.Request) {
		// The last call in a chain runs first, so its value goes behind those still to come.
		key := http.CanonicalHeaderKey(name)
		w.Header()[key] = append([]string{value}, w.Header()[key]...)
		reply(w, r)
	}
}

// After waits before the reply starts.
func (reply Reply) After(delay time.Duration) Reply {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(delay):
			reply(w, r)
		case <-r.Context().Done():
			Drop()(w, r)
		}
	}
}

// StallMidBody sends the headers and half of the body, then nothing until the client gives up.
func (reply Reply) StallMidBody() Reply { return reply.halfThen(Stall()) }

// DropMidBody sends the headers and half of the body, then closes the connection.
func (reply Reply) DropMidBody() Reply { return reply.halfThen(Drop()) }

func (reply Reply) halfThen(end Reply) Reply {
	return func(w http.ResponseWriter, r *http.Request) {
		whole := httptest.NewRecorder()
		maps.Copy(whole.Header(), w.Header())
		reply(whole, r)
		body := whole.Body.Bytes()
		maps.Copy(w.Header(), whole.Header())
		// Even an empty body must look unfinished.
		w.Header().Set("Content-Length", strconv.Itoa(max(len(body), 1)))
		w.WriteHeader(whole.Code)
		_, _ = w.Write(body[:len(body)/2])
		_ = http.NewResponseController(w).Flush()
		end(w, r)
	}
}
