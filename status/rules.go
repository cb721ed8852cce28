package status

import (
	"errors"
	"fmt"
)

// Rules say which statuses lead to which outcome. Handle is checked first. Among the others the narrowest match wins;
// on a tie Fail, then Wait, then Complete. A status in no set fails.
type Rules struct {
	// Complete ends the task well. Default: "2XX".
	Complete Set `json:"complete,omitempty"`
	// Handle raises the business error HTTP<status>, which a process can catch.
	Handle Set `json:"handle,omitempty"`
	// Fail carves failures out of a wider Complete or Wait.
	Fail Set `json:"fail,omitempty"`
	// Wait means that the work was accepted and ends later.
	Wait Set `json:"wait,omitempty"`
}

// Verdict is what the rules make of one status.
type Verdict string

// The verdicts, each named as its set is in a task file.
const (
	Complete Verdict = "complete"
	Handle   Verdict = "handle"
	Fail     Verdict = "fail"
	Wait     Verdict = "wait"
)

// Table is compiled [Rules]. It is safe for concurrent use.
type Table struct {
	complete, handle, fail, wait Matcher
}

// Compile parses the four sets. Its error joins one [*SetError] for each set that is wrong.
func (r Rules) Compile() (Table, error) {
	var problems []error
	parse := func(verdict Verdict, set Set) Matcher {
		m, err := set.Parse()
		if err != nil {
			problems = append(problems, &SetError{Verdict: verdict, Err: err})
		}
		return m
	}
	t := Table{parse(Complete, r.Complete), parse(Handle, r.Handle), parse(Fail, r.Fail), parse(Wait, r.Wait)}
	if t.complete.spans == nil {
		t.complete.spans = []span{{200, 299}}
	}
	return t, errors.Join(problems...)
}

// Judge gives the verdict on a status.
func (t Table) Judge(code int) Verdict {
	complete, fail, wait := t.complete.width(code), t.fail.width(code), t.wait.width(code)
	switch {
	case t.handle.Has(code):
		return Handle
	case fail <= min(wait, complete):
		return Fail
	case wait <= complete:
		return Wait
	default:
		return Complete
	}
}

// Names reports whether any of the sets names code; see [Matcher.Names].
func (t Table) Names(code int) bool {
	return t.complete.Names(code) || t.handle.Names(code) || t.fail.Names(code) || t.wait.Names(code)
}

// SetError says which set of the [Rules] is wrong.
type SetError struct {
	Verdict Verdict
	Err     error
}

func (e *SetError) Error() string { return fmt.Sprintf("%s: %v", e.Verdict, e.Err) }

func (e *SetError) Unwrap() error { return e.Err }
