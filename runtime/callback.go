package runtime

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.starlark.net/starlark"
)

// A Callback is a script function that a service calls later, from any goroutine.
type Callback struct {
	host    *Host
	fn      starlark.Callable
	timeout time.Duration
}

// AddWorkers declares that a service will make up to n calls at a time. Once a
// script has more than one worker in all, its globals are frozen.
// Only the main script can start services.
func (c *Call) AddWorkers(n int) error {
	if !c.task.main {
		return errors.New("cannot be called from a handler")
	}
	c.task.host.gate.workers += n
	return nil
}

// Callback prepares fn for calls that each have the given time. It must follow
// a successful [Call.AddWorkers], and returns nil for a nil fn.
func (c *Call) Callback(fn starlark.Callable, timeout time.Duration) *Callback {
	if fn == nil {
		return nil
	}
	host := c.task.host
	host.gate.callbacks = append(host.gate.callbacks, fn)
	return &Callback{host: host, fn: fn, timeout: timeout}
}

// Accepts reports whether the function can be called with n arguments.
func (cb *Callback) Accepts(n int) bool { return Accepts(cb.fn, n) }

// Call calls the function and hands its result to use, if not nil. The result
// may be shared with the script, so it must not outlive use. Builtins see the
// values of ctx. A script's error is an [*Error]; exit() also ends the run.
func (cb *Callback) Call(ctx context.Context, args starlark.Tuple, use func(starlark.Value) error) error {
	err := cb.host.gate.admit(ctx, cb, func() error {
		ctx, cancel := context.WithTimeoutCause(ctx, cb.timeout, deadlineError{cb})
		defer cancel()
		return (&task{host: cb.host, ctx: ctx}).run(func(thread *starlark.Thread) error {
			result, err := starlark.Call(thread, cb.fn, args, nil)
			if err != nil || use == nil {
				return err
			}
			if err := use(result); err != nil {
				return cb.resultError(err)
			}
			return nil
		})
	})
	if err != nil {
		if exit, ok := errors.AsType[*Exit](err); ok {
			cb.host.fail(exit)
		}
	}
	return err
}

// resultError places an error about the result at the function's definition.
func (cb *Callback) resultError(err error) error {
	e := &Error{Message: cb.fn.Name() + ": " + err.Error(), cause: err}
	if def, ok := cb.fn.(*starlark.Function); ok {
		e.Stack = starlark.CallStack{{Name: def.Name(), Pos: def.Position()}}
	}
	return e
}

type deadlineError struct{ callback *Callback }

func (e deadlineError) Error() string {
	return fmt.Sprintf("%s was cut off at its deadline of %s (timeout=)", e.callback.fn.Name(), e.callback.timeout)
}

func (e deadlineError) Unwrap() error { return context.DeadlineExceeded }
