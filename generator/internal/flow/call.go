package flow

import (
	"maps"
	"slices"
	"strings"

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
	unknown := arguments{spread: Anything, named: Anything}
	for _, v := range values {
		if n, ok := v.(*Node); ok && !s.frame.escaped[v] {
			s.frame.escaped[v] = true
			s.Escape(n.Values())
			delete(s.frame.escaped, v)
		}
		if c, ok := v.(Const); ok {
			if builtin, ok := c.Value.(*runtime.Function); ok && len(builtin.Builtin.Uses) > 0 {
				s.call(Set{v}, unknown)
			}
		}
		if _, ok := v.(*closure); ok && !s.frame.escaped[v] {
			s.frame.escaped[v] = true
			s.Escape(s.call(Set{v}, unknown))
			delete(s.frame.escaped, v)
		}
	}
}

// A Call is a call of one of kite's builtins.
type Call struct {
	Site
	// Name is as scripts write it, such as "k8s.get", with no "try_".
	Name    string
	Builtin *runtime.Builtin
	// Receiver is the value whose method is called, or nil.
	Receiver Value

	callee Const
	args   arguments
}

// Replay returns the Call for one that the running script made.
func (s Site) Replay(name string, made *runtime.Call) *Call {
	c := &Call{Site: s, Name: name, Builtin: made.Builtin, args: arguments{keywords: map[string]Set{}}}
	params := slices.Concat(made.Builtin.Params, made.Builtin.Keywords)
	for i, value := range made.Given {
		c.args.keywords[params[i].Name] = s.frame.once(func() Set { return s.frame.Lift(value) }, params[i].Name, s.Node("call", List))
	}
	return c
}

// Arg returns an argument: its default or None where it is left out, and nothing
// if the builtin has no such parameter.
func (c *Call) Arg(name string) Set {
	params := slices.Concat(c.Builtin.Params, c.Builtin.Keywords)
	i := slices.IndexFunc(params, func(p runtime.Param) bool { return p.Name == name })
	if i < 0 {
		return nil
	}
	absent := None
	if !params[i].Optional {
		absent = nil
	} else if params[i].Default != nil {
		absent = c.frame.Lift(params[i].Default)
	}
	if i >= len(c.Builtin.Params) {
		i = -1
	}
	return c.args.get(i, name, absent)
}

// Args returns the values of all arguments together.
func (c *Call) Args() Set { return c.args.all() }

func (s Site) callBuiltin(c *Call) Set {
	name := strings.Replace(c.Name, "try_", "", 1)
	tries := name != c.Name
	c.Name = name
	result, modelled := s.callContainerMaker(name, c.args)
	if !modelled {
		result = s.frame.builtin(c)
	}
	if !tries {
		return result
	}
	return Set{s.Record("result", Record, map[string]Set{"ok": Scalar, "value": Union(result, None), "error": Scalar, "reason": Scalar})}
}

// maxCombinations is the most sets of arguments that a call or operator is computed for.
const maxCombinations = 256

// Fold makes the call for each combination of its arguments, if they are all
// constant. A combination that fails gives no value.
func (c *Call) Fold() (Set, bool) {
	callee := c.callee
	if fn := callee.Value.(*runtime.Function); fn.Try {
		plain := *fn
		plain.Try = false
		callee = c.frame.once(func() Set { return Set{Const{&plain}} }, "plain", callee)[0].(Const)
	}
	return c.fold(callee, c.args)
}

func (s Site) fold(callee Const, args arguments) (result Set, ok bool) {
	names, sets := args.names(), slices.Clone(args.positional)
	for _, name := range names {
		sets = append(sets, args.keywords[name])
	}
	combinations := [][]Value{{callee}}
	for _, set := range sets {
		var longer [][]Value
		for _, v := range set {
			if _, known := v.(Const); !known || len(combinations)*len(set) > maxCombinations {
				return nil, false
			}
			for _, combination := range combinations {
				longer = append(longer, append(slices.Clip(combination), v))
			}
		}
		combinations = longer
	}
	if len(args.spread)+len(args.named) > 0 {
		return nil, false
	}
	for _, combination := range combinations {
		result = Union(result, s.frame.once(func() Set {
			var positional starlark.Tuple
			var keywords []starlark.Tuple
			for i, v := range combination[1:] {
				if i < len(args.positional) {
					positional = append(positional, v.(Const).Value)
				} else {
					keywords = append(keywords, starlark.Tuple{starlark.String(names[i-len(args.positional)]), v.(Const).Value})
				}
			}
			value, err := starlark.Call(s.frame.thread, callee.Value, positional, keywords)
			if err != nil {
				return nil
			}
			return s.frame.Lift(value)
		}, "("+strings.Join(names, ","), combination...))
	}
	return result, true
}
