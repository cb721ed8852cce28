package expr

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/httptask/httptask/internal/rawjson"
)

// Response is an HTTP response as expressions see it. Its body is null until one of the Set methods is called.
// It belongs to one goroutine at a time.
type Response struct {
	Status   int
	Reason   string
	Protocol string
	Header   http.Header
	// URL is what answered. Relative links are resolved against it.
	URL *url.URL
	// SecretParam names a query parameter that holds a credential. It is removed from resolved links.
	SecretParam string

	content []byte
	text    string // content, once it has been asked for as text
	kind    contentKind
	doc     rawjson.Document // valid if kind is contentJSON, or once text has been parsed
	room    rawjson.Room
	parsed  bool
	err     error
}

type contentKind uint8

const (
	contentNone contentKind = iota
	contentJSON
	contentText
	contentBytes
)

// The fields of response and start.
const (
	fieldStatus       = "status"
	fieldReason       = "reason"
	fieldProtocol     = "protocol"
	fieldURL          = "url"
	fieldHeaders      = "headers"
	fieldLowerHeaders = "lowerCaseHeaders" // what SYS.RESPONSE_HEADERS stands for
	fieldLocation     = "location"
	fieldLinks        = "links"
	fieldBody         = "body"
	fieldText         = "text"
	fieldJSON         = "json"
)

var responseFields = []string{
	fieldStatus, fieldReason, fieldProtocol, fieldURL, fieldHeaders, fieldLocation, fieldLinks,
	fieldBody, fieldText, fieldJSON,
}

// Paths is the places in a JSON body that some expressions read. It is safe for concurrent use.
type Paths struct {
	selection rawjson.Selection
}

// BodyPaths collects the places in a response's body that reads name.
func BodyPaths(reads []*Read) *Paths {
	var p Paths
	for _, r := range reads {
		if r.isOfResponse() && (r.Field() == fieldBody || r.Field() == fieldJSON) {
			p.selection.Add(r.path[1:])
		}
	}
	return &p
}

// SetJSON validates UTF-8 content and makes it the body. The same pass finds paths, which may be nil, so that reading
// them decodes nothing else.
func (r *Response) SetJSON(content []byte, paths *Paths) error {
	var selection *rawjson.Selection
	if paths != nil {
		selection = &paths.selection
	}
	doc, err := r.room.Scan(content, selection)
	if err == nil {
		r.content, r.kind, r.doc, r.parsed = content, contentJSON, doc, true
	}
	return err
}

// SetText makes UTF-8 content the body.
func (r *Response) SetText(content []byte) { r.content, r.kind = content, contentText }

// SetBytes makes binary content the body.
func (r *Response) SetBytes(content []byte) { r.content, r.kind = content, contentBytes }

// SetUnreadable makes every expression that reads the body fail with err.
func (r *Response) SetUnreadable(err error) { r.err = err }

// Body gives the body as a variable: json.RawMessage, string, []byte or nil.
func (r *Response) Body() any {
	switch r.kind {
	case contentJSON:
		return r.doc.Raw()
	case contentText:
		return r.asText()
	case contentBytes:
		return r.content
	}
	return nil
}

func (r *Response) asText() string {
	if r.text == "" {
		r.text = string(r.content)
	}
	return r.text
}

// Headers gives the headers as a variable, each name with a list of values.
func (r *Response) Headers() map[string]any { return r.headersBy(http.CanonicalHeaderKey) }

func (r *Response) headersBy(spell func(string) string) map[string]any {
	headers := make(map[string]any, len(r.Header))
	for name, values := range r.Header {
		headers[spell(name)] = headerValues(values)
	}
	return headers
}

func headerValues(values []string) []any {
	list := make([]any, len(values))
	for i, value := range values {
		if !utf8.ValidString(value) {
			value, _ = charmap.ISO8859_1.NewDecoder().String(value) // HTTP's original charset
		}
		list[i] = value
	}
	return list
}

// Resolve gives the absolute URL that a link in the response names.
func (r *Response) Resolve(link string) (*url.URL, error) {
	u, err := resolve(r.URL, link)
	if err == nil && r.SecretParam != "" {
		u.RawQuery = withoutParam(u.RawQuery, r.SecretParam)
	}
	return u, err
}

func (r *Response) find(path []rawjson.Step) (any, *gap, error) {
	if r == nil {
		return nil, nil, errors.New("there is no response")
	}
	if len(path) == 0 {
		return map[string]any{fieldStatus: r.Status, fieldHeaders: r.Headers(), fieldBody: r.Body()}, nil, r.err
	}
	switch field := path[0].Name; {
	case field == fieldJSON || field == fieldBody && (len(path) > 1 || r.kind == contentJSON):
		return r.findInBody(path)
	case (field == fieldHeaders || field == fieldLowerHeaders) && len(path) > 1:
		if values := r.Header.Values(path[1].Name); values != nil {
			return descend(headerValues(values), path, 2)
		}
		return nil, &gap{1, r.Headers()}, nil
	case field == fieldText && r.kind == contentBytes && !utf8.Valid(r.content):
		return nil, &gap{0, r.content}, nil
	default:
		v, err := r.field(field)
		if err != nil {
			return nil, nil, err
		}
		return descend(v, path, 1)
	}
}

func (r *Response) findInBody(path []rawjson.Step) (_ any, _ *gap, err error) {
	switch {
	case r.err != nil:
		return nil, nil, r.err
	case r.kind == contentNone:
		return descend(nil, path, 1)
	case r.kind != contentJSON && path[0].Name == fieldBody:
		return nil, nil, fmt.Errorf("the body is %s, not JSON, and has no fields; if its Content-Type is wrong, "+
			"set result.format to json", kindOf(r.Body()))
	case !r.parsed:
		if r.doc, err = rawjson.Scan(r.content, nil); err != nil {
			return nil, nil, fmt.Errorf("the body is not JSON: %w", err)
		}
		r.parsed = true
	}
	return descendJSON(r.doc, path, 1)
}

func (r *Response) field(name string) (any, error) {
	switch name {
	case fieldStatus:
		return r.Status, nil
	case fieldReason:
		return headerValues([]string{r.Reason})[0], nil
	case fieldProtocol:
		return r.Protocol, nil
	case fieldHeaders:
		return r.Headers(), nil
	case fieldLowerHeaders:
		return r.headersBy(strings.ToLower), nil
	case fieldLinks:
		return r.links()
	case fieldLocation:
		return r.link(r.Header.Get("Location"))
	case fieldURL:
		if r.URL == nil {
			return nil, nil
		}
		address, _, _ := strings.Cut(r.URL.String(), "?")
		return address, nil
	case fieldText:
		return r.asText(), r.err
	default:
		return r.Body(), r.err
	}
}

func (r *Response) link(reference string) (any, error) {
	if reference == "" {
		return nil, nil
	}
	u, err := r.Resolve(reference)
	if err != nil {
		return nil, err
	}
	return u.String(), nil
}

var (
	linkValue = regexp.MustCompile(`<([^>]*)>((?:[^,"]|"(?:[^"\\]|\\.)*")*)`)
	linkParam = regexp.MustCompile(`;\s*([\w*-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;]*))`)
)

// links reads the Link headers (RFC 8288): the first target of each relation.
func (r *Response) links() (_ any, err error) {
	links := map[string]any{}
	for _, link := range linkValue.FindAllStringSubmatch(strings.Join(r.Header.Values("Link"), ","), -1) {
		for _, param := range linkParam.FindAllStringSubmatch(link[2], -1) {
			if !strings.EqualFold(param[1], "rel") {
				continue
			}
			for relation := range strings.FieldsSeq(strings.ToLower(param[2] + param[3])) {
				if links[relation] == nil {
					if links[relation], err = r.link(link[1]); err != nil {
						return nil, err
					}
				}
			}
		}
	}
	return links, nil
}
