package crd

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/base/jsontree"
)

// Fit returns an object as the server would keep it at this version: without unknown fields,
// and without nulls where the schema takes none. misfits tell of each dropped field, and of each
// value that has the wrong type or is not among its field's choices. They quote no values.
func (v Version) Fit(object jsontree.Map) (kept jsontree.Map, misfits []string) {
	f := &fitter{version: v.Name}
	return f.object(nil, object, v.schema, true), f.misfits
}

type fitter struct {
	version string
	misfits []string
}

func (f *fitter) object(path jsontree.Path, object jsontree.Map, schema gjson.Result, hasHeader bool) jsontree.Map {
	kept := jsontree.Map{}
	for _, name := range jsontree.Keys(object) {
		switch value, field := object[name], fieldOf(schema, name); {
		case hasHeader && isObjectHeader(name):
			kept[name] = value
		case value == nil:
			if field.Get("nullable").Bool() || field.Raw == anything.Raw {
				kept[name] = nil
			}
		case !field.Exists():
			f.misfits = append(f.misfits, fmt.Sprintf("%s has no field %s", f.version, path.Join(name)))
		default:
			kept[name] = f.value(path.Join(name), value, field)
		}
	}
	return kept
}

func (f *fitter) value(path jsontree.Path, value jsontree.Value, schema gjson.Result) jsontree.Value {
	if value == nil || !schema.Exists() {
		return value
	}
	if got, types := typeOf(value), typesOf(schema); !takes(types, got) {
		f.misfits = append(f.misfits, fmt.Sprintf("%s of %s is %s, not %s", path, f.version, strings.Join(types, " or "), got))
		return value
	}
	if choices := schema.Get("enum"); choices.Exists() && !isAmong(value, choices) {
		f.misfits = append(f.misfits, fmt.Sprintf("%s of %s must be one of %s", path, f.version, choices.Raw))
	}
	switch value := value.(type) {
	case jsontree.Map:
		return f.object(path, value, schema, schema.Get("x-kubernetes-embedded-resource").Bool())
	case jsontree.List:
		items := make(jsontree.List, len(value))
		for i, item := range value {
			items[i] = f.value(path.Join(i), item, schema.Get("items"))
		}
		return items
	}
	return value
}

func typeOf(value jsontree.Value) string {
	switch value := value.(type) {
	case jsontree.Map:
		return "object"
	case jsontree.List:
		return "array"
	case bool:
		return "boolean"
	case json.Number:
		if n, err := value.Float64(); err == nil && n == math.Trunc(n) {
			return "integer"
		}
		return "number"
	}
	return "string"
}

// takes reports whether the result of [typesOf] covers a type.
func takes(types []string, got string) bool {
	return len(types) == 0 || slices.Contains(types, got) || got == "integer" && slices.Contains(types, "number")
}

func isAmong(value jsontree.Value, choices gjson.Result) bool {
	return slices.ContainsFunc(choices.Array(), func(choice gjson.Result) bool {
		decoded, err := jsontree.Decode(choice.Raw)
		return err == nil && jsontree.Equal(decoded, value)
	})
}
