package activity

import (
	"encoding/json"
	"html"
	"net/url"
	"strings"

	"github.com/httptask/httptask/dialect/internal/javael"
	"github.com/httptask/httptask/dialect/internal/spell"
	"github.com/httptask/httptask/expr"
)

// template is a field's text, with what is known of the place of each placeholder.
type template []placed

type placed struct {
	javael.Part
	function string // raw, splice or none
	fallback string // stands in for null
}

// spell writes the template in our language. The placeholders among nulls get their fallback.
func (t template) spell(nulls map[*javael.Value]bool) string {
	var out strings.Builder
	for _, p := range t {
		if p.Value == nil {
			out.WriteString(expr.Literal(p.Literal))
			continue
		}
		code := p.Value.String()
		if p.Value.Nullable && (len(p.Value.Needs) == 0 || nulls[p.Value]) {
			code = p.Value.Or(p.fallback)
		}
		if p.function != "" {
			code = p.function + "(" + code + ")"
		}
		out.WriteString(spell.Placeholder(p.Literal, code))
	}
	return out.String()
}

// probed has each run look for the nulls in a template.
func (t *Task) probed(name Name, source template) template {
	for _, p := range source {
		if p.Value != nil && p.Value.Nullable && len(p.Value.Needs) > 0 {
			t.addProbe(name, p.Value)
		}
	}
	return source
}

// isLone reports whether a template is one expression, apart from white space.
func isLone(parts []javael.Part) bool {
	return len(parts) == 2 && strings.TrimSpace(parts[0].Literal+parts[1].Literal) == ""
}

func textPlaces(parts []javael.Part) template {
	t := make(template, len(parts))
	for i, part := range parts {
		t[i] = placed{Part: part, fallback: `""`}
	}
	return t
}

func urlPlaces(parts []javael.Part, encodePlus bool) template {
	t, inQuery := textPlaces(parts), false
	for i := range t {
		p := &t[i]
		if encodePlus {
			p.Literal = strings.ReplaceAll(p.Literal, "+", "%2B")
		}
		inQuery = inQuery || strings.Contains(p.Literal, "?")
		switch {
		case p.Value == nil || i == 0 && strings.TrimSpace(p.Literal) == "":
		case p.Value.Fixed || inQuery && spell.StandsForPairs(p.Literal, t[i+1].following()):
			p.function = "raw"
		case inQuery:
			p.Value = p.Value.Unescaped(decodePercent)
		default:
			p.Value, p.function = p.Value.Unescaped(decodePercent), "splice"
		}
	}
	return t
}

func decodePercent(text string) string {
	decoded, err := url.PathUnescape(text)
	if err != nil {
		return text
	}
	return decoded
}

func decodeJSON(text string) string {
	_ = json.Unmarshal([]byte(`"`+text+`"`), &text) // what is no escape stays as it is
	return text
}

// following gives the text that a part starts with, in which a placeholder is a dollar sign.
func (p placed) following() string {
	if p.Literal == "" && p.Value != nil {
		return "$"
	}
	return p.Literal
}

func bodyPlaces(parts []javael.Part) template {
	t := textPlaces(parts)
	if isLone(parts) {
		t[0].function, t[0].fallback = "splice", "omit"
		return t
	}
	switch start := strings.TrimSpace(parts[0].Literal) + " "; {
	case start[0] == '{' || start[0] == '[' && !t.isProse():
		t.placeInJSON()
	case start[0] == '<':
		for i, p := range t[:len(t)-1] {
			t[i].Value = p.Value.Unescaped(html.UnescapeString)
		}
	}
	return t
}

// isProse reports whether a body only starts like a JSON list, as "[alert] disk full" does.
func (t template) isProse() bool {
	first, last := strings.TrimSpace(t[0].Literal), strings.TrimSpace(t[len(t)-1].Literal)
	return strings.HasPrefix(first, "[") && !strings.HasSuffix(last, "]")
}

func (t template) placeInJSON() {
	var quote byte
	for i := range t[:len(t)-1] {
		p := &t[i]
		if quote = quoteAfter(p.Literal, quote); quote != 0 {
			p.Value = p.Value.Unescaped(decodeJSON)
			continue
		}
		p.function, p.fallback = "splice", "nil"
		if p.Value.Fixed && !strings.HasSuffix(strings.TrimSpace(p.Literal), ":") {
			p.function = "raw" // a piece of the author's JSON, such as a comma and a member
		}
	}
}

// quoteAfter gives the quote of the JSON string that is open after text, or 0.
func quoteAfter(text string, quote byte) byte {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == '\\':
			i++
		case c == quote:
			quote = 0
		}
	}
	return quote
}

// translateHeaders keeps the lines whose names are typed as a template. Any other line is evaluated for each run.
func (t *Task) translateHeaders(name Name) {
	var typed []javael.Part
	for _, line := range lines(t.parts(name)) {
		if len(line) > 1 && !strings.Contains(line[0].Literal, ":") {
			t.bindLater(name, line)
			continue
		}
		line[len(line)-1].Literal += "\n"
		typed = append(typed, line...)
	}
	t.headers[name] = t.probed(name, textPlaces(typed))
}

// lines splits a template into one for each line.
func lines(parts []javael.Part) (all [][]javael.Part) {
	var line []javael.Part
	for _, part := range parts {
		texts := strings.Split(strings.ReplaceAll(part.Literal, "\r", "\n"), "\n")
		for _, text := range texts[:len(texts)-1] {
			all, line = append(all, append(line, javael.Part{Literal: text})), nil
		}
		line = append(line, javael.Part{Literal: texts[len(texts)-1], Value: part.Value})
	}
	return append(all, line)
}
