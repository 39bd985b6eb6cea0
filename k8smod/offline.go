package k8smod

import (
	"strings"

	"go.starlark.net/starlark"

	"kite/internal/base/input"
	"kite/internal/kube"
	"kite/internal/values/k8sobj"
	"kite/internal/values/object"
	"kite/runtime"
)

// offlineBuiltins need no cluster.
var offlineBuiltins = []*runtime.Builtin{
	inspector("is_deleting", "Reports whether the object's deletion has begun.", func(_ *runtime.Call, obj *kube.Object) starlark.Value {
		return starlark.Bool(obj.Deleting)
	}),
	{
		Name: "yaml", Doc: "Returns a value as YAML text. A list becomes several documents.",
		Effect: runtime.Local, Returns: runtime.Shape{Form: runtime.TextOf, Param: "value"},
		Params: []runtime.Param{runtime.Any.Arg("value")},
		Run:    toYAML,
	},
	k8sobj.Quantity,
	secretText,
	{
		Name: "requires", Doc: "Declares rights that the generated RBAC must grant, where kite cannot tell from the script. names limits them to those objects. It does nothing when run.",
		Effect:   runtime.GrantsRights,
		Params:   []runtime.Param{kindType.Arg("kind"), runtime.Strings.Arg("verbs")},
		Keywords: []runtime.Param{runtime.String.Opt("subresource"), scopesType.Opt("namespace"), runtime.Strings.Opt("names")},
		NoTry:    true,
		Run:      func(*runtime.Call) (starlark.Value, error) { return starlark.None, nil },
	},
}

// inspector declares a builtin that only looks at the object in its first argument.
func inspector(name, doc string, look func(*runtime.Call, *kube.Object) starlark.Value, more ...runtime.Param) *runtime.Builtin {
	return &runtime.Builtin{
		Name: name, Doc: doc, Params: append([]runtime.Param{namedParam}, more...),
		Effect: runtime.Local,
		Run: func(c *runtime.Call) (starlark.Value, error) {
			obj, err := objectIn(c, "obj")
			if err != nil {
				return nil, err
			}
			return look(c, obj), nil
		},
	}
}

func toYAML(c *runtime.Call) (starlark.Value, error) {
	values, isList := sequence(c.Value("value"))
	if !isList {
		values = []starlark.Value{c.Value("value")}
	}
	documents := make([]string, len(values))
	for i, value := range values {
		text, err := object.ToJSON(value)
		if err != nil {
			return nil, err
		}
		if documents[i], err = input.YAML(text); err != nil {
			return nil, err
		}
	}
	return starlark.String(strings.Join(documents, "---\n")), nil
}
