package task

// SafeToRepeat reports whether running the task again can do no harm, whatever became of an earlier run. An engine
// asks this when a worker has vanished with the task in its hands.
func (c *Compiled) SafeToRepeat() bool {
	if c.request == nil {
		return true
	}
	// Which headers there are is known before they are rendered, and an empty key is never sent.
	m := message{method: c.request.method}
	if c.spec.IdempotencyKey != "" || c.request.header(idempotencyKeyHeader) != nil {
		m.headers = m.headers.with(idempotencyKeyHeader, "")
	}
	return c.retry.isSafe(&m)
}
