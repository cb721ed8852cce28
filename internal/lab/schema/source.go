package schema

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// source is what reflection cannot tell.
type source struct {
	comments  map[string]string   // of fields, such as "task.Spec.ID"
	constants map[string]string   // the text of each, such as "AutoKey"
	enums     map[string][]string // a type's constants, or a variable's items, such as "task.Format"
}

func readSource(root string, packages ...string) (source, error) {
	s := source{map[string]string{}, map[string]string{}, map[string][]string{}}
	for _, pkg := range packages {
		paths, err := filepath.Glob(filepath.Join(root, pkg, "*.go"))
		if err != nil {
			return s, err
		}
		for _, path := range paths {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			if err != nil {
				return s, err
			}
			if !strings.HasSuffix(path, "_test.go") {
				s.read(file)
			}
		}
	}
	return s, nil
}

func (s source) read(file *ast.File) {
	prefix := file.Name.Name + "."
	for node := range ast.Preorder(file) {
		switch spec := node.(type) {
		case *ast.TypeSpec:
			if object, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range object.Fields.List {
					for _, name := range field.Names {
						s.comments[prefix+spec.Name.Name+"."+name.Name] = field.Doc.Text()
					}
				}
			}
		case *ast.ValueSpec:
			if strings.Contains(spec.Comment.Text(), "only in Go") {
				continue
			}
			group := spec.Names[0].Name
			if typeName, ok := spec.Type.(*ast.Ident); ok {
				group = typeName.Name
			}
			for node := range ast.Preorder(spec) {
				if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
					text, _ := strconv.Unquote(literal.Value) // The parser has checked it.
					s.constants[spec.Names[0].Name], s.enums[prefix+group] = text, append(s.enums[prefix+group], text)
				}
			}
		}
	}
}

var docLink = regexp.MustCompile(`\[(?:\w+\.)?([A-Z]\w*)\]`)

// describe gives a field's comment in the words of a file: its key for its name, and values for constants.
func (s source) describe(place, key string) string {
	text := strings.Join(strings.Fields(s.comments[place]), " ")
	if rest, ok := strings.CutPrefix(text, filepath.Ext(place)[1:]+" "); ok {
		text = key + " " + rest
	}
	return docLink.ReplaceAllStringFunc(strings.ReplaceAll(text, "new(0)", "0"), func(link string) string {
		name := docLink.FindStringSubmatch(link)[1]
		if value, ok := s.constants[name]; ok {
			return strconv.Quote(value)
		}
		return name
	})
}
