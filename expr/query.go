package expr

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"

	"github.com/httptask/httptask/internal/jsonpath"
	"github.com/httptask/httptask/internal/rawjson"
)

const (
	functionJSONPath = "json_path"
	functionXPath    = "xpath"
)

// query is the path of a call to json_path or xpath.
type query struct {
	function string
	source   string
	json     *jsonpath.Path // nil for xpath
}

func compileQuery(function, source string) (q *query, err error) {
	q = &query{function: function, source: source}
	if function == functionJSONPath {
		q.json, err = jsonpath.Compile(source)
	} else {
		_, err = xpath.Compile(source)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", function, err)
	}
	return q, nil
}

// run applies the query to a value as given. Nothing found is nil, or an empty list for a path that can match many.
func (q *query) run(s *Scope, v any) (any, error) {
	v, err := shape(v)
	if data, ok := v.([]byte); ok {
		v = string(data)
	}
	if err != nil || v == nil {
		return nil, err
	}
	if q.json == nil {
		return q.runXPath(s, v)
	}
	if text, ok := v.(string); ok {
		if v, err = parseJSON([]byte(text)); err != nil {
			return nil, err
		}
	}
	if steps, plain := q.json.Steps(); plain {
		v, _, err = descend(v, steps, 0)
		return v, err
	}
	if v, err = Plain(v); err != nil {
		return nil, err
	}
	return q.json.Select(s.context(), v)
}

func (q *query) runXPath(s *Scope, v any) (_ any, err error) {
	text, err := want[string](v)
	if err != nil {
		return nil, err
	}
	if s.xml == nil || s.xmlText != text {
		if s.xml, err = parseXML(text); err != nil {
			return nil, err
		}
		s.xmlText = text
	}
	// The library reports a function applied to the wrong type by panicking, with the value in its message.
	defer func() {
		if recover() != nil {
			err = errors.New("the path's functions do not fit the document's values")
		}
	}()
	// A compiled path holds the state of its evaluation, so it cannot be shared.
	switch result := xpath.MustCompile(q.source).Evaluate(xmlquery.CreateXPathNavigator(s.xml)).(type) {
	case *xpath.NodeIterator:
		if !result.MoveNext() {
			return nil, nil
		}
		if node := result.Current().(*xmlquery.NodeNavigator); node.NodeType() != xpath.AttributeNode {
			return node.Current().InnerText(), nil
		}
		return result.Current().Value(), nil
	default:
		return result, nil
	}
}

func parseXML(text string) (*xmlquery.Node, error) {
	doc, err := xmlquery.ParseWithOptions(strings.NewReader(text), xmlquery.ParserOptions{Decoder: &xmlquery.DecoderOptions{
		Strict: true,
		// The text is UTF-8 by now, whatever its declaration says.
		CharsetReader: func(_ string, input io.Reader) (io.Reader, error) { return input, nil },
	}})
	if err != nil {
		return nil, errors.New("the text is not well-formed XML") // err quotes the text
	}
	if deeperThan(doc, rawjson.MaxDepth) {
		return nil, fmt.Errorf("the XML is nested more than %d deep", rawjson.MaxDepth)
	}
	return doc, nil
}

func deeperThan(node *xmlquery.Node, depth int) bool {
	for child := node.FirstChild; child != nil; child = child.NextSibling {
		if child.Type == xmlquery.ElementNode && (depth == 0 || deeperThan(child, depth-1)) {
			return true
		}
	}
	return false
}
