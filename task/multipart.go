package task

import (
	"cmp"
	"mime"
	"mime/multipart"
	"net/textproto"
	"strings"

	"github.com/httptask/httptask/internal/media"
)

// Write adds to the payload's data.
func (p *payload) Write(data []byte) (int, error) {
	p.data = append(p.data, data...)
	return len(data), nil
}

func (r *run) renderMultipart(m *message, parts []partPlan) *Error {
	var body payload
	writer := multipart.NewWriter(&body)
	for _, part := range parts {
		if err := r.renderPart(writer, &body, part); err != nil {
			return renderFailure(part.field, err)
		}
	}
	_ = writer.Close() // writes to a payload do not fail

	// A task may choose another multipart type, but only the writer knows the boundary.
	typed, _ := m.headers.get(contentTypeHeader)
	mediaType, params, err := mime.ParseMediaType(typed)
	if err != nil || !strings.HasPrefix(mediaType, "multipart/") {
		mediaType, params = "multipart/form-data", map[string]string{}
	}
	params["boundary"] = writer.Boundary()
	m.headers = m.headers.without(contentTypeHeader)
	m.setBody(body, mime.FormatMediaType(mediaType, params))
	return nil
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (r *run) renderPart(writer *multipart.Writer, body *payload, part partPlan) error {
	filename, err := r.optionalText(part.filename)
	if err != nil {
		return err
	}
	contentType, err := r.optionalText(part.contentType)
	if err != nil {
		return err
	}
	content, err := part.value.Render(&r.scope, cmp.Or(contentType, media.Text.ContentType()))
	if err != nil || content.Type == "" {
		return err
	}
	if content.File != nil && filename == "" {
		filename = fileOf(content.File).Name
	}
	if err := checkHeaderValues([]string{filename}); err != nil {
		return err
	}

	disposition := `form-data; name="` + quoteEscaper.Replace(part.name) + `"`
	if filename != "" {
		disposition = multipart.FileContentDisposition(part.name, filename)
	}
	header := textproto.MIMEHeader{"Content-Disposition": {disposition}}
	if contentType != "" || filename != "" || content.Binary {
		header.Set(contentTypeHeader, cmp.Or(contentType, media.Binary.ContentType()))
	}
	_, _ = writer.CreatePart(header)
	if content.File != nil {
		return body.addFile(fileOf(content.File))
	}
	body.data, body.binary = append(body.data, content.Data...), body.binary || content.Binary
	return nil
}
