// Package redact takes secrets out of text that is about to be logged, saved or shown.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Mask stands where a secret was.
const Mask = "*****"

// shortSecret is the length under which a secret is likely to occur by chance inside other words.
const shortSecret = 4

// Text replaces each secret in s with [Mask], whether it stands plain, in base64, or with any of its characters
// escaped as in a URL, a form, JSON, XML or Go. Secrets that overlap become one mask. A secret of under four bytes is
// replaced only where it is a whole word.
func Text(s string, secrets []string) string {
	if s == "" || len(secrets) == 0 {
		return s
	}
	var found []span
	readings := readingsOf(s)
	for _, secret := range secrets {
		if secret == "" {
			continue
		}
		for _, spelling := range spellings(secret) {
			for _, r := range readings {
				found = r.find(found, spelling, len(secret) < shortSecret)
			}
		}
	}
	return cover(s, found)
}

// span is the bytes from start up to end.
type span struct{ start, end int }

// spellings gives the forms of a secret that undoing escapes does not lead back to.
func spellings(secret string) []string {
	// What is put in base64 is often a URL or JSON, in which the secret was escaped first.
	quoted, _ := json.Marshal(secret)
	all := []string{secret, strings.ReplaceAll(secret, " ", "+")}
	for _, form := range slices.Compact([]string{url.QueryEscape(secret), secret, string(quoted[1 : len(quoted)-1])}) {
		all = appendBase64(all, form)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func appendBase64(all []string, secret string) []string {
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := encoding.EncodeToString([]byte(secret))
		all = append(all, whole, strings.TrimRight(whole, "="))
		if len(secret) < shortSecret {
			continue
		}
		// Inside a longer text the secret starts at one of three offsets, and shares its outer digits with neighbours.
		for offset := range 3 {
			digits := encoding.EncodeToString(append(make([]byte, offset), secret...))
			all = append(all, digits[(offset*8+5)/6:(offset+len(secret))*8/6])
		}
	}
	return all
}

// find appends the places in the original text at which this reading has needle.
func (r reading) find(found []span, needle string, wholeWord bool) []span {
	for from := 0; ; {
		i := strings.Index(r.text[from:], needle)
		if i < 0 {
			return found
		}
		start, end := from+i, from+i+len(needle)
		from = start + 1
		before, _ := utf8.DecodeLastRuneInString(r.text[:start])
		after, _ := utf8.DecodeRuneInString(r.text[end:])
		if !wholeWord || !inWord(before) && !inWord(after) {
			found = append(found, span{r.source(start), r.source(end)})
		}
	}
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func cover(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for _, sp := range spans {
		if sp.start >= done {
			out.WriteString(s[done:sp.start])
			out.WriteString(Mask)
		}
		done = max(done, sp.end)
	}
	out.WriteString(s[done:])
	return out.String()
}
