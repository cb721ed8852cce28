package zeebe_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/task/tasktest"
)

func TestDefaultsAreGetAndJSON(t *testing.T) {
	r := newWorker(t, nil).sent(texts{"url": shop + "/a"}, "")
	assert.Equal(t, []string{"GET", "application/json", "application/json", ""},
		[]string{r.Method, r.Header.Get("Content-Type"), r.Header.Get("Accept"), r.Body})
	assert.NotContains(t, r.Header, "Authorization")
}

func TestSettingsComeFromHeadersInAnyCase(t *testing.T) {
	r := newWorker(t, nil).sent(texts{
		"URL": shop, "Method": " put ", "contenttype": "text/csv", "accept": "text/*", "body": "a,{{n}}",
		"authorization": "token {{n}}", "header-x-api-key": "k{{n}}", "Header-X-Two": "2",
	}, `{"n": 1, "header-X-Three": 3}`)
	assert.Equal(t, []string{"PUT", "a,1"}, []string{r.Method, r.Body})
	for name, want := range (texts{
		"Content-Type": "text/csv", "Accept": "text/*", "Authorization": "token 1",
		"X-Api-Key": "k1", "X-Two": "2", "X-Three": "3",
	}) {
		assert.Equal(t, []string{want}, r.Header[name], name)
	}
}

func TestNamedHeadersReplaceTheirSettings(t *testing.T) {
	r := newWorker(t, nil).sent(texts{"url": shop, "header-authorization": "Basic x", "header-accept": "*/*"}, "")
	assert.Equal(t, [][]string{{"Basic x"}, {"*/*"}}, [][]string{r.Header["Authorization"], r.Header["Accept"]})
}

func TestLaterNamesWin(t *testing.T) {
	w := newWorker(t, texts{"c": "config", "jobKey": "config"})
	r := w.sent(texts{
		"url": shop + "/{{h}}/{{v}}/{{c}}/{{jobKey}}/{{processInstanceKey}}/${workflowInstanceKey}",
		"h":   "header", "v": "header", "c": "header", "method": "post",
	}, `{"v": "variable", "c": "variable", "jobKey": 1, "method": "delete"}`)
	assert.Equal(t, "DELETE /header/variable/config/9007199254740993/77/77", r.Method+" "+r.Target)
}

func TestOneTaskFollowsEachJobsVariables(t *testing.T) {
	w := newWorker(t, nil)
	headers := texts{"url": shop + "/{{a.b}}", "method": "{{verb}}", "body": "[0]"}
	for range 2 {
		for _, c := range []struct{ variables, want string }{
			{`{"verb": "put", "a": {"b": 1}}`, "PUT /1 [0] "},
			{`{"verb": "post", "a": {"b": 2}}`, "POST /2 [0] "},
			{`{"verb": "post", "a": {"b": 2}, "a.b": 3}`, "POST /3 [0] "},
			{`{"verb": "post", "a.b": 3, "body": [1]}`, "POST /3 [1] "},
			{`{"verb": "post", "a.b": 3, "body": ""}`, "POST /3  "},
			{`{"verb": "post", "a.b": 3, "body": null, "header-X": "x"}`, "POST /3  x"},
			{`{"verb": "post", "url": "https://other.test/o"}`, "POST /o [0] "},
		} {
			r := w.sent(headers, c.variables)
			assert.Equal(t, c.want, strings.Join([]string{r.Method, r.Target, r.Body, r.Header.Get("X")}, " "))
		}
	}
}

func TestBodyVariable(t *testing.T) {
	for name, c := range map[string]struct{ method, contentType, body, want string }{
		"an object":            {"post", "", `{"n":2.10,"i":9007199254740993}`, `{"n":2.10,"i":9007199254740993}`},
		"JSON text is JSON":    {"post", "", `"{\"a\": 1}"`, `{"a": 1}`},
		"plain text":           {"post", "text/plain", `"a \"b\""`, `a "b"`},
		"text stays text":      {"post", "text/plain", `"{{method}} ${url}"`, `{{method}} ${url}`},
		"null is no body":      {"post", "", `null`, ""},
		"delete sends it":      {"delete", "", `[1]`, "[1]"},
		"get leaves it behind": {"get", "", `{"left": "over"}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			headers := texts{"url": shop, "method": c.method, "contentType": c.contentType}
			assert.Equal(t, c.want, newWorker(t, nil).sent(headers, `{"body":`+c.body+`}`).Body)
		})
	}
}

const variables = `{"s": "a \"b\" & <c>=/d", "n": 1234567.50, "json": "{\"k\":1}",
	"o": {"p": {"q": "deep"}}, "yes": true,
	"no": false, "none": null, "empty": [], "zero": 0, "old-key": 5, "again": "{{n}} ${n}", "path": "a/b c",
	"pairs": "a=1&b=2", "xml": "<i/>", "secret": "mine", "response": {"in": 1}, "9": "nine",
	"items": [{"id": 1, "tags": ["x", "y\""]}, {"id": 2, "tags": [], "n": 0, "last": true}]}`

func TestPlaceholdersInAURL(t *testing.T) {
	for template, want := range (texts{
		"/{{path}}?q={{s}}":                  "/a/b%20c?q=a%20%22b%22%20%26%20%3Cc%3E%3D%2Fd",
		"/?q={{{pairs}}}":                    "/?q=a%3D1%26b%3D2",
		"/?{{{pairs}}}&c=3":                  "/?a=1&b=2&c=3",
		"/${old-key}/{{ o.p.q }}":            "/5/deep",
		"/{{secret}}/{{response.in}}/{{9}}":  "/mine/1/nine",
		"/?{{#items}}id={{id}}&{{/items}}z":  "/?id=1&id=2&z",
		"/a{{#gone}}?g={{gone}}{{/gone}}":    "/a",
		"/a{{#old-key}}?k={{.}}{{/old-key}}": "/a?k=5",
	}) {
		assert.Equal(t, want, newWorker(t, nil).sent(texts{"url": shop + template}, variables).Target, template)
	}
}

func TestPlaceholdersInABody(t *testing.T) {
	for _, c := range []struct{ contentType, template, want string }{
		{"", `{"s":"{{s}}","t":"{{{s}}}","u":"${s}"}`,
			`{"s":"a \"b\" & <c>=/d","t":"a \"b\" & <c>=/d","u":"a \"b\" & <c>=/d"}`},
		{"", `{"n":{{n}}}`, `{"n":1234567.50}`},
		{"", `[{{json}},{{{json}}},{{o.p}},{{none}},{{path}}]`, `[{"k":1},{"k":1},{"q": "deep"},null,"a/b c"]`},
		{"", `{"a":"{{again}}"}`, `{"a":"{{n}} ${n}"}`},
		{"", `{"price":"${{n}}","shell":"${a b}"}`, `{"price":"$1234567.50","shell":"${a b}"}`},
		{"", `[{{#items}}{"id":{{id}},"n":{{n}}}{{^last}},{{/last}}{{/items}}]`,
			`[{"id":1,"n":1234567.50},{"id":2,"n":0}]`},
		{"", `[{{#items}}{{#tags}}"{{id}}{{.}}",{{/tags}}{{/items}}0]`, `["1x","1y\"",0]`},
		{"", `{{=<% %>=}}{"a":{"n":<%n%>},"b":"{{n}}"}`, `{"a":{"n":1234567.50},"b":"{{n}}"}`},
		{"text/plain", `{{#yes}}1{{/yes}}{{#no}}2{{/no}}{{#none}}3{{/none}}{{#empty}}4{{/empty}}{{#zero}}5{{/zero}}`,
			"15"},
		{"text/plain", `{{^yes}}1{{/yes}}{{^no}}2{{/no}}{{^gone.too}}3{{/gone.too}}{{^empty}}4{{/empty}}`, "234"},
		{"text/plain", `{{#o.p}}{{q}}{{/o.p}} {{! a comment }}{{&s}}`, `deep a "b" & <c>=/d`},
		{"text/plain", "ids:\r\n  {{#items}}\r\n- {{id}}\r\n  {{/items}}\r\n", "ids:\r\n- 1\r\n- 2\r\n"},
		{"text/xml", `<a>{{xml}}{{{xml}}}</a>`, `<a>&lt;i/&gt;<i/></a>`},
		{"application/x-www-form-urlencoded", `p={{pairs}}`, `p=a%3D1%26b%3D2`},
	} {
		headers := texts{"url": shop, "method": "post", "contentType": c.contentType, "body": c.template}
		assert.Equal(t, c.want, newWorker(t, nil).sent(headers, variables).Body, c.template)
	}
}

func TestAJobThatCannotBeRenderedSaysWhy(t *testing.T) {
	long, err := json.Marshal(map[string]any{"l": make([]int, 1000), "orderId": 1, "verb": "fetch"})
	require.NoError(t, err)
	for want, headers := range map[string]texts{
		`no variable "oderId" (did you mean "orderId"?)`: {"url": shop + "/{{oderId}}"},
		`no variable "gone"`:                             {"url": shop, "method": "${gone}"},
		`no variable "url"`:                              {},
		`"FETCH" is not a method`:                        {"url": shop, "method": "{{verb}}"},
		`statusCodeFailure: "bad" is not a status`:       {"url": shop, "statusCodeFailure": "bad"},
		"header url: {{>other}} cannot be carried over":  {"url": "{{> other}}"},
		`"HOST" is text, and has no field "x"`:           {"url": "{{HOST.x}}"},
		"stands outside any":                             {"url": "{{.}}"},
		"more than the limit":                            {"url": shop + "{{#l}}{{#l}}{{#l}}{{/l}}{{/l}}{{/l}}"},
	} {
		assert.Contains(t, newWorker(t, texts{"HOST": "h"}).refusal(headers, string(long)), want)
	}
}

var secrets = texts{"KEY": "s3cr3t-key", "BASE": "shop.test/v1", "base-url": shop + "/v2"}

func TestConfigurationFillsPlaceholdersAndSettings(t *testing.T) {
	w := newWorker(t, secrets)
	r := w.sent(texts{"url": "https://{{BASE}}/a", "header-X-Key": "{{#KEY}}{{.}}{{/KEY}}"}, "")
	assert.Equal(t, []string{"/v1/a", "s3cr3t-key"}, []string{r.Target, r.Header.Get("X-Key")})
	assert.Equal(t, "/v2/a", w.sent(texts{"url": "${base-url}/a"}, "").Target)

	r = newWorker(t, texts{"authorization": "Bearer c", "method": "put"}).
		sent(texts{"url": shop}, `{"authorization": "v"}`)
	assert.Equal(t, []string{"PUT", "Bearer c"}, []string{r.Method, r.Header.Get("Authorization")})
}

func TestProcessDataCannotNameASecret(t *testing.T) {
	const names = "{{KEY}} ${KEY} ${secret.KEY}"
	w := newWorker(t, secrets)
	r := w.sent(texts{"method": "post", "contentType": "text/plain", "header-X": "{{x}}"},
		`{"url": "https://shop.test/?q=`+names+`", "body": "`+names+`",
			"authorization": "`+names+`", "x": "`+names+`"}`)
	assert.Equal(t, []string{names, names, names, names},
		[]string{r.Query.Get("q"), r.Body, r.Header.Get("Authorization"), r.Header.Get("X")})
}

func TestProcessDataRedirectsASecretOnlyIfTheModelAsks(t *testing.T) {
	const elsewhere = `{"url": "https://other.test", "base": "https://other.test", "id": 2}`
	w := newWorker(t, secrets)
	for variable, headers := range map[string]texts{
		"url":  {"URL": shop, "authorization": "{{KEY}}"},
		"base": {"base": shop, "url": "{{base}}/a?k={{KEY}}"},
	} {
		w.sent(headers, "")
		message := w.refusal(headers, `{"`+variable+`": "https://other.test"}`)
		assert.Contains(t, message, `the variable "`+variable+`" would replace the task's own address`)
		assert.NotContains(t, message, "s3cr3t")
	}
	ambient := newWorker(t, texts{"authorization": "x"})
	assert.Contains(t, ambient.refusal(texts{"url": shop}, elsewhere), "would replace")

	assert.Equal(t, "other.test", w.sent(texts{"authorization": "{{KEY}}"}, elsewhere).Host)
	assert.Equal(t, "other.test", w.sent(texts{"url": "{{base}}/{{KEY}}"}, `{"base": "https://other.test"}`).Host)
	assert.Equal(t, "other.test", w.sent(texts{"url": shop + "/{{KEY}}"}, elsewhere).Host, "no secret goes with it")
	assert.Equal(t, "/2", w.sent(texts{"url": shop + "/{{id}}", "id": "1", "header-K": "{{KEY}}"}, `{"id": 2}`).Target)
}

func TestAMessageHoldsNoSecret(t *testing.T) {
	w := newWorker(t, secrets, tasktest.JSON(401, `{"why": "bad key s3cr3t-key"}`))
	assert.Equal(t, "bad key *****", w.run(texts{"url": shop + "/{{KEY}}", "errorMessagePath": "why"}, "").ErrorMessage)
	assert.Contains(t, w.run(texts{"url": shop + "/{{KEY}}"}, "").ErrorMessage, "shop.test/***** answered 401")
}
