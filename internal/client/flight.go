package client

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// flightTimeout bounds fetching a token or reading a connection's secrets.
	flightTimeout = 30 * time.Second
	// patience is how long a flight may hold up callers who have an older value that is still good.
	patience = time.Second
	// outagePause is how long that older value is then used before the next try.
	outagePause = 5 * time.Second
)

var errClosed = &Error{Kind: Connection, Err: errors.New("the executor is closed")}

// crew runs a pool's background work. The work gets no caller's context, which would bring along that caller's
// deadline and its httptrace.
type crew struct {
	ctx     context.Context
	cancel  context.CancelFunc
	mu      sync.Mutex
	running sync.WaitGroup
}

func newCrew() *crew {
	c := new(crew)
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

func (c *crew) stop() {
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	c.running.Wait()
}

// flight is one piece of work that any number of callers wait for, each free to leave.
type flight[T any] struct {
	started time.Time
	done    chan struct{}
	value   T
	err     error
}

// launch starts work. If it panics, as an engine's own code may, its waiters get an error of the given kind.
func launch[T any](c *crew, kind Kind, work func(context.Context) (T, error)) *flight[T] {
	f := &flight[T]{started: time.Now(), done: make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		f.err = errClosed
		close(f.done)
		return f
	}
	c.running.Go(func() {
		ctx, cancel := context.WithTimeout(c.ctx, flightTimeout)
		defer cancel()
		defer close(f.done)
		defer func() {
			if r := recover(); r != nil {
				f.err = &Error{Kind: kind, Err: fmt.Errorf("a secret source or a middleware panicked with a %T", r)}
			}
		}()
		f.value, f.err = work(ctx)
	})
	return f
}

// flying reports whether f, which may be nil, is under way.
func (f *flight[T]) flying() bool {
	if f == nil {
		return false
	}
	select {
	case <-f.done:
		return false
	default:
		return true
	}
}

// wait gives the flight's result, or the error of ctx. A caller with a fallback gets that if the flight is slow.
func (f *flight[T]) wait(ctx context.Context, fallback *T) (value T, err error) {
	var tired <-chan time.Time
	if fallback != nil {
		tired = time.After(patience - time.Since(f.started))
	}
	select {
	case <-f.done:
		return f.value, f.err
	case <-tired:
		return *fallback, nil
	case <-ctx.Done():
		return value, ctx.Err()
	}
}
