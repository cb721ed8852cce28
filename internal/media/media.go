// Package media says what a Content-Type means for a body.
package media

import (
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
)

// Kind is a family of media types.
type Kind uint8

// The kinds. No type at all is Text.
const (
	Text Kind = iota
	JSON
	JSONLines
	XML
	Form
	Binary
)

var contentTypes = [...]string{
	Text:      "text/plain; charset=utf-8",
	JSON:      "application/json",
	JSONLines: "application/x-ndjson",
	XML:       "application/xml",
	Form:      "application/x-www-form-urlencoded",
	Binary:    "application/octet-stream",
}

// ContentType gives the usual Content-Type of the kind.
func (k Kind) ContentType() string { return contentTypes[k] }

// usual knows the two types that are so common as to be worth not parsing. Neither declares a charset.
func usual(contentType string) (_ Kind, ok bool) {
	if contentType == contentTypes[JSON] {
		return JSON, true
	}
	return Text, contentType == ""
}

// KindOf gives the kind of a Content-Type. Malformed parameters do not matter.
func KindOf(contentType string) Kind {
	if kind, ok := usual(contentType); ok {
		return kind
	}
	name, _, _ := strings.Cut(contentType, ";")
	name, _, _ = strings.Cut(name, ",")
	name = strings.ToLower(strings.TrimSpace(name))
	switch {
	case strings.HasSuffix(name, "/json") || strings.HasSuffix(name, "+json") ||
		strings.HasPrefix(name, "application/x-amz-json"):
		return JSON
	case strings.HasSuffix(name, "ndjson") || strings.HasSuffix(name, "/jsonl"):
		return JSONLines
	case strings.HasSuffix(name, "/xml") || strings.HasSuffix(name, "+xml"):
		return XML
	case name == contentTypes[Form]:
		return Form
	case name == "" || strings.HasPrefix(name, "text/") || strings.HasSuffix(name, "yaml") ||
		name == "application/javascript" || name == "application/graphql":
		return Text
	}
	return Binary
}

var xmlDeclaration = regexp.MustCompile(`^\s*<\?xml[^>]*?\sencoding\s*=\s*["']([^"']+)`)

// Charset gives the name of the charset that a Content-Type declares, or else the XML declaration of its body, or "".
func Charset(contentType string, body []byte) string {
	if _, ok := usual(contentType); ok {
		return ""
	}
	for param := range strings.SplitSeq(contentType, ";") {
		if name, value, _ := strings.Cut(param, "="); strings.EqualFold(strings.TrimSpace(name), "charset") {
			return strings.Trim(value, "\"' \t")
		}
	}
	if KindOf(contentType) == XML {
		if match := xmlDeclaration.FindSubmatch(body[:min(len(body), 256)]); match != nil {
			return string(match[1])
		}
	}
	return ""
}

// Encoding gives the charset of a name, or nil for UTF-8 and for "".
func Encoding(name string) (encoding.Encoding, error) {
	if name == "" || strings.EqualFold(name, "utf-8") || strings.EqualFold(name, "utf8") {
		return nil, nil
	}
	// IANA's names come first, because the web's take ISO-8859-1 and US-ASCII to mean windows-1252.
	if e, _ := ianaindex.IANA.Encoding(name); e != nil {
		return e, nil
	}
	e, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("the charset %.40q is not known", name)
	}
	return e, nil
}
