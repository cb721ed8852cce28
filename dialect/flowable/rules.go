package flowable

import (
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/httptask/httptask/dialect/internal/activity"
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

	const authorization = "Authorization"
	r := &spec.Request
	r.Authorization = strings.Join(activity.HeaderValues(*r, authorization), ", ")
	for _, headers := range []*task.Headers{&r.Headers, &r.SecretHeaders} {
		maps.DeleteFunc(*headers, func(name string, _ any) bool { return strings.EqualFold(name, authorization) })
		if len(*headers) == 0 {
			*headers = nil
		}
	}
}

// from leaves the statuses below lowest out of a set. A set that has none of those stays as it was typed.
func from(lowest int, set status.Set) status.Set {
	const firstStatus, lastStatus = 100, 999
	matcher, err := set.Parse()
	if set == "" || err != nil {
		return set
	}
	var spans []string
	cut := false
	for low := firstStatus; low <= lastStatus; low++ {
		switch {
		case !matcher.Has(low):
		case low < lowest:
			cut = true
		default:
			high := low
			for matcher.Has(high + 1) {
				high++
			}
			span := strconv.Itoa(low)
			if high > low {
				span += "-" + strconv.Itoa(high)
			}
			spans, low = append(spans, span), high
		}
	}
	if !cut {
		return set
	}
	return status.Set(strings.Join(spans, ", "))
}
