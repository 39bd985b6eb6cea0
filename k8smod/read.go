package k8smod

import (
	"go.starlark.net/starlark"

	"kite/runtime"
)

func (k *K8s) readBuiltins() []*runtime.Builtin {
	live, watch := runtime.Bool.Opt("live"), runtime.Bool.Opt("watch")
	watching := &runtime.Condition{Param: "watch", Holds: func(v starlark.Value) bool { return v == starlark.True }}
	watches := runtime.Use{Param: "kind", Verbs: []string{"list", "watch"}, When: watching}
	watchesOne := watches
	watchesOne.ListsByName = true
	return []*runtime.Builtin{
		k.remote(runtime.Builtin{
			Name:     "get",
			Doc:      "Returns one object. With missing_ok it returns None for an absent one; live skips the caches; watch runs the handler again when the object changes.",
			Params:   []runtime.Param{kindType.Arg("kind"), runtime.String.Arg("name")},
			Keywords: []runtime.Param{runtime.Bool.Opt("missing_ok"), live, watch},
			Uses:     append(uses("kind", "get"), watchesOne), Returns: trimmedSubject,
		}, get),
		k.remote(runtime.Builtin{
			Name:     "list",
			Doc:      `Returns the objects that match, in order of name. namespace="*" lists all namespaces; live and watch work as for get.`,
			Params:   []runtime.Param{kindType.Arg("kind")},
			Keywords: []runtime.Param{labelsType.Opt("labels"), fieldsType.Opt("fields"), live, watch, scopeType.Opt("namespace")},
			Uses:     append(uses("kind", "list"), watches), Returns: listOf(trimmedSubject),
		}, list),
	}
}
