package runtime

import (
	"context"
	"errors"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A Call is one call of a builtin, with checked arguments. The accessors give
// the zero value for an optional argument that has no default and was left
// out, and panic on a name that the builtin does not declare.
type Call struct {
	Builtin *Builtin
	Thread  *starlark.Thread
	// Receiver is the value whose method was called, or nil.
	Receiver     starlark.Value
	Rest         starlark.Tuple
	RestKeywords []starlark.Tuple

	args []argument
	task *task
}

type argument struct {
	value starlark.Value
	given bool
	// none says that the script passed None, which counts as not given.
	none bool
}

func (c *Call) run() (starlark.Value, error) {
	if err := c.Require(c.needs()); err != nil {
		return nil, err
	}
	if err := c.checkHosts(); err != nil {
		return nil, err
	}
	if check := c.Builtin.Check; check != nil {
		if err := check(c); err != nil {
			return nil, err
		}
	}
	if intercept := c.task.host.options.Intercept; intercept != nil {
		return intercept(c)
	}
	return c.Builtin.Run(c)
}

// Host returns the host that runs the script.
func (c *Call) Host() *Host { return c.task.host }

// Context ends at the callback's deadline, or when the script is stopped.
// Everything that can block must obey it.
func (c *Call) Context() context.Context { return c.task.ctx }

// Fatal reports whether err, from script code or a builtin, must end the caller
// and cannot be caught: exit(), a passed deadline or limit, or a stop.
func (c *Call) Fatal(err error) bool {
	_, exits := errors.AsType[*Exit](err)
	return exits || c.task.interruption() != nil
}

// InCallback reports whether a callback made the call, and not the main script.
func (c *Call) InCallback() bool { return !c.task.main }

// Require returns an error that names the missing flag unless the script has p.
func (c *Call) Require(p Permission) error { return c.task.host.options.Permissions.require(p) }

// Position returns where the script makes the call. It is not valid if a builtin makes it.
func (c *Call) Position() syntax.Position {
	if c.Thread.CallStackDepth() < 2 {
		return syntax.Position{}
	}
	return c.Thread.CallFrame(1).Pos
}

// Param returns the declaration of a parameter.
func (c *Call) Param(name string) Param { return *c.Builtin.param(c.Builtin.position(name)) }

func (c *Call) argument(name string) argument {
	i := c.Builtin.position(name)
	if i < 0 {
		panic(c.Builtin.Name + " declares no parameter " + name)
	}
	return c.args[i]
}

// Has reports whether the script passed the argument.
func (c *Call) Has(name string) bool { return c.argument(name).given }

// PassedNone reports whether the script passed None for an optional parameter, which then counts as left out.
func (c *Call) PassedNone(name string) bool { return c.argument(name).none }

// Given yields the arguments that the script passed, each with its place among
// Params and Keywords. It suits a builtin with too many keywords to ask for each.
func (c *Call) Given(yield func(int, starlark.Value) bool) {
	for i, arg := range c.args {
		if arg.given && !yield(i, arg.value) {
			return
		}
	}
}

// Value returns an argument as it is, or nil.
func (c *Call) Value(name string) starlark.Value { return c.argument(name).value }

// String returns a string argument.
func (c *Call) String(name string) string {
	s, _ := c.Value(name).(starlark.String)
	return string(s)
}

// Strings returns an argument of type [Strings].
func (c *Call) Strings(name string) []string {
	if v := c.Value(name); v != nil {
		all, _ := AsStrings(v)
		return all
	}
	return nil
}

// Bool returns a bool argument.
func (c *Call) Bool(name string) bool { return c.Value(name) == starlark.True }

// Int returns an integer argument.
func (c *Call) Int(name string) int {
	if n, ok := c.Value(name).(starlark.Int); ok {
		exact, _ := n.Int64()
		return int(exact)
	}
	return 0
}

// Float returns an argument of type [Number].
func (c *Call) Float(name string) float64 {
	f, _ := starlark.AsFloat(c.Value(name))
	return f
}

// Duration returns an argument of type [Duration].
func (c *Call) Duration(name string) time.Duration {
	if v := c.Value(name); v != nil {
		d, _ := AsDuration(v)
		return d
	}
	return 0
}

// Callable returns a function argument, or nil.
func (c *Call) Callable(name string) starlark.Callable {
	fn, _ := c.Value(name).(starlark.Callable)
	return fn
}

// Items returns the items of an argument of type [Dict].
func (c *Call) Items(name string) []starlark.Tuple {
	if mapping, ok := c.Value(name).(starlark.IterableMapping); ok {
		return mapping.Items()
	}
	return nil
}
