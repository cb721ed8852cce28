package expr_test

import (
	"encoding/json"
	"encoding/xml"
	"flag"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/httptask/httptask/expr"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	os.Exit(m.Run())
}

// awkwardText is any string, with the pieces that break out of some position made likely.
var awkwardText = rapid.Custom(func(t *rapid.T) string {
	special := rapid.SampledFrom([]string{
		`"`, `'`, `\`, "]", "]]>", ">", "<", "&", "%", "%2F", "+", "/", "..", "?", "#", "=", " ",
		"\r", "\n", "\t", "${v}", "😀",
	})
	return strings.Join(rapid.SliceOfN(rapid.OneOf(special, special, rapid.String()), 0, 6).Draw(t, "pieces"), "")
})

func TestAnyStringSurvivesAURL(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := awkwardText.Filter(func(v string) bool { return v != "" && v != "." && v != ".." }).Draw(t, "v")
		text, err := renderURL("https://a.test/x/${v}/y?q=${v}&r=1", &expr.Scope{Vars: vars{"v": v}})
		require.NoError(t, err)
		u, err := url.Parse(text)
		require.NoError(t, err)
		segments := strings.Split(u.EscapedPath(), "/")
		require.Len(t, segments, 4)
		segment, err := url.PathUnescape(segments[2])
		require.NoError(t, err)
		assert.Equal(t, v, segment)
		assert.Equal(t, url.Values{"q": {v}, "r": {"1"}}, u.Query())
	})
}

func TestAnyStringSurvivesJSONFormAndText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := awkwardText.Draw(t, "v")
		scope := &expr.Scope{Vars: vars{"v": v}}
		for _, template := range []any{
			`{"bare": ${v}, "in": "<${v}>", "k${v}": ""}`,
			`{'bare': ${v}, 'in': '<${v}>', 'k${v}': ''}`,
			vars{"bare": "${v}", "in": "<${v}>", "k${v}": ""},
		} {
			text, err := renderBodyAs("")(template, scope)
			require.NoError(t, err)
			var got map[string]string
			require.NoError(t, json.Unmarshal([]byte(text), &got))
			assert.Equal(t, map[string]string{"bare": v, "in": "<" + v + ">", "k" + v: ""}, got)
		}

		text, err := renderBodyAs("application/x-www-form-urlencoded")("a=${v}&b=1", scope)
		require.NoError(t, err)
		form, err := url.ParseQuery(text)
		require.NoError(t, err)
		assert.Equal(t, url.Values{"a": {v}, "b": {"1"}}, form)

		text, err = renderText(expr.Literal(v)+"|${v}", scope)
		require.NoError(t, err)
		assert.Equal(t, v+"|"+v, text)
	})
}

func TestAnyStringSurvivesXMLOrIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := awkwardText.Draw(t, "v")
		const template = `<r d="${v}" s='${v}'><t>${v}</t><c><![CDATA[]${v}${v}>]]></c></r>`
		text, err := renderBodyAs("")(template, &expr.Scope{Vars: vars{"v": v}})
		if err != nil {
			assert.Regexp(t, `[\x00-\x08\x0B\x0C\x0E-\x1F\x{FFFE}\x{FFFF}]`, v)
			return
		}
		type document struct {
			Double string `xml:"d,attr"`
			Single string `xml:"s,attr"`
			Text   string `xml:"t"`
			CDATA  string `xml:"c"`
		}
		var got document
		require.NoError(t, xml.Unmarshal([]byte(text), &got))
		assert.Equal(t, document{v, v, v, "]" + v + v + ">"}, got)
	})
}

var keys = rapid.SampledFrom([]string{`"a"`, `"b"`, `"\u0061"`, `"a.b"`, `""`})

func jsonText(depth int) *rapid.Generator[string] {
	scalar := rapid.SampledFrom([]string{
		"null", "true", "-0", "7", "250.10", "1e3", "12345678901234567890123", `"x\n"`,
	})
	if depth == 0 {
		return scalar
	}
	child := jsonText(depth - 1)
	member := rapid.Custom(func(t *rapid.T) string { return keys.Draw(t, "key") + " : " + child.Draw(t, "value") })
	within := func(format string) func([]string) string {
		return func(parts []string) string { return fmt.Sprintf(format, strings.Join(parts, ", ")) }
	}
	return rapid.OneOf(
		rapid.Map(rapid.SliceOfN(member, 0, 4), within("{%s}")),
		rapid.Map(rapid.SliceOfN(child, 0, 3), within("[ %s]")),
		scalar,
	)
}

func TestReadingInPlaceAgreesWithDecodingFirst(t *testing.T) {
	steps := rapid.SliceOfN(rapid.OneOf(keys, rapid.SampledFrom([]string{"0", "1", "-1"})), 1, 3)
	rapid.Check(t, func(t *rapid.T) {
		text, path := jsonText(3).Draw(t, "json"), "["+strings.Join(steps.Draw(t, "steps"), "][")+"]"
		inPlace, err := expr.Compile("response.body"+path, withResponse)
		require.NoError(t, err)
		response := &expr.Response{}
		require.NoError(t, response.SetJSON([]byte(text), expr.BodyPaths(inPlace.Reads())))
		got, gotErr := inPlace.Eval(&expr.Scope{Response: response})

		var decoded any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		require.NoError(t, decoder.Decode(&decoded))
		overMaps, err := expr.Compile("body"+path, expr.Options{})
		require.NoError(t, err)
		want, wantErr := overMaps.Eval(&expr.Scope{Vars: vars{"body": decoded}})

		assert.Equal(t, wantErr == nil, gotErr == nil)
		assert.Equal(t, want, got)
	})
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{
		`{"a": ${v}, 'b': "${x ?? omit}", "c": [${x ?? omit}, ${splice(v)}]}`,
		`https://${v}${v}/a/${v}?b=${x ?? omit}&c`,
		`<a b="${v}"><![CDATA[${v}]]></a>`,
	} {
		f.Add(seed, `1, "`)
	}
	f.Fuzz(func(t *testing.T, template, v string) {
		scope := &expr.Scope{Vars: vars{"v": v}}
		if text, err := renderBodyAs("application/json")(template, scope); err == nil && text != "" {
			assert.True(t, json.Valid([]byte(text)), "not JSON: %s", text)
		}
		if text, err := renderURL(template, scope); err == nil {
			assert.NotRegexp(t, `[^!-~]`, text)
		}
		for _, contentType := range []string{"text/xml", "application/x-www-form-urlencoded"} {
			_, _ = renderBodyAs(contentType)(template, scope) // must not panic
		}
	})
}
