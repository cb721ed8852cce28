package document_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/httptask/httptask/internal/document"
)

func parse(t *testing.T, text string) *document.Node {
	t.Helper()
	n, err := document.Parse([]byte(text))
	require.NoError(t, err, text)
	return n
}

func TestValuesAreReadExactly(t *testing.T) {
	longKey := `{"` + strings.Repeat("k", 2000) + `":1}`
	for _, c := range []struct{ name, text, want string }{
		{"surrogate pair", `["\ud83d\ude00", "\ufffd\\ud800"]`, `["😀","` + "\uFFFD" + `\\ud800"]`},
		{"escaped slash and tabs", "{\n\t\"a\":\t\"\\/<&>\"\n}", `{"a":"/<&>"}`},
		{"long key", longKey, longKey},
		{"JSON digits", `[250.10, -0, 1E400]`, `[250.10,-0,1E400]`},
		{"YAML digits", "- 250.10\n- 1234567890123456789012345", `[250.10,1234567890123456789012345]`},
		{"number look-alikes", "[007, 0x1F, 1_000, +49123, .5, .inf]", `["007","0x1F","1_000","+49123",".5",".inf"]`},
		{"dates and words", "[2024-01-02, 12:30, yes, no, on]", `["2024-01-02","12:30","yes","no","on"]`},
		{"booleans and nulls", "[True, FALSE, ~, Null, 'true', '1']", `[true,false,null,null,"true","1"]`},
		{"keys as typed", "404: a\nnull: b\nTrue:", `{"404":"a","null":"b","True":null}`},
		{"standard tags", `[!!str 12, !!int "3"]`, `["12",3]`},
		{"flow style", `{id: a, request: {url: "/${x}"},}`, `{"id":"a","request":{"url":"/${x}"}}`},
		{"flow style with a quoted key", `{"X-A": b, c: d}`, `{"X-A":"b","c":"d"}`},
		{"bangs inside text", "a: x && ! y\nb: '! z'", `{"a":"x && ! y","b":"! z"}`},
		{"alias", "a: &x [1]\nb: *x", `{"a":[1],"b":[1]}`},
		{"own keys beat merged", "- &x {a: 1, b: 2}\n- {<<: *x, a: 3}", `[{"a":1,"b":2},{"b":2,"a":3}]`},
		{"first merged wins", "<<: [{a: 1}, {a: 2, b: 2}]", `{"a":1,"b":2}`},
		{"quoted merge key", `'<<': {a: 1}`, `{"<<":{"a":1}}`},
		{"lone markers", "---\na: 1\n---\n# end\n", `{"a":1}`},
	} {
		t.Run(c.name, func(t *testing.T) { assert.Equal(t, c.want, string(parse(t, c.text).JSON())) })
	}
}

func utf16(text string, order unicode.Endianness) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestEveryWayOfSavingGivesTheSameTree(t *testing.T) {
	for _, text := range []string{
		"# é\na: |\n  😀\n  \uFFFD\n\nb: >\n  c\n  d\ne: \"f\n  g\"\n",
		"{\n\"é\":\n[1]\n}\n",
	} {
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		for _, saved := range []string{
			crlf, "\uFEFF" + text, utf16(crlf, unicode.LittleEndian), utf16(text, unicode.BigEndian),
		} {
			assert.Equal(t, parse(t, text), parse(t, saved), "%q", saved)
		}
	}
}

func aliasBomb() string {
	var text strings.Builder
	text.WriteString("a0: &a0 [x]\n")
	for i := range 9 {
		fmt.Fprintf(&text, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10))
	}
	return text.String()
}

func TestErrorsNameTheLineAndTheCauseButNoContent(t *testing.T) {
	for _, c := range []struct {
		name, text string
		line       int
		cause      string
	}{
		{"Latin-1", "a: 1\nb: s3cret\xe9", 2, "save the file as UTF-8"},
		{"Latin-1 behind a BOM", "\uFEFFa: 1\nb: \xe9\nc: 1", 2, "not valid UTF-8"},
		{"cut UTF-8", "a: 1\nb: \xe2\x82", 2, "not valid UTF-8"},
		{"half a UTF-16 pair", utf16("a: 1\nb: ", unicode.LittleEndian) + "\x00\xd8a\x00", 2, "UTF-16"},
		{"UTF-16 with no BOM", "a\x00:\x00", 1, "save the file as UTF-8"},
		{"half an escaped pair", "[\n\"s3cret\\ud800\"]", 2, "surrogate"},
		{"JSON trailing comma", "{\"a\": 1,\n}", 2, "not valid JSON at column 1: want a key"},
		{"JSON missing comma", "{\"a\": 1\n \"b\": 2}", 2, "want a comma or }"},
		{"JSON bare word", "{\"a\":\n s3cret}", 2, "text needs double quotes"},
		{"JSON lost value", `[{"a": }]`, 1, "want a value"},
		{"JSON comment", "{\n// s3cret\n\"a\": 1}", 2, "no comments"},
		{"JSON cut short", "{\"a\":\n[1\n\n", 2, "ends too early"},
		{"JSON backslash", `{"a": "C:\s3cret"}`, 1, "backslash"},
		{"JSON twice", "{\"a\": 1}\n{\"a\": 2}", 2, "more text follows"},
		{"JSON repeated key", "{\"s3cret\": 1,\n  \"s3cret\": 2}", 2, "column 3 is repeated from line 1"},
		{"repeated key", "s3cret: 1\nb: 2\n's3cret': 3", 3, "repeated from line 1"},
		{"two documents", "a: 1\n---\nb: 2", 2, "second document"},
		{"placeholder in braces", "id: a\nquery: {a: ${s3cret}}\nb: 1", 2, `in quotes: "${name}"`},
		{"placeholder on line 1", "{a: ${s3cret}}", 1, `in quotes: "${name}"`},
		{"Mustache", "a: 1\nb: {{s3cret}}", 2, "in quotes"},
		{"bad indent", "a:\n  b:\n    c: 1\n    d: 1\n   e: 2\nf: 1", 5, "indentation"},
		{"text after a quote", "a: 1\nb: 2\nc: 's3cret' == x\nd: 1", 3, "quote the whole"},
		{"colon in a value", "a: s3cret: b", 1, "holds a colon"},
		{"tab", "a:\n\tb: 1", 2, "not tabs"},
		{"code fence", "```yaml\na: s3cret\n```", 1, "code fence"},
		{"comment in JSON", "// s3cret\n{\"a\": 1}", 1, "no comments"},
		{"no-break space", "a: 1\nb:\u00a0s3cret\nc: 1", 2, "no-break space"},
		{"open quote", "a: 1\nb: 's3cret\nc: 1\n", 2, "not closed"},
		{"backslash", `a: "C:\s3cret"`, 1, "single quotes"},
		{"at sign", "a: 1\nb: @s3cret", 2, "in quotes"},
		{"star", "a: 1\nb: *s3cret\nc: 1", 2, "starts with *"},
		{"ampersand", "a: &s3cret", 1, "starts with &"},
		{"negation", "a: 1\nskip: !s3cret", 2, "starts with !"},
		{"spaced negation", "a: 1\r\né: ! s3cret", 2, "starts with !"},
		{"merge of a scalar", "a: 1\n<<: s3cret", 2, "merge key"},
		{"alias in itself", "a: 1\nb: &x [*x]", 2, "holds itself"},
		{"merge of itself", "a: &x {<<: *x}", 1, "holds itself"},
		{"alias bomb", aliasBomb(), 7, "aliases expand"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := document.Parse([]byte(c.text))
			require.ErrorContains(t, err, c.cause)
			assert.Regexp(t, fmt.Sprintf("^line %d: .*$", c.line), err.Error())
			assert.NotContains(t, err.Error(), "s3cret")
		})
	}
}

func TestAnEmptyFileIsAnError(t *testing.T) {
	for _, text := range []string{"", " \r\n", "\uFEFF", "# nothing\n", "---\n"} {
		_, err := document.Parse([]byte(text))
		assert.EqualError(t, err, "the file is empty", "%q", text)
	}
}

func TestLimits(t *testing.T) {
	for _, open := range []string{`{"a":`, "{a: "} {
		nested := func(depth int) string { return strings.Repeat(open, depth) + "1" + strings.Repeat("}", depth) }
		parse(t, nested(document.MaxDepth))
		for _, depth := range []int{document.MaxDepth + 1, 20_000} {
			_, err := document.Parse([]byte(nested(depth)))
			assert.ErrorContains(t, err, "deeper than the limit of 1000")
		}
	}
	_, err := document.Parse(make([]byte, document.MaxSize+1))
	assert.ErrorContains(t, err, "larger than the limit of 64 MiB")
}

func TestLineOfFindsAFieldOrItsDeepestAncestor(t *testing.T) {
	yaml := parse(t, "id: a\nrequest:\n  a: 1\n  a.b:\n    c: 1\n  parts:\n    - x\n    - name: n\n      value: v")
	json := parse(t, strings.Join([]string{
		`{"id": "a",`, `"request": {`, `"a": 1,`, `"a.b":`, `{"c": 1},`, `"parts": [`, `"x",`, `{"name": "n",`,
		`"value": "v"}]}}`,
	}, "\n"))
	for field, want := range map[string]int{
		"": 1, "absent": 1, "requests": 1, "request": 2, "request.url": 2, "request.a": 3, "request.a.z": 3,
		"request.a.b": 4, "request.a.b.c": 5, "request.parts[9]": 6, "request.parts[1].type": 8,
		"request.parts[1].value": 9,
	} {
		assert.Equal(t, want, yaml.LineOf(field), field)
		assert.Equal(t, want, json.LineOf(field), field)
	}
	assert.Equal(t, 3, parse(t, "- a\n- b: 1\n  c: 1").LineOf("[1].c"))
}

func TestAnAbsentNodeIsSafeToUse(t *testing.T) {
	root := parse(t, "a: {b: 1}")
	assert.Equal(t, "1", root.Get("a").Get("b").Text)
	absent := root.Get("x").Get("y")
	assert.Nil(t, absent)
	assert.Zero(t, absent.LineOf("z"))
	assert.Equal(t, "null", string(absent.JSON()))
	assert.Equal(t, "null\n", string(absent.YAML()))
	assert.Empty(t, document.Decode(absent, new(string)))
}

func BenchmarkParse(b *testing.B) {
	for _, rows := range []int{10_000, 100_000} {
		for format, text := range map[string]string{
			"JSON": "[" + strings.Repeat(`{"id": 12345, "name": "some text"},`+"\n", rows) + "1]",
			"YAML": strings.Repeat("- id: 12345\n  name: some text\n", rows),
		} {
			b.Run(fmt.Sprint(format, "/", rows), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					_, err := document.Parse([]byte(text))
					require.NoError(b, err)
				}
			})
		}
	}
}

func TestParseLooseKeepsTheLastOfRepeatedKeys(t *testing.T) {
	root, err := document.ParseLoose([]byte("{\"a\": 1, \"b\": 2,\n\"a\": 3}"))
	require.NoError(t, err)
	assert.Equal(t, `{"a":3,"b":2}`, string(root.JSON()))
	assert.Equal(t, 2, root.LineOf("a"))
}
