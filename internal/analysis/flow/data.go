package flow

import (
	"slices"

	"go.starlark.net/starlark"

	"kite/internal/values/object"
)

// Data is JSON whose type the maker of the value knows, such as an object of a cluster or a part of one.
type Data interface {
	Value
	// Type is that of the script: "dict", "list", "string", "int", "float" or "bool". It is "" if that is open.
	Type() string
	// Read returns what a key gives.
	Read(key string, how Access) Set
	// Elements returns the items of a list, or the values of a dict.
	Elements() Set
	// Store is told of an edit that puts values under a key, or among the elements if key is "".
	// A removal has no values.
	Store(at Site, key string, values Set)
	// IfPresent returns the value for a place that None does not reach.
	IfPresent() Set
	// Constant returns the one value that it can have, or nil.
	Constant() Set
	// HandOn is told that the content goes where the analysis does not follow it.
	HandOn()
}

// External makes a type of another package a [Value].
type External struct{}

func (External) isValue() {}

// An Access is a way to read a key.
type Access int

const (
	// Dot gives None for an absent key.
	Dot Access = iota
	// Index fails for one.
	Index
	// Probe is get and its like, by which a script asks for a key that may be unheard of.
	Probe
)

var (
	objectMethods = new(object.Dict).AttrNames()
	stringMethods = starlark.String("").AttrNames()
)

// IsMethod reports whether a name after a dot is a method of every object, and so never a field.
func IsMethod(name string) bool { return slices.Contains(objectMethods, name) }

func dataAttribute(d Data, name string) Set {
	switch t := d.Type(); {
	case (t == "dict" || t == "") && IsMethod(name), t == "list" && slices.Contains(listMethods, name):
		return Set{method{d, name}}
	case t == "string" && slices.Contains(stringMethods, name):
		return Set{method{Text{Type: t}, name}}
	}
	return d.Read(name, Dot)
}

// readData is d[keys]. Given a value for an absent key, it is d.get(keys, absent).
func readData(d Data, keys, absent Set) Set {
	if d.Type() == "string" {
		return Typed("string")
	}
	how := Index
	if absent != nil {
		how = Probe
	}
	values := keys.Map(func(key Value) Set {
		if names, _ := (Set{key}).Strings(); len(names) == 1 && d.Type() != "list" {
			return d.Read(names[0], how)
		}
		return d.Elements()
	})
	if slices.Equal(absent, None) {
		return values
	}
	return Union(values.present(), absent)
}

// present returns the values for a place that an absent field does not reach.
func (s Set) present() Set {
	return s.Map(func(v Value) Set {
		if d, ok := v.(Data); ok {
			return d.IfPresent()
		}
		return Set{v}
	})
}

// Constants replaces each Data that has only one value by that.
func (s Set) Constants() Set {
	return s.Map(func(v Value) Set {
		if d, ok := v.(Data); ok && d.Constant() != nil {
			return d.Constant()
		}
		return Set{v}
	})
}

func dataItems(d Data) Set {
	switch d.Type() {
	case "dict":
		return Typed("string")
	case "list", "":
		return d.Elements().present()
	}
	return Anything
}

func (s Site) storeData(d Data, keys, values Set) {
	names, more := keys.Strings()
	if d.Type() == "list" {
		names, more = nil, true
	}
	if more {
		d.Store(s, "", values)
	}
	for _, name := range names {
		d.Store(s, name, values)
		if len(values) > 0 {
			s.frame.assumePresent(d.Read(name, Dot))
		}
	}
}

func (s Site) callDataMethod(d Data, name string, args arguments) Set {
	if d.Type() == "list" {
		return s.callDataListMethod(d, name, args)
	}
	key, fallback := args.get(0, "", Scalar), args.get(1, "", None)
	switch name {
	case "get":
		return readData(d, key, fallback)
	case "pop":
		s.storeData(d, key, nil)
		return readData(d, key, fallback)
	case "setdefault":
		s.storeData(d, key, fallback)
		return readData(d, key, fallback)
	case "keys":
		s.examineKeys(Set{d})
		return s.List(name, Typed("string"))
	case "values":
		return s.List(name, d.Elements().present())
	case "items":
		return s.List(name, s.tuple(name, Typed("string"), d.Elements().present()))
	case "update":
		changes := s.newDict(args.get(0, "", nil), args, "")
		for _, field := range changes.Names() {
			s.storeData(d, String(field), changes.fields[field])
		}
		d.Store(s, "", changes.rest)
		return None
	case "clear":
		d.Store(s, "", nil)
		return None
	case "to_dict":
		d.HandOn()
		return d.IfPresent()
	}
	s.Examine(Set{d})
	return Anything
}

func (s Site) callDataListMethod(d Data, name string, args arguments) Set {
	switch name {
	case "append":
		d.Store(s, "", args.get(0, "", nil))
	case "insert":
		d.Store(s, "", args.get(1, "", nil))
	case "extend":
		d.Store(s, "", args.all().Items())
	case "remove", "clear":
		d.Store(s, "", nil)
	case "pop":
		d.Store(s, "", nil)
		return d.Elements()
	default:
		return Scalar
	}
	return None
}

// plain replaces each Data by a scalar or a copy, for an operator to work on.
func (s Site) plain(role string, values Set) Set {
	return values.Map(func(v Value) Set {
		d, ok := v.(Data)
		if !ok {
			return Set{v}
		}
		switch d.Type() {
		case "":
			d.HandOn()
			return Anything
		case "list":
			return s.List(role, dataItems(d))
		case "dict":
			n := s.Node(role, Dict)
			s.frame.merge(n, Set{d})
			return Set{n}
		}
		return Typed(d.Type())
	})
}
