package activity

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"strings"

	"github.com/httptask/httptask/dialect/internal/findings"
	"github.com/httptask/httptask/dialect/internal/javael"
	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/task"
)

// boundText is a setting, or a line of headers with no typed name, that holds expressions.
type boundText struct {
	name   Name
	isLone bool
	// lenient prints null as nothing. It is used only if the variables are there, which it would not notice.
	strict, lenient *expr.Template
	needs           []string
}

// probe finds out whether a placeholder is null in one run.
//
// EL prints null as nothing and fails on an unknown variable. Our templates fail on both, or with ?? on neither. So a
// Spec has the plain placeholder, and gains the ?? only for a run in which the value is null.
type probe struct {
	*javael.Value
	value      *expr.Expression
	isVariable bool // and nothing more
}

// binding is all that a Spec depends on in one run. The zero value is what is known without variables.
type binding struct {
	texts []string // of Task.bound
	nulls map[*javael.Value]bool
}

// bindLater has a text evaluated for each run.
func (t *Task) bindLater(name Name, parts []javael.Part) {
	bound := boundText{name: name, isLone: isLone(parts)}
	nulls := map[*javael.Value]bool{}
	for _, part := range parts[:len(parts)-1] {
		nulls[part.Value], bound.needs = part.Value.Nullable, append(bound.needs, part.Value.Needs...)
	}
	var err error
	source := textPlaces(parts)
	if bound.strict, err = expr.CompileText(source.spell(nil), expr.Options{}); err == nil {
		bound.lenient, err = expr.CompileText(source.spell(nulls), expr.Options{})
	}
	if t.check(name, err) {
		t.bound = append(t.bound, bound)
	}
}

func (b boundText) evaluate(scope *expr.Scope) (string, error) {
	text, err := b.strict.Text(scope)
	if err != nil && hasAll(scope.Vars, b.needs) {
		text, err = b.lenient.Text(scope)
	}
	if err == nil && (b.name == Headers || b.name == SecureHeaders) && !b.isLone && strings.ContainsAny(text, "\r\n") {
		err = errors.New("a header cannot hold a line break")
	}
	return text, err
}

func hasAll(vars map[string]any, names []string) bool {
	for _, name := range names {
		if _, ok := vars[name]; !ok {
			return false
		}
	}
	return true
}

func (t *Task) addProbe(name Name, v *javael.Value) {
	if value, err := expr.Compile(v.Or("nil"), expr.Options{}); t.check(name, err) {
		t.probes = append(t.probes, probe{v, value, len(v.Needs) == 1 && v.Code == v.Needs[0]})
	}
}

func (p probe) isNull(scope *expr.Scope) bool {
	if p.isVariable && isPlainlySet(scope.Vars[p.Code]) || !hasAll(scope.Vars, p.Needs) {
		return false
	}
	value, err := p.value.Eval(scope)
	return value == nil && err == nil
}

// isPlainlySet spares the common values an evaluation, which would copy them.
func isPlainlySet(value any) bool {
	switch value := value.(type) {
	case string, bool, int, float64, json.Number, map[string]any, []any, []byte:
		return true
	case json.RawMessage:
		return len(value) > 0 && strings.IndexByte(`{["`, value[0]) >= 0
	}
	return false
}

// Bind gives the task for one run. The Spec's maps and slices must not be changed. The error is a [*task.Error].
func (t *Task) Bind(vars map[string]any) (task.Spec, error) {
	switch {
	case t.source.Problems != nil:
		return task.Spec{}, task.Invalid(findings.ByLine(t.source.Problems)...)
	case t.variants == nil:
		return t.spec, nil
	}
	spec, err := t.bind(&expr.Scope{Vars: vars})
	if err != nil && t.Skips(vars) {
		return t.spec, nil // a task that is skipped needs none of its settings
	}
	return spec, err
}

// Skips reports whether a run with these variables is skipped.
func (t *Task) Skips(vars map[string]any) bool {
	if t.skip == nil {
		return false
	}
	skips, _ := t.skip.Bool(&expr.Scope{Vars: vars})
	return skips
}

func (t *Task) bind(scope *expr.Scope) (task.Spec, error) {
	var b binding
	key := make([]byte, 0, 128)
	for i, p := range t.probes {
		if p.isNull(scope) {
			if b.nulls == nil {
				b.nulls = map[*javael.Value]bool{}
			}
			b.nulls[p.Value], key = true, binary.AppendUvarint(key, uint64(i+1))
		}
	}
	if b.nulls == nil && t.bound == nil {
		return t.spec, nil
	}
	key = append(key, 0)
	b.texts = make([]string, len(t.bound))
	for i, bound := range t.bound {
		text, err := bound.evaluate(scope)
		if err != nil {
			return task.Spec{}, renderFailure(t.problemf(bound.name, "%v", err), err)
		}
		b.texts[i], key = text, append(binary.AppendUvarint(key, uint64(len(text))), text...)
	}
	if spec, ok := t.variants.Get(string(key)); ok {
		return spec, nil
	}
	spec, problems := t.build(b)
	if problems != nil {
		return task.Spec{}, renderFailure(problems[0], nil)
	}
	t.variants.Add(string(key), spec)
	return spec, nil
}

func renderFailure(p task.Problem, cause error) error {
	return &task.Error{Kind: task.ErrRender, Field: p.Field, Message: p.String(), Cause: cause}
}
