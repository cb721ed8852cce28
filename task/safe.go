package task

import (
	"slices"

	"github.com/httptask/httptask/expr"
)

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

// ReadsAllVariables reports whether the task reads vars whole or by a computed name, so that it may need more than
// [Compiled.Variables].
func (c *Compiled) ReadsAllVariables() bool {
	return slices.ContainsFunc(c.reads, func(r *expr.Read) bool { return r.Root() == nameVars && r.Field() == "" })
}

// CredentialVariables lists the variables that each later step of a waiting task still needs from the engine. They
// make up credentials, so they are never kept in its State.
func (c *Compiled) CredentialVariables() []string {
	if c.job == nil {
		return nil
	}
	return variablesOf(c.job.live)
}

// variablesOf lists the variables that reads name, in order.
func variablesOf(reads []*expr.Read) (names []string) {
	for _, r := range reads {
		if r.Root() == nameVars && r.Field() != "" {
			names = append(names, r.Field())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
