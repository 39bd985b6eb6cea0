package runtime

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kite/internal/base/input"
)

// Vars are the values that a user gives a script. Flags win over files, and
// files over the environment. The zero value has none.
type Vars struct {
	given       map[string]variable
	environment map[string]variable // by the upper-case name, without its prefix
}

// A variable keeps its spelling until the script says which type it wants.
type variable struct {
	text   string     // a scalar as it was written
	nested *yaml.Node // or else a list or a mapping in a file
	source string
}

// written returns the text, or the JSON of a nested value.
func (v variable) written() (string, error) {
	if v.nested == nil {
		return v.text, nil
	}
	return input.JSON(v.nested)
}

const flagSource = "--var"

// A VarError says that a variable or a variable file is unusable.
type VarError struct{ Err error }

func (e *VarError) Error() string { return e.Err.Error() }
func (e *VarError) Unwrap() error { return e.Err }

// NewVars reads NAME=VALUE flags, YAML files (later ones win) and the
// KITE_VAR_ and STARKITE_VAR_ entries of an environment. Errors are [*VarError].
func NewVars(flags, files, environ []string) (*Vars, error) {
	v := &Vars{given: map[string]variable{}, environment: map[string]variable{}}
	for _, prefix := range []string{"STARKITE_VAR_", "KITE_VAR_"} {
		for _, entry := range environ {
			key, value, _ := strings.Cut(entry, "=")
			if name, ok := strings.CutPrefix(key, prefix); ok {
				v.environment[strings.ToUpper(name)] = variable{text: value, source: key}
			}
		}
	}
	for _, path := range files {
		if err := v.readFile(path); err != nil {
			return nil, &VarError{fmt.Errorf("--var-file: %w", err)}
		}
	}
	for _, flag := range flags {
		name, value, ok := strings.Cut(flag, "=")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, &VarError{fmt.Errorf("--var %q: want NAME=VALUE", flag)}
		}
		v.given[name] = variable{text: strings.TrimSpace(value), source: flagSource}
	}
	return v, nil
}

// With returns a copy in which values, spelt as for --var, win over all others.
func (v *Vars) With(values map[string]string, source string) *Vars {
	with := &Vars{given: map[string]variable{}, environment: v.environment}
	maps.Copy(with.given, v.given)
	for name, text := range values {
		with.given[name] = variable{text: text, source: source}
	}
	return with
}

func (v *Vars) readFile(path string) error {
	text, err := input.ReadFile(path)
	if err != nil {
		return err
	}
	documents, err := input.Nodes(path, text)
	if err != nil {
		return err
	}
	for _, document := range documents {
		if document.Kind != yaml.MappingNode {
			return fmt.Errorf("%s:%d: want a mapping of names to values", path, document.Line)
		}
		v.addMapping(path, "", document)
	}
	return nil
}

// addMapping makes a nested mapping readable both whole and by dotted path.
// It merges with an earlier mapping; any other value replaces what was there.
func (v *Vars) addMapping(path, prefix string, mapping *yaml.Node) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		name, node := prefix+pair[0].Value, pair[1]
		value := variable{text: node.Value, source: fmt.Sprintf("%s:%d", path, node.Line)}
		if node.Kind == yaml.MappingNode {
			value.nested = merged(v.given[name].nested, node)
			v.addMapping(path, name+".", node)
		} else {
			v.unset(name)
		}
		if node.Kind == yaml.SequenceNode {
			value.nested = node
		}
		if !isNull(node) {
			v.given[name] = value
		}
	}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func (v *Vars) unset(name string) {
	if old := v.given[name].nested; old != nil && old.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(old.Content, 2) {
			v.unset(name + "." + pair[0].Value)
		}
	}
	delete(v.given, name)
}

// merged returns later on top of earlier. A null removes an earlier key.
func merged(earlier, later *yaml.Node) *yaml.Node {
	if earlier == nil || earlier.Kind != yaml.MappingNode || later.Kind != yaml.MappingNode {
		return later
	}
	overrides := map[string]*yaml.Node{}
	for pair := range slices.Chunk(later.Content, 2) {
		overrides[pair[0].Value] = pair[1]
	}
	result := &yaml.Node{Kind: yaml.MappingNode}
	for pair := range slices.Chunk(earlier.Content, 2) {
		if override, ok := overrides[pair[0].Value]; !ok {
			result.Content = append(result.Content, pair...)
		} else if !isNull(override) {
			result.Content = append(result.Content, pair[0], merged(pair[1], override))
		}
		delete(overrides, pair[0].Value)
	}
	for pair := range slices.Chunk(later.Content, 2) {
		if overrides[pair[0].Value] != nil {
			result.Content = append(result.Content, pair...)
		}
	}
	return result
}

var environmentName = strings.NewReplacer(".", "_", "-", "_")

func (v *Vars) lookup(name string) (variable, bool) {
	if value, ok := v.given[name]; ok {
		return value, true
	}
	value, ok := v.environment[strings.ToUpper(environmentName.Replace(name))]
	return value, ok
}

func (v *Vars) names() []string {
	names := slices.Collect(maps.Keys(v.given))
	for name := range v.environment {
		names = append(names, strings.ToLower(name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
