// Package jsondef holds what the dialects that are written in JSON share.
//
// A dialect supplies one function that fills a [Draft]. It runs once when the file is loaded. If it asks for the value
// of a variable, because a Spec cannot template that setting, it runs again for each new set of answers.
package jsondef

import (
	"fmt"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/httptask/httptask/dialect/internal/findings"
	"github.com/httptask/httptask/dialect/internal/spell"
	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/task"
)

const maxVariants = 64

// Definition is a translated task. It is safe for concurrent use.
type Definition struct {
	id        string
	root      Element
	translate func(*Draft)
	base      *Draft                     // made with no variables
	variants  *lru.Cache[string, *Draft] // by the answers to base's questions
}

// New translates the task at root.
func New(id string, root Element, translate func(*Draft)) *Definition {
	d := &Definition{id: id, root: root, translate: translate}
	if d.base = d.draft(nil); d.base.questions != nil {
		d.variants, _ = lru.New[string, *Draft](maxVariants) // fails only for a size below 1
	}
	return d
}

func (d *Definition) draft(scope *expr.Scope) *Draft {
	draft := &Draft{scope: scope, sources: map[string]Element{}}
	draft.Spec.ID = spell.ID(d.id)
	d.translate(draft)
	draft.scope = nil // a draft outlives the run whose variables it saw
	return draft
}

// ID gives the task's id.
func (d *Definition) ID() string { return d.id }

// Bind gives the task for one run.
func (d *Definition) Bind(vars map[string]any) (task.Spec, error) {
	draft := d.base
	if draft.questions != nil && draft.problems == nil {
		var err error
		if draft, err = d.variant(&expr.Scope{Vars: vars}); err != nil {
			return task.Spec{}, err
		}
	}
	if draft.problems != nil {
		return task.Spec{}, task.Invalid(draft.problems...)
	}
	return draft.Spec, nil
}

func (d *Definition) variant(scope *expr.Scope) (*Draft, error) {
	key := make([]byte, 0, 128)
	for _, q := range d.base.questions {
		answer, err := q.value.JSON(scope)
		if err == nil && q.required && string(answer) == "null" {
			err = fmt.Errorf("%s has no value", q.value)
		}
		if err != nil {
			message := q.at.problem(err.Error()).String()
			return nil, &task.Error{Kind: task.ErrRender, Field: q.at.Path, Message: message, Cause: err}
		}
		key = append(append(key, answer...), ',')
	}
	draft, ok := d.variants.Get(string(key))
	if !ok {
		draft = d.draft(scope)
		d.variants.Add(string(key), draft)
	}
	return draft, nil
}

// Check gives what can be known without variables, under the names and lines of the definition's own elements.
func (d *Definition) Check(exec *task.Executor) task.Findings {
	own := task.Findings{Problems: d.base.problems, Notes: d.base.notes}
	for _, q := range d.base.questions {
		for _, read := range q.value.Reads() {
			own.Variables = append(own.Variables, read.Field())
		}
	}
	return findings.Merge(exec.Check(d.base.Spec), own, func(p task.Problem) task.Problem {
		return d.source(p.Field).problem(p.Message)
	})
}

// Line gives the line that a field of the Spec comes from, or else the task's own.
func (d *Definition) Line(field string) int { return d.source(field).Line }

func (d *Definition) source(field string) Element {
	for name := field; name != ""; name = name[:max(strings.LastIndexByte(name, '.'), 0)] {
		if e, ok := d.base.sources[name]; ok {
			return e
		}
	}
	return Element{Path: field, Line: d.root.Line}
}

// IDs hands out ids that are unique in a file.
type IDs map[string]int

// Take gives name, or name-2, name-3 and so on if it is taken.
func (ids IDs) Take(name string) string {
	id := name
	for ids[id] > 0 {
		ids[name]++
		id = fmt.Sprintf("%s-%d", name, ids[name])
	}
	ids[id] = 1
	return id
}
