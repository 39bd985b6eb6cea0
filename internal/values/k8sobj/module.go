package k8sobj

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/runtime"
)

// Module is k8s.obj.
var Module, kinds = newModule()

// KindOf returns the kind that b builds, if b is the constructor of a resource.
func KindOf(b *runtime.Builtin) (schema.GroupVersionKind, bool) {
	kind, ok := kinds[b]
	return kind, ok
}

func newModule() (*runtime.Module, map[*runtime.Builtin]schema.GroupVersionKind) {
	m := &runtime.Module{
		Name:     "obj",
		Doc:      "Constructors of Kubernetes objects and their parts. They check every field and need no cluster.",
		Builtins: []*runtime.Builtin{crdBuiltin},
		Classes:  []*runtime.Class{valueClass, quantityClass},
	}
	kinds := map[*runtime.Builtin]schema.GroupVersionKind{crdBuiltin: crdKind}
	for _, c := range append(resources(), parts()...) {
		for _, b := range c.builtins() {
			m.Builtins = append(m.Builtins, b)
			if c.isResource() {
				kinds[b] = c.version.WithKind(c.kind())
			}
		}
	}
	return m, kinds
}
