package expr

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	exprbuiltin "github.com/expr-lang/expr/builtin"
)

// Function is a function that an engine adds to the language. Its arguments are of the package's result types, and it
// may return any value that has a JSON form. It must be safe for concurrent use and leave its arguments unchanged.
type Function func(args ...any) (any, error)

// builtin is one of our own functions over settled values.
type builtin struct {
	minArgs, maxArgs int
	call             Function
	// passesNil means that a nil first argument gives nil, so that argument may be missing wherever the result may.
	passesNil bool
	overList  bool // see [rewriter.list]
}

const many = math.MaxInt

// builtins are our additions, and our versions of those of expr-lang's functions that would round a number, order at
// random, or give a value that has no JSON form. The rest are expr-lang's own.
var builtins = map[string]builtin{
	"raw":    nilPassing(unary(marker(verbatim))),
	"splice": nilPassing(unary(marker(spliced))),

	"len":        overList(unary(length)),
	"type":       unary(typeName),
	"string":     unary(toText),
	"toJSON":     unary(toJSON),
	"fromJSON":   unary(fromJSON),
	"formatDate": {minArgs: 2, maxArgs: 2, call: formatDate},

	"indexOf":     {minArgs: 2, maxArgs: 2, call: search(strings.Index)},
	"lastIndexOf": {minArgs: 2, maxArgs: 2, call: search(strings.LastIndex)},

	"float": unary(toNumber),
	"int":   unary(toWholeNumber),
	"abs":   unary(exactly(abs)),
	"ceil":  unary(exactly(ceil)),
	"floor": unary(exactly(floor)),
	"round": unary(exactly(round)),
	"log2":  unary(log2),

	"min":       {minArgs: 1, maxArgs: many, call: extreme(-1)},
	"max":       {minArgs: 1, maxArgs: many, call: extreme(+1)},
	"mean":      {minArgs: 1, maxArgs: many, call: mean},
	"median":    {minArgs: 1, maxArgs: many, call: median},
	"sort":      {minArgs: 1, maxArgs: 2, call: sortList, overList: true},
	"join":      {minArgs: 1, maxArgs: 2, call: join, overList: true},
	"first":     unary(itemAt(0)),
	"last":      unary(itemAt(-1)),
	"uniq":      overList(unary(uniq)),
	"keys":      unary(entries(func(name string, _ any) any { return name })),
	"values":    unary(entries(func(_ string, value any) any { return value })),
	"toPairs":   unary(entries(func(name string, value any) any { return []any{name, value} })),
	"fromPairs": unary(fromPairs),
	"merge":     {minArgs: 2, maxArgs: many, call: merge},

	"cast":     nilPassing(builtin{minArgs: 2, maxArgs: 2, call: cast}),
	"concat":   nilPassing(builtin{minArgs: 1, maxArgs: many, call: concat}),
	"date_add": nilPassing(builtin{minArgs: 2, maxArgs: 2, call: dateAdd}),
	"length":   nilPassing(unary(length)),
	"upper":    nilPassing(unary(onText(strings.ToUpper))),
	"lower":    nilPassing(unary(onText(strings.ToLower))),
}

func unary(f func(any) (any, error)) builtin {
	return builtin{minArgs: 1, maxArgs: 1, call: func(args ...any) (any, error) { return f(args[0]) }}
}

func overList(b builtin) builtin {
	b.overList = true
	return b
}

func nilPassing(b builtin) builtin {
	call := b.call
	b.passesNil = true
	b.call = func(args ...any) (any, error) {
		if args[0] == nil {
			return nil, nil
		}
		return call(args...)
	}
	return b
}

func marker(m mode) func(any) (any, error) {
	return func(v any) (any, error) { return marked{m, v}, nil }
}

func want[T any](v any) (T, error) {
	t, ok := v.(T)
	if !ok {
		return t, fmt.Errorf("want %s, not %s", kindOf(t), kindOf(v))
	}
	return t, nil
}

func onText(f func(string) string) func(any) (any, error) {
	return func(v any) (any, error) {
		text, err := want[string](v)
		return f(text), err
	}
}

func toText(v any) (any, error) { return textOf(v) }

// search counts in characters, as len and slices do.
func search(index func(text, part string) int) Function {
	return func(args ...any) (any, error) {
		text, textErr := want[string](args[0])
		part, partErr := want[string](args[1])
		at := index(text, part)
		if at > 0 {
			at = utf8.RuneCountInString(text[:at])
		}
		return at, cmp.Or(textErr, partErr)
	}
}

func length(v any) (any, error) {
	switch v := v.(type) {
	case string:
		return utf8.RuneCountInString(v), nil
	case []any:
		return len(v), nil
	case map[string]any:
		return len(v), nil
	case []byte:
		return len(v), nil
	}
	return nil, fmt.Errorf("%s has no length", kindOf(v))
}

// typeName gives the names that expr-lang documents.
func typeName(v any) (any, error) {
	switch v := v.(type) {
	case nil:
		return "nil", nil
	case json.Number:
		if strings.ContainsAny(string(v), ".eE") {
			return "float", nil
		}
		return "int", nil
	case []any, []byte:
		return "array", nil
	case map[string]any:
		return "map", nil
	}
	return fmt.Sprintf("%T", v), nil
}

func toJSON(v any) (any, error) {
	text, err := appendJSON(nil, v, 0)
	return string(text), err
}

func fromJSON(v any) (any, error) {
	text, err := want[string](v)
	if err != nil {
		return nil, err
	}
	if v, err = parseJSON([]byte(text)); err != nil {
		return nil, err
	}
	return Plain(v)
}

func formatDate(args ...any) (any, error) {
	t, _, timeErr := parseDate(args[0])
	layout, layoutErr := want[string](args[1])
	return t.Format(layout), cmp.Or(timeErr, layoutErr)
}

// looseNumber is a number as people type it: JSON allows no plus sign, leading zero or bare point.
var looseNumber = regexp.MustCompile(`^(?:\+|(-))?0*(\d*)(?:(\.\d+)|\.)?([eE][+-]?\d+)?$`)

func toNumber(v any) (any, error) {
	if isNumber(v) {
		return v, nil
	}
	text, ok := v.(string)
	if !ok {
		return nil, fmt.Errorf("want a number or text, not %s", kindOf(v))
	}
	match := looseNumber.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil || !strings.ContainsAny(strings.TrimSuffix(match[0], match[4]), "0123456789") {
		return nil, errors.New("the text is not a number")
	}
	if match[2] == "" {
		match[2] = "0"
	}
	return fromDigits(strings.Join(match[1:], "")), nil
}

func toWholeNumber(v any) (any, error) {
	n, err := toNumber(v)
	if err != nil {
		return nil, err
	}
	return exactly(truncate)(n)
}

func exactly(f func(*big.Rat) *big.Rat) func(any) (any, error) {
	return func(v any) (any, error) {
		r, err := toRat(v)
		if err != nil {
			return nil, err
		}
		return fromRat(f(r))
	}
}

func log2(v any) (any, error) {
	if _, err := toRat(v); err != nil {
		return nil, err
	}
	return fromFloat(math.Log2(toFloat(v)), 64)
}

// CheckFunction reports whether f can be added to the language under name.
func CheckFunction(name string, f Function) error {
	lower := strings.ToLower(name)
	switch {
	case f == nil || !identifier.MatchString(name):
		return fmt.Errorf("the function %q is nil, or its name is not an identifier", name)
	case slices.Contains(functionNames(), name) || slices.Contains(slices.Concat(oracleFunctions, keywords), lower):
		return fmt.Errorf("%q is built in, and cannot be replaced", name)
	}
	return nil
}

func functionNames() []string {
	ours := slices.AppendSeq([]string{functionJSONPath, functionXPath}, maps.Keys(builtins))
	return append(ours, exprbuiltin.Names...)
}
