package starlib

import (
	"cmp"
	"path/filepath"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/runtime"
)

// A pathValue is the script type path: a clean file name.
type pathValue string

func newPath(parts ...string) pathValue { return pathValue(filepath.Clean(filepath.Join(parts...))) }

var pathType = &runtime.Type{Name: "string | path", Check: func(v starlark.Value) error {
	switch v.(type) {
	case starlark.String, pathValue:
		return nil
	}
	return runtime.WrongType(v, "string or path")
}}

var pathClass = func() *runtime.Class {
	method := func(op fileOperation, needs runtime.Permission, params ...runtime.Param) *runtime.Builtin {
		effect := runtime.MakesPath
		if needs == runtime.OwnFiles {
			effect = runtime.ReadsFile
		}
		return &runtime.Builtin{
			Name: op.name, Doc: op.doc, Params: params, Needs: needs, Effect: effect, Returns: runtime.Shape{Form: op.returns},
			Run: func(c *runtime.Call) (starlark.Value, error) { return op.run(c, c.Receiver.String()) },
		}
	}
	class := &runtime.Class{Name: "path", Doc: "A file name with the fields `name parent stem suffix string parts`. `/` joins."}
	for _, op := range fileOperations {
		class.Methods = append(class.Methods, method(op, runtime.OwnFiles))
	}
	class.Methods = append(class.Methods,
		method(fileOperation{"listdir", "Returns the sorted paths in the folder.", runtime.AnyValue,
			func(c *runtime.Call, dir string) (starlark.Value, error) {
				return pathList(list(c, dir, "*"))
			}}, runtime.OwnFiles),
		method(fileOperation{"glob", "Returns the sorted paths under the folder that match the pattern.", runtime.AnyValue,
			func(c *runtime.Call, dir string) (starlark.Value, error) {
				return pathList(glob(c, dir, c.String("pattern")))
			}}, runtime.OwnFiles, globType.Arg("pattern")),
		method(fileOperation{"join", "Returns the path with `name` added.", runtime.AnyValue,
			func(c *runtime.Call, dir string) (starlark.Value, error) {
				return newPath(dir, textArg(c, "name")), nil
			}}, 0, pathType.Arg("name")),
	)
	return class
}()

func pathList(names []string, err error) (starlark.Value, error) {
	paths := make([]starlark.Value, len(names))
	for i, name := range names {
		paths[i] = pathValue(name)
	}
	return starlark.NewList(paths), err
}

func (p pathValue) String() string            { return string(p) }
func (p pathValue) Type() string              { return "path" }
func (p pathValue) Freeze()                   {}
func (p pathValue) Truth() starlark.Bool      { return true }
func (p pathValue) Hash() (uint32, error)     { return starlark.String(p).Hash() }
func (p pathValue) JSONValue() starlark.Value { return starlark.String(p) }

func (p pathValue) Cmp(other starlark.Value, _ int) (int, error) {
	return cmp.Compare(p, other.(pathValue)), nil
}

func (p pathValue) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	if op != syntax.SLASH || side != starlark.Left || pathType.Check(other) != nil {
		return nil, nil
	}
	return newPath(string(p), runtime.Display(other)), nil
}

func (p pathValue) AttrNames() []string {
	return append(pathClass.MethodNames(), "name", "parent", "stem", "suffix", "string", "parts")
}

func (p pathValue) Attr(name string) (starlark.Value, error) {
	base := filepath.Base(string(p))
	suffix := filepath.Ext(strings.TrimLeft(base, "."))
	switch name {
	case "name":
		return starlark.String(base), nil
	case "parent":
		return pathValue(filepath.Dir(string(p))), nil
	case "stem":
		return starlark.String(strings.TrimSuffix(base, suffix)), nil
	case "suffix":
		return starlark.String(suffix), nil
	case "string":
		return starlark.String(p), nil
	case "parts":
		parts := strings.Split(strings.TrimSuffix(string(p), "/"), "/")
		parts[0] = cmp.Or(parts[0], "/")
		return runtime.StringList(parts), nil
	}
	return pathClass.Method(p, name), nil
}
