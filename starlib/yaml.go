package starlib

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"kite/internal/base/input"
	"kite/internal/values/object"
	"kite/runtime"
)

var (
	decodeOne    = operation{"decode", "Returns the one document, or `None` if there is none.", decodeYAML}
	decodeAll    = operation{"decode_all", "Returns a list of the documents that are not empty.", decodeAllYAML}
	yamlDocument = runtime.Shape{Form: runtime.Decoded, Param: dataParam}

	yamlFileClass = asClass("yaml.file", "A YAML file.", runtime.Shape{}, []operation{decodeOne, decodeAll})
	yamlIndent    = []runtime.Param{runtime.IntRange(2, 8).Default("indent", starlark.MakeInt(4))}
)

var yamlModule = &runtime.Module{
	Name:    "yaml",
	Doc:     "Reading and writing YAML. Values mean what they mean to kubectl: a bare `yes` or `off` is a bool.",
	Classes: []*runtime.Class{yamlFileClass},
	Builtins: append(
		append(asFunctions(yamlDocument, decodeOne), asFunctions(runtime.Shape{Form: runtime.ListOf, Item: &yamlDocument}, decodeAll)...),
		&runtime.Builtin{
			Name: "encode", Doc: "Returns YAML with sorted keys. `indent=2` gives kubectl's layout.",
			Effect: runtime.Pure, Returns: runtime.Plain,
			Params: []runtime.Param{runtime.Any.Arg("value")}, Keywords: yamlIndent,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				return stringResult(encodeYAML(c.Value("value"), c.Int("indent")))
			},
		},
		&runtime.Builtin{
			Name: "encode_all", Doc: "Returns one document for each value, with `---` between them.",
			Effect: runtime.Pure,
			Params: []runtime.Param{listType.Arg("values")}, Keywords: yamlIndent, Run: encodeAllYAML,
		},
		wrapper{class: yamlFileClass}.file(),
		mergeBuiltin,
	),
}

func decodeAllYAML(c *runtime.Call, source content) (starlark.Value, error) {
	documents, err := yamlDocuments(c, source)
	return starlark.NewList(documents), err
}

var listType = &runtime.Type{Name: "list", Check: func(v starlark.Value) error {
	switch v.(type) {
	case *starlark.List, starlark.Tuple:
		return nil
	}
	return runtime.WrongType(v, "list")
}}

func decodeYAML(c *runtime.Call, source content) (starlark.Value, error) {
	documents, err := yamlDocuments(c, source)
	switch {
	case err != nil || len(documents) == 0:
		return nil, err
	case len(documents) > 1:
		return nil, fmt.Errorf("%s has %d documents; use decode_all", source.name(), len(documents))
	}
	return documents[0], nil
}

func yamlDocuments(c *runtime.Call, source content) ([]starlark.Value, error) {
	data, err := source.bytes(c)
	if err != nil {
		return nil, err
	}
	text, err := input.Read(source.name(), strings.NewReader(data))
	if err != nil {
		return nil, err
	}
	nodes, err := input.Nodes(source.name(), text)
	if err != nil {
		return nil, err
	}
	documents := make([]starlark.Value, len(nodes))
	for i, node := range nodes {
		if text, err = input.JSON(node); err == nil {
			documents[i], err = object.Plain(object.FromJSON(text))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source.name(), err)
		}
	}
	return documents, nil
}

func encodeYAML(value starlark.Value, indent int) (string, error) {
	text, err := encodeJSON(value, "", "")
	if err != nil {
		return "", err
	}
	return input.IndentedYAML(text, indent)
}

func encodeAllYAML(c *runtime.Call) (starlark.Value, error) {
	var documents []string
	for value := range starlark.Elements(c.Value("values").(starlark.Iterable)) {
		document, err := encodeYAML(value, c.Int("indent"))
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", len(documents), err)
		}
		documents = append(documents, document)
	}
	return starlark.String(strings.Join(documents, "---\n")), nil
}
