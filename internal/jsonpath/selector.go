package jsonpath

import (
	"github.com/PaesslerAG/gval"
	paessler "github.com/PaesslerAG/jsonpath"

	"github.com/httptask/httptask/internal/rawjson"
)

// selector is one of the things between a segment's brackets.
type selector interface {
	appendMatches(s *search, matches []any, value any) []any
}

// The library's selectors. Their root is a list of the value and the arguments, so a user's names are never parsed by
// the library, and bounds can depend on the length of a list.
var (
	selectChild = mustCompile("$[0][$[1]]")
	selectRange = mustCompile("$[0][$[1]:$[2]:$[3]]")
)

func mustCompile(path string) gval.Evaluable {
	compiled, err := paessler.New(path)
	if err != nil {
		panic(err)
	}
	return compiled
}

// appendAll appends the result of a library path that can match many values.
func (s *search) appendAll(matches []any, path gval.Evaluable, root []any) []any {
	result, err := path(s.ctx, root)
	if err != nil {
		s.err = err
		return nil
	}
	return append(matches, result.([]any)...)
}

// step selects a member by name or an item by index.
type step rawjson.Step

func (st step) appendMatches(s *search, matches []any, value any) []any {
	// Left to itself, the library finds "0" in a list and 0 in an object, and knows no negative index.
	var key any
	if list, ok := value.([]any); ok && st.IsIndex {
		key = fromStart(st.Index, len(list))
	} else if _, ok := value.(map[string]any); ok && !st.IsIndex {
		key = st.Name
	} else {
		return matches
	}
	child, err := selectChild(s.ctx, []any{value, key})
	if err != nil {
		return matches // An error is how the library says that there is no such child.
	}
	return append(matches, child)
}

func fromStart(index, length int) int {
	if index < 0 {
		return length + index
	}
	return index
}

// wildcard selects every child.
type wildcard struct{}

func (wildcard) appendMatches(_ *search, matches []any, value any) []any {
	return append(matches, children(value)...)
}

// slice selects a range of items. A nil bound was left out.
type slice struct {
	start, end *int
	stride     int
}

func (sl slice) appendMatches(s *search, matches []any, value any) []any {
	list, ok := value.([]any)
	if !ok || sl.stride == 0 {
		return matches
	}
	// The library is right only for 0 <= low <= high. It takes the items from low up to but not including high, and
	// with a negative stride takes those same items backwards.
	bound := func(index *int, shift, omitted int) int {
		if index == nil {
			return omitted
		}
		return min(max(fromStart(*index, len(list))+shift, 0), len(list))
	}
	low, high := bound(sl.start, 0, 0), bound(sl.end, 0, len(list))
	if sl.stride < 0 {
		low, high = bound(sl.end, 1, 0), bound(sl.start, 1, len(list))
	}
	return s.appendAll(matches, selectRange, []any{list, low, high, sl.stride})
}

// filter selects the children that pass a test. Its path is "$[?(test)]".
type filter struct{ path gval.Evaluable }

func (f filter) appendMatches(s *search, matches []any, value any) []any {
	candidates := children(value)
	if len(candidates) == 0 {
		return matches
	}
	return s.appendAll(matches, f.path, candidates)
}
