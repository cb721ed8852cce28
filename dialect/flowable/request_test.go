package flowable_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

var values = vars{
	"base": "https://api.test/v1", "path": "a b/c", "text": `x&y="z"`, "pairs": "a=1&b=2", "n": 4, "none": nil,
	"json": `{"k": [1]}`, "order": json.RawMessage(`{"z":1.10,"a":null}`), "again": "${n}", "secret": vars{"k": "v"},
}

func TestValuesInAURL(t *testing.T) {
	for url, want := range map[string]string{
		"${base}/${path}":                           "/v1/a%20b/c",
		"#{base}?q=${text}&r=a+b c":                 "/v1?q=x%26y%3D%22z%22&r=a%2Bb%20c",
		"${base}?${pairs}&c=${again}":               "/v1?a=1&b=2&c=%24%7Bn%7D",
		"${base}/all${n > 1 ? '?deep=true' : ''}":   "/v1/all?deep=true",
		"${base}/all${n > 9 ? '?deep=true' : ''}":   "/v1/all",
		"${base}?a=${none}&b=${order.no}&c=${n}":    "/v1?a=&b=&c=4",
		"${base}?a=${execution.getVariable('no')}":  "/v1?a=",
		"${base}?a=${path.replace(' ', '%20')}":     "/v1?a=a%20b%2Fc",
		"${base}/${execution.id}/${secret.k}/$${n}": "/v1/e1/v/$4",
	} {
		assert.Equal(t, want, sent(t, fields{"requestUrl": url}, values).Target, url)
	}
}

func TestValuesInABody(t *testing.T) {
	for body, want := range map[string]string{
		`{"a": "${text}", "b": ${json}, "c": ${text}}`:       `{"a": "x&y=\"z\"", "b": {"k": [1]}, "c": "x&y=\"z\""}`,
		`{'n': ${n}, 'o': ${order}}`:                         `{"n": 4, "o": {"z":1.10,"a":null}}`,
		`[${order.toString()}]`:                              `[{"z":1.10,"a":null}]`,
		`{"a": "\"${none}", "b": ${none}, "c": ${order.no}}`: `{"a": "\"", "b": null, "c": null}`,
		`{"a": "${text.replace('"', '\\"')}"}`:               `{"a": "x&y=\"z\""}`,
		`{"a": 1${n == 4 ? ', "b": 2' : ''}}`:                `{"a": 1, "b": 2}`,
		`{"price": "$${n}", "kept": "\${n} ${again}"}`:       `{"price": "$4", "kept": "${n} ${n}"}`,
		`<a>${text.replace('&', '&amp;')}</a>`:               `<a>x&amp;y=&#34;z&#34;</a>`,
		`[alert] ${text}`:                                    `[alert] x&y="z"`,
		`[${n}, ${json}]`:                                    `[4, {"k": [1]}]`,
		`${json}`:                                            `{"k": [1]}`,
		`${none}`:                                            ``,
	} {
		assert.Equal(t, want, sent(t, fields{"requestMethod": "POST", "requestBody": body}, values).Body, body)
	}
}

func TestBodyIsDroppedOnGET(t *testing.T) {
	call := load(t, service("call", fields{"requestMethod": "${method}", "requestBody": "hello"}))
	api := tasktest.New(t, tasktest.Status(200))
	for range 2 {
		for method, want := range map[string]string{"GET": "", "delete": "hello", "PUT": "hello"} {
			_, err := execute(t, api, call, vars{"method": method})
			require.NoError(t, err)
			assert.Equal(t, want, api.Last().Body, method)
		}
	}
}

func TestBodyEncoding(t *testing.T) {
	f := fields{"requestMethod": "POST", "requestBody": "café", "requestBodyEncoding": "${charset}"}
	assert.Equal(t, "caf\xe9", sent(t, f, vars{"charset": "ISO-8859-1"}).Body)
	assert.Equal(t, "café", sent(t, f, vars{"charset": nil}).Body)
}

func TestHeaders(t *testing.T) {
	got := sent(t, fields{
		"requestHeaders":       "X-A: ${n > 1 ? 'a:b' : ''}\n\n  X-A: 2\n${more}\nX-${name}: ${n}\n${none}",
		"requestSecureHeaders": "authorization: Bearer ${name}",
	}, vars{"n": 4, "more": "X-B: ${n}\r\nX-C: c", "name": "D", "none": nil}).Header

	assert.Equal(t, []string{"a:b", "2"}, got["X-A"])
	assert.Equal(t, []string{"${n}", "c", "4", "Bearer D"},
		[]string{got.Get("X-B"), got.Get("X-C"), got.Get("X-D"), got.Get("Authorization")})
}

func TestNothingIsSentWithABadValue(t *testing.T) {
	for want, f := range map[string]fields{
		`no variable "typo"`:                               {"requestUrl": "https://api.test/?a=${none}&b=${typo}"},
		`no variable "ordr"`:                               {"requestUrl": "https://api.test/?a=${ordr.id}"},
		`requestMethod (line 2): no variable "verb"`:       {"requestMethod": "${verb}"},
		`requestMethod (line 2): a method is required`:     {"requestMethod": "${none}"},
		`requestTimeout (line 3): "a" is not a whole`:      {"requestTimeout": "${name}"},
		`ignoreException (line 2): "a" is not true`:        {"ignoreException": "${name}"},
		`failStatusCodes (line 2): "a" is not a status`:    {"failStatusCodes": "${name}"},
		`requestHeaders (line 2): a header cannot hold a`:  {"requestHeaders": "${name}: ${lines}"},
		`request.headers.X-A: a header cannot hold a line`: {"requestHeaders": "X-A: ${lines}"},
	} {
		api := tasktest.New(t)
		_, err := run(t, api, f, vars{"name": "a", "none": nil, "lines": "1\nX-Admin: yes"})
		assert.ErrorIs(t, err, task.ErrRender)
		assert.ErrorContains(t, err, want)
		assert.Empty(t, api.Requests())
	}
}

func TestSkipping(t *testing.T) {
	const enabled = "_FLOWABLE_SKIP_EXPRESSION_ENABLED"
	for name, c := range map[string]struct {
		vars vars
		want task.Outcome
	}{
		"not enabled":            {vars{"skip": true, "method": "GET"}, task.Completed},
		"false":                  {vars{enabled: true, "skip": false, "method": "GET"}, task.Completed},
		"true needs no settings": {vars{enabled: true, "skip": true}, task.Skipped},
		"Activiti's variable":    {vars{"_ACTIVITI_SKIP_EXPRESSION_ENABLED": true, "skip": true}, task.Skipped},
		"no boolean":             {vars{enabled: true, "method": "GET"}, task.Failed},
	} {
		f := fields{"skipExpression": "${execution.getVariable('skip')}", "requestMethod": "${method}"}
		result, _ := run(t, tasktest.New(t, tasktest.Status(200)), f, c.vars)
		assert.Equal(t, c.want, result.Outcome, name)
	}
}
