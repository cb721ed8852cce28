package xmldoc

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/antchfx/xpath"
)

// Path is a checked XPath. It is kept as text, because the library's compiled form holds the state of an evaluation.
type Path struct{ text string }

// lastOfName matches the step name[last()], for which the library would count all the siblings of each sibling.
var lastOfName = regexp.MustCompile(`/(\*|[\w.-]+(?::[\w.-]+)?)\[last\(\)\]`)

// Compile checks a path.
func Compile(source string) (Path, error) {
	if _, err := xpath.Compile(source); err != nil {
		return Path{}, err
	}
	// Outside brackets, the library ignores whatever follows a complete path.
	if _, err := xpath.Compile("(" + source + ")"); err != nil {
		return Path{}, errors.New("there is more after the end of the path")
	}
	return Path{lastOfName.ReplaceAllString(source, "/$1[not(following-sibling::$1)]")}, nil
}

// Evaluate gives the text of the first match in document order, or nil. A path that is a function gives its value: a
// string, a float64 or a bool.
func (p Path) Evaluate(ctx context.Context, doc *Document) (_ any, err error) {
	// The library reports a function applied to the wrong type by panicking, with the value in its message.
	defer func() {
		if recover() != nil {
			err = errors.New("the path's functions do not fit the document's values")
		}
		err = cmp.Or(ctx.Err(), err)
	}()
	root := &cursor{walk: &walk{Document: doc, ctx: ctx}}
	result := xpath.MustCompile(p.text).Evaluate(root)
	matches, ok := result.(*xpath.NodeIterator)
	if !ok {
		return result, nil
	}
	var first *cursor
	for matches.MoveNext() { // in no particular order
		if match := matches.Current().(*cursor); first == nil || match.at < first.at {
			first = new(*match)
		}
	}
	if first == nil {
		return nil, nil
	}
	return strings.Clone(first.Value()), nil // a short result must not keep the document alive
}
