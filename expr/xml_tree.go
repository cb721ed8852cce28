package expr

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/antchfx/xpath"

	"github.com/httptask/httptask/internal/rawjson"
)

// xmlNode is a node as XPath defines it. The tree is our own because xmlquery's gives wrong answers: it loses prefixes
// where a namespace has two, reads CDATA as empty, and takes processing instructions for elements.
type xmlNode struct {
	kind       xpath.NodeType
	name       xml.Name // Space is the prefix
	text       []byte   // of an attribute, a comment or text
	order      int      // in the document
	namespaces map[string]string
	attributes *xmlNode // the first; each has the next

	parent, first, last, previous, next *xmlNode
}

// xmlParser builds a tree from tokens.
type xmlParser struct {
	open         *xmlNode
	nodes, depth int
}

var (
	errNotXML     = errors.New("the text is not well-formed XML")
	errXMLTooDeep = fmt.Errorf("the XML is nested more than %d deep", rawjson.MaxDepth)
)

func parseXML(text string) (*xmlNode, error) {
	decoder := xml.NewDecoder(strings.NewReader(strings.TrimPrefix(text, byteOrderMark)))
	decoder.Entity = xml.HTMLEntity
	// The text is UTF-8 by now, whatever its declaration says.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	root := &xmlNode{kind: xpath.RootNode}
	for p := (xmlParser{open: root}); p.depth <= rawjson.MaxDepth; {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) && p.open == root && p.nodes > 0 {
			return root, nil
		}
		if err == nil && p.take(token) {
			continue
		}
		line, _ := decoder.InputPos()
		if err != nil && strings.Contains(err.Error(), "character entity") {
			return nil, fmt.Errorf("%w: line %d has a bare & or an entity that is not a standard one", errNotXML, line)
		}
		return nil, fmt.Errorf("%w: see line %d", errNotXML, line) // err quotes the text
	}
	return nil, errXMLTooDeep
}

// take adds a token to the tree, and reports whether it may stand there.
func (p *xmlParser) take(token xml.Token) bool {
	switch token := token.(type) {
	case xml.StartElement:
		p.open = p.add(&xmlNode{kind: xpath.ElementNode, name: token.Name})
		p.addAttributes(token.Attr)
		p.depth++
	case xml.EndElement:
		if token.Name != p.open.name {
			return false
		}
		p.open = p.open.parent
		p.depth--
	case xml.CharData:
		if p.depth == 0 {
			return strings.TrimSpace(string(token)) == ""
		}
		if last := p.open.last; last == nil || last.kind != xpath.TextNode {
			p.add(&xmlNode{kind: xpath.TextNode})
		}
		p.open.last.text = append(p.open.last.text, token...)
	case xml.Comment:
		p.add(&xmlNode{kind: xpath.CommentNode, text: token.Copy()})
	}
	return true
}

func (p *xmlParser) add(node *xmlNode) *xmlNode {
	p.nodes++
	node.order, node.parent, node.previous = p.nodes, p.open, p.open.last
	if p.open.last = node; node.previous == nil {
		p.open.first = node
	} else {
		node.previous.next = node
	}
	return node
}

func (p *xmlParser) addAttributes(attributes []xml.Attr) {
	link := &p.open.attributes
	for _, a := range attributes {
		switch {
		case a.Name.Space == "xmlns":
			put(&p.open.namespaces, a.Name.Local, a.Value)
		case a.Name == xml.Name{Local: "xmlns"}:
			put(&p.open.namespaces, "", a.Value)
		default:
			p.nodes++
			*link = &xmlNode{kind: xpath.AttributeNode, name: a.Name, text: []byte(a.Value), order: p.nodes}
			(*link).parent, link = p.open, &(*link).next
		}
	}
}

// appendText appends the node's text, which for an element is all the text inside it.
func (n *xmlNode) appendText(out []byte) []byte {
	out = append(out, n.text...)
	for child := n.first; child != nil; child = child.next {
		if child.kind != xpath.CommentNode {
			out = child.appendText(out)
		}
	}
	return out
}
