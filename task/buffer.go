package task

import "sync"

// A body that is only looked into, and not stored, is read into memory that the next task uses again. That spares the
// garbage collector as many bytes as the responses have.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// borrow gives a buffer for the first reply of a step, and nil for any other.
func (r *run) borrow(p *reply) []byte {
	if r.borrower != nil || r.task.pages != nil || r.task.output.variable != "" && !r.polling {
		return nil
	}
	r.borrower, r.buffer = p, buffers.Get().(*[]byte)
	return *r.buffer
}

// giveBack ends the loan, unless the result may point into the body. What expressions take from JSON and from text is
// a copy.
func (r *run) giveBack() {
	if p := r.borrower; p != nil && !p.isShared {
		if cap(p.content) > cap(*r.buffer) && cap(p.content) <= trustedLength {
			*r.buffer = p.content
		}
		buffers.Put(r.buffer)
	}
}
