package k8smod

import (
	"context"
	"errors"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/engine/control"
	"kite/internal/kube"
	"kite/internal/values/object"
	"kite/runtime"
)

// arguments builds the arguments of one function.
type arguments func(event control.Event, old, obj *kube.Object) starlark.Tuple

func justObject(_ control.Event, _, obj *kube.Object) starlark.Tuple {
	return starlark.Tuple{view(obj)}
}

func eventAndObject(event control.Event, _, obj *kube.Object) starlark.Tuple {
	return starlark.Tuple{starlark.String(event), view(obj)}
}

func oldAndNew(_ control.Event, old, obj *kube.Object) starlark.Tuple {
	return starlark.Tuple{view(old), view(obj)}
}

// eitherForm suits fn(obj) and fn(event, obj). A second parameter with a default is not the object.
func eitherForm(fn *runtime.Callback) arguments {
	if fn.Accepts(1) {
		return justObject
	}
	return eventAndObject
}

// invoke calls a function, and marks the errors that it does not want retried.
func invoke(ctx context.Context, fn *runtime.Callback, args starlark.Tuple, use func(starlark.Value) error) error {
	err := fn.Call(ctx, args, use)
	if err != nil {
		if _, notKept := errors.AsType[object.NotKept](err); notKept {
			control.PassOf(ctx).StopTrimming()
		}
		if failure, ok := errors.AsType[*runtime.Failure](err); ok && !failure.Retry {
			return control.Terminal(err)
		}
	}
	return err
}

func handlerOf(fn *runtime.Callback, args arguments) control.Handler {
	return func(ctx context.Context, event control.Event, old, obj *kube.Object) (result control.Result, _ error) {
		err := invoke(ctx, fn, args(event, old, obj), func(v starlark.Value) (err error) {
			if event != control.Deleted {
				result, err = ReadResult(v, control.PassOf(ctx).WarnOnce)
			}
			return err
		})
		return result, err
	}
}

func readHandlers(c *runtime.Call) control.Handlers {
	callback := func(name string) *runtime.Callback { return c.Callback(c.Callable(name), c.Duration("timeout")) }
	h := control.Handlers{On: map[control.Event]control.Handler{}}
	if fn := callback("reconcile"); fn != nil {
		reconcile := handlerOf(fn, eitherForm(fn))
		h.On[control.Added], h.On[control.Modified] = reconcile, reconcile
		if !fn.Accepts(1) {
			h.On[control.Deleted] = reconcile
		}
	}
	if fn := callback("on_create"); fn != nil {
		h.On[control.Added] = handlerOf(fn, justObject)
	}
	if fn := callback("on_update"); fn != nil {
		h.On[control.Modified], h.NeedsOld = handlerOf(fn, oldAndNew), true
	}
	if fn := callback("on_delete"); fn != nil {
		h.On[control.Deleted] = handlerOf(fn, justObject)
	}
	if fn := callback("finalize"); fn != nil {
		h.Finalize = func(ctx context.Context, obj *kube.Object) (again time.Duration, _ error) {
			err := invoke(ctx, fn, starlark.Tuple{view(obj)}, func(v starlark.Value) (err error) {
				again, err = ReadFinalizeResult(v)
				return err
			})
			return again, err
		}
	}
	if fn := callback("predicate"); fn != nil {
		args := eitherForm(fn)
		h.Predicate = func(ctx context.Context, event control.Event, obj *kube.Object) (accepted bool, _ error) {
			err := invoke(ctx, fn, args(event, nil, obj), func(v starlark.Value) error {
				accepted = bool(v.Truth())
				return nil
			})
			return accepted, err
		}
	}
	return h
}
