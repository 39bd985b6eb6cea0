package starlib

import (
	"context"
	"errors"
	"os"
	"syscall"

	"go.starlark.net/starlark"

	"kite/runtime"
)

var signalsByName = map[string]os.Signal{
	"sigint": os.Interrupt, "interrupt": os.Interrupt, "sigterm": syscall.SIGTERM, "terminated": syscall.SIGTERM,
}

// A lifecycle holds a run's signal handlers. Only the main script and its
// deferred calls touch it.
type lifecycle struct{ handlers map[os.Signal]signalHandler }

type signalHandler struct {
	fn   starlark.Callable
	name starlark.Value // as the script spelt it
}

var errInHandler = errors.New("is for the end of the whole script, so a handler cannot call it")

func newLifecycleModule() *runtime.Module {
	l := &lifecycle{map[os.Signal]signalHandler{}}
	return &runtime.Module{
		Doc: "Functions for the end of a script.",
		Builtins: []*runtime.Builtin{
			{
				Name: "exit", Doc: "Ends the script with an exit code, after the deferred calls.",
				Effect: runtime.Local, Returns: runtime.Shape{Form: runtime.NoValue},
				Params: []runtime.Param{runtime.IntRange(0, 255).Default("code", starlark.MakeInt(0))}, NoTry: true,
				Run: func(c *runtime.Call) (starlark.Value, error) { return nil, &runtime.Exit{Code: c.Int("code")} },
			},
			{
				Name: "defer", Doc: "Calls `fn()` when the script ends, also after an error or a signal; the last one given runs first.",
				Effect: runtime.CallsLater,
				Params: []runtime.Param{runtime.Func("fn()", 0).Arg("fn")}, NoTry: true,
				Run: func(c *runtime.Call) (starlark.Value, error) { return nil, l.atEnd(c, c.Callable("fn")) },
			},
			{
				Name: "on_signal", Doc: "Calls `handler(signal)` once that signal has stopped the script, before the deferred calls.",
				Effect: runtime.CallsLater,
				Params: []runtime.Param{
					runtime.OneOf("SIGINT", "SIGTERM", "interrupt", "terminated").Arg("signal"),
					runtime.Func("fn(signal)", 1, 0).Arg("handler"),
				},
				NoTry: true, Run: l.onSignal,
			},
		},
	}
}

func (l *lifecycle) onSignal(c *runtime.Call) (starlark.Value, error) {
	if err := l.atEnd(c, nil); err != nil {
		return nil, err
	}
	l.handlers[signalsByName[choice(c, "signal")]] = signalHandler{c.Callable("handler"), c.Value("signal")}
	return nil, nil
}

// atEnd defers fn, if any. Whichever deferred call runs first handles the signal.
func (l *lifecycle) atEnd(c *runtime.Call, fn starlark.Callable) error {
	if c.InCallback() {
		return errInHandler
	}
	host := c.Host()
	if fn != nil {
		host.Defer(func(thread *starlark.Thread) error {
			_, err := starlark.Call(thread, fn, nil, nil)
			return err
		})
	}
	host.Defer(func(thread *starlark.Thread) error { return l.handleSignal(thread, context.Cause(host.Stopping())) })
	return nil
}

func (l *lifecycle) handleSignal(thread *starlark.Thread, cause error) error {
	stop, _ := errors.AsType[runtime.Signal](cause)
	handler, ok := l.handlers[stop.Signal]
	if !ok {
		return nil
	}
	clear(l.handlers)
	var args starlark.Tuple
	if runtime.Accepts(handler.fn, 1) {
		args = starlark.Tuple{handler.name}
	}
	_, err := starlark.Call(thread, handler.fn, args, nil)
	return err
}
