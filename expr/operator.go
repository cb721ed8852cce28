package expr

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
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
	"+":  add,
	"-":  subtract,
	"*":  multiply,
	"/":  divide,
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

func ordering(accepts func(order int) bool) func(a, b any) (any, error) {
	return func(a, b any) (any, error) {
		order, err := compare(a, b)
		return accepts(order), err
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
	// Times come before text, whose order is not theirs if they differ in zone or in decimals.
	if x, y, ok := both[time.Time](asTime(a), asTime(b)); ok {
		return x.Compare(y), nil
	}
	if x, y, ok := both[string](a, b); ok {
		return cmp.Compare(x, y), nil
	}
	if x, y, ok := both[time.Duration](a, b); ok {
		return cmp.Compare(x, y), nil
	}
	return 0, fmt.Errorf("cannot compare %s with %s", kindOf(a), kindOf(b))
}

// holds is the operator in.
func holds(haystack, needle any) (any, error) {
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
			return nil, errTooMuchData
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
			return scale("*", d, pair[1])
		}
	}
	return calculate("*", a, b)
}

// divide also gives the ratio of two durations, which stands in for methods such as Seconds.
func divide(a, b any) (any, error) {
	if x, y, ok := both[time.Duration](a, b); ok {
		return calculate("/", nanoseconds(x), nanoseconds(y))
	}
	if d, ok := a.(time.Duration); ok {
		return scale("/", d, b)
	}
	return calculate("/", a, b)
}

func nanoseconds(d time.Duration) any { return fromDigits(strconv.FormatInt(int64(d), 10)) }

func scale(operator string, d time.Duration, factor any) (any, error) {
	result, err := calculate(operator, nanoseconds(d), factor)
	if err != nil {
		return nil, err
	}
	if r, err := toRat(result); err == nil && truncate(r).Num().IsInt64() {
		return time.Duration(truncate(r).Num().Int64()), nil
	}
	return nil, errors.New("a duration cannot be over 292 years")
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
	const clock = len(time.DateOnly)
	if text, ok := v.(string); ok && len(text) > clock && text[clock] == 'T' { // a failed Parse allocates
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			return t
		}
	}
	return v
}
