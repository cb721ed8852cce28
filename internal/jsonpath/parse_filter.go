package jsonpath

import (
	"regexp"
	"strings"

	"github.com/PaesslerAG/gval"

	"github.com/httptask/httptask/internal/rawjson"
)

var (
	literalPattern    = regexp.MustCompile(`^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?)\b`)
	comparisonPattern = regexp.MustCompile(`^(?:[=!]=|[<>]=?)`)
	testEndPattern    = regexp.MustCompile(`^(?:&&|\|\||[)\],]|$)`)
)

const useFilter = "use expr, as in filter(list, .price - 1 > 5)"

// exprSpellings show how expr does the work of the RFC's functions.
var exprSpellings = map[string]string{
	"length": "len(list) or filter(list, len(.tags) > 1)",
	"count":  "filter(list, len(json_path(#, '$.tags[*]')) > 1)",
	"match":  "filter(list, .name matches '^a.*z$')",
	"search": "filter(list, .name matches 'a.*z')",
	"value":  "filter(list, json_path(#, '$..id') == [1])",
}

func (p *parser) refuseFunction(pos int, name string) {
	spelling, known := exprSpellings[name]
	if !known {
		spelling = "sum(map(list, .price))"
	}
	p.failAt(pos, "%s() is not supported in a path; use expr, as in %s", name, spelling)
}

// filterParser reads the test of one filter. Its methods give the library's text for what they have read.
type filterParser struct {
	*parser
	operands operands
}

func (p *parser) filter() filter {
	f := filterParser{parser: p}
	test := f.logic()
	if p.err != nil {
		return filter{}
	}
	compiled, err := f.operands.compile(test)
	if err != nil {
		p.fail("the filter is not supported; %s", useFilter)
	}
	return compiled
}

// logic reads tests joined by && and ||, which have the same precedence in the library as in the RFC.
func (f *filterParser) logic() string {
	f.nesting++
	defer func() { f.nesting-- }()
	if f.nesting > maxNesting {
		f.fail("filters and parentheses are nested more than %d deep; select in several steps", maxNesting)
	}
	parts := []string{f.test()}
	for {
		switch {
		case f.takeSpaced("&&"):
			parts = append(parts, "&&", f.test())
		case f.takeSpaced("||"):
			parts = append(parts, "||", f.test())
		case testEndPattern.MatchString(f.rest()):
			return strings.Join(parts, " ")
		default:
			f.fail("a filter has only == != < <= > >= && || and !; for more, use expr, as in " +
				"filter(list, .name matches '^a' && .size in [1, 2])")
		}
	}
}

// test reads a comparison, a query that must have a match, or logic in parentheses.
func (f *filterParser) test() string {
	not := ""
	if f.takeSpaced("!") {
		not = "!"
	}
	if f.take("(") {
		text := f.logic()
		if !f.take(")") {
			f.fail(`expected ")"`)
		}
		return not + "(" + text + ")"
	}
	left := f.term()
	f.skipSpace()
	operator := f.takeMatch(comparisonPattern)
	if operator == "" {
		if left.literal != nil {
			f.failAt(left.pos, "a value alone is not a test; compare it, as in @.paid == true")
		}
		return not + f.operands.add(queryOperand(left.query, left.fromRoot, anyMatch))
	}
	if not != "" {
		f.failAt(left.pos, `"!" before a comparison needs parentheses, as in !(@.a == 1)`)
	}
	f.skipSpace()
	return f.compared(left) + " " + operator + " " + f.compared(f.term())
}

// term is a literal or, if that is nil, a query.
type term struct {
	pos      int
	literal  gval.Evaluable
	query    query
	fromRoot bool
}

func (f *filterParser) term() term {
	t := term{pos: f.pos, fromRoot: f.sees("$")}
	if f.take("$") || f.take("@") {
		t.query = f.query()
	} else if text, found := f.quoted(); found {
		t.literal = literalOperand(text)
	} else if token := f.takeMatch(literalPattern); token != "" {
		t.literal = literalOperand(rawjson.Decode([]byte(token)))
	} else if name := f.takeMatch(namePattern); name != "" && f.sees("(") {
		f.refuseFunction(t.pos, name)
	} else {
		f.failAt(t.pos, "expected @, $, a string in quotes, a number, true, false or null; "+
			"for a variable or a list, use expr, as in filter(list, .id == wanted)")
	}
	return t
}

// compared makes t one side of a comparison.
func (f *filterParser) compared(t term) string {
	if t.literal != nil {
		return f.operands.add(t.literal)
	}
	if _, plain := t.query.steps(); !plain {
		f.failAt(t.pos, "only a path of names and indices can be compared; "+
			"write @.tags[?@ == 'a'], or use expr, as in filter(list, 'a' in .tags)")
	}
	return f.operands.add(queryOperand(t.query, t.fromRoot, onlyMatch))
}
