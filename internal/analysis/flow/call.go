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
			if list, isLiteral := star.X.(*syntax.ListExpr); isLiteral {
				args.positional = append(args.positional, f.evalAll(list.List...)...)
			} else {
				args.addSpread(f.eval(star.X))
			}
		case star != nil && star.Op == syntax.STARSTAR:
			args.named = f.eval(star.X)
			f.at(star.OpPos).examineKeys(args.named)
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
	defer s.frame.newEpoch()()
	defer func(facts Set) { s.frame.facts = facts }(s.frame.facts)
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
		if len(functions) > 1 {
			// Only one of them is called, so the facts that it leaves are not certain.
			defer func(facts Set) { s.frame.facts, s.frame.ifTrue = facts, nil }(s.frame.facts)
		}
		s.watchCall(fn)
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
			s.loseAll(args.all())
			return nil
		}
		s.Escape(args.all())
		return Anything
	})
}

func (s Site) enter(c *closure, args arguments) []Return {
	a := s.frame.Analysis
	if a.lastCall = s.Pos; !a.spend(1) {
		return nil
	}
	if active := s.frame.recursion(c); active != nil {
		// The next pass follows the recursion, with these arguments added.
		active.bind(args)
		active.capture(c)
		return active.returned
	}
	f := s.frameFor(c)
	if f == nil {
		return nil
	}
	outerFacts := a.facts
	if gotMore := f.bind(args); gotMore || !f.isShared || f.followedIn != a.epoch {
		f.caller, f.followedIn = s.frame, a.epoch
		f.follow()
	}
	a.facts, a.ifTrue = outerFacts, nil
	if !f.isShared { // or else its facts may be those of another caller
		a.facts, a.ifTrue = Union(outerFacts, f.onReturn.facts), f.onTrue.facts
	}
	return f.returned
}

// recursion returns the frame among f and its callers that a call of c goes back to, or nil.
func (f *frame) recursion(c *closure) *frame {
	if f.active[c.Function] == 0 {
		return nil
	}
	for active := f; active != nil; active = active.caller {
		if active.callee != nil && active.callee.Function == c.Function && (active.callee == c || f.depth() > maxDepth) {
			return active
		}
	}
	return nil
}

// follow goes through the body of the frame's function.
func (f *frame) follow() {
	c := f.callee
	f.active[c.Function]++
	defer func() { f.active[c.Function]-- }()
	f.locals, f.onReturn, f.onTrue = locals{}, proof{}, proof{}
	for _, variable := range c.Locals {
		if values, isParam := f.params[variable.First]; isParam {
			f.assignVariable(variable, values)
			f.see(variable.First, values)
		}
	}
	if f.block(c.Body) {
		f.returns(c.Pos, None)
		f.noteReturn(nil, None)
	}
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

// bind adds arguments to the parameters, and reports whether any of them is new.
func (f *frame) bind(args arguments) (gotMore bool) {
	grewBefore := f.grew
	f.grew = false
	defer func() { gotMore, f.grew = f.grew, f.grew || grewBefore }()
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
	return gotMore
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
	defer s.frame.newEpoch()()
	defer func(facts Set) { s.frame.facts = facts }(s.frame.facts)
	for _, v := range values {
		if s.frame.escaped[v] || !s.frame.spend(1) {
			continue
		}
		s.frame.escaped[v] = true
		s.lose(v)
		if d, ok := v.(Data); ok {
			s.frame.here = s.Pos
			d.HandOn()
		}
		if _, isMethod := v.(method); isMethod {
			s.Examine(Set{v})
		}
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
	fn := BuiltinOf(v)
	return fn != nil && len(fn.Builtin.Uses) > 0
}
