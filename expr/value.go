package expr

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/httptask/httptask/internal/rawjson"
)

// A value takes three forms on its way through an expression.
//
// As given, it is any Go value. Shaped, its outer layer is one of the package's result types or validJSON, and what it
// holds is still as given. Settled, it is a result type all the way down. Operators and functions see only settled
// values; a value that is only passed along is never settled, and so keeps its bytes.

// validJSON is JSON text that is known to be valid. Once shaped, it is an object or a list.
type validJSON []byte

func (v validJSON) isStructure() bool { return v[0] == '{' || v[0] == '[' }

// Omit is the value of the name omit: it leaves out the field, key, header or variable that it would be.
type Omit struct{}

// marked is the result of raw(x) or splice(x).
type marked struct {
	mode  mode
	value any
}

// mode says how much of a value's escaping is left to the template.
type mode uint8

const (
	escaped  mode = iota // all of it
	spliced              // the value is a piece of the text around it: a path keeps its slashes, JSON text stays JSON
	verbatim             // none
)

var (
	errTooDeep = fmt.Errorf("the value is nested more than %d deep, or holds itself", rawjson.MaxDepth)
	errNotUTF8 = errors.New("the text is not valid UTF-8; pass it as bytes")
)

// Plain gives a copy of a variable made only of the package's result types: plain maps, slices and scalars.
func Plain(v any) (any, error) { return settle(v, 0) }

func settle(v any, depth int) (any, error) {
	if text, ok := v.(validJSON); ok {
		return rawjson.Decode(text), nil
	}
	v, err := shape(v)
	if err != nil {
		return nil, err
	}
	if depth > rawjson.MaxDepth {
		return nil, errTooDeep
	}
	switch v := v.(type) {
	case validJSON:
		return rawjson.Decode(v), nil
	case marked:
		return settle(v.value, depth)
	case []any:
		list := make([]any, 0, len(v))
		for _, item := range v {
			if item, err = settle(item, depth+1); err != nil {
				return nil, err
			}
			if item != (Omit{}) {
				list = append(list, item)
			}
		}
		return list, nil
	case map[string]any:
		object := make(map[string]any, len(v))
		for name, member := range v {
			if !utf8.ValidString(name) {
				return nil, errNotUTF8
			}
			if member, err = settle(member, depth+1); err != nil {
				return nil, err
			}
			if member != (Omit{}) {
				object[name] = member
			}
		}
		return object, nil
	}
	return v, nil
}

// textOf gives a shaped value as it reads inside text. A list or an object reads as JSON.
func textOf(v any) (string, error) {
	switch v := v.(type) {
	case nil:
		return "", errors.New(`the value is null; give a default with ??`)
	case Omit:
		return "", errors.New("omit can only be the whole of a field, key or header")
	case string:
		if !utf8.ValidString(v) {
			return "", errNotUTF8
		}
		return v, nil
	case bool:
		return strconv.FormatBool(v), nil
	case int:
		return strconv.Itoa(v), nil
	case json.Number:
		return numberText(v), nil
	case []byte:
		return base64.StdEncoding.EncodeToString(v), nil
	case time.Time:
		return v.Format(time.RFC3339Nano), nil
	case time.Duration:
		return v.String(), nil
	}
	text, err := appendJSON(nil, v, 0)
	return string(text), err
}

// Names of the kinds of shaped values, as errors give them.
const (
	aList    = "a list"
	anObject = "an object"
	aNumber  = "a number"
)

func kindOf(v any) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case string:
		return "text"
	case int, json.Number:
		return aNumber
	case []any:
		return aList
	case map[string]any:
		return anObject
	case validJSON:
		if v[0] == '[' {
			return aList
		}
		return anObject
	case []byte:
		return "bytes"
	case time.Time:
		return "a time"
	case time.Duration:
		return "a duration"
	case Omit:
		return "omit"
	case marked:
		return "the result of raw or splice"
	}
	return fmt.Sprintf("a %T", v)
}

func isStructure(v any) bool {
	kind := kindOf(v)
	return kind == aList || kind == anObject
}
