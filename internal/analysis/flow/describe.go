package flow

import (
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/runtime"
)

// BuiltinOf returns the function or method of kite's that a value is, or nil.
func BuiltinOf(v Value) *runtime.Function {
	var callee starlark.Value
	switch v := v.(type) {
	case Const:
		callee = v.Value
	case method:
		if n, ok := v.receiver.(*Node); ok && n.Class != nil {
			callee = n.Class.Method(starlark.None, v.name)
		} else if c, ok := v.receiver.(Const); ok {
			callee, _ = c.Value.(starlark.HasAttrs).Attr(v.name)
		}
	}
	fn, _ := callee.(*runtime.Function)
	return fn
}

// DefinitionOf returns where a function of the script is defined. For other values, that is not valid.
func DefinitionOf(v Value) syntax.Position {
	if c, ok := v.(*closure); ok {
		return c.Pos
	}
	return syntax.Position{}
}

// IsClosed reports whether a value is a struct or the like, with no other attributes than its [Members].
func IsClosed(v Value) bool {
	switch v := v.(type) {
	case Text:
		return v.Class != nil
	case *Node:
		return v.Shape == Record && !v.Open
	}
	return false
}

// Members returns the names that are known to follow a dot, other than the fields of [Data].
func Members(v Value) []string {
	switch v := v.(type) {
	case Text:
		if v.Class != nil {
			return v.Class.Zero.AttrNames()
		}
	case Const:
		if holder, ok := v.Value.(starlark.HasAttrs); ok {
			return holder.AttrNames()
		}
	case *Node:
		if v.Class != nil {
			return slices.Concat(v.Names(), v.Class.MethodNames())
		} else if v.Shape == Record {
			return v.Names()
		} else if v.Declared {
			return slices.Concat(v.Names(), objectMethods)
		} else if v.Shape == Dict {
			return new(starlark.Dict).AttrNames()
		}
	}
	return map[string][]string{"dict": objectMethods, "list": new(starlark.List).AttrNames(), "string": stringMethods}[TypeOf(v)]
}
