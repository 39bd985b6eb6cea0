package k8smod

import (
	"context"
	"errors"

	"go.starlark.net/starlark"

	"kite/runtime"
)

// A serviceHandle is what k8s.control and k8s.webhook return for block=False.
type serviceHandle struct {
	class *runtime.Class
	name  string
	stop  context.CancelFunc
	done  <-chan struct{}
}

func handleClass(service string) *runtime.Class {
	return &runtime.Class{
		Name: "k8s." + service, Doc: "A running " + service + ".",
		Methods: []*runtime.Builtin{{
			Name: "stop", Doc: "Stops the " + service + ". Outside a handler, it also waits for the running handlers to finish.", NoTry: true,
			Effect: runtime.StopsService, Returns: runtime.Plain,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				handle := c.Receiver.(*serviceHandle)
				handle.stop()
				if c.InCallback() {
					return starlark.None, nil
				}
				return nil, c.Await(handle.done)
			},
		}},
	}
}

func (h *serviceHandle) String() string        { return "<" + h.Type() + " " + h.name + ">" }
func (h *serviceHandle) Type() string          { return h.class.Name }
func (h *serviceHandle) Freeze()               {}
func (h *serviceHandle) Truth() starlark.Bool  { return true }
func (h *serviceHandle) Hash() (uint32, error) { return 0, errors.New("unhashable type: " + h.Type()) }
func (h *serviceHandle) AttrNames() []string   { return h.class.MethodNames() }

func (h *serviceHandle) Attr(name string) (starlark.Value, error) {
	return h.class.Method(h, name), nil
}
