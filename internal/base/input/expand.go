package input

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxDepth is how deeply the values of a document may nest.
	MaxDepth = 200
	// MaxAliasValues is how many values the aliases of one file may add.
	// Their text may add MaxFileSize bytes.
	MaxAliasValues = 250_000
)

var tooDeepCause = fmt.Sprintf("nested deeper than the limit of %d levels", MaxDepth)

func tooDeep(line int) error { return errorAt(line, "%s", tooDeepCause) }

// expander copies node trees without aliases and merge keys.
type expander struct {
	aliases       []*yaml.Node // being expanded, outermost first
	values, bytes int          // added by aliases so far
}

func (e *expander) expand(node *yaml.Node, depth int) (*yaml.Node, error) {
	if depth > MaxDepth {
		return nil, tooDeep(node.Line)
	}
	if node.Kind == yaml.AliasNode {
		if slices.Contains(e.aliases, node) {
			return nil, errorAt(node.Line, "alias *%s contains itself", node.Value)
		}
		e.aliases = append(e.aliases, node)
		defer func() { e.aliases = e.aliases[:len(e.aliases)-1] }()
		return e.expand(node.Alias, depth)
	}
	if len(e.aliases) > 0 {
		e.values++
		e.bytes += len(node.Value)
		if e.values > MaxAliasValues || e.bytes > MaxFileSize {
			return nil, errorAt(e.aliases[0].Line, "aliases expand past the limit of %d values or %d MiB", MaxAliasValues, MaxFileSize>>20)
		}
	}
	expanded := *node
	expanded.Anchor = ""
	expanded.Content = make([]*yaml.Node, len(node.Content))
	var err error
	for i, child := range node.Content {
		if expanded.Content[i], err = e.expand(child, depth+1); err != nil {
			return nil, err
		}
	}
	if node.Kind == yaml.MappingNode {
		expanded.Content, err = mergeKeys(expanded.Content)
	}
	return &expanded, err
}

// mergeKeys replaces each "<<" entry by the entries it brings. A mapping's own
// keys win over merged ones, and earlier merged ones over later ones.
func mergeKeys(entries []*yaml.Node) ([]*yaml.Node, error) {
	lines := make(map[string]int, len(entries)/2)
	for entry := range slices.Chunk(entries, 2) {
		key := entry[0]
		if key.Kind != yaml.ScalarNode {
			return nil, errorAt(key.Line, "a key must be text, not a %s; quote values that start with {{", kindName(key))
		}
		if key.Style == 0 && strings.HasPrefix(key.Value, "\u00a0") {
			return nil, errorAt(key.Line, "indented with a non-breaking space; write plain ones")
		}
		if key.Tag == "!!merge" {
			continue
		}
		if first, seen := lines[key.Value]; seen {
			return nil, errorAt(key.Line, "duplicate key %q, first set on line %d", key.Value, first)
		}
		lines[key.Value] = key.Line
	}
	merged := make([]*yaml.Node, 0, len(entries))
	for entry := range slices.Chunk(entries, 2) {
		if entry[0].Tag != "!!merge" {
			merged = append(merged, entry...)
			continue
		}
		sources := entry[1:]
		if entry[1].Kind == yaml.SequenceNode {
			sources = entry[1].Content
		}
		for _, source := range sources {
			if source.Kind != yaml.MappingNode {
				return nil, errorAt(entry[0].Line, "<< merges mappings, not a %s", kindName(source))
			}
			for inherited := range slices.Chunk(source.Content, 2) {
				if _, seen := lines[inherited[0].Value]; !seen {
					lines[inherited[0].Value] = inherited[0].Line
					merged = append(merged, inherited...)
				}
			}
		}
	}
	return merged, nil
}

func kindName(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "mapping"
	case yaml.SequenceNode:
		return "list"
	}
	return "single value"
}
