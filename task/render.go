package task

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/internal/media"
)

// message is a rendered request, which can be sent any number of times.
type message struct {
	method  string
	url     *url.URL
	headers headerList
	body    payload
	bare    bool // it goes to a stranger, and gets none of the connection's credentials
}

func (r *run) render(plan *requestPlan) (_ *message, err *Error) {
	r.strip(plan.stripped...)
	m := r.first.message.take()
	m.method = plan.method
	if m.url, err = r.renderURL(plan); err != nil {
		return nil, err
	}
	if m.headers, err = r.renderHeaders(plan); err != nil {
		return nil, err
	}
	switch {
	case plan.parts != nil:
		err = r.renderMultipart(m, plan.parts)
	case plan.form != nil:
		var data []byte
		if data, err = r.appendPairs(nil, plan.form); err == nil {
			m.setBody(payload{data: data}, media.Form.ContentType())
		}
	case plan.body != nil:
		if bodyErr := r.renderBody(m, plan); bodyErr != nil {
			err = renderFailure(plan.field+".body", bodyErr)
		}
	}
	return m, err
}

func renderFailure(field string, err error) *Error {
	if errors.Is(err, errNoSecret) {
		return failure(ErrConnection, field, err)
	}
	return failure(ErrRender, field, err)
}

// setBody sets the body and, unless it is empty or the task has typed one, its Content-Type.
func (m *message) setBody(body payload, contentType string) {
	m.body = body
	if !m.headers.has(contentTypeHeader) && body.size() != 0 {
		m.headers = m.headers.with(contentTypeHeader, contentType)
	}
}

func (r *run) renderBody(m *message, plan *requestPlan) error {
	// Values are escaped for the type that is sent, and the connection's wins over any but a form's.
	typed, _ := m.headers.get(contentTypeHeader)
	if media.KindOf(typed) != media.Form {
		typed = cmp.Or(r.client.ContentType(), typed)
	}
	content, err := plan.body.Render(&r.scope, typed)
	if err != nil {
		return err
	}
	body := payload{data: content.Data, binary: content.Binary}
	if content.File != nil {
		err = body.addFile(fileOf(content.File))
	} else if !content.Binary {
		err = body.encode(cmp.Or(plan.encoding, media.Charset(cmp.Or(typed, content.Type), content.Data)))
	}
	if body.charset != "" {
		mediaType, _, _ := strings.Cut(content.Type, ";")
		content.Type = mediaType + "; charset=" + body.charset
	}
	m.setBody(body, content.Type)
	return err
}

// encode turns the payload's UTF-8 text into a charset.
func (p *payload) encode(charset string) error {
	encoding, err := media.Encoding(charset)
	if encoding == nil {
		return err
	}
	p.text, p.charset = p.data, charset
	if p.data, err = encoding.NewEncoder().Bytes(p.text); err != nil {
		return fmt.Errorf("the text has a character that %s cannot hold", charset)
	}
	return nil
}

// optionalText renders a template that may be nil, for a place that must stay on one line.
func (r *run) optionalText(t *expr.Template) (string, error) {
	if t == nil {
		return "", nil
	}
	text, err := t.Text(&r.scope)
	if err != nil {
		return "", err
	}
	return text, checkHeaderValues([]string{text})
}
