package document_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/internal/document"
)

// fragments are pieces of text that mean something to YAML or JSON.
var fragments = []string{
	"a", "word", " ", "  ", "\n", "\n", "\r", "\t", "\x00", "\x7f", "\u0085", "\u00a0", "\u2028", "\uFEFF",
	"\uFFFD", "é", "😀", ":", ": ", "#", " #", "-", "- ", "---", "...", "?", "!", "! ", "&", "*", "|", ">", "%", "@",
	"'", `"`, `\`, ",", "{", "}", "[", "]", "<<", "~", "null", "True", "no", "0", "1", ".", "e400", "${x}",
	strings.Repeat("long ", 250),
}

func randomText(r *rand.Rand) string {
	var text strings.Builder
	for range r.IntN(6) {
		text.WriteString(fragments[r.IntN(len(fragments))])
	}
	return text.String()
}

func randomTree(r *rand.Rand, depth int) *document.Node {
	n := &document.Node{Kind: document.Kind(r.IntN(int(document.Object) + 1))}
	switch {
	case n.Kind == document.Null:
	case n.Kind == document.Bool:
		n.Text = "false"
	case n.Kind == document.Number:
		n.Text = []string{"-0", "250.10", "1E+400", "1234567890123456789012345"}[r.IntN(4)]
	case n.Kind == document.String || depth == 0:
		n.Kind, n.Text = document.String, randomText(r)
	case n.Kind == document.List:
		for range r.IntN(5) {
			n.Items = append(n.Items, randomTree(r, depth-1))
		}
	default:
		for range r.IntN(5) {
			if name := randomText(r); n.Get(name) == nil {
				n.Members = append(n.Members, document.Member{Name: name, Value: randomTree(r, depth-1)})
			}
		}
	}
	return n
}

func requireRoundTrips(t *testing.T, n *document.Node) {
	want := n.JSON()
	require.True(t, json.Valid(want), "%s", want)
	for _, written := range [][]byte{want, n.YAML()} {
		require.Equal(t, string(want), string(parse(t, string(written)).JSON()), "written as %q", written)
	}
}

func TestAnyTreeSurvivesBothFormats(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		requireRoundTrips(t, randomTree(r, 3))
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"name": "\ud83d\ude00", "values": {"a": [1.0, null]}}`,
		"wait: 1d2h\nparts:\n  - &p {value: 007}\n  - <<: *p\nname: |+\n  a\n\n",
		"\xff\xfea\x00:\x00 \x001\x00",
		"---\npassword: {a: ${x}}\n...\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		n, err := document.Parse(data)
		if err != nil {
			require.Regexp(t, `^(line [1-9]\d*: .+|the file is empty)$`, err.Error())
			return
		}
		requireRoundTrips(t, n)
		for _, problem := range document.Decode(n, new(settings)) {
			require.Positive(t, problem.Line)
		}
	})
}
