package expr

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Template is compiled text with placeholders. It is safe for concurrent use.
type Template struct {
	pieces []piece // never empty; only the last has no value
}

// piece is literal text and the placeholder after it.
type piece struct {
	literal string
	value   *Expression
}

// Literal gives the template that renders as text, whatever text holds.
func Literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// CompileText compiles a template whose values need no escaping. Its error joins one for each bad placeholder.
func CompileText(source string, options Options) (*Template, error) {
	if !utf8.ValidString(source) {
		return nil, errNotUTF8
	}
	var (
		t        Template
		literal  strings.Builder
		problems []error
	)
	for {
		before, after, found := strings.Cut(source, "${")
		literal.WriteString(before)
		if !found {
			break
		}
		if strings.HasSuffix(before, "$") {
			literal.WriteByte('{')
			source = after
			continue
		}
		end := closingBrace(after)
		if end < 0 {
			unclosed := fmt.Errorf("%s is never closed; write $${ for a literal ${", excerpt("${"+after))
			problems = append(problems, unclosed)
			break
		}
		value, err := compilePlaceholder(strings.TrimSpace(after[:end]), options)
		problems = append(problems, err)
		t.pieces = append(t.pieces, piece{literal.String(), value})
		literal.Reset()
		source = after[end+1:]
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	t.pieces = append(t.pieces, piece{literal: literal.String()})
	return &t, nil
}

// closingBrace finds the end of a placeholder, past the braces and strings inside it.
func closingBrace(text string) int {
	var quote byte
	for i, depth := 0, 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\' && quote != '`':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth == 0:
			return i
		case c == '}':
			depth--
		}
	}
	return -1
}

var (
	dottedPath = regexp.MustCompile(`^[\pL_][\pL\pN_-]*(?:\.[\pL\pN_][\pL\pN_-]*|\[-?\d+\])*$`)
	pathName   = regexp.MustCompile(`^[^.\[]+|\.[^.\[]+`)
	keywords   = append([]string{"and", "or", "not", "if", "else", "let"}, negatable...)
)

// compilePlaceholder reads a dotted path as names, even if they hold hyphens or are keywords.
func compilePlaceholder(typed string, options Options) (*Expression, error) {
	if typed == "" {
		return nil, errors.New("${} is empty; write $${ for a literal ${")
	}
	source := typed
	if dottedPath.MatchString(typed) {
		source = pathName.ReplaceAllStringFunc(typed, func(name string) string {
			name, isField := strings.CutPrefix(name, ".")
			switch {
			case isField:
				return "[" + strconv.Quote(name) + "]"
			case strings.Contains(name, "-") || slices.Contains(keywords, strings.ToLower(name)):
				return nameVars + "[" + strconv.Quote(name) + "]"
			}
			return name
		})
	}
	return compile(typed, source, options)
}

// Reads lists the places that the template reads.
func (t *Template) Reads() (reads []*Read) {
	for _, p := range t.pieces[:len(t.pieces)-1] {
		reads = append(reads, p.value.reads...)
	}
	return reads
}

// Constant gives the template's text if it has no placeholder.
func (t *Template) Constant() (text string, ok bool) { return t.pieces[0].literal, len(t.pieces) == 1 }

// whole gives the placeholder that is all of the template, or nil.
func (t *Template) whole() *Expression {
	if t == nil || len(t.pieces) != 2 || t.pieces[0].literal != "" || t.pieces[1].literal != "" {
		return nil
	}
	return t.pieces[0].value
}

// Text renders the template. A null value is an error.
func (t *Template) Text(s *Scope) (string, error) {
	if text, ok := t.Constant(); ok {
		return text, nil
	}
	out, err := t.render(s, appendPlain)
	return string(out), err
}

func appendPlain(out []byte, _ int, text string) ([]byte, error) { return append(out, text...), nil }

// render joins the literals and the values' text, which escape appends unless it is raw.
func (t *Template) render(s *Scope, escape func(out []byte, piece int, text string) ([]byte, error)) ([]byte, error) {
	var out []byte
	for i, p := range t.pieces {
		if out = append(out, p.literal...); p.value == nil {
			break
		}
		text, m, err := p.value.text(s)
		if err != nil {
			return nil, err
		}
		if m == verbatim {
			out = append(out, text...)
		} else if out, err = escape(out, i, text); err != nil {
			return nil, p.value.failure(err)
		}
	}
	return out, nil
}

// AppendValues renders the template as the values of one key or header. If it is a single placeholder, a list gives a
// value for each item, and null or omit gives none.
func (t *Template) AppendValues(values []string, s *Scope) ([]string, error) {
	e := t.whole()
	if e == nil {
		text, err := t.Text(s)
		return append(values, text), err
	}
	v, _, err := e.shaped(s)
	if err != nil {
		return nil, err
	}
	values, err = appendTexts(values, v)
	return values, e.failure(err)
}

// appendTexts appends a value's text, or that of each item of a list, unless it is null or omit.
func appendTexts(texts []string, v any) ([]string, error) {
	v, err := shape(v)
	items := []any{v}
	if err == nil && kindOf(v) == aList {
		v, err = Plain(v)
		items, _ = v.([]any)
	}
	for _, item := range items {
		if item != nil && item != (Omit{}) && err == nil {
			var text string
			text, err = textOf(item)
			texts = append(texts, text)
		}
	}
	return texts, err
}

// AppendPairs appends the template's values to a query or a form, each under name.
func (t *Template) AppendPairs(query []byte, name string, s *Scope) ([]byte, error) {
	if e := t.whole(); e != nil {
		v, m, err := e.shaped(s)
		if err != nil {
			return nil, err
		}
		values, err := appendTexts(make([]string, 0, 4), v)
		for _, value := range values {
			query = appendEncoded(appendPair(query, name, ""), value, keptInPair(m))
		}
		return query, e.failure(err)
	}
	query = appendPair(query, name, "")
	for _, p := range t.pieces {
		if query = appendEncoded(query, p.literal, inValue); p.value == nil {
			break
		}
		text, m, err := p.value.text(s)
		if err != nil {
			return nil, err
		}
		query = appendEncoded(query, text, keptInPair(m))
	}
	return query, nil
}

func keptInPair(m mode) *byteSet {
	if m == verbatim {
		return inQuery
	}
	return inValue
}

var errObjectAsValue = errors.New(
	"want text, a number, a boolean or a list of those, not an object; put JSON text in quotes")

// Texts gives the templates that one key of a query, a form or the headers is set to: the text of a value, that of each
// item of a list, or none for null.
func Texts(value any) ([]string, error) {
	if shaped, _ := shape(value); kindOf(shaped) == anObject {
		return nil, errObjectAsValue
	}
	return appendTexts(nil, value)
}
