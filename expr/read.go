package expr

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/httptask/httptask/internal/rawjson"
	"github.com/httptask/httptask/internal/suggest"
)

// The names that expressions may start from, besides variables.
const (
	nameVars     = "vars"
	nameResponse = "response"
	nameStart    = "start"
	namePage     = "page"
	nameSecret   = "secret"
)

// Read is one place that an expression reads, such as order.id or response.body.items[0]. It is immutable.
type Read struct {
	root  string
	path  []rawjson.Step
	query *query // applied to the value at path; may be nil
	// A value is nil, not an error, if it is missing at this step or a later one.
	softFrom int
	certain  bool // it is the whole of its expression, so no branch can pass it by

	spell    sync.Once
	prefixes []string
}

const neverSoft = many

// Root gives the name that the read starts from: "vars" for a variable, else one of [Options.Names] or "secret".
func (r *Read) Root() string { return r.root }

// Field gives the name after the root, which for a variable is its name. It is "" if the whole root is read.
func (r *Read) Field() string {
	if len(r.path) == 0 {
		return ""
	}
	return r.path[0].Name
}

// InBody reports whether the read needs the body of response.
func (r *Read) InBody() bool {
	return r.root == nameResponse && slices.Contains([]string{"", fieldBody, fieldText, fieldJSON}, r.Field())
}

// String spells the read as an expression. A [Snapshot] is keyed by it, so the spelling must never change.
func (r *Read) String() string { return r.prefix(len(r.path) + 1) }

var identifier = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// prefix spells the read's first n steps, of which the query counts as the last.
func (r *Read) prefix(n int) string {
	r.spell.Do(func() {
		text := []byte(r.root)
		for _, step := range r.path {
			r.prefixes = append(r.prefixes, string(text))
			switch {
			case step.IsIndex:
				text = fmt.Appendf(text, "[%d]", step.Index)
			case identifier.MatchString(step.Name):
				text = fmt.Appendf(text, ".%s", step.Name)
			default:
				text = fmt.Appendf(text, "[%q]", step.Name)
			}
		}
		if r.prefixes = append(r.prefixes, string(text)); r.query != nil {
			text = fmt.Appendf(nil, "%s(%s, %q)", r.query.function, text, r.query.source)
		}
		r.prefixes = append(r.prefixes, string(text))
	})
	return r.prefixes[n]
}

// overlaps reports whether one of the two reads holds the other.
func (r *Read) overlaps(other *Read) bool {
	n := min(len(r.path), len(other.path))
	return r.root == other.root && slices.Equal(r.path[:n], other.path[:n])
}

// gap says where a path left the data.
type gap struct {
	at     int // the step that found nothing
	parent any // the shaped value that lacks it
}

// value gives the value as it was given, or nil if it is missing and may be.
func (r *Read) value(s *Scope) (any, error) {
	if s.Kept != nil && s.Kept.covers(r) {
		return s.Kept.value(r, s)
	}
	v, missing, err := r.find(s)
	return r.finish(s, v, missing, err)
}

func (r *Read) finish(s *Scope, v any, missing *gap, err error) (any, error) {
	switch {
	case err != nil:
		return nil, err
	case missing != nil && missing.at < r.softFrom:
		return nil, r.explain(s, *missing)
	case missing != nil:
		return nil, nil
	case r.query != nil:
		return r.query.run(s, v)
	}
	return v, nil
}

func (r *Read) find(s *Scope) (any, *gap, error) {
	switch r.root {
	case nameResponse:
		return s.Response.find(r.path)
	case nameStart:
		return s.Start.find(r.path)
	case nameSecret:
		if s.Secrets != nil {
			secret, err := s.Secrets.Secret(r.Field())
			return secret, nil, err
		}
		asVariable := fieldRead(nameVars, nameSecret)
		asVariable.path = append(asVariable.path, r.path...)
		v, err := asVariable.value(s)
		return v, nil, err
	case nameVars:
		if len(r.path) == 0 {
			return s.allVariables(), nil, nil
		}
		return s.findVariable(r)
	}
	return descend(s.Names[r.root], r.path, 0)
}

// descend follows path[from:] from v.
func descend(v any, path []rawjson.Step, from int) (_ any, _ *gap, err error) {
	for i := from; i < len(path); i++ {
		if v, err = shape(v); err != nil {
			return nil, nil, err
		}
		if text, ok := v.(validJSON); ok {
			return descendJSON(rawjson.Checked(text), path, i)
		}
		child, found := childOf(v, path[i])
		if !found {
			return nil, &gap{i, v}, nil
		}
		v = child
	}
	return v, nil, nil
}

func descendJSON(doc rawjson.Document, path []rawjson.Step, from int) (any, *gap, error) {
	text, taken := doc.Get(path[from:])
	at := from + taken
	switch {
	case at == len(path) && validJSON(text).isStructure():
		return validJSON(text), nil, nil
	case at == len(path):
		return rawjson.Decode(text), nil, nil
	}
	if step := path[at]; step.IsIndex && step.Name != "" && text[0] == '{' {
		if child, taken := rawjson.Checked(text).Get([]rawjson.Step{{Name: step.Name}}); taken == 1 {
			return descendJSON(rawjson.Checked(child), path, at+1)
		}
	}
	parent, err := shape(validJSON(text))
	return nil, &gap{at, parent}, err
}

func childOf(v any, step rawjson.Step) (any, bool) {
	switch v := v.(type) {
	case map[string]any:
		child, found := v[step.Name]
		return child, found && (!step.IsIndex || step.Name != "")
	case []any:
		if step.Index < 0 {
			step.Index += len(v)
		}
		if step.IsIndex && 0 <= step.Index && step.Index < len(v) {
			return v[step.Index], true
		}
	}
	return nil, false
}

// explain says what is missing, without a word of any value.
func (r *Read) explain(s *Scope, g gap) error {
	step := r.path[g.at]
	if r.root == nameVars && g.at == 0 {
		return fmt.Errorf("no variable %q%s", step.Name, hint(step.Name, s.variableNames()))
	}
	return lacks(strings.TrimPrefix(r.prefix(g.at), nameVars+"."), g.parent, step)
}

func lacks(name string, parent any, step rawjson.Step) error {
	what, container := fmt.Sprintf("field %q", step.Name), anObject
	if step.IsIndex {
		what, container = fmt.Sprintf("item %d", step.Index), aList
	}
	if kindOf(parent) != container {
		return fmt.Errorf("%s is %s, and has no %s", name, kindOf(parent), what)
	}
	return fmt.Errorf("%s has no %s%s", name, what, hint(step.Name, memberNames(parent)))
}

// hint says what a name that was not found may have been meant to be.
func hint(name string, known []string) string {
	switch {
	case name == "$env":
		return "; the variables are in vars"
	case slices.ContainsFunc(known, func(other string) bool { return strings.HasPrefix(other, name+"-") }):
		return fmt.Sprintf(`; a hyphen subtracts here, so write such a name as vars["%s-…"] or x["%[1]s-…"]`, name)
	}
	return suggest.Hint(name, known)
}

func memberNames(v any) (names []string) {
	switch v := v.(type) {
	case map[string]any:
		names = slices.Collect(maps.Keys(v))
	case validJSON:
		if kindOf(v) == anObject {
			for name := range rawjson.Members(v) {
				names = append(names, name)
			}
		}
	}
	return names
}

var errNoMember = errors.New("there is no such field or item")

// member gives a settled value's field or item by a key that was computed. Its errors leave the key out, because that
// may come from a response.
func member(v, key any, soft bool) (any, error) {
	var step rawjson.Step
	_, isObject := v.(map[string]any)
	switch {
	case key == nil && soft:
		return nil, nil
	case isNumber(key) && !isObject:
		index, err := toInt(key)
		if err != nil {
			return nil, err
		}
		step = rawjson.Step{Index: index, IsIndex: true}
	default:
		name, err := textOf(key)
		if err != nil {
			return nil, err
		}
		step.Name = name
	}
	child, found := childOf(v, step)
	if !found && !soft {
		return nil, errNoMember
	}
	return child, nil
}
