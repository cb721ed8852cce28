package task_test

import (
	"encoding/json"
	"encoding/xml"
	"math"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

func TestURLsAsTheyArrive(t *testing.T) {
	variables := vars{
		"odd": "a + b&c#d/50%", "path": "/a/b?c=1", "base": "https://api.test/v2/", "host": "api.test", "none": nil,
		"tags": []string{"a", "b c"}, "big": 1234567.0, "get-user": vars{"id": 9}, "type": "x",
	}
	const odd = "a%20%2B%20b%26c%23d%2F50%25"
	for request, want := range map[string]string{
		`{url: users}`:                            "/v1/users",
		`{url: //users/}`:                         "/v1/users/",
		`{url: "?a=1#top"}`:                       "/v1/?a=1",
		`{url: "/g%2Fp/my files/ü/${odd}"}`:       "/v1/g%2Fp/my%20files/%C3%BC/" + odd,
		`{url: "/?q=${odd}"}`:                     "/v1/?q=" + odd,
		`{url: "${path}"}`:                        "/v1/a/b?c=1",
		`{url: "${base}/users"}`:                  "/v2/users",
		`{url: "https://${host}/outside"}`:        "/outside",
		`{url: "HTTPS://api.test${path}"}`:        "/a/b?c=1",
		`{url: "/a${raw(path)}"}`:                 "/v1/a/a/b?c=1",
		`{url: "/${type}/${get-user.id}/${big}"}`: "/v1/x/9/1234567",
		`{url: "/?v=2", query: {tag: "${tags}", no: "${none}", o: "${gone ?? omit}"}}`: "/v1/?v=2&tag=a&tag=b%20c",
		`{url: /, query: {"a b": [1.50, true], empty: "", no: null}}`:                  "/v1/?a%20b=1.50&a%20b=true&empty=",
	} {
		t.Run(request, func(t *testing.T) {
			s := newShop(t, ok).connect(connection.Connection{Host: home + "/v1/"})
			completed(t, s.run(file(t, "request: "+request), variables))
			assert.Equal(t, []string{"GET " + want}, s.Calls())
		})
	}
}

func TestTypedPunctuationInAPathArrivesAsTyped(t *testing.T) {
	for _, mark := range "-._~!$&'()*+,=:@;[]" {
		s, path := newShop(t, ok), "/a"+string(mark)+"b"
		completed(t, s.run(get(home+path), nil))
		assert.Equal(t, []string{"GET " + path}, s.Calls())
	}
}

func TestABadValueStopsTheTaskBeforeAnythingIsSent(t *testing.T) {
	for _, tt := range []struct {
		task, field string
		values      []any
	}{
		{`request: {url: "https://api.test/orders/${v}"}`, "request.url", []any{nil, "", ".", "..", []int{1}}},
		{`request: {url: "https://api.test${v}"}`, "request.url", []any{".other.test", "@other.test", "/../a", "/%2e%2e/a"}},
		{`request: {url: "https://${v}.api.test"}`, "request.url", []any{"other.test/", "a@b", "a:1"}},
		{`request: {url: "${v}"}`, "request.url", []any{"", "ftp://api.test", "https://a:b@api.test", "https://"}},
		{`request: {url: "https://api.test/${raw(v)}"}`, "request.url", []any{"../a", "a/%2E%2E"}},
		{`request: {query: {q: "is ${v}"}}`, "request.query.q", []any{nil}},
		{`request: {headers: {X-A: "${v}"}}`, "request.headers.X-A", []any{"a\r\nX-B: 1", "a\x00"}},
		{`request: {method: PUT, body: {a: "${v.name}"}}`, "request.body", []any{vars{}, nil, 7}},
		{`request: {method: PUT, body: {a: "${v}"}}`, "request.body", []any{math.NaN(), func() {}, raw(`{`), task.File{}}},
		{`request: {method: PUT, body: '{"a": ${raw(v)}}'}`, "request.body", []any{"not JSON"}},
		{`request: {method: PUT, body: '{"a": ${v}'}`, "request.body", []any{1}},
		{`request: {method: PUT, body: "${v}", encoding: latin1}`, "request.body", []any{"😀"}},
		{`request: {method: PUT, form: {a: "is ${v}"}}`, "request.form.a", []any{nil}},
		{`skip: v`, "skip", []any{"true", 1, nil}},
		{`idempotencyKey: "${v}"`, "idempotencyKey", []any{"", " ", nil, "a\nb"}},
		{`request: {headers: {Idempotency-Key: "${v}"}}`, "request.headers.Idempotency-Key", []any{"", nil, []int{1, 2}}},
	} {
		t.Run(tt.task, func(t *testing.T) {
			s, spec := newShop(t), file(t, tt.task+", ignoreErrors: true")
			assert.Contains(t, failed(t, s.run(spec, nil), task.ErrRender).Message, `"v"`)
			for _, value := range tt.values {
				res := s.run(spec, vars{"v": value})
				require.Equal(t, "failed render", ending(res), "%#v", value)
				assert.Equal(t, tt.field, res.Error.Field)
				assert.Equal(t, task.Unsent, res.Delivery)
				assert.Zero(t, res.Attempts)
			}
		})
	}
}

func TestBodiesAsTheyArrive(t *testing.T) {
	const asJSON, asText, asForm = "application/json", "text/plain; charset=utf-8", "application/x-www-form-urlencoded"
	variables := vars{
		"s": `a"&ü`, "n": 0, "list": []int{1}, "again": "${s}", "bytes": []byte{0xFF}, "none": nil, "no": "",
	}
	for _, tt := range []struct{ request, contentType, body string }{
		{``, "", ""},
		{`body: "${gone ?? omit}"`, "", ""},
		{`body: "${no}"`, "", ""},
		{`form: {a: "${none}"}`, "", ""},
		{`headers: {content-type: text/csv}`, "text/csv", ""},
		{`body: {n: "${n}", t: "n=${n}", o: "${gone ?? omit}", l: "$${n}"}`, asJSON, `{"n":0,"t":"n=0","l":"${n}"}`},
		{`body: '{"in": "(${s})", "bare": ${none}}'`, asJSON, `{"in": "(a\"&ü)", "bare": null}`},
		{`body: "{'id': ${n}}"`, asJSON, `{"id": 0}`},
		{`body: "${list}"`, asJSON, `[1]`},
		{`body: ["${again}"]`, asJSON, `["${s}"]`},
		{`body: "${s}", headers: {Content-Type: application/ld+json}`, "application/ld+json", `"a\"&ü"`},
		{`body: "is ${s}"`, asText, `is a"&ü`},
		{`body: "${bytes}"`, "application/octet-stream", "\xFF"},
		{`form: {a: "${s}", b: [1, 2]}`, asForm, "a=a%22%26%C3%BC&b=1&b=2"},
		{`body: "a=${s}", headers: {Content-Type: ` + asForm + `}`, asForm, "a=a%22%26%C3%BC"},
		{`body: "${s}", encoding: ISO-8859-1`, "text/plain; charset=ISO-8859-1", "a\"&\xFC"},
		{`body: "${s}", headers: {Content-Type: "text/csv; charset=latin1"}`, "text/csv; charset=latin1", "a\"&\xFC"},
	} {
		t.Run(tt.request, func(t *testing.T) {
			s := newShop(t, ok)
			completed(t, s.run(file(t, "request: {method: post, "+tt.request+"}"), variables))
			assert.Equal(t, tt.body, s.Last().Body)
			assert.Equal(t, tt.contentType, s.Last().Header.Get("Content-Type"))
			assert.NotEmpty(t, s.Last().Header.Get("Content-Length"), "the body is not sent in chunks")
		})
	}
}

func TestXMLIsEscapedByPosition(t *testing.T) {
	s := newShop(t, ok)
	const value = awkward + "]]>"
	completed(t, s.run(send("POST", home, `<n a="${v}"><t>${v}</t><c><![CDATA[${v}]]></c></n>`), vars{"v": value}))

	var node struct {
		A string `xml:"a,attr"`
		T string `xml:"t"`
		C string `xml:"c"`
	}
	require.NoError(t, xml.Unmarshal([]byte(s.Last().Body), &node))
	assert.Equal(t, []string{value, value, value}, []string{node.A, node.T, node.C})
	assert.Equal(t, "application/xml", s.Last().Header.Get("Content-Type"))
}

type customer struct {
	ID      int64    `json:"id"`
	Tags    []string `json:"tags,omitempty"`
	Private string   `json:"-"`
}

func TestGoValuesAsVariables(t *testing.T) {
	type level string
	for _, tt := range []struct {
		read  string
		value any
		json  string
	}{
		{"v", customer{ID: 1, Private: "x"}, `{"id":1}`},
		{"v.tags[0]", &customer{Tags: []string{"a"}}, `"a"`},
		{"v[0].id", []customer{{ID: math.MaxInt64}}, `9223372036854775807`},
		{"v", (*customer)(nil), `null`},
		{"v.a + 1", map[string]int32{"a": 1}, `2`},
		{"v", url.Values{"a": {"b"}}, `{"a":["b"]}`},
		{"upper(v)", level("high"), `"HIGH"`},
		{"v", 1e15, `1000000000000000`},
		{"v", 0.1, `0.1`},
		{"v", uint64(math.MaxUint64), `18446744073709551615`},
		{"v", json.Number("250.10"), `250.10`},
		{"v", time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), `"2030-01-02T03:04:05Z"`},
		{"v.id", raw(`{"id": 1234567890123456789012345}`), `1234567890123456789012345`},
	} {
		s := newShop(t, ok)
		unread := make(chan int)
		completed(t, s.run(send("POST", home, []any{"${" + tt.read + "}"}), vars{"v": tt.value, "unread": unread}))
		assert.Equal(t, "["+tt.json+"]", s.Last().Body, "%#v", tt.value)
	}
}

func TestOneTasksOutputIsTheNextOnesInput(t *testing.T) {
	s := newShop(t, tasktest.JSON(200, `{"id":9007199254740993,"lines":[{"sum":250.10}]}`))
	first := completed(t, s.run(file(t, `result: {variable: order, extract: {lines: response.body.lines}}`), nil))

	completed(t, s.run(send("PUT", home+"/${order.id}", vars{"all": "${order}", "sum": "${lines[0].sum}"}), first))

	assert.Equal(t, "/9007199254740993", s.Last().Target)
	assert.Equal(t, `{"all":{"id":9007199254740993,"lines":[{"sum":250.10}]},"sum":250.10}`, s.Last().Body)
}

func TestHeadersAsTheyArrive(t *testing.T) {
	s := newShop(t, ok)
	completed(t, s.run(file(t, `request: {headers: {x-list: "${list}", X-Null: "${none}", X-Omit: "${gone ?? omit}",
		X-Number: 1.50, X-Text: 'say "${list[0]}"', User-Agent: engine}}`), vars{"list": []string{"a", "b"}, "none": nil}))

	assert.Equal(t, http.Header{
		"X-List": {"a", "b"}, "X-Number": {"1.50"}, "X-Text": {`say "a"`}, "User-Agent": {"engine"},
		"Accept-Encoding": {"gzip"},
	}, s.Last().Header)
}

func TestManyHeadersAllArrive(t *testing.T) {
	s, spec := newShop(t, ok), get(home)
	spec.Request.Headers = task.Headers{}
	for letter := 'A'; letter <= 'Z'; letter++ {
		spec.Request.Headers["X-"+string(letter)] = string(letter)
	}
	completed(t, s.run(spec, nil))
	for name, value := range spec.Request.Headers {
		assert.Equal(t, value, s.Last().Header.Get(name))
	}
}

func TestForbiddenHeadersAreRemovedAndListed(t *testing.T) {
	names := []string{
		"Access-Control-Request-Method", "authorization", "Connection", "Upgrade", "Via", "Content-Length", "HOST", "Origin",
		"Trailer", "Transfer-Encoding", "Content-Transfer-Encoding", "Keep-Alive", "TE", "Proxy-Authorization",
		"Proxy-Authenticate", "Proxy-Connection",
	}
	s, spec := newShop(t, ok), get(home)
	spec.Request.Headers = task.Headers{}
	for _, name := range names {
		spec.Request.Headers[name] = "${neverRead}"
	}

	assert.ElementsMatch(t, names, s.run(spec, nil).Stripped)
	assert.Equal(t, http.Header{"User-Agent": {"httptask"}, "Accept-Encoding": {"gzip"}}, s.Last().Header)
	assert.Equal(t, "api.test", s.Last().Host)
}

func TestSkipAndDefaults(t *testing.T) {
	s, spec := newShop(t, ok), file(t, `skip: dry, defaults: {dry: true}, request: {url: "https://api.test/${id}"}`)

	assert.Equal(t, task.Result{Outcome: task.Skipped, Delivery: task.Unsent}, s.run(spec, nil))
	completed(t, s.run(spec, vars{"dry": false, "id": 1}))
	assert.Equal(t, []string{"GET /1"}, s.Calls())
}

func TestOurOwnNamesExistOnlyWhereTheyMeanSomething(t *testing.T) {
	s := newShop(t, ok)
	spec := get(home + "/${response}/${start}/${page}/${callback}/${execution}/${secret.a}")
	spec.Result.Extract = map[string]string{"both": "[response.status, vars.response]"}
	in := task.Input{ExecutionID: "p1", Vars: vars{
		"response": 1, "start": 2, "page": 3, "callback": 4, "execution": 5, "secret": vars{"a": 6},
	}}

	assert.Equal(t, vars{"both": []any{200, 1}}, completed(t, s.runIn(t.Context(), spec, in)))
	completed(t, s.runIn(t.Context(), get(home+"/${execution.id}"), task.Input{ExecutionID: "p1"}))
	assert.Equal(t, []string{"GET /1/2/3/4/5/6", "GET /p1"}, s.Calls())
}

func TestOnlyATaskThatEnlistsSendsTheTransaction(t *testing.T) {
	s := newShop(t, ok)
	in := task.Input{Transaction: http.Header{"link": {"<tx>; rel=xa"}}}

	completed(t, s.runIn(t.Context(), file(t, `enlist: true, request: {headers: {Link: <own>}}`), in))
	assert.Equal(t, []string{"<own>", "<tx>; rel=xa"}, s.Last().Header["Link"])
	completed(t, s.runIn(t.Context(), get(home), in))
	assert.NotContains(t, s.Last().Header, "Link")

	for _, transaction := range []http.Header{nil, {"Link": {"a\nb"}}, {"a b": {"c"}}} {
		failed(t, s.runIn(t.Context(), file(t, `enlist: true`), task.Input{Transaction: transaction}), task.ErrRender)
	}
}
