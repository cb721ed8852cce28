package jsonpath

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// search is the state of one call of Select.
type search struct {
	// ctx carries the search through the library to the operands of filters.
	ctx  context.Context
	root any
	// fromRoot keeps the matches of the "$" queries in filters, which are the same for every candidate.
	fromRoot map[*query][]any
	// err is kept here because the library takes an error in a filter for "no match".
	err error
}

type searchKey struct{}

func newSearch(ctx context.Context, root any) *search {
	s := &search{root: root, fromRoot: map[*query][]any{}}
	s.ctx = context.WithValue(ctx, searchKey{}, s)
	return s
}

func searchIn(ctx context.Context) *search { return ctx.Value(searchKey{}).(*search) }

func (s *search) stopped() bool {
	if s.err == nil {
		s.err = s.ctx.Err()
	}
	return s.err != nil
}

func (s *search) follow(q query, start any) []any {
	matches := []any{start}
	for _, seg := range q {
		var next []any
		for _, value := range matches {
			next = s.apply(seg, value, next)
		}
		matches = next
	}
	return matches
}

func (s *search) followFromRoot(q *query) []any {
	matches, known := s.fromRoot[q]
	if !known {
		matches = s.follow(*q, s.root)
		s.fromRoot[q] = matches
	}
	return matches
}

// apply appends what seg selects in value. It descends by itself, since the library's ".." is cubic in the depth.
func (s *search) apply(seg segment, value any, matches []any) []any {
	for _, sel := range seg.selectors {
		if s.stopped() {
			return nil
		}
		if matches = sel.appendMatches(s, matches, value); len(matches) > maxMatches {
			s.err = fmt.Errorf("the path matches more than %d values; use fewer unions and \"..\"", maxMatches)
		}
	}
	if seg.descends {
		for _, child := range children(value) {
			matches = s.apply(seg, child, matches)
		}
	}
	return matches
}

// children gives the items of a list, or the members of an object in the order of their names. The library would
// visit members in a random order.
func children(value any) []any {
	object, ok := value.(map[string]any)
	if !ok {
		list, _ := value.([]any)
		return list
	}
	members := make([]any, 0, len(object))
	for _, name := range slices.Sorted(maps.Keys(object)) {
		members = append(members, object[name])
	}
	return members
}
