package k8smod

import (
	"context"
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"kite/runtime"
)

// A serviceHandle is what a builtin that starts a service returns for block=False.
type serviceHandle struct {
	class *runtime.Class
	name  string
	stop  context.CancelFunc
	done  <-chan struct{}
}

// startService calls run, whose context ends when the script or the handle is stopped. Its error ends the script.
func startService(c *runtime.Call, name string, run func(context.Context) error) *serviceHandle {
	ctx, stop := context.WithCancel(c.Host().Stopping())
	place := c.Position()
	done := c.Host().Go(func(context.Context) error {
		defer stop()
		if err := run(ctx); err != nil {
			return fmt.Errorf("%s: k8s.%s: %w", place, c.Builtin.Name, err)
		}
		return nil
	})
	return &serviceHandle{c.Builtin.Returns.Class, name, stop, done}
}

// result is that of the call that started the service: the handle, or with block=True None at its end.
func (h *serviceHandle) result(c *runtime.Call) (starlark.Value, error) {
	if !c.Bool("block") {
		return h, nil
	}
	return nil, c.Await(h.done)
}

func (h *serviceHandle) ended() bool {
	select {
	case <-h.done:
		return true
	default:
		return false
	}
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
