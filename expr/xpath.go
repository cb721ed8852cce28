package expr

import (
	"context"
	"errors"
	"regexp"

	"github.com/antchfx/xpath"
)

// lastOfName matches the step name[last()], for which the library would count all the siblings of each sibling.
var lastOfName = regexp.MustCompile(`/(\*|[\w.-]+(?::[\w.-]+)?)\[last\(\)\]`)

// compileXPath checks a path, and gives the text to evaluate. A compiled path holds the state of its evaluation, so it
// cannot be shared.
func compileXPath(source string) (string, error) {
	if _, err := xpath.Compile(source); err != nil {
		return "", err
	}
	// Outside brackets, the library ignores whatever follows a complete path.
	if _, err := xpath.Compile("(" + source + ")"); err != nil {
		return "", errors.New("there is more after the end of the path")
	}
	return lastOfName.ReplaceAllString(source, "/$1[not(following-sibling::$1)]"), nil
}

// evaluateXPath gives the text of the first match in the document or nil, or else the value of a function.
func evaluateXPath(s *Scope, path, document string) (_ any, err error) {
	if s.xml == nil || s.xmlText != document {
		if s.xml, err = parseXML(document); err != nil {
			return nil, err
		}
		s.xmlText = document
	}
	// The library reports a function applied to the wrong type by panicking, with the value in its message.
	defer func() {
		if recover() != nil {
			err = errors.New("the path's functions do not fit the document's values")
		}
		err = firstError(s.context().Err(), err)
	}()
	result := xpath.MustCompile(path).Evaluate(&xmlCursor{s.xml, &xmlWalk{ctx: s.context(), root: s.xml}})
	matches, ok := result.(*xpath.NodeIterator)
	if !ok {
		return result, nil
	}
	var first *xmlNode
	for matches.MoveNext() { // in no particular order
		if node := matches.Current().(*xmlCursor).at; first == nil || node.order < first.order {
			first = node
		}
	}
	if first == nil {
		return nil, nil
	}
	return string(first.appendText(nil)), nil
}

// xmlWalk is what the cursors of one evaluation share.
type xmlWalk struct {
	ctx   context.Context
	root  *xmlNode
	moves uint
}

// xmlCursor is an [xpath.NodeNavigator].
type xmlCursor struct {
	at   *xmlNode
	walk *xmlWalk
}

func (c *xmlCursor) move(to *xmlNode) bool {
	if c.walk.moves++; c.walk.moves%4096 == 0 && c.walk.ctx.Err() != nil {
		panic(c.walk.ctx.Err()) // the only way to end an evaluation
	}
	if to != nil {
		c.at = to
	}
	return to != nil
}

func (c *xmlCursor) inAttribute() bool { return c.at.kind == xpath.AttributeNode }

func (c *xmlCursor) NodeType() xpath.NodeType  { return c.at.kind }
func (c *xmlCursor) LocalName() string         { return c.at.name.Local }
func (c *xmlCursor) Prefix() string            { return c.at.name.Space }
func (c *xmlCursor) Value() string             { return string(c.at.appendText(nil)) }
func (c *xmlCursor) Copy() xpath.NodeNavigator { return new(*c) }
func (c *xmlCursor) MoveToRoot()               { c.at = c.walk.root }
func (c *xmlCursor) MoveToParent() bool        { return c.move(c.at.parent) }
func (c *xmlCursor) MoveToChild() bool         { return c.move(c.at.first) }
func (c *xmlCursor) MoveToFirst() bool         { return c.at.previous != nil && c.move(c.at.parent.first) }
func (c *xmlCursor) MoveToPrevious() bool      { return c.move(c.at.previous) }
func (c *xmlCursor) MoveToNext() bool          { return !c.inAttribute() && c.move(c.at.next) }

func (c *xmlCursor) MoveTo(other xpath.NodeNavigator) bool { return c.move(other.(*xmlCursor).at) }

func (c *xmlCursor) MoveToNextAttribute() bool {
	if c.inAttribute() {
		return c.move(c.at.next)
	}
	return c.move(c.at.attributes)
}

// NamespaceURL serves the function namespace-uri.
func (c *xmlCursor) NamespaceURL() string {
	if c.inAttribute() && c.Prefix() == "" {
		return ""
	}
	for node := c.at; node != nil; node = node.parent {
		if uri, ok := node.namespaces[c.Prefix()]; ok {
			return uri
		}
	}
	return ""
}
