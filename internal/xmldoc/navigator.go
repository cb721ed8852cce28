package xmldoc

import (
	"strings"

	"github.com/antchfx/xpath"
)

// Navigator gives a cursor at the document's root.
func (d *Document) Navigator() xpath.NodeNavigator { return &cursor{d, 0} }

// cursor implements [xpath.NodeNavigator].
type cursor struct {
	*Document
	at int32
}

func (c *cursor) node() *node { return &c.nodes[c.at] }

func (c *cursor) NodeType() xpath.NodeType { return xpath.NodeType(c.node().kind) }

func (c *cursor) LocalName() string {
	name := c.node().name.in(c.source)
	return name[strings.IndexByte(name, ':')+1:]
}

func (c *cursor) Prefix() string {
	name := c.node().name.in(c.source)
	return name[:max(strings.IndexByte(name, ':'), 0)]
}

// NamespaceURL serves namespace-uri().
func (c *cursor) NamespaceURL() string {
	declaration := strings.TrimSuffix("xmlns:"+c.Prefix(), ":")
	if c.NodeType() != xpath.ElementNode && declaration == "xmlns" {
		return ""
	}
	for element := c.at; element != 0; element = c.nodes[element].parent {
		for a := (cursor{c.Document, element}); a.MoveToNextAttribute(); {
			if a.node().name.in(c.source) == declaration {
				return a.Value()
			}
		}
	}
	return ""
}

func (c *cursor) Value() string {
	if kind := c.NodeType(); kind == xpath.AttributeNode || kind == xpath.CommentNode {
		return c.node().value.in(c.asides)
	}
	return c.node().value.in(c.text)
}

func (c *cursor) Copy() xpath.NodeNavigator { return new(*c) }

func (c *cursor) MoveTo(other xpath.NodeNavigator) bool {
	o, ok := other.(*cursor)
	return ok && c.move(o.Document == c.Document, o.at)
}

func (c *cursor) move(possible bool, to int32) bool {
	if possible {
		c.at = to
	}
	return possible
}

func (c *cursor) isAttribute(at int32) bool {
	return int(at) < len(c.nodes) && c.nodes[at].kind == uint8(xpath.AttributeNode)
}

func (c *cursor) MoveToRoot() { c.at = 0 }

func (c *cursor) MoveToParent() bool { return c.move(c.at != 0, c.node().parent) }

func (c *cursor) MoveToNextAttribute() bool { return c.move(c.isAttribute(c.at+1), c.at+1) }

func (c *cursor) MoveToChild() bool {
	child := c.at + 1
	for c.isAttribute(child) {
		child++
	}
	return c.move(child < c.node().end, child)
}

func (c *cursor) MoveToNext() bool {
	n := c.node()
	return c.move(!c.isAttribute(c.at) && n.end < c.nodes[n.parent].end, n.end)
}

func (c *cursor) MoveToPrevious() bool { return c.move(c.node().previous != 0, c.node().previous) }

func (c *cursor) MoveToFirst() bool {
	return c.node().previous != 0 && c.MoveToParent() && c.MoveToChild()
}
