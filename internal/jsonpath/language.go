package jsonpath

import (
	"context"
	"strconv"

	"github.com/PaesslerAG/gval"
	paessler "github.com/PaesslerAG/jsonpath"
)

// filterLanguage is the library's language with logic, and with comparisons that neither convert nor round.
var filterLanguage = gval.NewLanguage(
	gval.PropositionalLogic(),
	paessler.Language(),
	comparison("==", equal),
	comparison("!=", func(a, b any) bool { return !equal(a, b) }),
	comparison("<", less),
	comparison(">", func(a, b any) bool { return less(b, a) }),
	comparison("<=", func(a, b any) bool { return less(a, b) || equal(a, b) }),
	comparison(">=", func(a, b any) bool { return less(b, a) || equal(a, b) }),
)

// comparison replaces an operator whole. With gval.InfixOperator, gval's own conversions would still be tried first.
func comparison(operator string, holds func(a, b any) bool) gval.Language {
	return gval.InfixEvalOperator(operator, func(left, right gval.Evaluable) (gval.Evaluable, error) {
		return func(ctx context.Context, root any) (any, error) {
			a, err := left(ctx, root)
			if err != nil {
				return nil, err
			}
			b, err := right(ctx, root)
			return holds(a, b), err
		}, nil
	})
}

// operands are the literals and queries of one filter. The library's text of the filter names them #0, #1 and so on,
// because the library would round numbers, call methods, and fail the whole test over one missing member.
type operands []gval.Evaluable

func (o *operands) add(operand gval.Evaluable) (name string) {
	*o = append(*o, operand)
	return "#" + strconv.Itoa(len(*o)-1)
}

func (o *operands) compile(test string) (filter, error) {
	byNumber := gval.PrefixExtension('#', func(_ context.Context, p *gval.Parser) (gval.Evaluable, error) {
		p.Scan()
		number, err := strconv.Atoi(p.TokenText())
		return (*o)[number], err
	})
	path, err := gval.NewLanguage(filterLanguage, byNumber).NewEvaluable("$[?(" + test + ")]")
	return filter{path}, err
}

func literalOperand(value any) gval.Evaluable {
	return func(context.Context, any) (any, error) { return value, nil }
}

var selectCandidate = mustCompile("@")

// queryOperand follows q from the root or from the filter's candidate, and gives what result makes of the matches.
func queryOperand(q query, fromRoot bool, result func(matches []any) any) gval.Evaluable {
	return func(ctx context.Context, _ any) (any, error) {
		s := searchIn(ctx)
		if s.stopped() {
			return nil, s.err
		}
		if fromRoot {
			return result(s.followFromRoot(&q)), nil
		}
		candidate, err := selectCandidate(ctx, nil)
		return result(s.follow(q, candidate)), err
	}
}

func anyMatch(matches []any) any { return len(matches) > 0 }

func onlyMatch(matches []any) any {
	if len(matches) == 0 {
		return nothing{}
	}
	return matches[0]
}
