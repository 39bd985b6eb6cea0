package k8sobj

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/values/object"
	"kite/runtime"
)

// A Value is what a constructor returns. It is immutable.
type Value struct {
	maker *constructor
	json  string
	// given is json without the derived fields, so that a value built on this
	// one derives them afresh: under a new name it selects other pods.
	given string
	// converters are the functions of a CRD's versions.
	converters converters
}

var (
	_ object.Convertible  = (*Value)(nil)
	_ starlark.HasAttrs   = (*Value)(nil)
	_ starlark.Comparable = (*Value)(nil)
)

var valueClass = &runtime.Class{
	Name: "k8s.obj",
	Doc:  "What a constructor returns. It is immutable, and has the constructor's keywords as attributes.",
	Methods: []*runtime.Builtin{{
		Name: "to_dict", Doc: "Returns the object as a new dict.", NoTry: true,
		Effect: runtime.Local,
		Run:    func(c *runtime.Call) (starlark.Value, error) { return object.Plain(data(c.Receiver)) },
	}},
}

func (c *constructor) typeName() string { return "k8s.obj." + c.names[0] }

func (v *Value) Type() string          { return v.maker.typeName() }
func (v *Value) Freeze()               {} // [object.Freeze] reaches the functions through Held
func (v *Value) Truth() starlark.Bool  { return true }
func (v *Value) Hash() (uint32, error) { return 0, fmt.Errorf("unhashable type: %s", v.Type()) }

// Held implements [object.Holder].
func (v *Value) Held() []starlark.Value {
	if len(v.converters) == 0 {
		return nil
	}
	return v.converters.functions()
}

// JSONValue returns a fresh AttrDict, which the caller may edit.
func (v *Value) JSONValue() starlark.Value { return object.DictFromJSON(v.json) }

// String hides the values of a Secret, since printed values end up in errors and logs.
func (v *Value) String() string {
	root := node{raw: v.json}
	if v.maker.kind() == "Secret" {
		for _, field := range []string{"data", "stringData"} {
			for entry := range root.find(field).members {
				entry.set(`"***"`)
			}
		}
	}
	return v.Type() + "(" + object.FromJSON(root.json()).String() + ")"
}

// Attr returns a keyword's field, frozen so that an edit fails and is not lost.
func (v *Value) Attr(name string) (starlark.Value, error) {
	i := v.maker.position(name)
	if i < 0 {
		return valueClass.Method(v, name), nil
	}
	field := v.maker.keywords[i].find(&node{raw: v.json})
	if field == nil {
		return starlark.None, nil
	}
	value := object.FromJSON(field.raw)
	value.Freeze()
	return value, nil
}

func (v *Value) AttrNames() []string {
	names := valueClass.MethodNames()
	for _, k := range v.maker.keywords {
		names = append(names, k.name)
	}
	slices.Sort(names)
	return names
}

func (v *Value) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	if op != syntax.EQL && op != syntax.NEQ {
		return false, fmt.Errorf("%s %s %s is not defined", v.Type(), op, other.Type())
	}
	equal, err := object.Equal(v.JSONValue(), data(other))
	return equal == (op == syntax.EQL), err
}
