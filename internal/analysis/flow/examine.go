package flow

import (
	"slices"

	"go.starlark.net/syntax"
)

// This file tells [Options.Examine] of the uses of a [Data] that neither read a key of it nor hand it on.

// Position returns the place that is being followed.
func (a *Analysis) Position() syntax.Position { return a.here }

// Examine notes that all the content of the values is looked at, as by printing or comparing them.
func (s Site) Examine(values Set) {
	examine := s.frame.options.Examine
	if examine == nil {
		return
	}
	s.frame.here = s.Pos
	visited := map[*Node]bool{}
	for pending := slices.Clone(values); len(pending) > 0 && s.frame.spend(1); pending = pending[1:] {
		switch v := pending[0].(type) {
		case Data:
			examine(v)
		case method:
			pending = append(pending, v.receiver)
		case *Node:
			if !visited[v] {
				visited[v] = true
				pending = append(pending, v.Values()...)
			}
		}
	}
}

// examineKeys is for a question about all keys of the values, such as their number.
func (s Site) examineKeys(values Set) {
	for _, v := range values {
		if d, ok := v.(Data); ok && s.frame.options.Examine != nil {
			d.Elements()
		}
	}
}

// examinePresence is for the question whether the values have some keys.
func (s Site) examinePresence(values, keys Set) {
	for _, v := range values {
		if d, ok := v.(Data); ok && s.frame.options.Examine != nil {
			readData(d, keys, None)
		}
	}
}

// examineOperands is for an operator that makes no container.
func (s Site) examineOperands(op syntax.Token, x, y Set) {
	switch {
	case s.frame.options.Examine == nil:
	case op == syntax.IN, op == syntax.NOT_IN:
		s.examinePresence(y, x)
		if !areConstants(x) {
			s.Examine(x)
			s.Examine(slices.DeleteFunc(slices.Clone(y), isDict).Items())
		}
	case (op == syntax.EQL || op == syntax.NEQ) && (areConstants(x) || areConstants(y)):
		// A container differs from any constant.
	default:
		s.Examine(Union(x, y))
	}
}

func areConstants(values Set) bool {
	return !slices.ContainsFunc(values, func(v Value) bool { _, known := v.(Const); return !known })
}

func isDict(v Value) bool { return TypeOf(v) == "dict" }

// examineArguments is for one of Starlark's own builtins. Those that it names look at less than all that they get.
func (s Site) examineArguments(name string, args arguments) {
	if s.frame.options.Examine == nil {
		return
	}
	first := args.get(0, "items", nil)
	switch name {
	case "in", "bool", "type", "list", "tuple", "reversed", "enumerate", "zip", "dict", "getattr":
	case "len", "any", "all", "dir":
		s.examineKeys(first)
	case "hasattr":
		s.examinePresence(first, args.get(1, "", nil))
	case "==":
		s.examineOperands(syntax.EQL, first, args.get(1, "", nil))
	case "sorted", "min", "max":
		compared := Union(Union(args.positional...), args.spread)
		if name == "sorted" || len(args.positional) == 1 {
			compared = Union(first, args.spread).Items()
		}
		if key, given := args.keywords["key"]; given && !slices.Contains(key, None[0]) {
			compared = s.call(key, arguments{positional: []Set{compared}})
		} else {
			s.Escape(args.all())
		}
		s.Examine(compared)
	default:
		s.Examine(args.all())
	}
}
