package runtime

import (
	"errors"

	"go.starlark.net/starlark"
)

type instance[T any] struct {
	class  *Class
	data   T
	fields starlark.StringDict
}

// NewInstance returns an immutable script value with the methods of a class, some
// fields, and Go data for the methods to work on. It freezes the fields.
func NewInstance[T any](class *Class, data T, fields starlark.StringDict) starlark.HasAttrs {
	fields.Freeze()
	return &instance[T]{class, data, fields}
}

// DataOf returns the data that [NewInstance] gave to the value whose method was called.
func DataOf[T any](c *Call) T { return c.Receiver.(*instance[T]).data }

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
