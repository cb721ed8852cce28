package flowable

import (
	"net/http"

	"github.com/httptask/httptask/dialect/internal/spell"
	"github.com/httptask/httptask/status"
	"github.com/httptask/httptask/task"
)

// applyRules adds what Flowable does and Collibra does not.
func applyRules(spec *task.Spec) {
	lowest := http.StatusBadRequest
	if spec.DisallowRedirects {
		lowest = http.StatusMultipleChoices
	}
	spec.Status.Handle, spec.Status.Fail = from(lowest, spec.Status.Handle), from(lowest, spec.Status.Fail)
	spell.MoveAuthorization(&spec.Request)
}

// from leaves the statuses below lowest out of a set. A set that has none of those stays as it was typed.
func from(lowest int, set status.Set) status.Set {
	const firstStatus, lastStatus = 100, 999
	matcher, err := set.Parse()
	if set == "" || err != nil || spell.Statuses(firstStatus, lowest-1, matcher.Has) == "" {
		return set
	}
	return spell.Statuses(lowest, lastStatus, matcher.Has)
}
