package k8sobj

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/runtime"
)

// Module is k8s.obj.
var Module = newModule()

func newModule() *runtime.Module {
	m := &runtime.Module{
		Name:     "obj",
		Doc:      "Constructors of Kubernetes objects and their parts. They check every field and need no cluster.",
		Builtins: []*runtime.Builtin{crdBuiltin},
		Classes:  []*runtime.Class{valueClass, quantityClass},
	}
	for _, c := range append(resources(), parts()...) {
		m.Builtins = append(m.Builtins, c.builtins()...)
	}
	return m
}

// constructed declares the result of a resource's constructor.
func constructed(kind schema.GroupVersionKind) runtime.Shape {
	return runtime.Shape{Form: runtime.Constructed, Kind: kind.Group + "/" + kind.Version + "/" + kind.Kind}
}
