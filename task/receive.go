package task

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/status"
)

// reply is a response that has been read.
type reply struct {
	expr.Response
	request   *message
	wire      watchedReader
	content   []byte // as it came, less its Content-Encoding
	err       *Error // why the body is missing, or is not what it says
	refusal   string // why it was not followed, if it is a redirect
	retryable bool   // if its status fails the task

	isShared bool           // a variable may point into content
	streamed bool           // the body went to Input.Output, wholly or in part
	download map[string]any // what was written there
}

var (
	errOverCap       = errors.New("over the cap")
	bodilessStatuses = []int{http.StatusSwitchingProtocols, http.StatusNoContent, http.StatusNotModified}
)

func (r *run) responseCap() Size { return cmp.Or(r.task.spec.MaxResponseSize, defaultMaxResponseSize) }

// receive reads a response to its end, or as far as the cap, and closes it.
func (x *exchange) receive(ctx context.Context, m *message, resp *http.Response) *reply {
	defer resp.Body.Close()
	_, reason, _ := strings.Cut(resp.Status, " ")
	p := x.first.reply.take()
	*p = reply{request: m, retryable: x.isRetryable(resp.StatusCode), Response: expr.Response{
		Status: resp.StatusCode, Reason: reason, Protocol: resp.Proto, Header: resp.Header,
		URL: m.url, SecretParam: x.client.KeyParam(),
	}}
	// The body of a 101 is the bare socket, which no timeout would end.
	if m.method == http.MethodHead || slices.Contains(bodilessStatuses, resp.StatusCode) {
		return p
	}

	p.wire.Reader = resp.Body
	body, length, err := decompress(&p.wire, resp)
	if err == nil && x.streams(resp.StatusCode) {
		p.streamed = true
		err = x.download(p, body, x.task.spec.MaxResponseSize)
	} else if err == nil {
		p.content, err = readAll(body, length, x.limit, x.borrow(p))
	}
	if err != nil {
		p.content, p.err = nil, x.readFailure(ctx, p, err)
	}
	return p
}

// readFailure words an error that kept a body from being read.
func (x *exchange) readFailure(ctx context.Context, p *reply, err error) *Error {
	switch failed, isOurs := errors.AsType[*Error](err); {
	case isOurs:
		return failed
	case errors.Is(err, errOverCap):
		return x.tooLarge()
	case p.wire.err != nil:
		return x.failure(p.request, cmp.Or(ctx.Err(), p.wire.err))
	}
	return failuref(ErrFormat, "", "the response cannot be decompressed as its Content-Encoding says: %v", err)
}

func (r *run) tooLarge() *Error {
	return failuref(ErrTooLarge, "maxResponseSize", "the response is over %v; raise the cap, or ask for less",
		r.responseCap())
}

// watchedReader tells an error of the transport from one of a decompressor above it.
type watchedReader struct {
	io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != io.EOF {
		w.err = err
	}
	return n, err
}

// decompress undoes the Content-Encoding. length is that of the result, or -1.
func decompress(wire io.Reader, resp *http.Response) (body io.Reader, length int64, err error) {
	body, length = wire, resp.ContentLength
	if resp.Header["Content-Encoding"] == nil {
		return body, length, nil
	}
	buffered := bufio.NewReader(wire)
	if _, err := buffered.Peek(1); err != nil {
		return wire, 0, ignoreEOF(err)
	}
	body = buffered
	codings := strings.Split(strings.ToLower(strings.Join(resp.Header["Content-Encoding"], ",")), ",")
	if len(codings) > 2 {
		return nil, 0, errors.New("there are more than 2 codings")
	}
	for i := len(codings) - 1; i >= 0 && err == nil; i-- {
		switch coding := strings.TrimSpace(codings[i]); coding {
		case "gzip", "x-gzip":
			body, err = gzip.NewReader(body)
			length = -1
		case "deflate":
			body, err = zlib.NewReader(body)
			length = -1
		case "br", "zstd", "compress":
			err = fmt.Errorf("%s is not supported; take it out of Accept-Encoding", coding)
		}
	}
	return body, length, err
}

func ignoreEOF(err error) error {
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a connection that broke, not the end of a body.
		return nil
	}
	return err
}

const (
	trustedLength = 16 << 20 // the most that is allocated on the word of a Content-Length
	firstRead     = 1023     // what is allocated without one
)

// readAll reads to the end of the body whatever its length says, since middleware may have replaced it. It uses
// buffer if that is large enough.
func readAll(body io.Reader, length int64, limit Size, buffer []byte) ([]byte, error) {
	if length > int64(limit) {
		return nil, errOverCap
	}
	if length < 0 {
		length = firstRead
	}
	content := buffer[:0]
	if size := min(length, trustedLength) + 1; int64(cap(content)) < size { // the spare byte is room to see the end
		content = make([]byte, 0, size)
	}
	for {
		n, err := body.Read(content[len(content):cap(content)])
		switch content = content[:len(content)+n]; {
		case Size(len(content)) > limit:
			return nil, errOverCap
		case err != nil:
			return content, ignoreEOF(err)
		case len(content) == cap(content):
			more := min(Size(max(len(content), firstRead)), limit-Size(len(content)))
			content = append(make([]byte, 0, len(content)+int(more)+1), content...)
		}
	}
}

// capped reads one byte past limit, so that a body at the limit can be told from one over it.
func capped(body io.Reader, limit Size) io.Reader {
	return io.LimitReader(body, min(int64(limit), math.MaxInt64-1)+1)
}

// streams reports whether a response is known by its status alone to be the one that goes to Input.Output.
func (x *exchange) streams(code int) bool {
	t := x.task
	return x.in.Output != nil && !t.readsBody && t.pages == nil && (t.job == nil || x.finalPoll(code)) &&
		t.rules.Judge(code) == status.Complete && !x.retry.statuses.Has(code)
}

// download copies a body to Input.Output. A limit of 0 is none.
func (r *run) download(p *reply, body io.Reader, limit Size) error {
	limit = cmp.Or(limit, math.MaxInt64)
	hash, source := sha256.New(), &watchedReader{Reader: capped(body, limit)}
	size, err := io.Copy(io.MultiWriter(r.in.Output, hash), source)
	switch {
	case err != nil && source.err == nil:
		return failure(ErrResult, "", fmt.Errorf("the response cannot be written: %w", err))
	case err != nil:
		return err
	case size > int64(limit):
		return errOverCap
	}
	p.download = map[string]any{
		"size": int(size), "type": p.Header.Get(contentTypeHeader), "sha256": hex.EncodeToString(hash.Sum(nil)),
	}
	return nil
}
