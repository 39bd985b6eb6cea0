package flow

import (
	"maps"
	"slices"
	"strings"

	"kite/runtime"
)

// A Shaper turns the shapes in a builtin's declaration into the values of one call.
type Shaper struct {
	*Call
	// Subjects are the objects that the call's requests are about.
	Subjects Set
	// Special gives the values of the forms that depend on what the analysis is for.
	Special func(shape runtime.Shape, role string) Set

	// instances holds the node of each class that has been filled, since a class may hold itself.
	instances map[*runtime.Class]*Node
}

// IsFunction reports whether a parameter takes a function.
func IsFunction(p runtime.Param) bool { return strings.HasPrefix(p.Type.Name, "fn") }

// FollowFunctions follows the functions that the builtin is given.
func (c *Shaper) FollowFunctions() {
	for _, param := range slices.Concat(c.Builtin.Params, c.Builtin.Keywords) {
		shapes, declared := c.Builtin.Passes[param.Name]
		switch {
		case declared:
			var args []Set
			for _, shape := range shapes {
				args = append(args, c.Value(shape, "argument of "+param.Name))
			}
			c.callWith(param, args)
		case IsFunction(param):
			c.Escape(c.Arg(param.Name))
		}
	}
}

// callWith calls the functions of a parameter. Where its type allows it, one that needs no argument gets none.
func (c *Shaper) callWith(param runtime.Param, args []Set) {
	for _, fn := range c.Arg(param.Name) {
		if Needs(fn) == 0 && slices.Contains(param.Type.Arity, 0) {
			c.Site.Call(Set{fn})
		} else {
			c.Site.Call(Set{fn}, args...)
		}
	}
}

// Value returns the values of a shape. role keeps the containers of one call apart.
func (c *Shaper) Value(shape runtime.Shape, role string) Set {
	if other := shape.Or; other != nil {
		shape.Or = nil
		return Union(c.Value(shape, role), c.Value(*other, "other "+role))
	}
	switch shape.Form {
	case runtime.AnyValue:
		return Anything
	case runtime.NoValue:
		return nil
	case runtime.PlainValue:
		if c.knowsFields(shape.Class) {
			return Set{Text{Type: shape.Class.Name, Class: shape.Class}}
		}
		return Scalar
	case runtime.PlainText:
		return Typed("string")
	case runtime.PlainBytes:
		return Typed("bytes")
	case runtime.SameAs:
		return c.Arg(shape.Param)
	case runtime.ListOf:
		return c.List(role, c.item(*shape.Item, role+" item"))
	case runtime.DictOf:
		n := c.record(shape, Dict, role)
		n.Declared = true
		return Set{n}
	case runtime.RecordOf:
		return Set{c.record(shape, Record, role)}
	case runtime.InstanceOf:
		if c.knowsFields(shape.Class) {
			return Set{c.instance(shape)}
		}
		n := c.record(shape, Record, role+" of "+c.Name)
		n.Open, n.Class = true, shape.Class
		return Set{n}
	case runtime.OutcomeOf:
		return c.outcome(c.Arg(shape.Param))
	case runtime.Subject:
		return Union(c.Subjects, None)
	}
	return c.Special(shape, role)
}

// knowsFields reports whether a value of a class counts as having no other attributes than those declared.
// Only a [Judge] has a use for that.
func (c *Shaper) knowsFields(class *runtime.Class) bool {
	return class != nil && class.Zero != nil && c.frame.options.Judge != nil
}

// instance returns the node for all the values of one class that the call gives.
func (c *Shaper) instance(shape runtime.Shape) *Node {
	class := shape.Class
	if c.instances[class] != nil {
		return c.instances[class]
	}
	if c.instances == nil {
		c.instances = map[*runtime.Class]*Node{}
	}
	n := c.Node(class.Name, Record)
	n.Class, c.instances[class] = class, n
	methods := class.MethodNames()
	for _, name := range class.Zero.AttrNames() {
		field, given := shape.Fields[name]
		if !given {
			field = class.Holds[name]
		}
		if !slices.Contains(methods, name) {
			c.frame.define(n, name, c.item(field, class.Name+"."+name))
		}
	}
	return n
}

// item is Value for a place where a subject is never None.
func (c *Shaper) item(shape runtime.Shape, role string) Set {
	if shape.Form == runtime.Subject {
		return c.Subjects
	}
	return c.Value(shape, role)
}

func (c *Shaper) record(shape runtime.Shape, sort Shape, role string) *Node {
	fields := map[string]Set{}
	for _, name := range slices.Sorted(maps.Keys(shape.Fields)) {
		fields[name] = c.item(shape.Fields[name], role+"."+name)
	}
	return c.Record(role, sort, fields)
}

func (c *Shaper) outcome(functions Set) (values Set) {
	for _, returned := range c.Site.Call(functions) {
		values = Union(values, returned.Values, returned.Values.Map(func(v Value) Set {
			if result, ok := v.(*Node); ok && result.Shape == Record {
				return result.Field("value", nil)
			}
			return nil
		}))
	}
	return values
}
