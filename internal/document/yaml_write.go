package document

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// YAML writes the value in block style. [Parse] reads it back to the same tree, apart from the lines.
func (n *Node) YAML() []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	// Only an ill-formed tree could fail, and yamlNode makes none.
	_ = encoder.Encode(yamlNode(n))
	_ = encoder.Close()
	return out.Bytes()
}

func yamlNode(n *Node) *yaml.Node {
	switch {
	case n.isNull():
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case n.Kind == String:
		return yamlString(n.Text)
	case n.Kind == List:
		y := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range n.Items {
			y.Content = append(y.Content, yamlNode(item))
		}
		return y
	case n.Kind == Object:
		y := &yaml.Node{Kind: yaml.MappingNode}
		for _, m := range n.Members {
			y.Content = append(y.Content, yamlString(m.Name), yamlNode(m.Value))
		}
		return y
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	}
}

// misread matches the merge key, and text that editors and YAML 1.1 tools take for a boolean or a number in base 60.
var misread = regexp.MustCompile(`^(?i:<<|yes|no|on|off|\d+(:\d\d?)+)$`)

func yamlString(text string) *yaml.Node {
	y := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(text, "\uFFFD")}
	isInvisible := func(c rune) bool { return c != '\n' && c != '\t' && !unicode.IsPrint(c) }
	// The library writes some blocks that it reads back differently: those that start with white space.
	startsBlank := strings.IndexFunc(text, unicode.IsSpace) == 0
	if plainKind(text) != String || misread.MatchString(text) ||
		startsBlank || strings.ContainsFunc(text, isInvisible) {
		y.Style = yaml.DoubleQuotedStyle
	}
	return y
}
