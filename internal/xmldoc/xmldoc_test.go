package xmldoc_test

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/internal/xmldoc"
)

const envelope = "\ufeff<?xml version='1.0' encoding=\"ISO-8859-1\"?>\r\n<!DOCTYPE e [<!ENTITY x 'y'>]><!-- top -->" +
	`<s:E xmlns:s="urn:s" xmlns="urn:d"><?php a > b ?>` +
	`<i n = "1" s:k='&lt;&#xA;` + "\n" + `'>a&amp;<![CDATA[<&b>]]>&#233;</i ><i n="2"/><!--c--><i n="3">x<b>y</b>z` + "\r\n" + `</i></s:E>`

func evaluate(t *testing.T, source string, doc *xmldoc.Document) any {
	path, err := xmldoc.Compile(source)
	require.NoError(t, err)
	value, err := path.Evaluate(t.Context(), doc)
	require.NoError(t, err)
	return value
}

func TestPathsOverADocument(t *testing.T) {
	doc, err := xmldoc.Parse(envelope)
	require.NoError(t, err)
	for path, want := range map[string]string{
		"/s:E/i":                                "a&<&b>é",
		"//i[1]/text()":                         "a&<&b>é",
		"//i[. = 'a&<&b>é']/@s:k":               "<\n ",
		"//i[last()]":                           "xyz\n",
		"//b/../@n":                             "3",
		"//i[@n=3]/preceding-sibling::i[1]/@n":  "2",
		"//i[2]/following-sibling::comment()":   "c",
		"concat(count(//i), count(//i[1]/@*))":  "32",
		"count(//i[2]/node())":                  "0",
		"concat(name(/*), namespace-uri(/*))":   "s:Eurn:s",
		"namespace-uri(//b)":                    "urn:d",
		"concat('[', namespace-uri(//@n), ']')": "[]",
		"/":                                     "a&<&b>éxyz\n",
	} {
		assert.Equal(t, want, evaluate(t, "string("+path+")", doc), path)
	}
}

func TestWhatIsNotWellFormedIsRefusedWithoutAQuote(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "no element",
		"s3cret":                    "text outside",
		"<a>\n<s3cret></a>":         "does not match its start tag, on line 2",
		"</s3cret>":                 "does not match",
		"<a><s3cret":                "ends inside",
		"<a><![CDATA[s3cret":        "ends inside",
		"<a b=s3cret/>":             "in quotes",
		"<a>&s3cret;</a>":           "not a standard one",
		"<a>&#xD800;</a>":           "not a standard one",
		"<a>1 < 2</a>":              "no name",
		"<a>\x00</a>":               "NUL",
		strings.Repeat("<a>", 1001): "nested more than 1000",
	} {
		_, err := xmldoc.Parse(text)
		if assert.ErrorContains(t, err, want, "%.20s", text) {
			assert.NotContains(t, err.Error(), "s3cret")
		}
	}
}

// standardText gives the text inside the elements, as encoding/xml reads it.
func standardText(document string) (text string, err error) {
	decoder, depth := xml.NewDecoder(strings.NewReader(document)), 0
	for {
		token, err := decoder.Token()
		switch token := token.(type) {
		case nil:
			if errors.Is(err, io.EOF) {
				return text, nil
			}
			return "", err
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		case xml.Directive:
			return "", errors.New("the two differ in where a malformed directive ends")
		case xml.CharData:
			if depth > 0 {
				text += string(token)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(envelope)
	f.Add(`<a b="1">x&#65;<c/><![CDATA[]]>y<!--z--></a>`)
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := xmldoc.Parse(text)
		if err != nil {
			return
		}
		assert.GreaterOrEqual(t, evaluate(t, "count(//node() | //@* | //node()/preceding-sibling::node()/..)", doc), 1.0)
		if want, err := standardText(text); err == nil && !strings.Contains(text, "<?") {
			assert.Equal(t, want, evaluate(t, "/", doc))
		}
	})
}
