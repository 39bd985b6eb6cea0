package testmod

import (
	"errors"

	"go.starlark.net/starlark"

	"kite/runtime"
)

// method completes the declaration of a method of an instance whose data is a T.
func method[T any](b runtime.Builtin, run func(T, *runtime.Call) (starlark.Value, error)) *runtime.Builtin {
	b.Effect, b.NoTry = runtime.Remote, true
	b.Run = func(c *runtime.Call) (starlark.Value, error) { return run(runtime.DataOf[T](c), c) }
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
