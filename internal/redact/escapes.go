package redact

import (
	"encoding/json"
	"html"
	"net/url"
	"sort"
	"strconv"
	"strings"
)

// reading is a text with some escapes undone. Encoders differ in which characters they escape and how, so looking
// through their escapes finds what a list of encoded secrets would miss.
type reading struct {
	text   string
	from   *reading // nil for the text as given
	shifts []shift
}

// shift says that an escape ended at offset here in a reading, and at offset there in the one it was made from.
type shift struct{ here, there int }

// escape is one family of escapes. Given text that starts with lead, undo returns what the escape there stands for
// and its length, or a length of 0.
type escape struct {
	lead byte
	undo func(string) (string, int)
}

var escapes = []escape{{'%', undoPercent}, {'\\', undoBackslash}, {'&', undoEntity}}

// layers is how many encodings may lie over each other, as when JSON echoes a URL and is then quoted in an error.
const layers = 3

func readingsOf(s string) []*reading {
	all := []*reading{{text: s}}
	done := 0
	for range layers {
		last := all[done:]
		done = len(all)
		for _, r := range last {
			for _, e := range escapes {
				if next := r.without(e); next != nil {
					all = append(all, next)
				}
			}
		}
	}
	return all
}

// without undoes one family of escapes. It gives nil if there are none.
func (r *reading) without(e escape) *reading {
	var (
		out    strings.Builder
		shifts []shift
		copied int
	)
	for at := 0; ; {
		i := strings.IndexByte(r.text[at:], e.lead)
		if i < 0 {
			break
		}
		at += i
		plain, size := e.undo(r.text[at:])
		if size == 0 {
			at++
			continue
		}
		out.WriteString(r.text[copied:at])
		out.WriteString(plain)
		at += size
		copied = at
		shifts = append(shifts, shift{out.Len(), at})
	}
	if shifts == nil {
		return nil
	}
	out.WriteString(r.text[copied:])
	return &reading{out.String(), r, shifts}
}

// source turns an offset in the reading into one in the text as given.
func (r reading) source(offset int) int {
	if r.from == nil {
		return offset
	}
	if i := sort.Search(len(r.shifts), func(i int) bool { return r.shifts[i].here > offset }); i > 0 {
		offset += r.shifts[i-1].there - r.shifts[i-1].here
	}
	return r.from.source(offset)
}

func undoPercent(s string) (string, int) {
	const size = len("%2F")
	plain, err := url.PathUnescape(s[:min(size, len(s))])
	if err != nil {
		return "", 0
	}
	return plain, size
}

func undoBackslash(s string) (string, int) {
	// These two are JSON's and Python's; Go has no such escape in a string.
	if strings.HasPrefix(s, `\/`) || strings.HasPrefix(s, `\'`) {
		return s[1:2], 2
	}
	if char, multibyte, tail, err := strconv.UnquoteChar(s, '"'); err == nil {
		if multibyte {
			return string(char), len(s) - len(tail)
		}
		return string([]byte{byte(char)}), len(s) - len(tail)
	}
	const pair = len(`\ud83d\ude00`)
	var plain string
	if len(s) >= pair && s[1] == 'u' && json.Unmarshal([]byte(`"`+s[:pair]+`"`), &plain) == nil {
		return plain, pair
	}
	return "", 0
}

func undoEntity(s string) (string, int) {
	size := strings.IndexByte(s[:min(len("&#x0010FFFF;"), len(s))], ';') + 1
	if size == 0 || strings.Contains(s[1:size], "&") {
		return "", 0
	}
	if plain := html.UnescapeString(s[:size]); plain != s[:size] {
		return plain, size
	}
	return "", 0
}
