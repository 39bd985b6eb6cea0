package input

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Object is one Kubernetes object of a manifest.
type Object struct {
	JSON string // compact
	Line int    // where the object starts

	node *yaml.Node
}

// Objects returns the objects in a manifest, converted as JSON describes. A
// List, or a kind such as PodList that has items, gives its items; those of a
// PodList get the apiVersion and kind that the API server leaves out. Whether
// an object has a kind or a name is for the caller to check.
func Objects(name, text string) ([]Object, error) {
	documents, err := Nodes(name, text)
	if err != nil {
		return nil, err
	}
	objects, err := appendObjects(nil, documents)
	if err != nil {
		return nil, inFile(name, err)
	}
	return objects, nil
}

func appendObjects(objects []Object, nodes []*yaml.Node) ([]Object, error) {
	for _, node := range nodes {
		if node.Kind != yaml.MappingNode {
			return nil, errorAt(node.Line, "expected a Kubernetes object (a mapping with apiVersion and kind), found a %s", kindName(node))
		}
		itemKind, namedList := strings.CutSuffix(field(node, "kind").Value, "List")
		items := field(node, "items")
		if !namedList || itemKind != "" && items.IsZero() {
			text, err := JSON(node)
			if err != nil {
				return nil, err
			}
			objects = append(objects, Object{text, node.Line, node})
			continue
		}
		if items.Kind != yaml.SequenceNode && items.ShortTag() != "!!null" {
			return nil, errorAt(items.Line, "items must be a list, not a %s", kindName(items))
		}
		for _, item := range items.Content {
			if itemKind != "" && item.Kind == yaml.MappingNode {
				setDefault(item, "kind", itemKind)
				setDefault(item, "apiVersion", field(node, "apiVersion").Value)
			}
		}
		var err error
		if objects, err = appendObjects(objects, items.Content); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// field returns the value of key, or a zero node.
func field(mapping *yaml.Node, key string) *yaml.Node {
	for entry := range slices.Chunk(mapping.Content, 2) {
		if entry[0].Value == key {
			return entry[1]
		}
	}
	return &yaml.Node{}
}

func setDefault(mapping *yaml.Node, key, value string) {
	if field(mapping, key).IsZero() {
		mapping.Content = slices.Insert(mapping.Content, 0, tokenNode(key), tokenNode(value))
	}
}
