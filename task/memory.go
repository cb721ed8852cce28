package task

import (
	"encoding/json"
	"errors"
	"slices"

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
	// Saved holds the variables of [Output.SaveRequest], as the text of a JSON object.
	Saved string `json:"saved,omitempty"`
	// Kept holds what later requests and expressions read.
	Kept expr.Snapshot `json:"kept,omitzero"`
}

// Check fails if the memory is damaged, or if task has been edited to read a value that it does not hold.
func (m *Memory) Check(task *Compiled) error {
	for _, text := range m.Kept.Values {
		if !json.Valid([]byte(withoutReferences(text))) {
			return errors.New("one of its values is damaged")
		}
	}
	kept := m.Kept
	kept.Live = task.job.live
	return kept.Check(task.job.kept)
}

// Memory gives what the next step needs.
func (j *Job) Memory() Memory {
	j.memory.Attempts, j.memory.Stripped = j.run.result.Attempts, j.run.result.Stripped
	return j.memory
}

// remember fixes what later steps will read. From here on this step reads it too, so that all steps see the same.
func (j *Job) remember() {
	r, plan := j.run, j.run.task.job
	r.scope.Kept = r.scope.Keep(plan.kept, plan.live)
	j.memory.Kept = j.withoutSecrets(r.scope.Kept)
	if r.result.Variables != nil {
		saved, _ := json.Marshal(r.result.Variables) // they are plain values
		j.memory.Saved = string(saved)
	}
}

func (j *Job) recall(memory *Memory) {
	r, kept := j.run, memory.Kept
	j.memory, kept.Live, r.scope.Kept = *memory, r.task.job.live, &kept
	r.result.Attempts, r.result.Stripped = memory.Attempts, slices.Clone(memory.Stripped)
	if memory.Accepted {
		r.result.Delivery = Answered
	}
	if memory.Saved != "" {
		saved, _ := expr.Plain(json.RawMessage(memory.Saved))
		r.result.Variables, _ = saved.(map[string]any)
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
