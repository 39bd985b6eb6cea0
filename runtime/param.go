package runtime

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/base/calendar"
)

// A Type says which values a parameter takes.
type Type struct {
	// Name is how signatures show the type.
	Name string
	// Check has no effects, so it can also be run on literals in a syntax tree.
	Check func(starlark.Value) error
	// Convert, if set, turns a value that has passed Check into the one that the builtin gets.
	Convert func(starlark.Value) starlark.Value
	// Arity lists, for a function type, the argument counts it may be called with.
	Arity []int
}

// A Param is one parameter of a builtin. Passing None for an optional one is
// the same as leaving it out, unless its type is [Any].
type Param struct {
	Name     string
	Type     *Type
	Optional bool
	// Default is the value of an optional parameter that was left out, or nil.
	Default starlark.Value
	// Needs is a permission that a call needs only if it passes this argument. The builtin's Run has to ask for it.
	Needs Permission
	// Names says that the builtin takes an object to know which one is meant. Besides the
	// metadata that kite keeps of any object, it reads only the top-level fields in Reads.
	Names bool
	Reads []string
}

// Naming returns the parameter with [Param.Names] and [Param.Reads] set.
func (p Param) Naming(reads ...string) Param {
	p.Names, p.Reads = true, reads
	return p
}

// Needing returns the parameter with [Param.Needs] set.
func (p Param) Needing(permission Permission) Param {
	p.Needs = permission
	return p
}

// Arg declares a required parameter.
func (t *Type) Arg(name string) Param { return Param{Name: name, Type: t} }

// Opt declares an optional parameter that reads as its type's zero value.
func (t *Type) Opt(name string) Param { return Param{Name: name, Type: t, Optional: true} }

// Default declares an optional parameter with a default.
func (t *Type) Default(name string, value starlark.Value) Param {
	return Param{Name: name, Type: t, Optional: true, Default: value}
}

// The common parameter types.
var (
	Any      = &Type{Name: "any", Check: func(starlark.Value) error { return nil }}
	String   = TypeOf[starlark.String]("string")
	Bool     = TypeOf[starlark.Bool]("bool")
	Dict     = TypeOf[starlark.IterableMapping]("dict")
	Iterable = TypeOf[starlark.Iterable]("iterable")
	Int      = &Type{Name: "int", Check: checkInt}
	Number   = &Type{Name: "number", Check: checkNumber}
	Duration = &Type{Name: "duration", Check: func(v starlark.Value) error { _, err := AsDuration(v); return err }}
	// Strings takes one string or a list of them.
	Strings = &Type{Name: "string | list", Check: func(v starlark.Value) error { _, err := AsStrings(v); return err }}
)

// TypeOf returns the type of the values that are a T.
func TypeOf[T starlark.Value](name string) *Type {
	return &Type{Name: name, Check: func(v starlark.Value) error {
		if _, ok := v.(T); !ok {
			return WrongType(v, name)
		}
		return nil
	}}
}

// WrongType is the error for a value that is not of the wanted type.
func WrongType(got starlark.Value, want string) error {
	return fmt.Errorf("got %s, want %s", got.Type(), want)
}

// Text returns the type of the strings that check accepts.
func Text(name string, check func(string) error) *Type {
	return &Type{Name: name, Check: func(v starlark.Value) error {
		s, ok := v.(starlark.String)
		if !ok {
			return WrongType(v, "string")
		}
		return check(string(s))
	}}
}

// OneOf returns the type of the given strings, in any case.
// [Call.String] gives them as the script spelt them.
func OneOf(choices ...string) *Type {
	name := `"` + strings.Join(choices, `" | "`) + `"`
	return Text(name, func(s string) error {
		if !slices.ContainsFunc(choices, func(choice string) bool { return strings.EqualFold(s, choice) }) {
			return fmt.Errorf("got %q, want %s", s, name)
		}
		return nil
	})
}

// IntRange returns the type of the integers from low to high. Its name states the bounds, but no high one above a billion.
func IntRange(low, high int) *Type {
	name := fmt.Sprintf("int from %d", low)
	if high <= 1e9 {
		name += fmt.Sprintf(" to %d", high)
	}
	return &Type{Name: name, Check: func(v starlark.Value) error {
		if err := checkInt(v); err != nil {
			return err
		}
		if n, _ := v.(starlark.Int).Int64(); n < int64(low) || n > int64(high) {
			return fmt.Errorf("got %d, want %d to %d", n, low, high)
		}
		return nil
	}}
}

// Func returns the type of the functions that can be called with one of the
// given argument counts. The name shows the forms, as in "fn(old, new)".
func Func(name string, arity ...int) *Type {
	return &Type{Name: name, Arity: arity, Check: func(v starlark.Value) error {
		fn, ok := v.(starlark.Callable)
		if !ok {
			return WrongType(v, name)
		}
		if len(arity) > 0 && !slices.ContainsFunc(arity, func(n int) bool { return Accepts(fn, n) }) {
			def := fn.(*starlark.Function)
			return wrongParameters(def.Name(), def.Position(), name)
		}
		return nil
	}}
}

func wrongParameters(function string, defined syntax.Position, want string) error {
	return fmt.Errorf("%s, defined at %s, has the wrong parameters; want %s", function, defined, want)
}

// Accepts reports whether fn can be called with n positional arguments.
func Accepts(fn starlark.Callable, n int) bool {
	def, ok := fn.(*starlark.Function)
	if !ok {
		return true
	}
	named := def.NumParams()
	if def.HasVarargs() {
		named--
	}
	if def.HasKwargs() {
		named--
	}
	positional := named - def.NumKwonlyParams()
	for i := min(n, positional); i < named; i++ {
		if def.ParamDefault(i) == nil {
			return false
		}
	}
	return n <= positional || def.HasVarargs()
}

func checkInt(v starlark.Value) error {
	n, ok := v.(starlark.Int)
	if !ok {
		return WrongType(v, "int")
	}
	if _, ok := n.Int64(); !ok {
		return errors.New("integer does not fit in 64 bits")
	}
	return nil
}

func checkNumber(v starlark.Value) error {
	if _, ok := starlark.AsFloat(v); !ok {
		return WrongType(v, "number")
	}
	return nil
}

// AsStrings converts a value of type [Strings].
func AsStrings(v starlark.Value) ([]string, error) {
	switch v := v.(type) {
	case starlark.String:
		return []string{string(v)}, nil
	case *starlark.List, starlark.Tuple, *starlark.Set:
		var all []string
		for item := range starlark.Elements(v.(starlark.Iterable)) {
			s, ok := item.(starlark.String)
			if !ok {
				return nil, fmt.Errorf("item %d: %w", len(all), WrongType(item, "string"))
			}
			all = append(all, string(s))
		}
		return all, nil
	}
	return nil, WrongType(v, "string or list of strings")
}

// A DurationValue is a script value that stands for a length of time.
type DurationValue interface {
	starlark.Value
	Duration() time.Duration
}

// AsDuration converts duration text or a [DurationValue], and refuses a
// negative one. The empty string is zero.
func AsDuration(v starlark.Value) (time.Duration, error) {
	var d time.Duration
	switch v := v.(type) {
	case DurationValue:
		d = v.Duration()
	case starlark.String:
		if v == "" {
			return 0, nil
		}
		var err error
		if d, err = ParseDuration(string(v)); err != nil {
			return 0, err
		}
	default:
		return 0, WrongType(v, `a duration such as "30s"`)
	}
	if d < 0 {
		return 0, fmt.Errorf("duration %s is negative", d)
	}
	return d, nil
}

// ParseDuration is time.ParseDuration with leading days: "7d", "1d12h".
func ParseDuration(text string) (time.Duration, error) { return calendar.ParseDuration(text) }
