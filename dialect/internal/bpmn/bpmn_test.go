package bpmn_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/httptask/httptask/dialect/internal/bpmn"
)

const (
	open   = `<definitions xmlns="` + bpmn.Model + `">`
	sample = `<?xml version="1.0" encoding="UTF-8"?>
<b:definitions xmlns:b="` + bpmn.Model + `" xmlns:x="urn:x">
  <b:process><b:subProcess>
    <b:serviceTask
        id="café" x:id="other"><x:note>a &amp;
<![CDATA[<b>]]></x:note></b:serviceTask>
  </b:subProcess><x:serviceTask/></b:process>
</b:definitions>`
)

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	declaring := func(name string) string { return strings.Replace(sample, "UTF-8", name, 1) }
	for name, c := range map[string]struct {
		text    string
		charset encoding.Encoding
	}{
		"clean":                {sample, encoding.Nop},
		"CRLF":                 {strings.ReplaceAll(sample, "\n", "\r\n"), encoding.Nop},
		"BOM":                  {sample, unicode.UTF8BOM},
		"BOM, says Latin-1":    {declaring("ISO-8859-1"), unicode.UTF8BOM},
		"UTF-16":               {declaring("UTF-16"), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
		"UTF-16, says UTF-8":   {sample, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
		"UTF-8, says UTF-16":   {declaring("utf-16"), encoding.Nop},
		"Latin-1, as declared": {declaring("ISO-8859-1"), charmap.ISO8859_1},
	} {
		t.Run(name, func(t *testing.T) {
			data, err := c.charset.NewEncoder().Bytes([]byte(c.text))
			require.NoError(t, err)
			assert.True(t, bpmn.Is(data))
			root, err := bpmn.Parse(data)
			require.NoError(t, err)
			found := slices.Collect(root.Descendants("serviceTask", bpmn.Model))
			require.Len(t, found, 1)
			e := found[0]
			assert.Equal(t, []any{"café", "other", 4}, []any{e.Attr("id"), e.Attr("id", "urn:x"), e.Line})
			assert.Equal(t, "a &\n<b>", e.Child("note", "urn:x").Text)
			assert.Empty(t, e.Child("note", "urn:y").Child("deeper").Attr("id"))
		})
	}
}

func TestOtherFormatsAreNotXML(t *testing.T) {
	for _, text := range []string{"", "id: a", `{"a": "<b>"}`, "<<: {id: a}"} {
		assert.False(t, bpmn.Is([]byte(text)), text)
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		open + "\n<a></b>":                         "line 2: the XML is not well formed: element <a> closed by </b>",
		open + "\n\n\xe9</definitions>":            "line 3: the XML is not well formed: invalid UTF-8",
		open + "</definitions>\n<b/>":              "line 2: <b> follows the end",
		open + strings.Repeat("<a>", 1000):         "line 1: elements are nested deeper than the limit of 1000",
		"\n<html/>":                                "line 2: this XML is not BPMN 2.0: its root is <html>",
		"<!-- -->":                                 "line 1: the file holds no XML element",
		`<?xml version="1.0" encoding="x"?><a/>`:   "the encoding is unknown",
		`<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>`: "line 1: the XML is not well formed: invalid character entity &e;",
	} {
		_, err := bpmn.Parse([]byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		root, err := bpmn.Parse(data)
		require.Equal(t, err == nil, root.Named("definitions", bpmn.Model))
	})
}
