package starlib

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"kite/internal/base/jsontree"
	"kite/internal/values/object"
	"kite/runtime"
)

var (
	jsonDecoding  = []operation{{"decode", "Returns the value in plain dicts and lists. Integers are exact.", decodeJSON}}
	jsonFileClass = asClass("json.file", "A JSON file.", runtime.Shape{}, jsonDecoding)

	jsonLayout      = []runtime.Param{runtime.String.Opt("indent"), runtime.String.Opt("prefix")}
	jsonSourceClass = &runtime.Class{Name: "json.source", Doc: "A value as it was when `json.source` got it.", Methods: []*runtime.Builtin{{
		Name: "encode", Doc: encodeJSONDoc, Params: jsonLayout,
		Effect: runtime.Pure, Returns: runtime.Plain,
		Run: func(c *runtime.Call) (starlark.Value, error) {
			return stringResult(layOutJSON(runtime.DataOf[string](c), c.String("prefix"), c.String("indent")))
		},
	}}}
)

const encodeJSONDoc = "Returns JSON with sorted keys, on one line unless `indent` is given."

var jsonModule = &runtime.Module{
	Name:    "json",
	Doc:     "Reading and writing JSON.",
	Classes: []*runtime.Class{jsonFileClass, jsonSourceClass},
	Builtins: append(asFunctions(runtime.Shape{}, jsonDecoding...),
		&runtime.Builtin{
			Name: "encode", Doc: encodeJSONDoc, Params: []runtime.Param{runtime.Any.Arg("value")}, Keywords: jsonLayout,
			Effect: runtime.Pure, Returns: runtime.Plain,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				return stringResult(encodeJSON(c.Value("value"), c.String("prefix"), c.String("indent")))
			},
		},
		wrapper{class: jsonFileClass}.file(),
		&runtime.Builtin{
			Name: "source", Doc: "Returns a `json.source` for the value.", Params: []runtime.Param{runtime.Any.Arg("value")},
			Effect: runtime.Pure,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				text, err := object.ToJSON(c.Value("value"))
				return runtime.NewInstance(jsonSourceClass, text, nil), err
			},
		},
	),
}

func decodeJSON(c *runtime.Call, source content) (starlark.Value, error) {
	text, err := source.text(c)
	if err != nil {
		return nil, err
	}
	value, err := object.ParseJSON(text)
	if err != nil && source.isFile {
		return nil, fmt.Errorf("%s: %w", source.name(), err)
	}
	return value, err
}

func encodeJSON(value starlark.Value, prefix, indent string) (string, error) {
	text, err := object.ToJSON(value)
	if err != nil {
		return "", err
	}
	return layOutJSON(text, prefix, indent)
}

// layOutJSON sorts the keys, so that equal values give equal text and hashes.
func layOutJSON(text, prefix, indent string) (string, error) {
	tree, err := jsontree.Decode(text)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	err = encoder.Encode(tree)
	return strings.TrimSuffix(out.String(), "\n"), err
}
