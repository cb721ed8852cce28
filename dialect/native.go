package dialect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/httptask/httptask/internal/document"
	"github.com/httptask/httptask/task"
)

// native is a task in our own format.
type native struct {
	node     *document.Node
	spec     task.Spec
	problems []task.Problem // of the file's keys and values
}

// nativeNodes gives the one task of a file, or its list of them.
func nativeNodes(root *document.Node) []*document.Node {
	if root.Kind == document.List {
		return root.Items
	}
	return []*document.Node{root}
}

// resemblesNative reports whether a node with no request is more likely a mistyped task than some other data: it has
// an id, and few keys and values that a task cannot have.
func resemblesNative(node *document.Node) bool {
	const maxMistakes = 3
	return node.Get("id") != nil && len(document.Decode(node, new(task.Spec))) <= maxMistakes
}

func loadNative(root *document.Node) ([]Definition, error) {
	nodes := nativeNodes(root)
	if len(nodes) == 0 {
		return nil, errors.New("the file holds no task")
	}
	definitions, lines := make([]Definition, len(nodes)), map[string]int{}
	for i, node := range nodes {
		if node.Kind != document.Object {
			return nil, fmt.Errorf("line %d: this is no task; a task has keys such as id and request", node.Line)
		}
		n := &native{node: node}
		for _, p := range document.Decode(node, &n.spec) {
			n.problems = append(n.problems, task.Problem(p))
		}
		if first, taken := lines[n.spec.ID]; taken {
			message := fmt.Sprintf("the task at line %d has the id %q too", first, n.spec.ID)
			n.problems = append(n.problems, task.Problem{Field: "id", Line: node.LineOf("id"), Message: message})
		}
		definitions[i], lines[n.spec.ID] = n, node.Line
	}
	return definitions, nil
}

func (n *native) ID() string { return n.spec.ID }

func (n *native) Line(field string) int { return n.node.LineOf(field) }

func (n *native) Bind(map[string]any) (task.Spec, error) {
	if n.problems != nil {
		return task.Spec{}, task.Invalid(n.problems...)
	}
	return n.spec, nil
}

func (n *native) Check(exec *task.Executor) task.Findings {
	f := exec.Check(n.spec)
	// A value that could not be read is left out of the spec, which is no second problem.
	f.Problems = slices.DeleteFunc(f.Problems, func(p task.Problem) bool {
		return slices.ContainsFunc(n.problems, func(unread task.Problem) bool {
			return p.Field == unread.Field || strings.HasPrefix(p.Field, unread.Field+".")
		})
	})
	for _, list := range [][]task.Problem{f.Problems, f.Notes} {
		for i, p := range list {
			list[i].Line = n.node.LineOf(p.Field)
		}
	}
	f.Problems = append(f.Problems, n.problems...)
	slices.SortStableFunc(f.Problems, func(a, b task.Problem) int { return cmp.Compare(a.Line, b.Line) })
	if len(f.Problems) == 0 {
		f.Problems = nil
	}
	return f
}
