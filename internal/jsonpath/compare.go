package jsonpath

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// nothing is the value of a query that has no match. It equals only itself, so it is not null.
type nothing struct{}

func equal(a, b any) bool {
	switch a := a.(type) {
	case nil, bool, string, nothing:
		return a == b
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equal)
	}
	order, ok := compareNumbers(a, b)
	return ok && order == 0
}

// less orders two strings or two numbers. Other pairs have no order.
func less(a, b any) bool {
	if a, ok := a.(string); ok {
		b, ok := b.(string)
		return ok && a < b
	}
	order, ok := compareNumbers(a, b)
	return ok && order < 0
}

func compareNumbers(a, b any) (order int, ok bool) {
	if a, ok := a.(int); ok {
		if b, ok := b.(int); ok {
			return cmp.Compare(a, b), true
		}
	}
	x, aIsNumber := decimalOf(a)
	y, bIsNumber := decimalOf(b)
	if x.sign != y.sign {
		return cmp.Compare(x.sign, y.sign), aIsNumber && bIsNumber
	}
	return x.sign * cmp.Or(cmp.Compare(x.exponent, y.exponent), cmp.Compare(x.digits, y.digits)), aIsNumber && bIsNumber
}

// decimal is sign × 0.digits × 10^exponent, with no zero at either end of digits. Unlike math/big, it compares
// 1e999999999 without writing it out.
type decimal struct {
	sign     int
	digits   string
	exponent int64
}

// decimalOf takes a float64 for the number that it is written as in JSON, so that 0.1 equals the 0.1 in a path.
func decimalOf(value any) (d decimal, isNumber bool) {
	switch n := value.(type) {
	case int:
		return parseDecimal(strconv.Itoa(n)), true
	case json.Number:
		return parseDecimal(string(n)), true
	case float64:
		return parseDecimal(strconv.FormatFloat(n, 'e', -1, 64)), !math.IsNaN(n) && !math.IsInf(n, 0)
	}
	return decimal{}, false
}

func parseDecimal(text string) decimal {
	d := decimal{sign: 1}
	if rest, negative := strings.CutPrefix(text, "-"); negative {
		d.sign, text = -1, rest
	}
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		// Out of range gives the nearest value, and 62 bits leave room for the sum below.
		d.exponent, _ = strconv.ParseInt(text[i+1:], 10, 62)
		text = text[:i]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return decimal{}
	}
	d.exponent += int64(len(digits) - len(fraction))
	d.digits = strings.TrimRight(digits, "0")
	return d
}
