package task

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/httptask/httptask/expr"
)

// Memory is what a [Job] carries from one step to the next. Its JSON is part of a stored format, polling.State.
type Memory struct {
	// Accepted is true once the first request was.
	Accepted bool `json:"accepted,omitempty"`
	// Origin is where the first request went.
	Origin   string   `json:"origin,omitempty"`
	Attempts int      `json:"attempts,omitempty"`
	Stripped []string `json:"stripped,omitempty"`
	// Saved holds the variables of [Output.SaveRequest].
	Saved map[string]json.RawMessage `json:"saved,omitempty"`
	// Kept holds what later requests and expressions read.
	Kept expr.Snapshot `json:"kept,omitzero"`
}

// Memory gives what the next step needs.
func (j *Job) Memory() Memory {
	j.memory.Attempts, j.memory.Stripped = j.run.result.Attempts, j.run.result.Stripped
	return j.memory
}

// remember fixes what later steps will read. From here on this step reads it too, so that all steps see the same.
func (j *Job) remember() {
	r, plan := j.run, j.run.task.job
	kept := r.scope.Keep(plan.kept, plan.live)
	r.scope.Kept, j.memory.Kept = kept, *kept
	if r.client != nil {
		j.memory.Kept.Values = j.swapSecrets(kept.Values, false)
	}
	for name, value := range r.result.Variables {
		if j.memory.Saved == nil {
			j.memory.Saved = map[string]json.RawMessage{}
		}
		j.memory.Saved[name], _ = json.Marshal(value) // they are plain values
	}
}

func (j *Job) recall(memory *Memory) {
	r, kept := j.run, memory.Kept
	j.memory, kept.Live, r.scope.Kept = *memory, r.task.job.live, &kept
	r.result.Attempts, r.result.Stripped = memory.Attempts, slices.Clone(memory.Stripped)
	if memory.Accepted {
		r.result.Delivery = Answered
	}
	for name, text := range memory.Saved {
		value, _ := expr.Plain(text)
		r.store(name, value)
	}
}

// dropResponse takes back the variables of a response that has not decided the task after all.
func (j *Job) dropResponse() {
	output := j.run.task.output
	delete(j.run.result.Variables, output.variable)
	for _, e := range slices.Concat(output.extract, output.always) {
		delete(j.run.result.Variables, e.name)
	}
}

// A first response may echo a ${secret.name}, in its Location for one. What is kept has a token in its place.
const secretToken = "\ue000secret"

// restoreSecrets puts the secrets back into what was kept.
func (j *Job) restoreSecrets() (err *Error) {
	r := j.run
	if !slices.ContainsFunc(slices.Collect(maps.Values(j.memory.Kept.Values)), func(text json.RawMessage) bool {
		return bytes.Contains(text, []byte(secretToken))
	}) {
		return nil
	}
	if r.client, err = r.executor.client(r.scope.Context, r.task.spec.Connection); err == nil {
		r.scope.Kept.Values = j.swapSecrets(j.memory.Kept.Values, true)
	}
	return err
}

// swapSecrets gives values with tokens in place of the named secrets in their strings, or the other way round.
func (j *Job) swapSecrets(values map[string]json.RawMessage, restore bool) map[string]json.RawMessage {
	var pairs []string
	for _, name := range j.run.secretNames() {
		secret, _ := j.run.Secret(name)
		for i, form := range expr.Spellings(secret) {
			token := secretToken + string(rune('0'+i)) + expr.Spellings(name)[0] + "\ue000"
			if restore {
				pairs = append(pairs, token, form)
			} else if len(secret) >= 4 { // a shorter one would turn up everywhere
				pairs = append(pairs, form, token)
			}
		}
	}
	if pairs == nil {
		return values
	}
	replacer, swapped := strings.NewReplacer(pairs...), make(map[string]json.RawMessage, len(values))
	for place, text := range values {
		if swapped[place] = json.RawMessage(replacer.Replace(string(text))); !json.Valid(swapped[place]) {
			swapped[place] = text
		}
	}
	return swapped
}
