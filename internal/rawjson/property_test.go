package rawjson_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/internal/rawjson"
)

// generator writes JSON texts. Its few names make repeated keys, and paths that exist, common.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) space() string {
	return g.pick("", "", "", " ", "\r\n\t", "\n  ", "\n"+strings.Repeat(" ", g.IntN(20)))
}

func (g generator) text() string {
	parts := make([]string, g.IntN(6))
	for i := range parts {
		parts[i] = g.pick("a", "plain words", "é", "日本語", "😀", "\x7f", " !#[]{},:", `\"`, `\\`, `\/`, `\b\f\n\r\t`,
			`\u0000`, `\u00E9`, `\ud83d\ude00`, `\ud83d`, `\ude00`, strings.Repeat("x", g.IntN(600)))
	}
	return `"` + strings.Join(parts, "") + `"`
}

func (g generator) value(depth int) string {
	var parts []string
	kind := g.IntN(8)
	switch {
	case depth > 0 && kind < 3:
		for range g.IntN(6) {
			name := g.pick(`"a"`, `"\u0061"`, `"b"`, `""`, `"é\n"`, `"0"`)
			parts = append(parts, g.space()+name+g.space()+":"+g.value(depth-1))
		}
		return g.space() + "{" + strings.Join(parts, ",") + g.space() + "}" + g.space()
	case depth > 0 && kind < 5:
		for range g.IntN(5) {
			parts = append(parts, g.value(depth-1))
		}
		return g.space() + "[" + strings.Join(parts, ",") + g.space() + "]" + g.space()
	}
	digits := strconv.FormatUint(g.Uint64()>>g.IntN(64), 10)
	number := g.pick("", "-") + g.pick("0", "7", "9223372036854775808", digits) +
		g.pick("", "", ".10", ".123456789012") + g.pick("", "", "e5", "E-07", "e+400")
	return g.space() + g.pick("null", "true", "false", number, number, g.text(), g.text()) + g.space()
}

func (g generator) path() []rawjson.Step {
	var steps []any
	for range g.IntN(5) {
		steps = append(steps, []any{"a", "a", "b", "", "é\n", "0", 0, 1, 3, -1, -3}[g.IntN(11)])
	}
	return path(steps...)
}

func (g generator) damage(data []byte) []byte {
	i := g.IntN(len(data))
	switch g.IntN(4) {
	case 0:
		return data[:i]
	case 1:
		return append(data[:i], data[i+1:]...)
	case 2:
		data[i] = byte(g.IntN(256))
	default:
		data[i] = g.pick(strings.Split(`{}[]",:\-+.0eu `, "")...)[0]
	}
	return data
}

func path(steps ...any) []rawjson.Step {
	out := make([]rawjson.Step, len(steps))
	for i, step := range steps {
		out[i].Name, _ = step.(string)
		out[i].Index, out[i].IsIndex = step.(int)
	}
	return out
}

func TestReadingInPlaceAgreesWithEncodingJSON(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	for range 1500 {
		data := []byte(g.value(4))
		require.NoError(t, rawjson.Validate(data), "%q", data)
		checkAgainstEncodingJSON(t, g, data)
		checkAgainstEncodingJSON(t, g, g.damage(data))
	}
}

func FuzzScan(f *testing.F) {
	g := generator{rand.New(rand.NewPCG(3, 4))}
	for range 20 {
		f.Add([]byte(g.value(2)), g.Uint64())
	}
	f.Fuzz(func(t *testing.T, data []byte, seed uint64) {
		checkAgainstEncodingJSON(t, generator{rand.New(rand.NewPCG(seed, 0))}, data)
	})
}

func checkAgainstEncodingJSON(t *testing.T, g generator, data []byte) {
	t.Helper()
	var sel rawjson.Selection
	paths := make([][]rawjson.Step, 12)
	for i := range paths {
		paths[i] = g.path()
		if i%2 == 0 {
			sel.Add(paths[i])
		}
	}
	doc, err := rawjson.Scan(data, &sel)
	if errors.Is(err, rawjson.ErrTooDeep) {
		return
	}
	require.Equal(t, json.Valid(data) && utf8.Valid(data), err == nil, "%q: %v", data, err)
	if err != nil {
		return
	}

	var whole any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&whole))
	whole = withInts(whole)
	require.Equal(t, whole, rawjson.Decode(data), "%q", data)

	for _, steps := range paths {
		want, wantTaken := follow(whole, steps)
		raw, taken := doc.Get(steps)
		require.Equal(t, wantTaken, taken, "%v in %q", steps, data)
		require.NoError(t, rawjson.Validate(raw))
		require.Equal(t, want, rawjson.Decode(raw), "%v in %q", steps, data)
	}
}

func withInts(value any) any {
	switch value := value.(type) {
	case json.Number:
		if n, err := strconv.Atoi(string(value)); err == nil && strconv.Itoa(n) == string(value) {
			return n
		}
	case []any:
		for i, item := range value {
			value[i] = withInts(item)
		}
	case map[string]any:
		for name, member := range value {
			value[name] = withInts(member)
		}
	}
	return value
}

func follow(value any, steps []rawjson.Step) (deepest any, taken int) {
	for i, step := range steps {
		object, _ := value.(map[string]any)
		list, _ := value.([]any)
		member, found := object[step.Name]
		switch {
		case !step.IsIndex && found:
			value = member
		case step.IsIndex && -len(list) <= step.Index && step.Index < len(list):
			value = list[(step.Index+len(list))%len(list)]
		default:
			return value, i
		}
	}
	return value, len(steps)
}

func TestEscapedTextReadsBackTheSame(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(5, 6))}
	for range 3000 {
		var want, got string
		for range g.IntN(8) {
			want += g.pick(string(rune(g.IntN(0x100))), `"`, `\`, "😀", strings.Repeat("x", g.IntN(20)))
		}
		quoted := append(rawjson.AppendEscaped([]byte(`"`), want), '"')
		require.NoError(t, json.Unmarshal(quoted, &got), "%q", quoted)
		require.Equal(t, want, got)
	}
}
