package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	exprbuiltin "github.com/expr-lang/expr/builtin"

	"github.com/httptask/httptask/internal/suggest"
)

// asCall gives the name and arguments of a call to a function. The name is "" for any other node.
func asCall(node ast.Node) (name string, args []ast.Node) {
	switch n := node.(type) {
	case *ast.BuiltinNode:
		return n.Name, n.Arguments
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			if lower := strings.ToLower(callee.Value); slices.Contains(oracleFunctions, lower) {
				return lower, n.Arguments
			}
			return callee.Value, n.Arguments
		}
	}
	return "", nil
}

func (r *rewriter) function(node ast.Node, soft bool) ast.Node {
	name, args := asCall(node)
	if name == "" {
		return r.method(node.(*ast.CallNode))
	}
	if b, ok := builtins[name]; ok {
		return r.builtin(name, b, args, soft)
	}
	switch name {
	case "nvl", functionJSONPath, functionXPath:
		if len(args) != 2 {
			return r.fail(fmt.Errorf("%s takes 2 arguments, not %d", name, len(args)))
		}
		if name == "nvl" {
			return r.binary(&ast.BinaryNode{Operator: "??", Left: args[0], Right: args[1]}, soft)
		}
		return r.query(name, args[0], args[1], soft)
	}
	if native, ok := node.(*ast.BuiltinNode); ok {
		return r.native(native)
	}
	if f, ok := r.Functions[name]; ok {
		return r.apply(Plain, r.call(named(name, guarded(f)), r.all(args)...))
	}
	known := slices.AppendSeq(functionNames(), maps.Keys(r.Functions))
	return r.fail(fmt.Errorf("no function %q%s", name, suggest.Hint(name, known)))
}

// guarded gives an engine's function arguments that it may keep, and makes its panic an error.
func guarded(f Function) Function {
	return func(args ...any) (_ any, err error) {
		defer func() {
			if recover() != nil {
				err = errors.New("the function panicked") // the panic's text may hold a value
			}
		}()
		return f(slices.Clone(args)...)
	}
}

func named(name string, f Function) func(*Scope, []any) (any, error) {
	return func(_ *Scope, args []any) (any, error) {
		v, err := f(args...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return v, nil
	}
}

func (r *rewriter) builtin(name string, b builtin, args []ast.Node, soft bool) ast.Node {
	if len(args) < b.minArgs || len(args) > b.maxArgs {
		return r.fail(fmt.Errorf("%s cannot take %d arguments", name, len(args)))
	}
	switch name {
	case "raw", "splice":
		r.expression.mayBeMarked = true
	case "cast":
		if target, ok := args[1].(*ast.StringNode); ok {
			if _, err := conversion(target.Value); err != nil {
				return r.fail(err)
			}
		}
	}
	first := r.rewrite(args[0], soft && b.passesNil || r.Lenient)
	return r.call(named(name, b.call), append([]ast.Node{first}, r.all(args[1:])...)...)
}

// native leaves a function to expr-lang.
func (r *rewriter) native(n *ast.BuiltinNode) ast.Node {
	call := &ast.BuiltinNode{Name: n.Name, Arguments: r.all(n.Arguments)}
	call.SetLocation(n.Location())
	if !exprbuiltin.Builtins[exprbuiltin.Index[n.Name]].Predicate {
		if slices.Contains([]string{"split", "splitAfter", "flatten"}, n.Name) {
			return r.apply(asList, call)
		}
		return call
	}

	// expr-lang would loop over the bytes of a string or a number.
	list := r.call(named(n.Name, func(args ...any) (any, error) { return want[[]any](args[0]) }), call.Arguments[0])
	call.Arguments[0] = list
	switch n.Name {
	case "sum":
		if len(call.Arguments) > 1 {
			call.Name, list = "map", call
		}
		return r.call(named(n.Name, func(args ...any) (any, error) { return sum(args[0].([]any)) }), list)
	case "groupBy":
		return r.keyed(call, func(args ...any) (any, error) { return groupBy(args[0].([]any), args[1].([]any)) })
	case "sortBy":
		return r.keyed(call, func(args ...any) (any, error) { return sortBy(args[0].([]any), args[1].([]any), args[2:]) })
	}
	return call
}

// asList turns a slice of any type, or a nil one, into a list.
func asList(v any) (any, error) {
	v, err := shape(v)
	if v == nil {
		return []any{}, err
	}
	return v, err
}

// keyed rewrites name(list, predicate, rest) as f(list, map(list, predicate), rest).
func (r *rewriter) keyed(call *ast.BuiltinNode, f Function) ast.Node {
	local := fmt.Sprintf("list %d", len(r.calls))
	keys := &ast.BuiltinNode{Name: "map", Arguments: []ast.Node{&ast.IdentifierNode{Value: local}, call.Arguments[1]}}
	args := append([]ast.Node{&ast.IdentifierNode{Value: local}, keys}, call.Arguments[2:]...)
	return &ast.VariableDeclaratorNode{Name: local, Value: call.Arguments[0], Expr: r.call(named(call.Name, f), args...)}
}

// query is json_path or xpath over a value or with a path that is computed.
func (r *rewriter) query(function string, value, path ast.Node, soft bool) ast.Node {
	var fixed *query
	if source, ok := path.(*ast.StringNode); ok {
		var err error
		if fixed, err = compileQuery(function, source.Value); err != nil {
			return r.fail(err)
		}
	}
	return r.apply(Plain, r.call(func(s *Scope, args []any) (_ any, err error) {
		q := fixed
		if q == nil {
			source, _ := args[1].(string)
			if q, err = compileQuery(function, source); err != nil {
				return nil, fmt.Errorf("%s: the computed path is not valid", function) // err quotes it
			}
		}
		return q.run(s, args[0])
	}, r.rewrite(value, soft), r.strict(path)))
}

// method allows response.header(name), and no other.
func (r *rewriter) method(n *ast.CallNode) ast.Node {
	response := r.headerCall(n)
	if response == "" {
		return r.fail(errors.New("methods cannot be called; use a function, such as upper(x) or formatDate(t, layout)"))
	}
	return r.call(func(_ *Scope, args []any) (any, error) {
		name, err := want[string](args[1])
		values, _ := member(args[0], strings.ToLower(name), true)
		first, _ := member(values, 0, true)
		return first, err
	}, r.load(fieldRead(response, fieldLowerHeaders)), r.strict(n.Arguments[0]))
}
