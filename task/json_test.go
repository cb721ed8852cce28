package task_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/status"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

func roundTrip[T any](t *testing.T, value T) (back T, text string) {
	t.Helper()
	data, err := json.Marshal(value)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &back))
	return back, string(data)
}

func TestASpecSurvivesJSON(t *testing.T) {
	spec := task.Spec{
		ID: "t", Name: "Order", Documentation: awkward, Connection: "shop", Skip: "dry", Success: "response.body.ok",
		Defaults: vars{"dry": false, "none": nil, "id": json.Number("1234567890123456789012345")},
		Request: task.Request{
			Method: "post", URL: "/a", Authorization: "token ${key}", Encoding: "latin1",
			Query: task.Fields{"tag": raw(`["a","b"]`)}, Headers: task.Headers{"X-A": "${a}"}, Form: task.Fields{"a": true},
			SecretHeaders: task.Headers{"X-Key": "k"}, Body: raw(`{"sum":250.10,"a":1}`),
			Multipart: []task.Part{{Name: "f", Value: "${f}", Filename: "a.txt", Type: "text/plain"}},
		},
		Status: status.Rules{Complete: "2XX", Handle: "404, 409", Fail: "5XX", Wait: "202"},
		Error:  task.BusinessError{Code: "response.body.code", Message: "response.body.title", Statuses: "503"},
		Result: task.Output{
			Variable: "v", Prefix: "p", Format: task.Sniff, SaveRequest: true, SaveResponse: true, HeadersAsText: true,
			Extract: map[string]string{"a": "1"}, Always: map[string]string{"b": "2"}, Transient: []string{"v"},
		},
		IdempotencyKey: task.AutoKey, Timeout: 90 * time.Second, ConnectTimeout: 1500 * time.Microsecond,
		MaxResponseSize: 3*task.KiB + 1, DisallowRedirects: true, Enlist: true, IgnoreErrors: true,
		Retry:    task.Retry{Max: new(0), Delay: time.Second, MaxDelay: time.Hour, Statuses: "429", Safe: new(false)},
		Paginate: &task.Paginate{Items: "response.body", Next: "response.links.next", MaxPages: 5},
	}
	back, _ := roundTrip(t, spec)
	assert.Equal(t, spec, back)

	for _, body := range []any{false, json.Number("0.0"), raw(`{}`), raw(`[]`)} {
		back, _ = roundTrip(t, send("POST", home, body))
		assert.Equal(t, body, back.Request.Body)
	}
	_, text := roundTrip(t, get("/a"))
	assert.Equal(t, `{"id":"t","request":{"url":"/a"}}`, text)
}

func TestReadingASpecNamesEveryWrongKeyWithItsLine(t *testing.T) {
	err := json.Unmarshal([]byte("{\"id\": \"t\",\n\"request\": {\"heders\": {}},\n\"timeout\": 10}"), new(task.Spec))
	require.ErrorIs(t, err, task.ErrInvalid)
	assert.ErrorContains(t, err, "request.heders (line 2)")
	assert.ErrorContains(t, err, "timeout (line 3)")
}

func TestHeadersAsText(t *testing.T) {
	headers, err := task.ParseHeaders("X-Time:12:30\r\n\r\n \nAccept: a\nAccept: b\nAccept: c\nX-Empty:\n")
	require.NoError(t, err)
	assert.Equal(t, task.Headers{"X-Time": "12:30", "Accept": []any{"a", "b", "c"}, "X-Empty": ""}, headers)

	for _, text := range []string{"A: 1\nhunter2", "hunter2: 1\nhunter2"} {
		_, err = task.ParseHeaders(text)
		assert.EqualError(t, err, `header 2 has no colon; write "Name: value"`)
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]task.Size{
		"7": 7, "7B": 7, "100KB": 102400, "100 kib": 102400, "1.5MiB": 1536 * task.KiB, "10M": 10 * task.MiB, "2GB": 2 << 30,
	} {
		var size task.Size
		require.NoError(t, size.UnmarshalText([]byte(text)))
		assert.Equal(t, want, size, text)
		back, _ := roundTrip(t, size)
		assert.Equal(t, want, back)
	}
	for _, text := range []string{"", "-1", "MB", "1 mile", "99999999999GB"} {
		assert.ErrorContains(t, new(task.Size).UnmarshalText([]byte(text)), "not a size", text)
	}
}

func TestAResultSurvivesJSON(t *testing.T) {
	s := newShop(t, tasktest.JSON(503, `{"id":9007199254740993,"sum":250.10}`).Header("Retry-After", "120"))
	res := s.run(file(t, `request: {headers: {Host: x}}, result: {variable: body, transient: [sum],
		always: {id: response.body.id, sum: response.body.sum, none: "nil", text: '"a"'}}`), nil)

	back, text := roundTrip(t, res)

	assert.Equal(t, res, back)
	assert.Equal(t, `{"outcome":"failed","status":503,"attempts":1,"delivery":"answered","stripped":["Host"],`+
		`"variables":{"body":{"id":9007199254740993,"sum":250.10},"id":9007199254740993,"none":null,"sum":250.10,`+
		`"text":"a"},"transient":["sum"],"error":{"kind":"status","field":"status","code":"HTTP503",`+
		`"message":"GET https://api.test answered 503 Service Unavailable","retryable":true,"retryAfter":"2m0s"}}`, text)
}

func TestAnErrorKeepsItsKindAndProblemsThroughJSON(t *testing.T) {
	invalid := task.Invalid(task.Problem{Field: "id", Line: 3, Message: "wrong"}, task.Problem{Message: "worse"})
	back, _ := roundTrip(t, invalid)
	assert.Equal(t, invalid, back)
	assert.EqualError(t, back, "id (line 3): wrong; worse")
	assert.ErrorIs(t, back, task.ErrInvalid)
	assert.NotErrorIs(t, back, task.ErrRender)
}

func TestAResultGivesPlainValuesAndStructs(t *testing.T) {
	res := newShop(t, tasktest.JSON(200, `{"id": 9007199254740993, "sum": 250.10}`)).run(
		file(t, `result: {variable: order, extract: {ids: "[response.body.id]"}}`), nil)

	plain, err := res.Plain()
	require.NoError(t, err)
	order := vars{"id": 9007199254740993, "sum": json.Number("250.10")}
	assert.Equal(t, vars{"order": order, "ids": []any{9007199254740993}}, plain)

	var ids []int64
	require.NoError(t, res.Decode("ids", &ids))
	assert.Equal(t, []int64{9007199254740993}, ids)
	assert.ErrorContains(t, res.Decode("ordre", new(any)), `did you mean "order"`)
	assert.Error(t, res.Decode("order", &ids))
}
