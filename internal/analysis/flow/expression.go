package flow

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/runtime"
)

func (f *frame) eval(e syntax.Expr) Set {
	if e == nil || f.failure != nil {
		return nil
	}
	values := f.refine(f.compute(e), f.facts)
	f.spend(1 + len(values))
	f.see(e, values)
	return values
}

func (f *frame) compute(expression syntax.Expr) Set {
	switch e := expression.(type) {
	case *syntax.Literal:
		return f.literal(e)
	case *syntax.Ident:
		return f.variable(e)
	case *syntax.ParenExpr:
		return f.eval(e.X)
	case *syntax.LambdaExpr:
		return f.closure(functionOf(e))
	case *syntax.ListExpr:
		return f.at(e.Lbrack).List("literal", Union(f.evalAll(e.List...)...))
	case *syntax.TupleExpr:
		_, end := e.Span()
		return f.at(end).tuple(fmt.Sprintf("%p", e), f.evalAll(e.List...)...)
	case *syntax.DictExpr:
		return f.dict(e)
	case *syntax.Comprehension:
		return f.comprehension(e)
	case *syntax.CondExpr:
		var values Set
		canHold, canFail := f.eval(e.Cond).Truth()
		ifHolds, ifFails := f.learn(e.Cond, true), f.learn(e.Cond, false)
		if canHold {
			values = f.assuming(ifHolds, e.True)
		}
		if canFail {
			values = Union(values, f.assuming(ifFails, e.False))
		}
		return values
	case *syntax.DotExpr:
		owners := f.eval(e.X)
		f.noteOwners(e, owners)
		return f.at(e.Dot).attribute(owners, e.Name.Name)
	case *syntax.IndexExpr:
		return index(f.eval(e.X), f.eval(e.Y), nil)
	case *syntax.SliceExpr:
		site := f.at(e.Lbrack)
		return site.plain("sliced", f.evalAll(e.X, e.Lo, e.Hi, e.Step)[0]).Map(site.slice)
	case *syntax.UnaryExpr:
		if canHold, canFail := f.eval(e.X).Truth(); e.Op == syntax.NOT && canHold != canFail {
			return Set{Const{starlark.Bool(canFail)}}
		}
		return Scalar
	case *syntax.BinaryExpr:
		return f.binary(e)
	case *syntax.CallExpr:
		functions, args := f.eval(e.Fn), f.arguments(e)
		f.ifTrue = nil
		return f.at(e.Lparen).call(functions, args)
	}
	return nil
}

func (f *frame) evalAll(expressions ...syntax.Expr) (all []Set) {
	for _, e := range expressions {
		all = append(all, f.eval(e))
	}
	return all
}

func (a *Analysis) literal(e *syntax.Literal) Set {
	switch value := e.Value.(type) {
	case string:
		if e.Token == syntax.STRING {
			return String(value)
		}
		return Typed("bytes")
	case float64:
		return Typed("float")
	case int64:
		if value <= math.MaxInt32 {
			return a.Lift(starlark.MakeInt64(value))
		}
	}
	return Typed("int")
}

func (f *frame) variable(name *syntax.Ident) Set {
	variable, resolved := name.Binding.(*resolve.Binding)
	if !resolved {
		return Anything
	}
	switch variable.Scope {
	case resolve.Undefined:
		return Anything
	case resolve.Local:
		return f.locals[variable.First]
	case resolve.Predeclared:
		return f.Lift(f.program.Predeclared[name.Name])
	case resolve.Universal:
		return f.Lift(starlark.Universe[name.Name])
	default:
		return f.owner(variable).shared[variable.First]
	}
}

func (f *frame) dict(e *syntax.DictExpr) Set {
	n := f.at(e.Lbrace).Node("literal", Dict)
	for _, item := range e.List {
		entry := item.(*syntax.DictEntry)
		keys, values := f.eval(entry.Key), f.eval(entry.Value)
		if key, ok := entry.Key.(*syntax.Literal); ok && key.Token == syntax.STRING {
			f.define(n, key.Value.(string), values)
		} else {
			f.store(n, keys, values)
		}
		noteOrigin(Set{n}, keys, Origin{entry.Key, entry.Value})
	}
	return Set{n}
}

func (f *frame) comprehension(e *syntax.Comprehension) Set {
	result := f.at(e.Lbrack).Node("comprehension", List)
	if e.Curly {
		result.Shape = Dict
	}
	defer f.restore(f.locals, f.facts)
	for _, clause := range e.Clauses {
		var goesOn bool
		switch clause := clause.(type) {
		case *syntax.ForClause:
			items := f.eval(clause.X).Items()
			f.assign(clause.Vars, items)
			goesOn = len(items) > 0
		case *syntax.IfClause:
			goesOn, _ = f.eval(clause.Cond).Truth()
			f.assume(f.learn(clause.Cond, true))
		}
		if !goesOn {
			return Set{result}
		}
	}
	if entry, ok := e.Body.(*syntax.DictEntry); ok {
		f.store(result, f.eval(entry.Key), f.eval(entry.Value))
	} else {
		f.collect(result, f.eval(e.Body))
	}
	return Set{result}
}

func (s Site) attribute(owners Set, name string) Set {
	return owners.Map(func(owner Value) Set {
		s.watchAttribute(owner, name)
		switch owner := owner.(type) {
		case *Node:
			switch {
			case owner.hasMethod(name):
				return Set{method{owner, name}}
			case owner.Shape == Record:
				return owner.Field(name, nil)
			}
			return owner.Field(name, None)
		case Const:
			return s.member(owner, name)
		case Data:
			return dataAttribute(owner, name)
		case Text, Symbol:
			if IsClosed(owner) && !slices.Contains(Members(owner), name) {
				return nil
			}
			return Set{method{owner, name}, Text{}}
		}
		return Anything
	})
}

func (s Site) member(owner Const, name string) Set {
	holder, ok := owner.Value.(starlark.HasAttrs)
	if !ok {
		return nil
	}
	return s.frame.once(func() Set {
		value, _ := holder.Attr(name)
		if builtin, ok := value.(*starlark.Builtin); ok && builtin.Receiver() != nil {
			return Set{method{owner, name}}
		}
		if _, ok := value.(*runtime.Function); ok && owner.Type() != "module" {
			return Set{method{owner, name}}
		}
		return s.frame.Lift(value)
	}, "."+name, owner)
}

// index is containers[keys], with absent where there may be no such key.
func index(containers, keys, absent Set) Set {
	keys = keys.Constants()
	return containers.Map(func(container Value) Set {
		switch n := container.(type) {
		case Data:
			return readData(n, keys, absent)
		case *Node:
			return keys.Map(func(key Value) Set {
				if c, known := key.(Const); known {
					if text, ok := c.Value.(starlark.String); ok && n.Shape == Dict {
						return n.Field(string(text), absent)
					}
					if position := c.String(); n.Shape == Tuple && n.Has(position) {
						return n.fields[position]
					}
				}
				return Union(n.Values(), absent)
			})
		case Const:
			if n.Value == starlark.None {
				return nil
			}
			if n.Type() == "string" {
				return Scalar
			}
		case Text, Symbol:
			return Scalar
		}
		return Anything
	})
}

func (s Site) slice(v Value) Set {
	if n, ok := v.(*Node); ok {
		return s.List("slice", n.Values())
	}
	return index(Set{v}, Scalar, nil)
}

// once remembers a result by a name and some values, so that it is the same in every pass.
func (a *Analysis) once(compute func() Set, name string, values ...Value) Set {
	var key strings.Builder
	key.WriteString(name)
	for _, v := range values {
		if a.ids[v] == 0 {
			a.ids[v] = len(a.ids) + 1
		}
		fmt.Fprint(&key, " ", a.ids[v])
	}
	result, known := a.folded[key.String()]
	if !known {
		result = compute()
		a.folded[key.String()] = result
	}
	return result
}
