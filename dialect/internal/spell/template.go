// Package spell writes the parts of a Spec that every dialect needs: names, templates, headers and status sets.
//
//	template := spell.Placeholder("/orders/", spell.Variable("order")+spell.Field("line-id"))
package spell

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/httptask/httptask/expr"
)

var (
	notInID    = regexp.MustCompile(`[^\pL\pN_-]`)
	identifier = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)

	// keywords are no names in an expression, in one case or another. ownNames would hide a variable.
	keywords = strings.Fields(`null nil true false and or not in is as if else let matches contains startswith endswith`)
	ownNames = strings.Fields(`response start page callback execution secret vars omit sys`)
)

// ID gives the nearest id that a Spec can have.
func ID(id string) string { return fmt.Sprintf("%.128s", notInID.ReplaceAllString(id, "_")) }

// Variable gives the expression that reads a variable, whatever its name.
func Variable(name string) string {
	if isName(name) && !slices.Contains(ownNames, strings.ToLower(name)) {
		return name
	}
	return "vars[" + strconv.Quote(name) + "]"
}

// Field gives what follows an expression to read one of its fields.
func Field(name string) string {
	if isName(name) {
		return "." + name
	}
	return "[" + strconv.Quote(name) + "]"
}

func isName(name string) bool {
	return identifier.MatchString(name) && !slices.Contains(keywords, strings.ToLower(name))
}

// Placeholder gives the template for literal text and an expression after it.
func Placeholder(literal, expression string) string {
	text := strings.TrimRight(literal, "$")
	template := expr.Literal(text)
	if dollars := literal[len(text):]; dollars != "" {
		template += `${raw("` + dollars + `")}` // or they would escape the placeholder
	}
	return template + "${" + expression + "}"
}

// StandsForPairs reports whether a placeholder in a query is neither a key nor a value, as in /search?${filter}, given
// what is typed before and after it.
func StandsForPairs(before, after string) bool {
	return (strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&")) && (after == "" || after[0] == '&')
}
