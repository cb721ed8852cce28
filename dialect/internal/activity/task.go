package activity

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/httptask/httptask/dialect/internal/findings"
	"github.com/httptask/httptask/dialect/internal/javael"
	"github.com/httptask/httptask/dialect/internal/spell"
	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/task"
)

// The variables that turn skip expressions on. The older one wins.
const (
	skipEnabled      = "_FLOWABLE_SKIP_EXPRESSION_ENABLED"
	olderSkipEnabled = "_ACTIVITI_SKIP_EXPRESSION_ENABLED"
)

// maxVariants is how many Specs a task remembers, for the different values that its settings have had.
const maxVariants = 32

// Task is a translated task. It is safe for concurrent use.
type Task struct {
	source Source
	specID string

	constants map[Name]string // the settings that hold no expression
	bound     []boundText
	probes    []probe

	url, body template
	headers   map[Name]template // the lines whose names are typed
	skip      *expr.Expression

	spec     task.Spec // with nothing bound
	variants *lru.Cache[string, task.Spec]
}

// New translates a task. What is wrong with it is given by [Task.Check] and [Task.Bind].
func New(source Source) *Task {
	t := &Task{source: source, specID: spell.ID(source.ID), constants: map[Name]string{}, headers: map[Name]template{}}
	for _, name := range settings {
		if parts := t.parts(name); len(parts) == 1 {
			t.constants[name] = strings.TrimSpace(parts[0].Literal)
		} else {
			t.bindLater(name, parts)
		}
	}
	t.url = t.probed(URL, urlPlaces(t.parts(URL), source.EncodePlus))
	t.body = t.probed(Body, bodyPlaces(t.parts(Body)))
	t.translateHeaders(Headers)
	t.translateHeaders(SecureHeaders)
	t.translateSkip()

	var problems []task.Problem
	t.spec, problems = t.build(binding{})
	t.source.Problems = append(t.source.Problems, problems...)
	if len(t.bound)+len(t.probes) > 0 {
		t.variants, _ = lru.New[string, task.Spec](maxVariants) // fails only for a size below 1
	}
	return t
}

// parts gives a field's template, which is empty if the field is wrong.
func (t *Task) parts(name Name) []javael.Part {
	field := t.source.Fields[name]
	if !field.IsExpression {
		return []javael.Part{{Literal: field.Value}}
	}
	parts, err := javael.Translate(field.Value)
	if !t.check(name, err) {
		return []javael.Part{{}}
	}
	return parts
}

// check records err as a problem of a field, and reports whether it is nil.
func (t *Task) check(name Name, err error) bool {
	if err != nil {
		t.source.Problems = append(t.source.Problems, t.problemf(name, "%v", err))
	}
	return err == nil
}

func (t *Task) problemf(name Name, format string, args ...any) task.Problem {
	field := t.source.Fields[name]
	return task.Problem{
		Field:   cmp.Or(field.Label, string(name)),
		Line:    cmp.Or(field.Line, t.source.Line),
		Message: fmt.Sprintf(format, args...),
	}
}

func (t *Task) translateSkip() {
	parts := t.parts(Skip)
	var condition string
	switch typed := strings.ToLower(strings.TrimSpace(parts[0].Literal)); {
	case isLone(parts):
		condition = parts[0].Value.Code
	case len(parts) == 1 && typed == "":
		return
	case len(parts) == 1 && (typed == "true" || typed == "false"):
		condition = typed
	default:
		t.check(Skip, errors.New("want one expression that gives true or false, such as ${amount == 0}"))
		return
	}
	var err error
	t.skip, err = expr.Compile("("+olderSkipEnabled+" ?? "+skipEnabled+" ?? false) && "+condition, expr.Options{})
	t.check(Skip, err)
}

// ID is the task's id as it was written.
func (t *Task) ID() string { return t.source.ID }

// Unbound gives the Spec as far as it is known without variables.
func (t *Task) Unbound() task.Spec { return t.spec }

// Line gives the line of the field from which a part of the Spec comes, or else the task's own.
func (t *Task) Line(field string) int {
	return cmp.Or(t.source.Fields[originOf(field)].Line, t.source.Line)
}

func originOf(field string) Name {
	names := strings.SplitN(field, ".", 3)
	return origins[strings.Join(names[:min(len(names), 2)], ".")]
}

// Check says what can be known of the task without variables, in the task's own words.
func (t *Task) Check(exec *task.Executor) task.Findings {
	ofSpec, own := exec.Check(t.spec), task.Findings{Problems: t.source.Problems, Notes: t.source.Notes}
	ofSpec.Variables = t.variables(ofSpec.Variables)
	if t.body.spell(nil) != "" && t.spec.Request.Body == nil {
		own.Notes = append(slices.Clip(own.Notes), t.problemf(Body, "the body is not sent with %s", t.spec.Request.Method))
	}
	return findings.Merge(ofSpec, own, func(p task.Problem) task.Problem {
		if name := originOf(p.Field); name != "" {
			return t.problemf(name, "%s", p.Message)
		}
		p.Line = t.source.Line
		return p
	})
}

// variables adds to those that the Spec reads the ones that are read to build it.
func (t *Task) variables(ofSpec []string) []string {
	// The id of the execution is no variable. Where more of it is read, a probe needs it.
	names := slices.DeleteFunc(ofSpec, func(name string) bool {
		return name == "execution" || name == olderSkipEnabled
	})
	for _, p := range t.probes {
		if slices.Contains(p.Needs, "execution") {
			names = append(names, "execution")
		}
	}
	for _, b := range t.bound {
		for _, read := range b.strict.Reads() {
			if read.Field() != "" {
				names = append(names, read.Field())
			}
		}
	}
	return names
}
