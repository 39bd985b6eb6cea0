package input

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"kite/internal/base/jsontree"
)

// LineOf returns the line of the field at path or, if that is absent, of the nearest
// field that would hold it. The path may go on into the YAML text of a literal block.
func (o Object) LineOf(path jsontree.Path) int { return lineOf(o.node, o.Line, path) }

// lineOf is given the line of the key whose value is node.
func lineOf(node *yaml.Node, line int, path jsontree.Path) int {
	if node == nil || len(path) == 0 {
		return line
	}
	switch node.Kind {
	case yaml.MappingNode:
		for entry := range slices.Chunk(node.Content, 2) {
			if entry[0].Value == path[0] {
				return lineOf(entry[1], entry[0].Line, path[1:])
			}
		}
	case yaml.SequenceNode:
		if i, ok := path[0].(int); ok && i < len(node.Content) {
			return lineOf(node.Content[i], node.Content[i].Line, path[1:])
		}
	case yaml.ScalarNode:
		if inner, _ := Nodes("", node.Value); node.Style == yaml.LiteralStyle && len(inner) > 0 {
			return node.Line + lineOf(inner[0], 0, path)
		}
	}
	return line
}
