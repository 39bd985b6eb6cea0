package runtime

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"kite/internal/base/secrets"
	"kite/internal/base/spell"
	"kite/internal/values/object"
)

// A Builtin declares a function that scripts can call.
type Builtin struct {
	Name string
	// Doc is one line on what the call does and returns.
	Doc string
	// Params can be passed by position or by keyword, Keywords by keyword only.
	Params, Keywords []Param
	// Rest and RestKeywords name the *args and **kwargs parameters, if any.
	Rest, RestKeywords string
	// Needs is the permission that every call needs.
	Needs Permission
	// UsesTransport promises that a call reaches the network only through [Call.Transport].
	UsesTransport bool
	// Uses lists the API requests that a call can make.
	Uses []Use
	// Effect says what a call does, and Returns what it gives. The analysis of a
	// script goes by these, and never runs a builtin that declares no effect.
	Effect  Effect
	Returns Shape
	// Stateful says that the order of calls can matter in a way that Effect and Uses do not show:
	// a call changes a setting, its receiver or another service, or has a result whose methods do.
	Stateful bool
	// Passes gives, by parameter, the arguments that a function is called with.
	// Any other function counts as called with unknown arguments.
	Passes map[string][]Shape
	// Check, if set, finds the mistakes that involve several arguments. It has no effects.
	// It also gets calls that are only written down, where a given argument may be nil.
	Check func(*Call) error
	// NoTry leaves out the try_ twin.
	NoTry bool
	// Run gets checked arguments. Its error gains the builtin's name, and a nil
	// value stands for None.
	Run func(*Call) (starlark.Value, error)
}

// Signature returns the parameter list as a script's author would read it.
func (b *Builtin) Signature() string {
	var parts []string
	add := func(params []Param) {
		for _, p := range params {
			switch {
			case p.Default != nil:
				parts = append(parts, p.Name+"="+p.Default.String())
			case p.Optional && p.Type == Bool:
				parts = append(parts, p.Name+"=False")
			case p.Optional:
				parts = append(parts, p.Name+"=None")
			default:
				parts = append(parts, p.Name)
			}
		}
	}
	add(b.Params)
	if b.Rest != "" || len(b.Keywords) > 0 {
		parts = append(parts, "*"+b.Rest)
	}
	add(b.Keywords)
	if b.RestKeywords != "" {
		parts = append(parts, "**"+b.RestKeywords)
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// position returns the place of a parameter among Params and Keywords, or -1.
func (b *Builtin) position(name string) int {
	for i := range len(b.Params) + len(b.Keywords) {
		if b.param(i).Name == name {
			return i
		}
	}
	return -1
}

func (b *Builtin) param(i int) *Param {
	if i < len(b.Params) {
		return &b.Params[i]
	}
	return &b.Keywords[i-len(b.Params)]
}

// Bind matches arguments to parameters and checks their types, with no effects.
// A nil argument stands for a value that is not known, and passes any check.
// The error joins every problem found. The Call serves for reading arguments only.
func (b *Builtin) Bind(args starlark.Tuple, kwargs []starlark.Tuple) (*Call, error) {
	c := &Call{Builtin: b, args: make([]argument, len(b.Params)+len(b.Keywords))}
	var problems []error
	if len(args) > len(b.Params) {
		if b.Rest == "" {
			return nil, fmt.Errorf("got %d positional arguments, want at most %d: %s%s", len(args), len(b.Params), b.Name, b.Signature())
		}
		args, c.Rest = args[:len(b.Params)], args[len(b.Params):]
	}
	for i, value := range args {
		c.args[i] = argument{value: value, given: true}
	}
	for _, kwarg := range kwargs {
		name := string(kwarg[0].(starlark.String))
		switch i := b.position(name); {
		case i < 0 && b.RestKeywords != "":
			c.RestKeywords = append(c.RestKeywords, kwarg)
		case i < 0:
			var names []string
			for _, p := range slices.Concat(b.Params, b.Keywords) {
				names = append(names, p.Name)
			}
			problems = append(problems, argumentError{name, fmt.Errorf("unknown keyword %s%s", name, spell.Hint(name, names))})
		case c.args[i].given:
			problems = append(problems, argumentError{name, fmt.Errorf("%s is given twice", name)})
		default:
			c.args[i] = argument{value: kwarg[1], given: true}
		}
	}
	misspelt := len(problems) > 0
	for i, arg := range c.args {
		switch p := b.param(i); {
		case p.Optional && (!arg.given || arg.value == starlark.None && p.Type != Any):
			c.args[i] = argument{value: p.Default, none: arg.given}
		case !arg.given && !misspelt:
			problems = append(problems, argumentError{p.Name, fmt.Errorf("missing argument %s", p.Name)})
		case arg.value != nil:
			if err := p.Type.Check(arg.value); err != nil {
				problems = append(problems, argumentError{p.Name, fmt.Errorf("%s: %w", p.Name, err)})
			} else if p.Type.Convert != nil {
				c.args[i].value = p.Type.Convert(arg.value)
			}
		}
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return c, nil
}

// An argumentError is a problem with one argument.
type argumentError struct {
	name string
	error
}

func (e argumentError) Unwrap() error { return e.error }

// A Function is a builtin as a script value.
type Function struct {
	Builtin *Builtin
	// Try marks the twin that returns a Result in place of raising.
	Try bool

	owner    string // the module or type, for messages
	receiver starlark.Value
}

// Name returns the name as scripts write it, such as "k8s.try_get".
func (f *Function) Name() string {
	if f.Try {
		return f.qualify("try_" + f.Builtin.Name)
	}
	return f.qualify(f.Builtin.Name)
}

func (f *Function) qualify(name string) string {
	if f.owner == "" {
		return name
	}
	return f.owner + "." + name
}

func (f *Function) String() string        { return "<built-in function " + f.Name() + ">" }
func (f *Function) Type() string          { return "builtin_function" }
func (f *Function) Truth() starlark.Bool  { return true }
func (f *Function) Hash() (uint32, error) { return starlark.String(f.Builtin.Name).Hash() }

// Held returns the receiver of a method, for freezing.
func (f *Function) Held() []starlark.Value { return []starlark.Value{f.receiver} }

func (f *Function) Freeze() {
	if f.receiver != nil {
		f.receiver.Freeze()
	}
}

// CallInternal implements starlark.Callable. The try_ twin still raises for
// wrong arguments, exit() and a passed deadline: those are not outcomes.
func (f *Function) CallInternal(thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	c, err := f.Builtin.Bind(args, kwargs)
	if err != nil {
		return nil, f.named(err)
	}
	c.Thread, c.Receiver, c.task = thread, f.receiver, taskOf(thread)
	value, err := c.run()
	if value == nil {
		value = starlark.None
	}
	switch {
	case err == nil && f.Try:
		return newResult(true, value, "", ""), nil
	case err == nil:
		return value, nil
	case f.Try && !c.Fatal(err):
		// A script may well put this text into an event.
		return newResult(false, starlark.None, secrets.Hide(f.named(err).Error()), ReasonOf(err)), nil
	}
	return nil, f.named(err)
}

// named puts the builtin's name before an error, unless the script raised it.
func (f *Function) named(err error) error {
	switch err.(type) {
	case *starlark.EvalError, *Failure, *Exit:
		return err
	}
	return fmt.Errorf("%s: %w", f.qualify(f.Builtin.Name), err)
}

func newResult(ok bool, value starlark.Value, message, reason string) starlark.Value {
	return object.NewRecord("Result", starlark.StringDict{
		"ok": starlark.Bool(ok), "value": value, "error": starlark.String(message), "reason": starlark.String(reason),
	}).WithTruth(ok)
}

// ReasonOf returns the short code of an error that has a Reason method.
func ReasonOf(err error) string {
	var coded interface{ Reason() string }
	if errors.As(err, &coded) {
		return coded.Reason()
	}
	return ""
}
