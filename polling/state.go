package polling

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/httptask/httptask/task"
)

// stateVersion is the version of the format that is written. Every later release reads every earlier version.
const stateVersion = 1

// ErrBadState is the cause of the error for a State that is damaged, or belongs to another task or execution.
var ErrBadState = errors.New("the State cannot be resumed")

// state is the JSON of [Step.State].
type state struct {
	Version   int       `json:"version"`
	Task      string    `json:"task"`
	Execution string    `json:"execution,omitempty"`
	StepKey   string    `json:"stepKey,omitempty"`
	Deadline  time.Time `json:"deadline"`
	// Next is the time of the next poll, or the deadline.
	Next   time.Time   `json:"next"`
	Polls  int         `json:"polls,omitempty"`
	Errors int         `json:"errors,omitempty"` // in a row
	Wait   string      `json:"wait,omitempty"`
	Job    task.Memory `json:"job"`
}

func newState(t *task.Compiled, in task.Input) *state {
	return &state{Version: stateVersion, Task: t.Spec().ID, Execution: in.ExecutionID, StepKey: in.StepKey}
}

func (s *state) encode() json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // a kept value must come back byte for byte
	_ = encoder.Encode(s)        // it holds only valid JSON, and times within a Duration of now
	return bytes.TrimSpace(text.Bytes())
}

// open reads a State, and checks that it is this task's.
func (p *Poller) open(saved json.RawMessage, t *task.Compiled, in task.Input) (*state, error) {
	var s state
	err := json.Unmarshal(saved, &s)
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	spec := t.Spec()
	var why string
	switch {
	case s.Version > stateVersion:
		why = fmt.Sprintf("it has version %d, and this release reads up to %d", s.Version, stateVersion)
	case err != nil || s.Version < 1 || s.Task == "" || s.Deadline.IsZero() || s.Next.IsZero() || s.Polls < 0 ||
		s.Errors < 0 || !s.Job.Accepted && s.Wait == "":
		why = "it is damaged, or is not a State"
	case s.Task != spec.ID:
		why = fmt.Sprintf("it belongs to the task %.140q, not %q", s.Task, spec.ID)
	case differ(s.Execution, in.ExecutionID) || differ(s.StepKey, in.StepKey):
		why = fmt.Sprintf("it belongs to the execution %.140q at the step key %.140q", s.Execution, s.StepKey)
	case !t.Waits() || s.Wait == "" && spec.Poll == nil:
		why = "the task no longer polls or waits as it did"
	case s.Wait != "" && p.callbacks == nil:
		return nil, errNoCallbacks
	default:
		return &s, nil
	}
	return nil, fmt.Errorf("%w: %s", ErrBadState, why)
}
