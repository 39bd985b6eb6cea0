// Package flow works out, without running a script, which values can reach each
// of its expressions. It errs on one side only: a [Set] may hold values that never
// occur, and stands for whatever it cannot name by [Unknown] or [Text].
//
// A function is analysed once for each chain of calls that leads to it, so a helper
// that takes a kind keeps its callers apart. A branch whose condition is constant
// is followed one way. A function that gets out of sight, into a builtin or an
// unknown value, counts as called with unknown arguments.
package flow

import (
	"maps"
	"slices"

	"go.starlark.net/starlark"

	"kite/runtime"
)

// A Value is one thing that an expression can be. Values are comparable.
type Value interface{ isValue() }

type (
	// Unknown is any value at all.
	Unknown struct{}
	// A Const is an immutable value, a module or a builtin.
	Const struct{ starlark.Value }
	// A Text is a string, number, time or the like whose value is not known. For a
	// string, Template is what it was made from, with a [Hole] or a format's
	// placeholder for each gap.
	// Type is its type, if that is known, and Class that of one of kite's own.
	Text struct {
		Template, Type string
		Class          *runtime.Class
	}
	// A Symbol is a string that only the maker of the symbol can interpret.
	Symbol struct{ Name string }

	method struct {
		receiver Value
		name     string
	}
)

// Hole stands in a string for a part that is not known.
const Hole = "\x00"

func (Unknown) isValue()  {}
func (Const) isValue()    {}
func (Text) isValue()     {}
func (Symbol) isValue()   {}
func (method) isValue()   {}
func (*Node) isValue()    {}
func (*closure) isValue() {}

// A Set holds the values that an expression can have. It is empty for one that
// never gives a value. Sets are never changed in place.
type Set []Value

// The common sets.
var (
	Anything = Set{Unknown{}}
	Scalar   = Set{Text{}}
	None     = Set{Const{starlark.None}}
)

// String returns the set of one string.
func String(s string) Set { return Set{Const{starlark.String(s)}} }

// Typed returns the set of a scalar of which only the type is known.
func Typed(name string) Set { return Set{Text{Type: name}} }

// TypeOf returns the name that type() gives a value, or "" if that is not known.
func TypeOf(v Value) string {
	switch v := v.(type) {
	case Const:
		return v.Type()
	case Text:
		return v.Type
	case Data:
		return v.Type()
	case *Node:
		return [...]string{List: "list", Tuple: "tuple", Dict: "dict", Record: ""}[v.Shape]
	}
	return ""
}

// Union returns the values of all the sets, in order of first appearance.
func Union(sets ...Set) Set {
	var u union
	for _, set := range sets {
		u.add(set)
	}
	return u.all
}

// Map returns the union of what f makes of each value.
func (s Set) Map(f func(Value) Set) Set {
	var u union
	for _, v := range s {
		u.add(f(v))
	}
	return u.all
}

// A union builds a set. It searches a small one, and indexes a large one.
type union struct {
	all      Set
	index    map[Value]bool
	searches int
}

// indexFrom is the size, and the number of searches, from which an index pays.
const indexFrom = 16

func (u *union) add(set Set) {
	if len(u.all) == 0 {
		u.all = slices.Clip(set)
		return
	}
	for _, v := range set {
		if u.searches++; u.index == nil && min(u.searches, len(u.all)) > indexFrom {
			u.index = make(map[Value]bool, len(u.all))
			for _, old := range u.all {
				u.index[old] = true
			}
		}
		switch {
		case u.index == nil && !slices.Contains(u.all, v):
			u.all = append(u.all, v)
		case u.index != nil && !u.index[v]:
			u.all, u.index[v] = append(u.all, v), true
		}
	}
}

// Strings returns the known strings of the set, and whether it can also be some
// other string.
func (s Set) Strings() (known []string, more bool) {
	for _, v := range s {
		switch v := v.(type) {
		case Const:
			if text, ok := v.Value.(starlark.String); ok {
				known = append(known, string(text))
			}
		case Unknown, Text, Symbol:
			more = true
		case Data:
			more = more || v.Type() == "string" || v.Type() == ""
		}
	}
	return known, more
}

// Truth reports which ways a condition can go.
func (s Set) Truth() (canHold, canFail bool) {
	for _, v := range s {
		c, known := v.(Const)
		canHold = canHold || !known || bool(c.Truth())
		canFail = canFail || !known || !bool(c.Truth())
	}
	return canHold || len(s) == 0, canFail || len(s) == 0
}

// Or returns the true values of s and, if s can be false, those of other.
func (s Set) Or(other Set) Set {
	if _, canFail := s.Truth(); !canFail {
		return s
	}
	return Union(s.Map(func(v Value) Set {
		if c, known := v.(Const); known && !bool(c.Truth()) {
			return nil
		}
		return Set{v}
	}).present(), other)
}

// A Shape is the sort of a container.
type Shape int

// The shapes. A tuple keeps its items apart by position; a list does not.
const (
	List Shape = iota
	Tuple
	Dict
	// A Record has fields, and no methods of its own.
	Record
)

// A Node stands for all the containers that are made at one place.
type Node struct {
	Shape Shape
	// Open says that the fields that are not certain can hold anything.
	Open bool
	// Declared says that a builtin gives this dict, with just the fields that it declares.
	Declared bool
	// Lifted says that it stands for a constructor's value in the running script.
	Lifted bool
	// Existing says that it stands for one container of the running script, and not for new ones.
	Existing bool
	// Class declares the methods of a record.
	Class *runtime.Class

	fields  map[string]Set
	certain map[string]bool // the fields that are never absent
	rest    Set             // what is stored under other keys, or in a list
	keys    Set             // those other keys
	shrinks bool            // fields may get removed
	origins map[string][]Origin
}

// Has reports whether a field is always there.
func (n *Node) Has(name string) bool { return n.certain[name] && !n.shrinks }

// Field returns what is stored under a name, with absent if that can be nothing.
func (n *Node) Field(name string, absent Set) Set {
	found := Union(n.fields[name], n.rest)
	if n.Open && !n.certain[name] {
		found = Union(found, Anything)
	}
	if !n.Has(name) {
		found = Union(found, absent)
	}
	return found
}

// Names returns the keys that are known, in order.
func (n *Node) Names() []string { return slices.Sorted(maps.Keys(n.fields)) }

// Entry returns what is stored under just this name.
func (n *Node) Entry(name string) Set { return n.fields[name] }

// Rest returns the items of a list, or what a dict holds under keys that are not known.
func (n *Node) Rest() Set { return n.rest }

// Shrinks reports whether entries may get removed.
func (n *Node) Shrinks() bool { return n.shrinks }

// Values returns all that the container holds.
func (n *Node) Values() Set {
	sets := []Set{n.rest}
	for _, name := range n.Names() {
		sets = append(sets, n.fields[name])
	}
	if n.Open {
		sets = append(sets, Anything)
	}
	return Union(sets...)
}

// Items returns what a loop over the values gives.
func (s Set) Items() Set {
	return s.Map(func(v Value) Set {
		switch n := v.(type) {
		case *Node:
			if n.Shape == List || n.Shape == Tuple {
				return n.Values()
			}
			keys := []Set{n.keys}
			for _, name := range n.Names() {
				keys = append(keys, String(name))
			}
			if n.Open {
				keys = append(keys, Scalar)
			}
			return Union(keys...)
		case Data:
			return dataItems(n)
		case Const:
			if _, ok := n.Value.(starlark.Iterable); !ok {
				return nil
			}
		}
		return Anything
	})
}

// Field returns what the values hold under a name, with None where that can be nothing.
func (s Set) Field(name string) Set {
	return s.Map(func(v Value) Set {
		switch v := v.(type) {
		case *Node:
			return v.Field(name, None)
		case Data:
			return v.Read(name, Probe)
		case Const:
			return None
		}
		return Anything
	})
}
