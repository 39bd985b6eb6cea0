package testmod

import (
	"errors"

	"go.starlark.net/starlark"

	"kite/runtime"
)

// A handle is a script value that has the methods of a class, and Go data for them to work on.
type handle[T any] struct {
	class *runtime.Class
	data  T
}

func (h *handle[T]) String() string        { return "<" + h.class.Name + ">" }
func (h *handle[T]) Type() string          { return h.class.Name }
func (h *handle[T]) Freeze()               {}
func (h *handle[T]) Truth() starlark.Bool  { return true }
func (h *handle[T]) Hash() (uint32, error) { return 0, errors.New("unhashable type: " + h.Type()) }
func (h *handle[T]) AttrNames() []string   { return h.class.MethodNames() }

func (h *handle[T]) Attr(name string) (starlark.Value, error) { return h.class.Method(h, name), nil }

// method completes the declaration of a method of a handle.
func method[T any](b runtime.Builtin, run func(T, *runtime.Call) (starlark.Value, error)) *runtime.Builtin {
	b.Effect, b.NoTry = runtime.Remote, true
	b.Run = func(c *runtime.Call) (starlark.Value, error) { return run(c.Receiver.(*handle[T]).data, c) }
	return &b
}

// inTest completes the declaration of a builtin that acts on the running test.
func inTest(b runtime.Builtin, run func(*test, *runtime.Call) (starlark.Value, error)) *runtime.Builtin {
	b.Effect, b.NoTry = runtime.Remote, true
	b.Run = func(c *runtime.Call) (starlark.Value, error) {
		t, ok := c.Context().Value(testKey{}).(*test)
		if !ok || c.InCallback() {
			return nil, errors.New(`only a test under "kite test" can call this`)
		}
		return run(t, c)
	}
	return &b
}
