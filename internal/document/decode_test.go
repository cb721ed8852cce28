package document_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/internal/document"
	"github.com/httptask/httptask/status"
)

type settings struct {
	named
	Wait     time.Duration   `json:"wait,omitempty"`
	Max      *int            `json:"max,omitempty"`
	Small    uint8           `json:"small,omitempty"`
	Factor   float64         `json:"factor,omitempty"`
	Safe     bool            `json:"safe,omitempty"`
	Amount   json.Number     `json:"amount,omitempty"`
	Data     []byte          `json:"data,omitempty"`
	Raw      json.RawMessage `json:"raw,omitempty"`
	Values   map[string]any  `json:"values,omitempty"`
	Parts    []part          `json:"parts,omitempty"`
	Statuses status.Set      `json:"statuses,omitempty"`
	Address  netip.Addr      `json:"address,omitzero"`
	Since    time.Time       `json:"since,omitzero"`
	Password password        `json:"password,omitzero"`
	PIN      *pin            `json:"pin,omitempty"`
	Hidden   string          `json:"-"`
}

type named struct {
	Name string `json:"name,omitempty"`
}

// part has its JSON methods written with this package, as a task has.
type part struct {
	Value   string        `json:"value"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

func (p *part) UnmarshalJSON(data []byte) error { return decodeJSON(data, p) }

func decodeJSON(data []byte, into any) error {
	n, err := document.Parse(data)
	for _, problem := range document.Decode(n, into) {
		err = errors.Join(err, problem)
	}
	return err
}

func (p part) MarshalJSON() ([]byte, error) {
	n, err := document.Encode(p)
	return n.JSON(), err
}

// password has a shorthand, whose error is careless.
type password struct {
	Env  string `json:"env"`
	text string
}

func (password) Secret() {}

func (p *password) UnmarshalText(text []byte) error {
	if len(text) < 8 {
		return fmt.Errorf("%q is too short", text)
	}
	p.text = string(text)
	return nil
}

type pin int

func (*pin) Secret() {}

func decode(t *testing.T, text string) (got settings, problems []string) {
	t.Helper()
	for _, p := range document.Decode(parse(t, text), &got) {
		problems = append(problems, p.Error())
	}
	return got, problems
}

func TestDecodeTakesWhatPeopleType(t *testing.T) {
	for text, want := range map[string]settings{
		"name: 1.10":                          {named: named{"1.10"}},
		"name: True":                          {named: named{"True"}},
		"{name: ~, max: ~, raw: ~, parts: ~}": {},
		"wait: 1h30m":                         {Wait: 90 * time.Minute},
		"wait: 5 S":                           {Wait: 5 * time.Second},
		"wait: 1.5d 250ms":                    {Wait: 36*time.Hour + 250*time.Millisecond},
		"wait: -1m":                           {Wait: -time.Minute},
		"max: 0":                              {Max: new(0)},
		`{max: "3", safe: "True"}`:            {Max: new(3), Safe: true},
		"{max: 010, small: 3.0, factor: .5}":  {Max: new(10), Small: 3, Factor: 0.5},
		"statuses: [404, 5XX]":                {Statuses: "404, 5XX"},
		"statuses: True":                      {Statuses: "True"},
		"address: 127.0.0.1":                  {Address: netip.MustParseAddr("127.0.0.1")},
		"password: long enough":               {Password: password{text: "long enough"}},
		"password: {env: KEY}":                {Password: password{Env: "KEY"}},
		"values: {a: ~, b: TRUE, c: 250.10, d: x, e: {z: 1, a: [2]}}": {Values: map[string]any{
			"a": nil, "b": true, "c": json.Number("250.10"), "d": "x", "e": json.RawMessage(`{"z":1,"a":[2]}`),
		}},
	} {
		got, problems := decode(t, text)
		assert.Empty(t, problems, text)
		assert.Equal(t, want, got, text)
	}
}

func TestAWrongValueIsNamedAndNotStored(t *testing.T) {
	for text, want := range map[string]string{
		"Name: a":          `Name (line 1): unknown key (did you mean "name"?)`,
		"Hidden: a":        "Hidden (line 1): unknown key",
		`"a\nb": 1`:        `"a\nb" (line 1): unknown key`,
		"[a]":              "line 1: want keys and values, not a list",
		"name: {a: 1}":     "name (line 1): want text, not an object",
		"wait: 30":         "wait (line 1): 30 needs a unit, such as 10s",
		"wait: 1 5s":       `wait (line 1): "1 5s" is not a duration; write 500ms, 10s, 5m, 1h30m or 3d`,
		"wait: 1M":         `wait (line 1): "1M" is not a duration; write 500ms, 10s, 5m, 1h30m or 3d`,
		"wait: 106752d":    `wait (line 1): "106752d" is too long a duration`,
		"max: 1.5":         "max (line 1): 1.5 is not a whole number",
		"small: 256":       "small (line 1): 256 is out of range",
		"small: -1":        "small (line 1): -1 is out of range",
		"factor: NaN":      `factor (line 1): "NaN" is not a number`,
		"factor: 1e999":    "factor (line 1): 1e999 is out of range",
		"amount: ten":      `amount (line 1): "ten" is not a number`,
		"safe: yes":        `safe (line 1): "yes" is not true or false`,
		"data: '*'":        `data (line 1): "*" is not base64`,
		"parts: a":         `parts (line 1): want a list, not "a"`,
		"values: 1":        "values (line 1): want keys and values, not 1",
		"address: {a: 1}":  "address (line 1): want a single value, not an object",
		"statuses: {a: 1}": `statuses (line 1): want statuses such as "404, 5XX", or a list of them`,

		"pin: s3cret":    "pin (line 1): the value is not a whole number",
		`password: s3"c`: "password (line 1): the value is not valid here",
		"password: {s3cret}": "password (line 1): unknown key with no value; " +
			"put text that holds a comma or braces in quotes",
		"password: {other: A}": "password.other (line 1): unknown key",
		"password: {evn: A}":   `password.evn (line 1): unknown key (did you mean "env"?)`,
	} {
		got, problems := decode(t, text)
		assert.Equal(t, []string{want}, problems, text)
		assert.Zero(t, got, text)
	}
}

func TestEveryProblemIsReportedAndTheRestIsStored(t *testing.T) {
	got, problems := decode(t, "wait: 5\nparts:\n  - text\n  - value: v\n    timeuot: 1s\nname: n")
	assert.Equal(t, []string{
		"wait (line 1): 5 needs a unit, such as 10s",
		`parts[0] (line 3): want keys and values, not "text"`,
		`parts[1].timeuot (line 5): unknown key (did you mean "timeout"?)`,
	}, problems)
	assert.Equal(t, settings{named: named{"n"}, Parts: []part{{}, {Value: "v"}}}, got)
}

// partsByName has methods that call Decode, and is not a struct.
type partsByName map[string]part

func (p *partsByName) UnmarshalJSON(data []byte) error { return decodeJSON(data, p) }

func TestProblemsFromAMethodGetTheirPlaceInTheFile(t *testing.T) {
	var got []partsByName
	assert.Equal(t, []document.Problem{
		{Field: "[0].a.x", Line: 2, Message: "unknown key"},
		{Field: "[0].a.y", Line: 3, Message: "unknown key"},
	}, document.Decode(parse(t, "- a:\n    x: 1\n    y: 1"), &got))
}

func TestDecodeRefusesWhatItCannotFill(t *testing.T) {
	assert.Len(t, document.Decode(parse(t, "a: 1"), settings{}), 1)
	assert.Len(t, document.Decode(parse(t, "a: 1"), new(map[string]func())), 1)
}

func TestEncodeIsTheInverseOfDecode(t *testing.T) {
	const text = `{"name":"<a>","wait":"1m","max":0,"small":3,"factor":1.5,"safe":true,"amount":250.10,"data":"AAE=",` +
		`"raw":{"z":1,"a":2},"values":{"a":null,"b":1234567890123456789012345,"c":{"z":1.0,"a":[]}},` +
		`"parts":[{"value":"","timeout":"2h"}],"statuses":"404","address":"::1","since":"2024-01-02T03:04:05Z"}`
	value, problems := decode(t, text)
	require.Empty(t, problems)
	value.Hidden = "left out"
	n, err := document.Encode(&value)
	require.NoError(t, err)
	assert.Equal(t, text, string(n.JSON()))
}

func TestDurationsAreWrittenShortAndReadBack(t *testing.T) {
	for _, text := range []string{
		"0s", "1.5µs", "200ms", "10s", "1m", "10m30s", "1h", "1h5s", "1h10m", "72h", "-1h", "2562047h47m16.854775807s",
	} {
		var d time.Duration
		require.Empty(t, document.Decode(parse(t, text), &d))
		n, err := document.Encode(d)
		require.NoError(t, err)
		assert.Equal(t, text, n.Text)
	}
}

func TestEncodeNamesTheFieldThatItCannotWrite(t *testing.T) {
	cycle := map[string]any{}
	cycle["again"] = cycle
	for _, value := range []any{math.NaN(), make(chan int), "\xff", json.RawMessage("{"), cycle} {
		_, err := document.Encode(settings{Values: map[string]any{"a": value}})
		assert.ErrorContains(t, err, "values.a: ")
	}
}

func ExampleDecode() {
	root, _ := document.Parse([]byte("value: 007\ntimeout: 30\nvaleu: b\n"))
	var p part
	for _, problem := range document.Decode(root, &p) {
		fmt.Println(problem)
	}
	fmt.Println(p.Value)
	// Output:
	// timeout (line 2): 30 needs a unit, such as 10s
	// valeu (line 3): unknown key (did you mean "value"?)
	// 007
}

func ExampleEncode() {
	parts := []part{{Value: "${a}"}, {Value: "1\n2\n"}, {Value: "no"}}
	root, _ := document.Encode(settings{Wait: time.Minute, Parts: parts})
	fmt.Printf("%s", root.YAML())
	// Output:
	// wait: 1m
	// parts:
	//   - value: ${a}
	//   - value: |
	//       1
	//       2
	//   - value: "no"
}
