package task_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

func TestWhichVariablesAreStored(t *testing.T) {
	body := raw(`{"id":7}`)
	for _, tt := range []struct {
		result string
		status int
		want   vars
	}{
		{`{}`, 200, vars{"tResponseBody": body}},
		{`{}`, 400, vars{"tResponseBody": body}},
		{`{}`, 404, vars{"tResponseBody": body}},
		{`{}`, 202, vars{"tResponseBody": body}},
		{`{prefix: shop}`, 200, vars{"shopResponseBody": body}},
		{`{prefix: shop, variable: my order}`, 200, vars{"my order": body}},
		{`{prefix: shop, extract: {a.b: response.body.id}}`, 200, vars{"a.b": 7}},
		{`{extract: {id: response.body.id, no: "response.body.no ?? omit"}}`, 200, vars{"id": 7}},
		{`{variable: v, extract: {id: response.body.id}}`, 200, vars{"v": body, "id": 7}},
		{`{variable: v, extract: {id: response.body.id}}`, 404, vars{"v": body}},
		{`{variable: v, extract: {id: response.body.id}}`, 202, vars{"v": body}},
		{`{variable: v, extract: {id: response.body.id, no: response.body.no}}`, 200, vars{"v": body}},
		{`{always: {code: response.status}, extract: {id: response.body.id}}`, 400, vars{"code": 400}},
	} {
		s := newShop(t, tasktest.JSON(tt.status, string(body)))
		res := s.run(file(t, "status: {handle: 404, wait: 202}, result: "+tt.result), nil)
		assert.Equal(t, tt.want, res.Variables, "%d with %s", tt.status, tt.result)
	}
}

func TestExtractingFromAResponse(t *testing.T) {
	s := newShop(t, tasktest.JSON(201, `{"items": [{"n": 1}, {"n": 3}], "a-b": 250.10, "xml": "<a><b>c</b></a>"}`).
		Header("etag", "v1").Header("etag", "v2").Header("Location", "7").Header("Link", `<?p=2>; rel="next"`))
	for source, want := range map[string]any{
		`sum(map(response.body.items, .n))`:        4,
		`response.body.items[0]`:                   vars{"n": 1},
		`json_path(response.text, '$.a-b')`:        json.Number("250.10"),
		`json_path(response.body, '$.items[*].n')`: []any{1, 3},
		`xpath(response.body.xml, "/a/b")`:         "c",
		`response.header("ETAG")`:                  "v1",
		`response.header("X-None")`:                nil,
		`response.headers.Etag`:                    []any{"v1", "v2"},
		`response.location`:                        home + "/orders/7",
		`response.links.next`:                      home + "/orders/?p=2",
	} {
		spec := get(home + "/orders/")
		spec.Result.Extract = map[string]string{"v": source}
		assert.Equal(t, vars{"v": want}, completed(t, s.run(spec, nil)), source)
	}
}

func TestAFailedExtractionNamesItsFieldAndSendsNothingAgain(t *testing.T) {
	for _, reply := range (replies{tasktest.JSON(200, `{"id": 1}`), tasktest.Text(200, `{"idd": 1}`), ok}) {
		res := newShop(t, reply).run(file(t, `result: {extract: {x: response.body.idd}}`), nil)
		require.Equal(t, "failed result", ending(res))
		assert.Equal(t, "result.extract.x", res.Error.Field)
		assert.Equal(t, 1, res.Attempts)
	}
}

func TestAValueThatIsAlwaysStoredCannotGoMissingInSilence(t *testing.T) {
	spec := file(t, `status: {wait: 202}, result: {always: {id: response.body.id}}`)
	for status, want := range map[int]string{200: "failed result", 202: "failed result", 400: "failed status"} {
		assert.Equal(t, want, ending(newShop(t, tasktest.JSON(status, `{}`)).run(spec, nil)))
	}
}

func TestSavedDetails(t *testing.T) {
	s := newShop(t, wire("HTTP/1.1 409 Taken\r\nSet-Cookie: a=1\r\nset-cookie: b=2, c\r\nContent-Length: 2\r\n\r\nno"))
	res := s.run(file(t, `status: {handle: 409, fail: 5XX}, timeout: 2s,
		request: {method: put, url: "https://api.test/${n}", query: {a: b}, body: "n=${n}", headers: {X-A: b, Via: x}},
		result: {prefix: shop, saveRequest: true, saveResponse: true}`), vars{"n": 5})

	assert.Equal(t, vars{
		"shopResponseBody": "no", "shopResponseStatusCode": 409, "shopResponseReason": "Taken",
		"shopResponseProtocol": "HTTP/1.1",
		"shopResponseHeaders":  vars{"Set-Cookie": []any{"a=1", "b=2, c"}, "Content-Length": []any{"2"}},

		"shopRequestMethod": "PUT", "shopRequestUrl": home + "/5?a=b", "shopRequestBody": "n=5",
		"shopRequestHeaders":      vars{"X-A": []any{"b"}, "Content-Type": []any{"text/plain; charset=utf-8"}},
		"shopRequestBodyEncoding": "UTF-8", "shopRequestTimeout": 2000, "shopDisallowRedirects": false,
		"shopFailStatusCodes": "5XX", "shopHandleStatusCodes": "409", "shopIgnoreException": false,
		"shopSaveRequestVariables": true, "shopSaveResponseParameters": true,
	}, res.Variables)
}

func TestARequestIsSavedEvenIfNothingAnswers(t *testing.T) {
	res := newShop(t, tasktest.Drop()).run(file(t, `request: {method: POST, headers: {A: [1, 2], B: 3}},
		result: {saveRequest: true, saveResponse: true, headersAsText: true}`), nil)

	failed(t, res, task.ErrSend)
	assert.Equal(t, "A: 1\nA: 2\nB: 3", res.Variables["tRequestHeaders"])
	assert.NotContains(t, res.Variables, "tResponseStatusCode")
}
