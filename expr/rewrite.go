package expr

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/expr-lang/expr/ast"
	exprbuiltin "github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
)

// rewriter builds a new tree from the one that expr-lang parsed. Variables, members, operators and many functions
// become calls to strict and exact Go functions; control flow stays with expr-lang.
type rewriter struct {
	Options
	expression *Expression
	calls      conf.FunctionsTable
	// direct holds the calls that have no control flow below them, and so can run without expr-lang's machine.
	direct map[ast.Node]evaluator

	locals []string // names bound by let
	loops  int      // predicates around the current node
	err    error
}

// fail records the first error, and gives a node to go on with.
func (r *rewriter) fail(err error) ast.Node {
	r.err = firstError(r.err, err)
	return &ast.NilNode{}
}

type evaluator func(*Scope) (any, error)

// call gives a node that applies f to the scope and to the values of args. f must not keep args.
func (r *rewriter) call(f func(s *Scope, args []any) (any, error), args ...ast.Node) ast.Node {
	name := "$" + strconv.Itoa(len(r.calls))
	r.calls[name] = &exprbuiltin.Function{Name: name, Func: func(args ...any) (any, error) {
		v, err := f(args[0].(*Scope), args[1:])
		if err != nil {
			return nil, ownError{err}
		}
		return v, nil
	}}
	scope := &ast.IdentifierNode{Value: "$env"}
	node := &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: append([]ast.Node{scope}, args...)}

	operands := make([]evaluator, len(args))
	for i, arg := range args {
		if operands[i] = r.direct[arg]; operands[i] == nil {
			return node
		}
	}
	r.direct[node] = func(s *Scope) (any, error) {
		if s.operands == nil {
			s.operands = s.firstOperands[:0]
		}
		base := len(s.operands)
		defer func() { s.operands = s.operands[:base] }()
		for _, operand := range operands {
			v, err := operand(s)
			if err != nil {
				return nil, err
			}
			s.operands = append(s.operands, v)
		}
		return f(s, slices.Clip(s.operands[base:]))
	}
	return node
}

// literal lets a node whose value is v be a direct operand.
func (r *rewriter) literal(node ast.Node, v any) ast.Node {
	r.direct[node] = func(*Scope) (any, error) { return v, nil }
	return node
}

func (r *rewriter) apply(f func(any) (any, error), arg ast.Node) ast.Node {
	return r.call(func(_ *Scope, args []any) (any, error) { return f(args[0]) }, arg)
}

// strict rewrites a node whose value may not be missing.
func (r *rewriter) strict(node ast.Node) ast.Node { return r.rewrite(node, r.Lenient) }

func (r *rewriter) all(nodes []ast.Node) []ast.Node {
	rewritten := make([]ast.Node, len(nodes))
	for i, node := range nodes {
		rewritten[i] = r.strict(node)
	}
	return rewritten
}

// rewrite gives the new node. If soft, a missing value is nil.
func (r *rewriter) rewrite(node ast.Node, soft bool) ast.Node {
	if read := r.asRead(node, soft); read != nil {
		r.refuseSecret(node)
		return r.load(read)
	}
	rewritten := r.rewriteByKind(node, soft)
	rewritten.SetLocation(node.Location())
	return rewritten
}

func (r *rewriter) rewriteByKind(node ast.Node, soft bool) ast.Node {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		if slices.Contains(r.locals, n.Value) {
			return &ast.IdentifierNode{Value: localPrefix + n.Value}
		}
		return r.constant(Omit{})
	case *ast.NilNode:
		return r.literal(n, nil)
	case *ast.BoolNode:
		return r.literal(n, n.Value)
	case *ast.IntegerNode:
		return r.literal(n, n.Value)
	case *ast.StringNode:
		return r.literal(n, n.Value)
	case *ast.FloatNode:
		number, _ := fromFloat(n.Value, 64)
		return r.constant(number)
	case *ast.ChainNode:
		return r.rewrite(n.Node, true)
	case *ast.MemberNode:
		return r.member(n, soft)
	case *ast.SliceNode:
		return r.slice(n, soft)
	case *ast.UnaryNode:
		if n.Operator == "-" || n.Operator == "+" {
			return r.apply(signed(n.Operator), r.strict(n.Node))
		}
		return &ast.UnaryNode{Operator: n.Operator, Node: r.boolean(n.Node)}
	case *ast.BinaryNode:
		return r.binary(n, soft)
	case *ast.ConditionalNode:
		return &ast.ConditionalNode{Cond: r.boolean(n.Cond), Exp1: r.rewrite(n.Exp1, soft), Exp2: r.rewrite(n.Exp2, soft)}
	case *ast.CallNode, *ast.BuiltinNode:
		return r.function(n, soft)
	case *ast.PredicateNode:
		r.loops++
		defer func() { r.loops-- }()
		return &ast.PredicateNode{Node: r.call(unlessEnded, r.strict(n.Node))}
	case *ast.VariableDeclaratorNode:
		value := r.strict(n.Value)
		r.locals = append(r.locals, n.Name)
		defer func() { r.locals = r.locals[:len(r.locals)-1] }()
		return &ast.VariableDeclaratorNode{Name: localPrefix + n.Name, Value: value, Expr: r.rewrite(n.Expr, soft)}
	case *ast.SequenceNode:
		return &ast.SequenceNode{Nodes: r.all(n.Nodes)}
	case *ast.ArrayNode:
		return &ast.ArrayNode{Nodes: r.all(n.Nodes)}
	case *ast.MapNode:
		return &ast.MapNode{Pairs: r.all(n.Pairs)}
	case *ast.PairNode:
		return &ast.PairNode{Key: r.apply(builtinOf("string"), r.strict(n.Key)), Value: r.strict(n.Value)}
	}
	return node
}

// localPrefix lets a let bind the name of a builtin.
const localPrefix = "let "

func builtinOf(name string) func(any) (any, error) {
	call := builtins[name].call
	return func(v any) (any, error) { return call(v) }
}

// constant hides a value's Go type from expr-lang's checker.
func (r *rewriter) constant(v any) ast.Node {
	return r.call(func(*Scope, []any) (any, error) { return v, nil })
}

func unlessEnded(s *Scope, args []any) (any, error) { return args[0], s.context().Err() }

func signed(sign string) func(any) (any, error) {
	factor := 1
	if sign == "-" {
		factor = -1
	}
	return func(v any) (any, error) { return multiply(v, factor) }
}

// load gives a node for a read's settled value. Inside a loop it is settled only once.
func (r *rewriter) load(read *Read) ast.Node {
	r.expression.reads = append(r.expression.reads, read)
	inLoop := r.loops > 0
	return r.call(func(s *Scope, _ []any) (any, error) {
		if v, ok := s.looped[read]; ok {
			return v, nil
		}
		v, err := read.value(s)
		if err == nil {
			v, err = Plain(v)
		}
		if err == nil && inLoop {
			if s.looped == nil {
				s.looped = map[*Read]any{}
			}
			s.looped[read] = v
		}
		return v, err
	})
}

func (r *rewriter) boolean(node ast.Node) ast.Node {
	return r.apply(func(v any) (any, error) { return want[bool](v) }, r.strict(node))
}

func (r *rewriter) member(n *ast.MemberNode, soft bool) ast.Node {
	if step, ok := asStep(n.Property); ok && !step.IsIndex {
		return r.apply(func(v any) (any, error) {
			child, found := childOf(v, step)
			if !found && !soft {
				return nil, lacks("a value", v, step)
			}
			return child, nil
		}, r.rewrite(n.Node, soft))
	}
	if name, ok := n.Node.(*ast.IdentifierNode); ok && name.Value == nameVars && !slices.Contains(r.locals, nameVars) {
		return r.computedVariable(n.Property, soft)
	}
	return r.call(func(_ *Scope, args []any) (any, error) {
		return member(args[0], args[1], soft)
	}, r.rewrite(n.Node, soft), r.strict(n.Property))
}

// computedVariable is vars[name]. It counts as reading every variable, but touches only the one.
func (r *rewriter) computedVariable(name ast.Node, soft bool) ast.Node {
	everything := &Read{root: nameVars}
	r.expression.reads = append(r.expression.reads, everything)
	return r.call(func(s *Scope, args []any) (any, error) {
		all, err := everything.value(s)
		if _, ok := all.(map[string]any); !ok && err == nil {
			all, err = Plain(all)
		}
		if err == nil {
			all, err = member(all, args[0], soft)
		}
		if err != nil {
			return nil, err
		}
		return Plain(all)
	}, r.strict(name))
}

func (r *rewriter) slice(n *ast.SliceNode, soft bool) ast.Node {
	bound := func(node ast.Node, absent int) ast.Node {
		if node == nil {
			return r.constant(absent)
		}
		return r.strict(node)
	}
	return r.call(func(_ *Scope, args []any) (any, error) {
		from, fromErr := toInt(args[1])
		to, toErr := toInt(args[2])
		switch v := args[0].(type) {
		case []any:
			return between(v, from, to), firstError(fromErr, toErr)
		case string:
			return string(between([]rune(v), from, to)), firstError(fromErr, toErr)
		case nil:
			if soft {
				return nil, nil
			}
		}
		return nil, fmt.Errorf("cannot slice %s", kindOf(args[0]))
	}, r.rewrite(n.Node, soft), bound(n.From, 0), bound(n.To, many))
}

// between slices with bounds that count from the end if negative, and may lie outside.
func between[E any](list []E, from, to int) []E {
	place := func(i int) int {
		if i < 0 {
			i += len(list)
		}
		return min(max(i, 0), len(list))
	}
	return list[min(place(from), place(to)):place(to)]
}

func (r *rewriter) binary(n *ast.BinaryNode, soft bool) ast.Node {
	if operator, ok := operators[n.Operator]; ok {
		nilCheck := (n.Operator == "==" || n.Operator == "!=") && (isNil(n.Left) || isNil(n.Right))
		return r.call(func(_ *Scope, args []any) (any, error) {
			return operator(args[0], args[1])
		}, r.rewrite(n.Left, nilCheck || r.Lenient), r.rewrite(n.Right, nilCheck || r.Lenient))
	}
	switch n.Operator {
	case "??":
		return &ast.BinaryNode{Operator: n.Operator, Left: r.rewrite(n.Left, true), Right: r.rewrite(n.Right, soft)}
	case "and", "&&", "or", "||":
		return &ast.BinaryNode{Operator: n.Operator, Left: r.boolean(n.Left), Right: r.boolean(n.Right)}
	case "..":
		whole := func(v any) (any, error) { return toInt(v) }
		span := &ast.BinaryNode{Operator: "..", Left: r.apply(whole, r.strict(n.Left)), Right: r.apply(whole, r.strict(n.Right))}
		return r.apply(Plain, span)
	}
	return &ast.BinaryNode{Operator: n.Operator, Left: r.strict(n.Left), Right: r.strict(n.Right)}
}
