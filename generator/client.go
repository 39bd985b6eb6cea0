package generator

import (
	"go.starlark.net/starlark"

	"kite/runtime"
)

// A client stands for the result of k8s.config.
type client struct {
	class *runtime.Class
	// namespace is "" for the default one, and a [flow.Hole] for any.
	namespace string
	// foreign says that it has credentials of its own.
	foreign bool
}

func newClient(modules []*runtime.Module, namespace string, foreign bool) client {
	return client{findClass(modules, "k8s.client"), namespace, foreign}
}

func findClass(modules []*runtime.Module, name string) *runtime.Class {
	for _, module := range modules {
		for _, class := range module.Classes {
			if class.Name == name {
				return class
			}
		}
	}
	return nil
}

func (c client) String() string        { return "<" + c.class.Name + ">" }
func (c client) Type() string          { return c.class.Name }
func (c client) Freeze()               {}
func (c client) Truth() starlark.Bool  { return true }
func (c client) Hash() (uint32, error) { return 0, nil }
func (c client) AttrNames() []string   { return c.class.MethodNames() }

func (c client) Attr(name string) (starlark.Value, error) { return c.class.Method(c, name), nil }
