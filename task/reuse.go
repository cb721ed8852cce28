package task

import "sync"

// A finished run leaves its memory to the next. Fresh memory is a good part of what a small task costs, and a large
// body would cost the garbage collector as many bytes as it has.
var runs = sync.Pool{New: func() any { return new(run) }}

// reusable is room for what nearly every run needs once.
type reusable struct {
	first struct {
		message  slot[message]
		headers  slot[[8]header]
		exchange slot[exchange]
		reply    slot[reply]
	}
	address  [256]byte // the text of a URL
	buffer   []byte    // a body that is looked into and not stored
	borrower *reply    // the reply that has buffer
}

// slot is room for one value.
type slot[T any] struct {
	value T
	taken bool
}

// take gives the slot's value the first time, and a new one after that.
func (s *slot[T]) take() *T {
	if s.taken {
		return new(T)
	}
	s.taken = true
	return &s.value
}

// borrow gives the buffer to the first reply of a step, unless the task is sure to keep its body.
func (r *run) borrow(p *reply) []byte {
	if r.borrower != nil || r.task.pages != nil || r.task.output.variable != "" && !r.polling {
		return nil
	}
	r.borrower = p
	return r.buffer
}

// release ends a run. What expressions take from JSON and from text is a copy, so the result points into the buffer
// only if the reply is shared.
func (r *run) release() {
	buffer := r.buffer
	switch p := r.borrower; {
	case p == nil:
	case p.isShared:
		buffer = nil
	case cap(p.content) > cap(buffer) && cap(p.content) <= trustedLength:
		buffer = p.content
	}
	if len(r.executor.options.Listeners) > 0 {
		r = new(run) // a listener may have kept Event.Redact
	}
	*r = run{}
	r.buffer = buffer
	runs.Put(r)
}
