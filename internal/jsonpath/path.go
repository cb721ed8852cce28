// Package jsonpath selects values by the paths of RFC 9535. A path gives the RFC's answer, or [Compile] refuses it.
//
// PaesslerAG/jsonpath does the selecting. It predates the RFC, so it never sees a path as typed: this package parses
// the path and hands the library one selector at a time, in a form that the library gets right.
package jsonpath

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/httptask/httptask/internal/rawjson"
)

const (
	maxLength  = 4096       // Bytes in a path.
	maxNesting = 32         // Filters and parentheses inside each other.
	maxMatches = 10_000_000 // Values that one segment selects. Unions and ".." multiply them.
)

// Path is a compiled path. It is safe for concurrent use.
type Path struct{ query query }

// Compile parses a path. Beyond the RFC, a dotted name may hold hyphens, and the leading "$" or "$." may be left out.
// The RFC's functions are refused. An error is one line, which says where the path goes wrong and what to write.
func Compile(path string) (*Path, error) {
	switch {
	case len(path) > maxLength:
		return nil, fmt.Errorf("the path is longer than %d bytes; select in several steps", maxLength)
	case !utf8.ValidString(path):
		return nil, errors.New("the path is not valid UTF-8")
	}
	p := parser{text: path}
	q := p.path()
	if p.err != nil {
		return nil, p.err
	}
	return &Path{q}, nil
}

// Steps gives the path as steps if it has only names and indices, and so matches at most one value.
func (p *Path) Steps() (steps []rawjson.Step, plain bool) { return p.query.steps() }

// Select gives every match in the RFC's order, with the members of an object in the order of their names. The list is
// never nil. doc holds what [rawjson.Decode] gives, and float64; it is not changed, and the matches are parts of it.
// Select fails only if ctx ends or the path matches more than ten million values.
func (p *Path) Select(ctx context.Context, doc any) ([]any, error) {
	s := newSearch(ctx, doc)
	matches := s.follow(p.query, doc)
	if s.stopped() {
		return nil, s.err
	}
	if matches == nil {
		return []any{}, nil
	}
	return matches, nil
}

// query is what follows a "$" or an "@".
type query []segment

// segment applies its selectors to each value that has matched so far or, after "..", to all that is in it as well.
type segment struct {
	selectors []selector
	descends  bool
}

func (q query) steps() (steps []rawjson.Step, plain bool) {
	for _, seg := range q {
		only, ok := seg.selectors[0].(step)
		if !ok || seg.descends || len(seg.selectors) > 1 {
			return nil, false
		}
		steps = append(steps, rawjson.Step(only))
	}
	return steps, true
}
