package spell

import (
	"strconv"
	"strings"

	"github.com/httptask/httptask/status"
)

// Statuses gives the set of the statuses from first to last for which has is true.
func Statuses(first, last int, has func(code int) bool) status.Set {
	var spans []string
	for code := first; code <= last; code++ {
		if !has(code) {
			continue
		}
		low := code
		for code < last && has(code+1) {
			code++
		}
		span := strconv.Itoa(low)
		if code > low {
			span += "-" + strconv.Itoa(code)
		}
		spans = append(spans, span)
	}
	return status.Set(strings.Join(spans, ", "))
}
