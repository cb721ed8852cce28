package jsonpath

import "regexp"

// subtractionPattern finds the names that, in a filter, could as well be meant as arithmetic.
var subtractionPattern = regexp.MustCompile(`-\d*$`)

func (p *parser) path() query {
	var q query
	if !p.take("$") && !p.sees("[") {
		if !namePattern.MatchString(p.text) {
			p.fail(`expected "$", a name or "[", as in $.items[0].id`)
		}
		q = query{{selectors: []selector{p.dotted()}}}
	}
	q = append(q, p.query()...)
	if p.rest() != "" {
		p.fail(`expected ".", "[" or the end; quote an unusual name, as in $['a b'], and compute outside json_path`)
	}
	return q
}

func (p *parser) query() query {
	var q query
	for {
		end := p.pos
		p.skipSpace()
		var seg segment
		seg.descends = p.take("..")
		switch {
		case p.take("["):
			seg.selectors = p.bracketed()
		case seg.descends || p.take("."):
			seg.selectors = []selector{p.dotted()}
		default:
			p.pos = end
			return q
		}
		q = append(q, seg)
	}
}

func (p *parser) dotted() selector {
	if p.take("*") {
		return wildcard{}
	}
	start := p.pos
	name := p.takeMatch(namePattern)
	switch {
	case name == "":
		p.fail(`expected a name or "*" after the dot; write an index as $.a[0] and an unusual name as $['a b']`)
	case p.sees("("):
		p.refuseFunction(start, name)
	case p.nesting > 0 && subtractionPattern.MatchString(name):
		p.failAt(start, "write ['%s'] for a member of that name; to subtract, %s", name, useFilter)
	}
	return step{Name: name}
}

func (p *parser) bracketed() []selector {
	p.skipSpace()
	selectors := []selector{p.selector()}
	for p.takeSpaced(",") {
		selectors = append(selectors, p.selector())
	}
	if !p.take("]") {
		p.fail(`expected "," or "]"`)
	}
	return selectors
}

func (p *parser) selector() selector {
	if name, found := p.quoted(); found {
		return step{Name: name}
	}
	switch {
	case p.take("*"):
		return wildcard{}
	case p.take("?"):
		return p.filter()
	case p.sees("("):
		p.fail("scripts are not supported; write [-1] for the last item, or index outside json_path: list[n - 1]")
	}
	start := p.integer()
	if p.takeSpaced(":") {
		return p.slice(start)
	}
	if start == nil {
		p.fail(`expected a name in quotes, an index, a slice, "*" or "?"`)
		return step{}
	}
	return step{Index: *start, IsIndex: true}
}

// slice reads what follows the first colon.
func (p *parser) slice(start *int) slice {
	sl := slice{start: start, end: p.integer(), stride: 1}
	if p.takeSpaced(":") {
		if stride := p.integer(); stride != nil {
			sl.stride = *stride
		}
	}
	return sl
}
