package document

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Problem is one fault in a document.
type Problem struct {
	// Field is a path such as "request.multipart[1].value". It is empty for the document as a whole.
	Field string
	// Line is 0 if it is not known.
	Line    int
	Message string
}

// Error gives the problem on one line: `request.heders (line 4): unknown key (did you mean "headers"?)`.
func (p Problem) Error() string {
	field := p.Field
	if strings.ContainsFunc(field, unicode.IsControl) {
		field = strconv.Quote(field)
	}
	switch {
	case field == "" && p.Line == 0:
		return p.Message
	case field == "":
		return errorAt(p.Line, p.Message).Error()
	case p.Line == 0:
		return field + ": " + p.Message
	default:
		return fmt.Sprintf("%s (line %d): %s", field, p.Line, p.Message)
	}
}

// site is the place in a document at which a value is being decoded.
type site struct {
	field string
	line  int
	// secret is set at and below a type that has a Secret method.
	secret bool
}

func (s site) member(m Member) site { return site{join(s.field, m.Name), m.Line, s.secret} }

func (s site) item(i int, item *Node) site { return site{s.field + index(i), item.Line, s.secret} }

// maxShown is how many characters of a value a message quotes.
const maxShown = 60

// describe names a value as the subject of a message.
func (s site) describe(n *Node) string {
	switch {
	case n.Kind == List:
		return "a list"
	case n.Kind == Object:
		return "an object"
	case s.secret:
		return "the value"
	}
	text := fmt.Sprintf("%.*s", maxShown, n.Text)
	if text != n.Text {
		text += "..."
	}
	if n.Kind == String {
		return strconv.Quote(text)
	}
	return text
}

// echoes reports whether message holds any scalar of n, or any key with no value, plain or escaped.
func echoes(message string, n *Node) bool {
	for _, item := range n.Items {
		if echoes(message, item) {
			return true
		}
	}
	for _, m := range n.Members {
		if echoes(message, m.Value) || m.Value.isNull() && echoes(message, &Node{Kind: String, Text: m.Name}) {
			return true
		}
	}
	for _, form := range []string{n.Text, strconv.Quote(n.Text), string(n.JSON())} {
		if n.Text != "" && strings.Contains(message, strings.Trim(form, `" `)) {
			return true
		}
	}
	return false
}
