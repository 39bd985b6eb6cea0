package runtime

import (
	"go.starlark.net/starlark"

	"kite/internal/values/object"
)

// An AttrDict gives None for any name, so Starlark's own hasattr and getattr find every field.
// These two take their places. They keep their names, by which the analysis knows them.
var (
	hasattrBuiltin = unlessAbsent("hasattr", 2, func(starlark.Tuple) starlark.Value { return starlark.False })
	getattrBuiltin = unlessAbsent("getattr", 3, func(args starlark.Tuple) starlark.Value { return args[2] })
)

// unlessAbsent returns Starlark's builtin of a name, but for a call with n arguments that asks for an absent field.
func unlessAbsent(name string, n int, absent func(args starlark.Tuple) starlark.Value) *starlark.Builtin {
	original := starlark.Universe[name].(*starlark.Builtin)
	return starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if len(args) == n && len(kwargs) == 0 {
			dict, isDict := args[0].(*object.Dict)
			field, isName := args[1].(starlark.String)
			if isDict && isName && !dict.HasAttr(string(field)) {
				return absent(args), nil
			}
		}
		return original.CallInternal(thread, args, kwargs)
	})
}

var pathType = &Type{Name: "string | list", Check: func(v starlark.Value) error {
	_, err := object.ParsePath(v)
	return err
}}

var digBuiltin = &Builtin{
	Name: "dig", Doc: "Returns the value at a path such as `\"status.conditions[0].type\"`, or `default` if any step is absent or `None`.",
	Effect: Pure, Returns: Shape{Form: AtPath},
	Params: []Param{Any.Arg("value"), pathType.Arg("path"), Any.Default("default", starlark.None)},
	NoTry:  true,
	Run: func(c *Call) (starlark.Value, error) {
		path, _ := object.ParsePath(c.Value("path")) // its type has checked it
		found, err := path.In(c.Value("value"))
		if found == starlark.None {
			return c.Value("default"), nil
		}
		return found, err
	},
}
