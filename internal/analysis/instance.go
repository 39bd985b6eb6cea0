package analysis

import (
	"go.starlark.net/starlark"

	"kite/runtime"
)

// An instance stands for a value that only a real run can make. It has the methods of its class.
type instance struct {
	class *runtime.Class
	// client is set for a connection to a cluster.
	client client
	// service is set for the handle of a controller or a webhook.
	service *service
}

type client struct {
	// namespace is "" for the default one, and a [flow.Hole] for any.
	namespace string
	// foreign says that it has credentials of its own.
	foreign bool
}

func (i instance) String() string        { return "<" + i.class.Name + ">" }
func (i instance) Type() string          { return i.class.Name }
func (i instance) Freeze()               {}
func (i instance) Truth() starlark.Bool  { return true }
func (i instance) Hash() (uint32, error) { return 0, nil }
func (i instance) AttrNames() []string   { return i.class.MethodNames() }

func (i instance) Attr(name string) (starlark.Value, error) { return i.class.Method(i, name), nil }
