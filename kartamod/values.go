package kartamod

import (
	"errors"
	"maps"
	"slices"

	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/karta"
	"kite/internal/kube/rawjson"
	"kite/internal/values/object"
	"kite/runtime"
)

// fields maps the attributes of a script type to their readers.
type fields[Reader any] map[string]Reader

func (f fields[Reader]) names(class *runtime.Class) []string {
	return append(slices.Sorted(maps.Keys(f)), class.MethodNames()...)
}

// opaque is what the module's values share.
type opaque struct{}

func (opaque) Truth() starlark.Bool { return true }
func (opaque) Hash() (uint32, error) {
	return 0, errors.New("unhashable type; use its name as the key")
}

// plain converts data that JSON can hold.
func plain[T any](data T) starlark.Value { return object.FromJSON(rawjson.Encode(data)) }

func acceleratorsOf(devices karta.Devices) starlark.Value {
	counts := map[string]int64{}
	maps.Copy(counts, devices.Accelerators)
	return plain(counts)
}

func textOrNone(text string) starlark.Value {
	if text == "" {
		return starlark.None
	}
	return starlark.String(text)
}

func errorOrNone(err error) starlark.Value {
	if err == nil {
		return starlark.None
	}
	return starlark.String(err.Error())
}

// kindOrNone spells a kind as the k8s module takes it.
func kindOrNone(kind schema.GroupVersionKind) starlark.Value {
	if kind.Empty() {
		return starlark.None
	}
	return starlark.String(karta.FormatKind(kind))
}

func listOf[T any](items []T, convert func(T) starlark.Value) starlark.Value {
	values := make([]starlark.Value, len(items))
	for i, item := range items {
		values[i] = convert(item)
	}
	return starlark.NewList(values)
}

// fromScript is the origin of what karta.definition returns.
const fromScript karta.Origin = "script"

var definitionClass = &runtime.Class{
	Name: "Definition",
	Doc:  "A Karta definition: name, kind, child_kinds, suspendable, scales_to_zero, origin, and error if it is unusable.",
}

type definition struct{ karta.Entry }

func (d definition) String() string        { return "<Definition " + d.Name + ">" }
func (d definition) Type() string          { return definitionClass.Name }
func (d definition) Freeze()               {}
func (d definition) Truth() starlark.Bool  { return true }
func (d definition) Hash() (uint32, error) { return starlark.String(d.Name).Hash() }
func (d definition) AttrNames() []string   { return d.attributes().Keys() }

func (d definition) Attr(name string) (starlark.Value, error) { return d.attributes()[name], nil }

func (d definition) attributes() starlark.StringDict {
	rules := d.Definition
	if rules == nil {
		rules = new(karta.Definition)
	}
	return starlark.StringDict{
		"name":           starlark.String(d.Name),
		"kind":           kindOrNone(d.Kind),
		"child_kinds":    listOf(rules.ChildKinds, kindOrNone),
		"suspendable":    starlark.Bool(rules.Suspendable()),
		"scales_to_zero": starlark.Bool(rules.ScalesToZero()),
		"origin":         starlark.String(d.Origin),
		"error":          errorOrNone(d.Err),
	}
}
