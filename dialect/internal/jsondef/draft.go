package jsondef

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/httptask/httptask/dialect/internal/spell"
	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/internal/document"
	"github.com/httptask/httptask/task"
)

// Draft is a task while it is translated.
type Draft struct {
	Spec task.Spec

	scope           *expr.Scope // nil at load
	questions       []question
	sources         map[string]Element // by the Spec's field
	problems, notes []task.Problem
}

// question is an expression over the variables on which the translation depends.
type question struct {
	at       Element
	value    *expr.Expression
	required bool
}

// From records that a field of the Spec comes from an element, which it gives back.
func (d *Draft) From(field string, e Element) Element {
	d.sources[field] = e
	return e
}

// Problemf records what keeps the task from running.
func (d *Draft) Problemf(e Element, format string, args ...any) {
	if p := e.problem(fmt.Sprintf(format, args...)); !slices.Contains(d.problems, p) {
		d.problems = append(d.problems, p)
	}
}

// Notef records what is legal but suspect, or is left to the engine.
func (d *Draft) Notef(e Element, format string, args ...any) {
	d.notes = append(d.notes, e.problem(fmt.Sprintf(format, args...)))
}

func (e Element) problem(message string) task.Problem {
	return task.Problem{Field: e.Path, Line: e.Line, Message: message}
}

// NoteUnknown notes each member of an object that is not blank and has none of the known keys.
func (d *Draft) NoteUnknown(object Element, known ...string) {
	for _, m := range object.Members() {
		e := object.Member(m)
		if !e.Blank() && !slices.ContainsFunc(known, func(key string) bool { return SameKey(key, m.Name) }) {
			d.Notef(e, "this is no setting of an HTTP task, and is not used")
		}
	}
}

// Ask gives the value of an expression in the run that the draft is for, and nil at load. If it is required, a run in
// which it is nil fails. Whatever is asked in a run must be asked at load too. Answers are remembered, so they should
// be few and hold no secret.
func (d *Draft) Ask(e Element, source string, required bool) (answer any) {
	value, err := expr.Compile(source, expr.Options{Lenient: true})
	if err == nil {
		d.questions = append(d.questions, question{e, value, required})
	}
	if err == nil && d.scope != nil {
		answer, err = value.Eval(d.scope)
	}
	if err != nil {
		d.Problemf(e, "%v", err)
	}
	return answer
}

// Setting is like [Draft.Ask], and gives e with the answer as its value.
func (d *Draft) Setting(e Element, source string, required bool) Element {
	answer := d.Ask(e, source, required)
	e.Node = nil
	if answer != nil {
		var err error
		if e.Node, err = document.Encode(answer); err != nil {
			d.Problemf(e, "%v", err)
		}
	}
	return e
}

// Text gives an element's text, and refuses a list or an object.
func (d *Draft) Text(e Element) string {
	if !e.Blank() && e.Text() == "" {
		d.Problemf(e, "want text, not a list or an object")
	}
	return e.Text()
}

// Number reads a number that is not negative, which may be in quotes. It is false for one that is blank or wrong.
func (d *Draft) Number(e Element) (float64, bool) {
	n, err := strconv.ParseFloat(strings.TrimSpace(e.Text()), 64)
	ok := err == nil && n >= 0 && n <= math.MaxInt32
	if !ok && !e.Blank() {
		d.Problemf(e, "want a number from 0 to %d", math.MaxInt32)
	}
	return n, ok
}

// Duration reads a number of units, as [Draft.Number] does.
func (d *Draft) Duration(e Element, unit time.Duration) (time.Duration, bool) {
	const century = 100 * 365 * 24 * time.Hour
	n, ok := d.Number(e)
	if !ok {
		return 0, false
	}
	return time.Duration(min(n*float64(unit), float64(century))), true
}

// Header sets a header of the request at field to a template. Authorization becomes the request's authorization.
func (d *Draft) Header(field string, r *task.Request, name string, e Element, template any, secret bool) {
	headers, key := &r.Headers, ".headers."
	if secret {
		headers, key = &r.SecretHeaders, ".secretHeaders."
	}
	if *headers == nil {
		*headers = task.Headers{}
	}
	d.From(field+key+name, e)
	if (*headers)[name] = template; spell.IsHeader(name, "Authorization") {
		d.From(field+".authorization", e)
		spell.MoveAuthorization(r)
	}
}
