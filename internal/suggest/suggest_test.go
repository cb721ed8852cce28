package suggest_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/httptask/httptask/internal/suggest"
)

func hint(name string) string { return fmt.Sprintf(" (did you mean %q?)", name) }

func TestOnlyCloseNamesAreSuggested(t *testing.T) {
	known := []string{"orderId", "orderIds", "id", "url", "x", "headers", "maxResponseSize", "größe", "cat", "car"}
	for typed, want := range map[string]string{
		"oderId":            hint("orderId"),
		"ORDERID":           hint("orderId"),
		"orderIdss":         hint("orderIds"),
		"haeders":           hint("headers"),
		"ulr":               hint("url"),
		"di":                hint("id"),
		"X":                 hint("x"),
		"grüße":             hint("größe"),
		"max_response_size": hint("maxResponseSize"),
		"cab":               hint("car"),
		"y":                 "",
		"it":                "",
		"body":              "",
		"headers":           "",
		"":                  "",
	} {
		assert.Equal(t, want, suggest.Hint(typed, known), typed)
		slices.Reverse(known)
		assert.Equal(t, want, suggest.Hint(typed, known), "%s, in the other order", typed)
	}
	assert.Empty(t, suggest.Hint("id", nil))
}

func manyNames() []string {
	names := make([]string, 10_000)
	for i := range names {
		names[i] = "variable" + strconv.Itoa(i)
	}
	return names
}

func TestManyAndLongNames(t *testing.T) {
	long := strings.Repeat("ab", 100_000)
	known := append(manyNames(), "x"+long+"y")
	assert.Equal(t, hint("variable9876"), suggest.Hint("varaible9876", known))
	assert.Equal(t, hint("x"+long+"y"), suggest.Hint(long, known))
}

func BenchmarkHint(b *testing.B) {
	known := manyNames()
	for b.Loop() {
		suggest.Hint("varaible9876", known)
	}
}

func ExampleHint() {
	fmt.Printf("no variable %q%s", "oderId", suggest.Hint("oderId", []string{"customer", "orderId"}))
	// Output: no variable "oderId" (did you mean "orderId"?)
}
