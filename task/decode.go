package task

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/internal/media"
)

// decode gives the reply its body. One that is not what it should be is kept as text or bytes, beside an error.
func (p *reply) decode(format Format, paths *expr.Paths) {
	if p.err != nil {
		p.SetUnreadable(p.err)
		return
	}
	if len(p.content) == 0 {
		return
	}
	contentType := p.Header.Get(contentTypeHeader)
	kind := media.KindOf(contentType)
	wantsJSON := format == JSON || format == Auto && kind == media.JSON
	if format == Binary || format == Auto && kind == media.Binary {
		p.keepAsBytes()
		return
	}

	text, err := toUTF8(p.content, media.Charset(contentType, p.content))
	isText := err == nil
	if isText && (wantsJSON || format == Sniff) {
		if err = p.SetJSON(text, paths); err == nil || wantsJSON && len(bytes.TrimSpace(text)) == 0 {
			return
		}
	}
	switch {
	case isText && len(text) == 0:
	case isText && utf8.Valid(text):
		p.SetText(text)
	default:
		if p.keepAsBytes(); format == Text {
			p.err = failuref(ErrFormat, "result.format", "the response is not valid text in its charset")
		}
	}
	if wantsJSON {
		p.err = failuref(ErrFormat, "result.format", "the response is not JSON: %v; to take it as it is, set sniff", err)
	}
}

func (p *reply) keepAsBytes() {
	p.SetBytes(p.content)
	p.isShared = true // an expression hands bytes on as they are
}

// toUTF8 decodes text by its BOM or else its declared charset. Text that is to be UTF-8 already is not checked.
func toUTF8(content []byte, charset string) ([]byte, error) {
	encoding, err := media.Encoding(charset)
	switch {
	case bytes.HasPrefix(content, []byte("\xEF\xBB\xBF")):
		return content[3:], nil
	case bytes.HasPrefix(content, []byte("\xFE\xFF")):
		encoding = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case bytes.HasPrefix(content, []byte("\xFF\xFE")):
		encoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case encoding == nil:
		return content, err
	}
	text, err := encoding.NewDecoder().Bytes(content)
	if err == nil && bytes.ContainsRune(text, utf8.RuneError) {
		// Decoders put U+FFFD in place of what they cannot read, and say nothing.
		if back, _ := encoding.NewEncoder().Bytes(text); !bytes.Equal(back, content) {
			err = errors.New("the text is not valid in its charset")
		}
	}
	return text, err
}
