package expr

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// maxTextSize stops a loop that doubles a string before it exhausts memory.
const maxTextSize = 256 << 20

// operators replace expr-lang's, which call a json.Number unequal to every int and let ints overflow.
var operators = map[string]func(a, b any) (any, error){
	"==": equality(true),
	"!=": equality(false),
	"<":  ordering(func(order int) bool { return order < 0 }),
	"<=": ordering(func(order int) bool { return order <= 0 }),
	">":  ordering(func(order int) bool { return order > 0 }),
	">=": ordering(func(order int) bool { return order >= 0 }),
	"in": isIn,
	"+":  add,
	"-":  subtract,
	"*":  multiply,
	"/":  arithmetic("/"),
	"%":  arithmetic("%"),
	"**": arithmetic("**"),
	"^":  arithmetic("**"),
}

func arithmetic(operator string) func(a, b any) (any, error) {
	return func(a, b any) (any, error) { return calculate(operator, a, b) }
}

func equality(same bool) func(a, b any) (any, error) {
	return func(a, b any) (any, error) { return equal(a, b) == same, nil }
}

func ordering(holds func(order int) bool) func(a, b any) (any, error) {
	return func(a, b any) (any, error) {
		order, err := compare(a, b)
		return holds(order), err
	}
}

func equal(a, b any) bool {
	switch x := a.(type) {
	case []any:
		y, ok := b.([]any)
		return ok && slices.EqualFunc(x, y, equal)
	case map[string]any:
		y, ok := b.(map[string]any)
		return ok && maps.EqualFunc(x, y, equal)
	case []byte:
		y, ok := b.([]byte)
		return ok && bytes.Equal(x, y)
	case marked:
		return equal(x.value, b)
	}
	if isNumber(a) && isNumber(b) || isTime(a) || isTime(b) {
		order, err := compare(a, b)
		return err == nil && order == 0
	}
	return a == b
}

func compare(a, b any) (int, error) {
	if isNumber(a) && isNumber(b) {
		return compareNumbers(a, b)
	}
	if x, y, ok := both[string](a, b); ok {
		return cmp.Compare(x, y), nil
	}
	if x, y, ok := both[time.Duration](a, b); ok {
		return cmp.Compare(x, y), nil
	}
	if x, y, ok := both[time.Time](asTime(a), asTime(b)); ok {
		return x.Compare(y), nil
	}
	return 0, fmt.Errorf("cannot compare %s with %s", kindOf(a), kindOf(b))
}

func isIn(needle, haystack any) (any, error) {
	switch haystack := haystack.(type) {
	case nil:
		return false, nil
	case []any:
		return slices.ContainsFunc(haystack, func(item any) bool { return equal(needle, item) }), nil
	case map[string]any:
		name, err := textOf(needle)
		_, found := haystack[name]
		return found, err
	}
	return nil, fmt.Errorf("in wants a list or an object, not %s; for text use contains", kindOf(haystack))
}

func add(a, b any) (any, error) {
	if isNumber(a) && isNumber(b) {
		return calculate("+", a, b)
	}
	if x, y, ok := both[string](a, b); ok {
		if len(x)+len(y) > maxTextSize {
			return nil, fmt.Errorf("the text would be over %d MiB", maxTextSize>>20)
		}
		return x + y, nil
	}
	if x, y, ok := both[time.Duration](a, b); ok {
		return x + y, nil
	}
	for _, pair := range [][2]any{{a, b}, {b, a}} {
		if t, ok := asTime(pair[0]).(time.Time); ok {
			if d, ok := pair[1].(time.Duration); ok {
				return t.Add(d), nil
			}
		}
	}
	return nil, fmt.Errorf("cannot add %s and %s; convert one with string() or float()", kindOf(a), kindOf(b))
}

func subtract(a, b any) (any, error) {
	if d, ok := b.(time.Duration); ok {
		return add(a, -d)
	}
	if x, y, ok := both[time.Time](asTime(a), asTime(b)); ok {
		return x.Sub(y), nil
	}
	return calculate("-", a, b)
}

func multiply(a, b any) (any, error) {
	for _, pair := range [][2]any{{a, b}, {b, a}} {
		if d, ok := pair[0].(time.Duration); ok && isNumber(pair[1]) {
			return time.Duration(float64(d) * toFloat(pair[1])), nil
		}
	}
	return calculate("*", a, b)
}

func both[T any](a, b any) (x, y T, ok bool) {
	if x, ok = a.(T); ok {
		y, ok = b.(T)
	}
	return x, y, ok
}

func isTime(v any) bool {
	_, ok := v.(time.Time)
	return ok
}

// asTime turns RFC 3339 text into a time, because that is what a time becomes in a struct or once it is stored.
func asTime(v any) any {
	if text, ok := v.(string); ok {
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			return t
		}
	}
	return v
}
