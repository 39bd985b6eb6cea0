package flow

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"kite/runtime"
)

var (
	// dictMethods are those of anything that a [Dict] node stands for: a dict, an object or a shared_dict.
	dictMethods = slices.Concat(objectMethods, []string{"modify", "copy"})
	listMethods = slices.Concat(new(starlark.List).AttrNames(), new(starlark.Set).AttrNames())
)

func (n *Node) hasMethod(name string) bool {
	switch {
	case n.Class != nil:
		return slices.Contains(n.Class.MethodNames(), name)
	case n.Shape == Dict:
		return slices.Contains(dictMethods, name)
	}
	return n.Shape == List && slices.Contains(listMethods, name)
}

// merge adds the content of the sources to n, as extend and update do.
func (a *Analysis) merge(n *Node, sources Set) {
	if n.Shape == List {
		n.rest = a.grow(n.rest, sources.Items())
		return
	}
	for _, source := range sources {
		if d, ok := source.(Data); ok && d.Type() != "list" {
			d.HandOn()
			a.set(&n.Open)
			continue
		}
		from, ok := source.(*Node)
		if !ok || from.Shape == List || from.Shape == Tuple {
			pairs := Set{source}.Items()
			a.store(n, itemAt(pairs, 0), itemAt(pairs, 1))
			continue
		}
		for _, name := range from.Names() {
			a.store(n, String(name), from.fields[name])
			n.addOrigins(name, from.origins[name]...)
		}
		a.store(n, from.keys, from.rest)
		if from.Open {
			a.set(&n.Open)
			for _, name := range n.Names() {
				a.store(n, String(name), from.Field(name, nil))
			}
		}
	}
}

// copyInto is merge for a new container, which has every field that all the sources have.
func (a *Analysis) copyInto(n *Node, sources Set) {
	a.merge(n, sources)
	for _, name := range n.Names() {
		always := !slices.ContainsFunc(sources, func(source Value) bool {
			from, ok := source.(*Node)
			return !ok || !from.Has(name)
		})
		if always && len(sources) > 0 {
			n.certain[name] = true
		} else if n.certain[name] {
			a.store(n, String(name), sources.Field(name))
		}
	}
}

func (s Site) callMethod(m method, args arguments) Set {
	switch receiver := m.receiver.(type) {
	case Data:
		return s.callDataMethod(receiver, m.name, args)
	case *Node:
		if receiver.Class != nil {
			fn := receiver.Class.Method(starlark.None, m.name).(*runtime.Function)
			return s.callBuiltin(&Call{Site: s, Name: fn.Name(), Builtin: fn.Builtin, Receiver: receiver, callee: Const{fn}, args: args})
		}
		if receiver.Shape == Dict {
			return s.callDictMethod(receiver, m.name, args)
		}
		return s.callListMethod(receiver, m.name, args)
	case Const:
		bound := s.frame.once(func() Set {
			value, _ := receiver.Value.(starlark.HasAttrs).Attr(m.name)
			return Set{Const{value}}
		}, "bound "+m.name, receiver)[0].(Const)
		if fn, ok := bound.Value.(*runtime.Function); ok {
			return s.callBuiltin(&Call{Site: s, Name: fn.Name(), Builtin: fn.Builtin, Receiver: receiver, callee: bound, args: args})
		}
		if result, ok := s.fold(bound, args); ok {
			return s.limited(func() Set { return result })
		}
	}
	// What is left is a method of a string, or of some other plain value.
	s.Escape(args.all())
	switch name := strings.TrimPrefix(m.name, "try_"); {
	case name != m.name, strings.Contains(name, "split"):
		return Anything
	case slices.Contains([]string{"format", "replace", "strip", "lstrip", "rstrip"}, name):
		return Set{Text{Template: Template(m.receiver), Type: "string"}}
	case slices.Contains([]string{"join", "lower", "upper", "removeprefix", "removesuffix"}, name):
		return Typed("string")
	}
	return Scalar
}

func (s Site) callDictMethod(n *Node, name string, args arguments) Set {
	a, self := s.frame.Analysis, Set{n}
	key, fallback := args.get(0, "key", nil), args.get(1, "default", None)
	switch name {
	case "get":
		return index(self, key, fallback)
	case "pop":
		a.set(&n.shrinks)
		return index(self, key, fallback)
	case "setdefault":
		a.store(n, key, fallback)
		return index(self, key, nil)
	case "modify":
		a.store(n, key, s.call(args.get(1, "fn", nil), arguments{positional: []Set{index(self, key, args.get(2, "default", None))}}))
		return index(self, key, nil)
	case "keys":
		return s.List(name, self.Items())
	case "values":
		return s.List(name, n.Values())
	case "items":
		return s.List(name, s.tuple(name, self.Items(), n.Values()))
	case "popitem":
		a.set(&n.shrinks)
		return s.tuple(name, self.Items(), n.Values())
	case "update":
		a.merge(n, Union(args.get(0, "", nil), s.keywordDict(args, nil)))
	case "clear":
		a.set(&n.shrinks)
	default:
		s.Examine(self)
		copied := s.Node(name, Dict)
		a.copyInto(copied, self)
		return Set{copied}
	}
	return None
}

func (s Site) callListMethod(n *Node, name string, args arguments) Set {
	switch name {
	case "append", "add":
		s.frame.collect(n, args.get(0, "", nil))
	case "insert":
		n.rest = s.frame.grow(n.rest, args.get(1, "", nil))
	case "extend", "update":
		s.frame.merge(n, args.all())
	case "pop":
		return n.Values()
	case "union", "intersection", "difference", "symmetric_difference":
		return s.List(name, Union(n.Values(), args.all().Items()))
	case "index", "issubset", "issuperset":
		s.Examine(Union(Set{n}, args.all()))
		return Scalar
	case "remove":
		s.Examine(Union(Set{n}, args.all()))
	}
	return None
}

// callContainerMaker knows those of Starlark's own builtins that put their arguments into a container.
func (s Site) callContainerMaker(name string, args arguments) (Set, bool) {
	first := args.get(0, "items", nil)
	switch name {
	case "list", "tuple", "set", "sorted", "reversed":
		s.call(args.get(-1, "key", nil), arguments{positional: []Set{first.Items()}})
		return s.List(name, first.Items()), true
	case "dict":
		return Set{s.newDict(first, args, "")}, true
	case "enumerate":
		return s.List(name, s.tuple(name, Scalar, first.Items())), true
	case "zip":
		if len(args.spread) > 0 {
			return s.List(name, s.List("row", args.all().Items())), true
		}
		columns := make([]Set, len(args.positional))
		for i, column := range args.positional {
			columns[i] = column.Items()
		}
		return s.List(name, s.tuple(name, columns...)), true
	case "range":
		return s.List(name, Scalar), true
	}
	return nil, false
}

// newDict returns a dict with the entries of base and the call's keywords, other than the taken one.
func (s Site) newDict(base Set, args arguments, taken string) *Node {
	n := s.keywordDict(args, map[string]bool{taken: true})[0].(*Node)
	if len(base) == 0 {
		return n
	}
	// A keyword replaces what base has under that name.
	copied := s.Node("base", Dict)
	s.frame.copyInto(copied, base)
	for _, field := range copied.Names() {
		if _, replaced := args.keywords[field]; !replaced {
			s.frame.store(n, String(field), copied.fields[field])
			n.certain[field] = copied.Has(field)
			n.addOrigins(field, copied.origins[field]...)
		}
	}
	s.frame.store(n, copied.keys, copied.rest)
	n.Open = n.Open || copied.Open
	return n
}

func (s Site) sum(items, starts Set) Set {
	return starts.Map(func(start Value) Set {
		if n, ok := start.(*Node); ok {
			return s.List("sum", Union(n.Values(), items.Items().Items()))
		}
		s.loseAll(items.Items())
		s.Examine(Union(items, Set{start}))
		return Scalar
	})
}

// Getattr declares, for the caller of [New], a getattr that picks a computed member of a module.
var Getattr = &runtime.Builtin{Name: "getattr"}

// callUniversal is a call of one of Starlark's own builtins, or of an operator's.
func (s Site) callUniversal(fn Const, name string, args arguments) Set {
	s.examineArguments(name, args)
	if result, ok := s.callContainerMaker(name, args); ok {
		return result
	}
	first := args.get(0, "", nil)
	switch name {
	case "in":
		return first
	case "print":
		return None
	case "min", "max":
		candidates := Union(Union(args.positional...), args.spread)
		if len(args.positional) == 1 {
			candidates = candidates.Items()
		}
		s.call(args.get(-1, "key", nil), arguments{positional: []Set{candidates}})
		return candidates
	case "getattr":
		return s.getattr(first, args.get(1, "", nil), args.get(2, "", nil))
	}
	if result, ok := s.fold(fn, args); ok {
		return s.limited(func() Set { return result })
	}
	return Typed(universalResults[name])
}

// universalResults are the types that some of Starlark's own builtins give.
var universalResults = map[string]string{
	"str": "string", "repr": "string", "int": "int", "len": "int", "float": "float", "bytes": "bytes", "bool": "bool", "any": "bool", "all": "bool",
}

func (s Site) getattr(owners, names, fallback Set) Set {
	known, more := names.Strings()
	values := fallback
	for _, name := range known {
		values = Union(values, owners.Map(func(owner Value) Set {
			if d, ok := owner.(Data); ok && !IsMethod(name) && fallback != nil {
				return readData(d, String(name), fallback)
			}
			return s.attribute(Set{owner}, name)
		}))
	}
	if !more {
		return values
	}
	for _, owner := range owners {
		s.change(owner) // the name may be that of any method
		s.loseAll(Set{owner})
		if c, ok := owner.(Const); ok && c.Type() == "module" {
			s.frame.options.Builtin(&Call{Site: s, Name: Getattr.Name, Builtin: Getattr})
		}
	}
	return Union(values, index(owners, Scalar, nil))
}
