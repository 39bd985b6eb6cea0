package k8sobj

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"kite/internal/base/jsontree"
	"kite/internal/crd"
	"kite/internal/values/object"
	"kite/runtime"
)

// CRDType takes a result of k8s.obj.crd.
var CRDType = &runtime.Type{Name: "k8s.obj.crd", Check: func(v starlark.Value) error {
	if value, ok := v.(*Value); !ok || value.maker != crdMaker {
		return runtime.WrongType(v, "a result of k8s.obj.crd")
	}
	return nil
}}

// A Conversion takes objects from one version of a CRD to another, by way of its main version.
type Conversion struct {
	Definition crd.Definition
	// Versions has the main one first.
	Versions  []crd.Version
	functions converters
}

// ConversionOf returns the conversion of a value of [CRDType].
func ConversionOf(v starlark.Value) *Conversion {
	value := v.(*Value)
	d := crd.Definition(value.json)
	return &Conversion{Definition: d, Versions: d.Versions(), functions: value.converters}
}

// Find returns the version with a name or an apiVersion.
func (c *Conversion) Find(version string) (crd.Version, error) {
	var known []string
	for _, v := range c.Versions {
		if version == v.Name || version == v.APIVersion {
			return v, nil
		}
		known = append(known, v.APIVersion)
	}
	return crd.Version{}, fmt.Errorf("%s has no version %q, only %s", c.Definition.Name(), version, strings.Join(known, ", "))
}

// VersionOf returns the version of an object, which must be of the CRD's kind.
func (c *Conversion) VersionOf(obj jsontree.Map) (crd.Version, error) {
	if kind, want := jsontree.Text(obj, "kind"), c.Definition.Kind(); kind != want {
		return crd.Version{}, fmt.Errorf("the object's kind is %q, want %s", kind, want)
	}
	return c.Find(jsontree.Text(obj, "apiVersion"))
}

// Convert returns an object at another version, as the server would keep it.
// misfits tell what the functions returned that does not fit; see [crd.Version.Fit].
func (c *Conversion) Convert(thread *starlark.Thread, obj jsontree.Map, to crd.Version) (_ jsontree.Map, misfits []string, _ error) {
	from, err := c.VersionOf(obj)
	if err != nil || from.Name == to.Name {
		return obj, nil, err
	}
	type step struct {
		fn     starlark.Callable
		target crd.Version
	}
	var steps []step
	if main := c.Versions[0]; from.Name != main.Name {
		steps = append(steps, step{c.functions[from.Name].upgrade, main})
	}
	if to.Name != c.Versions[0].Name {
		steps = append(steps, step{c.functions[to.Name].downgrade, to})
	}
	for _, s := range steps {
		if s.fn != nil {
			if obj, err = callConverter(thread, s.fn, obj); err != nil {
				return nil, nil, err
			}
		}
		var more []string
		obj, more = s.target.Fit(obj)
		obj["apiVersion"], misfits = s.target.APIVersion, append(misfits, more...)
	}
	return obj, misfits, nil
}

const convertingKey = "k8sobj.converting"

// Converting reports whether a thread is within a CRD's upgrade or downgrade function.
func Converting(thread *starlark.Thread) bool { return thread.Local(convertingKey) == true }

// sections are always dicts for a function, so that it need not ask whether they are there.
var sections = []string{"spec", "status"}

func callConverter(thread *starlark.Thread, fn starlark.Callable, obj jsontree.Map) (jsontree.Map, error) {
	given := maps.Clone(obj)
	for _, name := range sections {
		if given[name] == nil {
			given[name] = jsontree.Map{}
		}
	}
	defer thread.SetLocal(convertingKey, thread.Local(convertingKey))
	thread.SetLocal(convertingKey, true)
	result, err := starlark.Call(thread, fn, starlark.Tuple{object.DictFromJSON(jsontree.Encode(given))}, nil)
	if err != nil {
		return nil, err
	}
	converted, err := readConverted(result, obj)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", fn.Name(), err)
	}
	for _, name := range sections {
		if obj[name] == nil && jsontree.Hollow(converted[name]) {
			delete(converted, name)
		}
	}
	return converted, nil
}

func readConverted(result starlark.Value, original jsontree.Map) (jsontree.Map, error) {
	if _, ok := result.(starlark.IterableMapping); !ok {
		return nil, fmt.Errorf("returned %s, want the whole object", result.Type())
	}
	text, err := object.ToJSON(result)
	if err != nil {
		return nil, err
	}
	converted, err := jsontree.DecodeMap(text)
	if err != nil {
		return nil, err
	}
	if jsontree.Text(converted, "kind") != jsontree.Text(original, "kind") {
		return nil, errors.New("returned a dict of another kind or none, want the whole object")
	}
	before, _ := original["metadata"].(jsontree.Map)
	after, _ := converted["metadata"].(jsontree.Map)
	for _, field := range jsontree.Keys(before, after) {
		if !slices.Contains([]string{"labels", "annotations"}, field) && !jsontree.Equal(before[field], after[field]) {
			return nil, fmt.Errorf("changed metadata.%s, of which a conversion may change only labels and annotations", field)
		}
	}
	return converted, nil
}
