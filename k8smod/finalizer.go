package k8smod

import (
	"slices"

	"go.starlark.net/starlark"

	"kite/internal/kube"
	"kite/runtime"
)

func (k *K8s) finalizerModule() *runtime.Module {
	name := finalizerType.Arg("name")
	edit := func(verb, doc string, present bool) *runtime.Builtin {
		return k.remote(runtime.Builtin{
			Name: verb, Doc: doc, Params: []runtime.Param{namedParam, name}, Uses: uses("obj", "get", "patch"), Returns: subject,
		}, func(r *request) (starlark.Value, error) {
			res, obj, err := r.stored()
			if err != nil {
				return nil, err
			}
			return wrap(r.client.Update(r.ctx, res, obj, "", func(current *kube.Object) (string, error) {
				return kube.FinalizerPatch(current, r.String("name"), present), nil
			}))
		})
	}
	return &runtime.Module{Name: "finalizer", Doc: "Manages finalizers by hand. k8s.control(finalize=) does it for you.", Builtins: []*runtime.Builtin{
		inspector("has", "Reports whether the object has the finalizer.", func(c *runtime.Call, obj *kube.Object) starlark.Value {
			return starlark.Bool(slices.Contains(obj.Finalizers(), c.String("name")))
		}, name),
		edit("add", "Adds a finalizer unless the object has it, and returns the object.", true),
		edit("remove", "Removes one finalizer, leaves the others, and returns the object.", false),
	}}
}
