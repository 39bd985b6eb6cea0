package starlib

import (
	"errors"

	"go.starlark.net/starlark"

	"kite/runtime"
)

// An instance is an immutable script value with the methods of a class, some
// fields, and Go data for the methods to work on.
type instance[T any] struct {
	class  *runtime.Class
	data   T
	fields starlark.StringDict
}

func newInstance[T any](class *runtime.Class, data T, fields starlark.StringDict) *instance[T] {
	fields.Freeze()
	return &instance[T]{class, data, fields}
}

// receiver returns the data of the instance whose method was called.
func receiver[T any](c *runtime.Call) T { return c.Receiver.(*instance[T]).data }

func (v *instance[T]) String() string        { return "<" + v.class.Name + ">" }
func (v *instance[T]) Type() string          { return v.class.Name }
func (v *instance[T]) Freeze()               {}
func (v *instance[T]) Truth() starlark.Bool  { return true }
func (v *instance[T]) Hash() (uint32, error) { return 0, errors.New("unhashable type: " + v.Type()) }
func (v *instance[T]) AttrNames() []string   { return append(v.fields.Keys(), v.class.MethodNames()...) }

func (v *instance[T]) Attr(name string) (starlark.Value, error) {
	if field, ok := v.fields[name]; ok {
		return field, nil
	}
	return v.class.Method(v, name), nil
}

// stringResult adapts a Go function's results to a builtin's.
func stringResult(s string, err error) (starlark.Value, error) { return starlark.String(s), err }
