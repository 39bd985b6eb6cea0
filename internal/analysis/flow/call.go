package flow

import (
	"maps"
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/runtime"
)

// A closure is a function of the script, with the variables that it can see.
type closure struct {
	definition
	outer    *frame
	defaults map[string]Set
}

func (f *frame) closure(fn *resolve.Function) Set {
	c := f.closures[fn]
	if c == nil {
		c = &closure{definition{fn, f.file}, f, map[string]Set{}}
		f.closures[fn] = c
	}
	for _, param := range fn.Params {
		if optional, ok := param.(*syntax.BinaryExpr); ok {
			name := optional.X.(*syntax.Ident).Name
			c.defaults[name] = f.grow(c.defaults[name], f.eval(optional.Y))
		}
	}
	return Set{c}
}

// arguments are those of one call.
type arguments struct {
	positional []Set
	keywords   map[string]Set
	// spread holds the items of *args, and named the value of **kwargs.
	spread, named Set
}

func (f *frame) arguments(call *syntax.CallExpr) arguments {
	args := arguments{keywords: map[string]Set{}}
	for _, arg := range call.Args {
		keyword, _ := arg.(*syntax.BinaryExpr)
		star, _ := arg.(*syntax.UnaryExpr)
		switch {
		case keyword != nil && keyword.Op == syntax.EQ:
			args.keywords[keyword.X.(*syntax.Ident).Name] = f.eval(keyword.Y)
		case star != nil && star.Op == syntax.STAR:
			args.addSpread(f.eval(star.X))
		case star != nil && star.Op == syntax.STARSTAR:
			args.named = f.eval(star.X)
		default:
			args.positional = append(args.positional, f.eval(arg))
		}
	}
	return args
}

// addSpread keeps the positions of a tuple, so that a wrapper can pass its *args on.
func (args *arguments) addSpread(values Set) {
	if len(values) == 1 {
		if n, ok := values[0].(*Node); ok && n.Shape == Tuple && len(n.rest) == 0 {
			for i := range len(n.fields) {
				args.positional = append(args.positional, itemAt(values, i))
			}
			return
		}
	}
	args.spread = values.Items()
}

// get returns the argument for a parameter, with absent if it can be left out.
// position is -1 for a parameter that takes only a keyword.
func (args arguments) get(position int, name string, absent Set) Set {
	if position >= 0 && position < len(args.positional) {
		return args.positional[position]
	}
	if values, given := args.keywords[name]; given {
		return values
	}
	values := absent
	if len(args.named) > 0 {
		values = index(args.named, String(name), absent)
	}
	if position >= 0 {
		return Union(values, args.spread)
	}
	return values
}

func (args arguments) names() []string { return slices.Sorted(maps.Keys(args.keywords)) }

func (args arguments) all() Set {
	all := Union(Union(args.positional...), args.spread, args.named)
	for _, name := range args.names() {
		all = Union(all, args.keywords[name])
	}
	return all
}

// Call follows a call of the functions, and returns what each return statement gives.
func (s Site) Call(functions Set, args ...Set) (all []Return) {
	for _, fn := range functions {
		if c, ok := fn.(*closure); ok {
			all = append(all, s.enter(c, arguments{positional: args})...)
		} else {
			all = append(all, Return{s.Pos, s.call(Set{fn}, arguments{positional: args})})
		}
	}
	return all
}

// Needs returns the number of arguments that a function must be given.
func Needs(fn Value) (count int) {
	if c, ok := fn.(*closure); ok {
		for _, param := range c.Params {
			if _, required := param.(*syntax.Ident); required {
				count++
			}
		}
	}
	return count
}

func (s Site) call(functions Set, args arguments) Set {
	return functions.Map(func(fn Value) (result Set) {
		switch fn := fn.(type) {
		case *closure:
			for _, r := range s.enter(fn, args) {
				result = Union(result, r.Values)
			}
			return result
		case method:
			return s.callMethod(fn, args)
		case Const:
			switch builtin := fn.Value.(type) {
			case *runtime.Function:
				return s.callBuiltin(&Call{Site: s, Name: builtin.Name(), Builtin: builtin.Builtin, callee: fn, args: args})
			case *starlark.Builtin:
				return s.callUniversal(fn, builtin.Name(), args)
			}
			return nil
		case Text:
			return nil
		}
		s.Escape(args.all())
		return Anything
	})
}

type frameKey struct {
	Site
	callee *closure
}

func (s Site) enter(c *closure, args arguments) []Return {
	for active := s.frame; active != nil; active = active.caller {
		if active.callee != nil && active.callee.Function == c.Function && (active.callee == c || s.frame.depth() > maxDepth) {
			// The next pass follows the recursion, with these arguments added.
			active.bind(args)
			active.capture(c)
			return active.returned
		}
	}
	a, key := s.frame.Analysis, frameKey{s, c}
	f := a.frames[key]
	if f == nil {
		if len(a.frames) >= maxFrames {
			return nil
		}
		f = a.newFrame(c.file, c.outer, c.Locals)
		f.caller, f.callee, a.frames[key] = s.frame, c, f
	}
	f.bind(args)
	f.locals = locals{}
	for _, variable := range c.Locals {
		if values, isParam := f.params[variable.First]; isParam {
			f.assignVariable(variable, values)
		}
	}
	if f.block(c.Body) {
		f.returns(c.Pos, None)
	}
	return f.returned
}

// maxDepth is where new closures of one function stop being told apart.
const maxDepth = 24

func (f *frame) depth() (n int) {
	for ; f != nil; f = f.caller {
		n++
	}
	return n
}

// capture lets the frame also stand for another closure of its function.
func (f *frame) capture(other *closure) {
	for _, free := range other.FreeVars {
		f.assignVariable(free, other.outer.owner(free).shared[free.First])
	}
}

func (f *frame) bind(args arguments) {
	c, site := f.callee, f.at(f.callee.Pos)
	give := func(param *syntax.Ident, values Set) { f.params[param] = f.grow(f.params[param], values) }
	position, declared := 0, map[string]bool{}
	for _, param := range c.Params {
		if star, ok := param.(*syntax.UnaryExpr); ok {
			name, _ := star.X.(*syntax.Ident)
			if star.Op == syntax.STARSTAR {
				give(name, site.keywordDict(args, declared))
				continue
			}
			if name != nil {
				rest := site.tuple("*", args.positional[min(position, len(args.positional)):]...)
				f.store(rest[0].(*Node), args.spread.Map(func(Value) Set { return Scalar }), args.spread)
				give(name, rest)
			}
			position = -1
			continue
		}
		if optional, ok := param.(*syntax.BinaryExpr); ok {
			param = optional.X
		}
		name := param.(*syntax.Ident)
		declared[name.Name] = true
		give(name, args.get(position, name.Name, c.defaults[name.Name]))
		if position >= 0 {
			position++
		}
	}
}

// keywordDict collects the keywords of a call, other than the taken ones.
func (s Site) keywordDict(args arguments, taken map[string]bool) Set {
	n := s.Node("**", Dict)
	for _, name := range args.names() {
		if !taken[name] {
			s.frame.define(n, name, args.keywords[name])
		}
	}
	s.frame.merge(n, args.named)
	return Set{n}
}

// Escape follows the functions in values that code out of sight has got hold of.
func (s Site) Escape(values Set) {
	for _, v := range values {
		if s.frame.escaped[v] {
			continue
		}
		s.frame.escaped[v] = true
		if n, ok := v.(*Node); ok {
			s.Escape(n.Values())
		}
		if _, isFunction := v.(*closure); isFunction || makesRequests(v) {
			s.Escape(s.call(Set{v}, arguments{spread: Anything, named: Anything}))
		}
		for _, b := range methodsOf(v) {
			s.Escape(Set{method{v, b.Name}})
		}
		delete(s.frame.escaped, v)
	}
}

func methodsOf(v Value) []*runtime.Builtin {
	if n, ok := v.(*Node); ok && n.Class != nil {
		return n.Class.Methods
	}
	return nil
}

// makesRequests reports whether v is a builtin that uses the API.
func makesRequests(v Value) bool {
	var callee starlark.Value
	switch v := v.(type) {
	case Const:
		callee = v.Value
	case method:
		if n, ok := v.receiver.(*Node); ok && n.Class != nil {
			callee = n.Class.Method(starlark.None, v.name)
		} else if c, ok := v.receiver.(Const); ok {
			callee, _ = c.Value.(starlark.HasAttrs).Attr(v.name)
		}
	}
	fn, ok := callee.(*runtime.Function)
	return ok && len(fn.Builtin.Uses) > 0
}
