package jsondef

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// reserved are the words that an expression would not read as a variable, in one case or another.
	reserved = strings.Fields(`response start page callback execution secret vars omit sys null nil true false
		and or not in is as if else let matches contains startswith endswith`)
)

// Variable gives the expression that reads a variable, whatever its name.
func Variable(name string) string {
	if identifier.MatchString(name) && !slices.Contains(reserved, strings.ToLower(name)) {
		return name
	}
	return "vars[" + strconv.Quote(name) + "]"
}

// Field gives what follows an expression to read one of its fields.
func Field(name string) string {
	if identifier.MatchString(name) {
		return "." + name
	}
	return "[" + strconv.Quote(name) + "]"
}
