package rawjson

import (
	"errors"
	"fmt"
)

// MaxDepth is how deep lists and objects may be nested.
const MaxDepth = 1000

// ErrTooDeep is the cause of the error for JSON that is nested deeper than [MaxDepth].
var ErrTooDeep = fmt.Errorf("nested more than %d levels deep", MaxDepth)

var (
	errEnd     = errors.New("unexpected end of the JSON text")
	errValue   = errors.New("expected a JSON value")
	errName    = errors.New("expected a member name in double quotes")
	errColon   = errors.New("expected ':' after a member name")
	errObject  = errors.New("expected ',' or '}' after a member")
	errList    = errors.New("expected ',' or ']' after a list item")
	errDigit   = errors.New("expected a digit in a number")
	errControl = errors.New("unescaped control character in a string")
	errEscape  = errors.New("invalid escape in a string")
)

// failed stands in for an offset when the scanner has met an error.
const failed = -1

// scanner checks the grammar of JSON. Each method takes the offset where its construct begins, and gives the offset
// just after it, or failed. Offsets are passed along, not stored, so that they stay in registers.
type scanner struct {
	data  []byte
	spans []span
	err   error
}

func (s *scanner) fail(i int, cause error) int {
	if i >= len(s.data) {
		i, cause = len(s.data), errEnd
	}
	s.err = fmt.Errorf("%w at byte %d", cause, i)
	return failed
}

// value scans any value, and notes where the steps that follow n are in it. A nil n asks for no notes.
func (s *scanner) value(i, depth int, n *node) int {
	switch byteAt(s.data, i) {
	case '"':
		return s.text(i + 1)
	case '{':
		return s.object(i, depth+1, n)
	case '[':
		return s.list(i, depth+1, n)
	case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		return s.number(i)
	case 't':
		return s.word(i, "true")
	case 'f':
		return s.word(i, "false")
	case 'n':
		return s.word(i, "null")
	}
	return s.fail(i, errValue)
}

func (s *scanner) object(i, depth int, n *node) int {
	if depth > MaxDepth {
		return s.fail(i, ErrTooDeep)
	}
	data := s.data
	if i = skipSpace(data, i+1); byteAt(data, i) == '}' {
		return i + 1
	}
	for {
		if byteAt(data, i) != '"' {
			return s.fail(i, errName)
		}
		var name []byte
		if name, i = s.name(i + 1); i == failed {
			return failed
		}
		var child *node
		if n != nil {
			child = n.member(name)
		}
		if i = skipSpace(data, i); byteAt(data, i) != ':' {
			return s.fail(i, errColon)
		}
		start := skipSpace(data, i+1)
		if i = s.value(start, depth, child); i == failed {
			return failed
		}
		if child != nil {
			s.spans[child.slot] = span{start, i}
		}
		switch i = skipSpace(data, i); byteAt(data, i) {
		case ',':
			i = skipSpace(data, i+1)
		case '}':
			return i + 1
		default:
			return s.fail(i, errObject)
		}
	}
}

func (s *scanner) list(i, depth int, n *node) int {
	if depth > MaxDepth {
		return s.fail(i, ErrTooDeep)
	}
	data := s.data
	if i = skipSpace(data, i+1); byteAt(data, i) == ']' {
		return i + 1
	}
	for index := 0; ; index++ {
		var child *node
		if n != nil && index <= n.lastIndex {
			child = n.items[index]
		}
		start := i
		if i = s.value(start, depth, child); i == failed {
			return failed
		}
		if child != nil {
			s.spans[child.slot] = span{start, i}
		}
		switch i = skipSpace(data, i); byteAt(data, i) {
		case ',':
			i = skipSpace(data, i+1)
		case ']':
			return i + 1
		default:
			return s.fail(i, errList)
		}
	}
}

// name scans a string from just inside its opening quote, and also gives its unescaped content.
func (s *scanner) name(start int) (name []byte, end int) {
	if end = skipPlain(s.data, start); byteAt(s.data, end) == '"' {
		return s.data[start:end], end + 1
	}
	if end = s.text(end); end == failed {
		return nil, failed
	}
	name, _ = appendUnescaped(nil, s.data, start)
	return name, end
}

// text scans the rest of a string from an offset inside it.
func (s *scanner) text(i int) int {
	data := s.data
	for {
		switch i = skipPlain(data, i); byteAt(data, i) {
		case '"':
			return i + 1
		case '\\':
			switch c := byteAt(data, i+1); {
			case unescaped[c] != 0:
				i += 2
			case c == 'u' && hex4(data, i+2) >= 0:
				i += 6
			default:
				return s.fail(i+1, errEscape)
			}
		default:
			return s.fail(i, errControl)
		}
	}
}

func (s *scanner) number(i int) int {
	data := s.data
	if data[i] == '-' {
		i++
	}
	start := i
	if byteAt(data, i) == '0' {
		i++
	} else if i = skipDigits(data, i); i == start {
		return s.fail(i, errDigit)
	}
	if byteAt(data, i) == '.' {
		start = i + 1
		if i = skipDigits(data, start); i == start {
			return s.fail(i, errDigit)
		}
	}
	if c := byteAt(data, i); c == 'e' || c == 'E' {
		start = i + 1
		if c = byteAt(data, start); c == '+' || c == '-' {
			start++
		}
		if i = skipDigits(data, start); i == start {
			return s.fail(i, errDigit)
		}
	}
	return i
}

func (s *scanner) word(i int, word string) int {
	if end := i + len(word); end <= len(s.data) && string(s.data[i:end]) == word {
		return end
	}
	return s.fail(i, errValue)
}
