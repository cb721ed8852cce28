package pace

import (
	"runtime"
	"sync/atomic"
	"time"
)

// rushGap is the longest time between two requests of a rush.
const rushGap = time.Millisecond

// Rush has requests that come thick and fast take each stage together. The zero value is ready, and is safe for
// concurrent use.
//
// Go's scheduler runs the goroutine that was woken last. So one task reads its reply, stores it, and renders and writes
// the next request before another gets a turn, by when that code has gone cold. If each steps aside once, the others
// run the same code straight after it, which saves a sixth of a small task's CPU.
//
// Outside a rush there is nobody to share with, and stepping aside would only mean a wait behind the engine's own work.
type Rush struct {
	last atomic.Int64 // when a request last came, in Unix nanoseconds
}

// Join is called before each request. In a rush it lets other goroutines run first, and reports true.
func (r *Rush) Join() bool {
	now := time.Now().UnixNano()
	if now-r.last.Swap(now) > int64(rushGap) {
		return false
	}
	runtime.Gosched()
	return true
}
