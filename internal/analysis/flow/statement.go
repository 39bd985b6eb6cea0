package flow

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/syntax"

	"kite/runtime"
)

// A frame is a file's top level, or a function as one chain of calls reaches it.
type frame struct {
	*Analysis
	file *runtime.File
	// outer is the frame that the code is written in.
	outer *frame
	// shared holds every value ever given to a variable that other functions can see.
	shared map[*syntax.Ident]Set
	// locals holds the other variables, at the statement being looked at.
	locals locals
	// loops holds the locals at the end of each loop's body; loop is the innermost one's.
	loops    map[syntax.Stmt]locals
	loop     locals
	closures map[*resolve.Function]*closure

	caller   *frame
	callee   *closure
	params   locals
	returned []Return
	// onReturn is what holds after the call, and onTrue what does if its result is true.
	onReturn, onTrue proof
	// isShared says that the frame stands for many chains of calls. followedIn is the epoch of its last visit.
	isShared   bool
	followedIn int
	// seeded says that a file has the globals of the running script.
	seeded bool
}

// locals are keyed by a variable's first identifier.
type locals map[*syntax.Ident]Set

// A Return is what one statement returns.
type Return struct {
	Pos    syntax.Position
	Values Set
}

func (a *Analysis) newFrame(file *runtime.File, outer *frame, variables []*resolve.Binding) *frame {
	f := &frame{
		Analysis: a, file: file, outer: outer, shared: map[*syntax.Ident]Set{},
		locals: locals{}, params: locals{}, loops: map[syntax.Stmt]locals{}, closures: map[*resolve.Function]*closure{},
	}
	for _, variable := range variables {
		f.shared[variable.First] = nil
	}
	return f
}

// Script follows the top level of every file, and then main.
func (s Site) Script() {
	a := s.frame.Analysis
	for _, file := range a.program.Files {
		if file.Syntax != nil {
			a.files[file].block(file.Syntax.Stmts)
		}
	}
	s.Call(a.files[a.program.Files[0]].globals()["main"])
}

func (f *frame) globals() map[string]Set {
	all := map[string]Set{}
	for _, global := range f.file.Syntax.Module.(*resolve.Module).Globals {
		all[global.First.Name] = f.shared[global.First]
	}
	return all
}

func (f *frame) owner(variable *resolve.Binding) *frame {
	for {
		if _, owns := f.shared[variable.First]; owns {
			return f
		}
		f = f.outer
	}
}

func (f *frame) assignVariable(variable *resolve.Binding, values Set) {
	if variable.Scope == resolve.Local {
		f.locals[variable.First] = values
		return
	}
	shared := f.owner(variable).shared
	shared[variable.First] = f.grow(shared[variable.First], values)
}

func (f *frame) assign(target syntax.Expr, values Set) { f.assignFrom(nil, target, values) }

// assignFrom is assign for the values of an expression.
func (f *frame) assignFrom(source, target syntax.Expr, values Set) {
	put := func(site Site, container, key syntax.Expr, keys Set) {
		containers := f.eval(container)
		site.put(containers, keys, values)
		noteOrigin(containers, keys, Origin{key, source})
	}
	unpack := func(targets []syntax.Expr) {
		for i, part := range targets {
			f.assign(part, itemAt(values, i))
		}
	}
	switch target := target.(type) {
	case *syntax.Ident:
		if variable, resolved := target.Binding.(*resolve.Binding); resolved && variable.First != nil {
			f.assignVariable(variable, values)
			f.see(target, values)
		}
	case *syntax.ParenExpr:
		f.assign(target.X, values)
	case *syntax.TupleExpr:
		unpack(target.List)
	case *syntax.ListExpr:
		unpack(target.List)
	case *syntax.IndexExpr:
		put(f.at(target.Lbrack), target.X, target.Y, f.eval(target.Y))
	case *syntax.DotExpr:
		put(f.at(target.Dot), target.X, target.Name, String(target.Name.Name))
	}
}

func (f *frame) at(pos syntax.Position) Site {
	f.here = pos
	return Site{pos, f}
}

// itemAt returns what unpacking gives at a position.
func itemAt(values Set, i int) Set {
	return values.Map(func(v Value) Set {
		if n, ok := v.(*Node); ok && n.Shape == Tuple {
			return n.Field(strconv.Itoa(i), nil)
		}
		return Set{v}.Items()
	})
}

func (s Site) put(containers, keys, values Set) {
	for _, container := range containers {
		s.change(container)
		switch container := container.(type) {
		case *Node:
			s.frame.store(container, keys, values)
		case Data:
			s.storeData(container, keys, values)
		default:
			s.Escape(values)
		}
	}
}

// block reports whether control can reach the end of the statements.
func (f *frame) block(statements []syntax.Stmt) bool {
	for _, statement := range statements {
		if !f.statement(statement) {
			return false
		}
	}
	return true
}

func (f *frame) statement(statement syntax.Stmt) (goesOn bool) {
	switch s := statement.(type) {
	case *syntax.ExprStmt:
		// Rights are also derived for the code after a call of fail.
		return len(f.eval(s.X)) > 0 || f.options.Judge == nil || !f.neverReturns(s.X)
	case *syntax.AssignStmt:
		if s.Op == syntax.EQ {
			f.assignFrom(s.RHS, s.LHS, f.eval(s.RHS))
		} else {
			f.assign(s.LHS, f.at(s.OpPos).update(s.Op-syntax.PLUS_EQ+syntax.PLUS, f.eval(s.LHS), f.eval(s.RHS)))
		}
	case *syntax.DefStmt:
		f.assign(s.Name, f.closure(functionOf(s)))
	case *syntax.LoadStmt:
		f.load(s)
	case *syntax.IfStmt:
		return f.branch(s)
	case *syntax.ForStmt:
		if items := f.eval(s.X).Items(); len(items) > 0 {
			f.repeat(s, s.Body, func() { f.assign(s.Vars, items) })
		}
	case *syntax.WhileStmt:
		f.repeat(s, s.Body, func() {
			f.eval(s.Cond)
			f.assume(f.learn(s.Cond, true))
		})
	case *syntax.BranchStmt:
		if s.Token != syntax.PASS {
			if f.loop != nil { // or the script has a mistake
				f.endRound()
			}
			return false
		}
	case *syntax.ReturnStmt:
		values := None
		if s.Result != nil {
			values = f.eval(s.Result)
		}
		f.returns(s.Return, values)
		f.noteReturn(s.Result, values)
		return false
	}
	return true
}

// neverReturns reports whether an expression without a value is a call of fail, or of a helper that ends in one.
func (f *frame) neverReturns(e syntax.Expr) bool {
	call, ok := e.(*syntax.CallExpr)
	if !ok || len(f.latest(call.Fn)) != 1 {
		return false
	}
	switch callee := f.latest(call.Fn)[0].(type) {
	case Const:
		fn, ok := callee.Value.(*runtime.Function)
		return ok && fn.Builtin.Returns.Form == runtime.NoValue
	case *closure:
		return !slices.ContainsFunc(callee.Body, hasReturn) && f.active[callee.Function] == 0
	}
	return false
}

func hasReturn(statement syntax.Stmt) (found bool) {
	syntax.Walk(statement, func(n syntax.Node) bool {
		_, isReturn := n.(*syntax.ReturnStmt)
		found = found || isReturn
		return !found
	})
	return found
}

func (f *frame) returns(pos syntax.Position, values Set) {
	if !pos.IsValid() {
		pos = f.callee.Pos // a lambda has no return statement
	}
	for i, earlier := range f.returned {
		if earlier.Pos == pos {
			f.returned[i].Values = f.grow(earlier.Values, values)
			return
		}
	}
	f.returned = append(f.returned, Return{pos, f.grow(nil, values)})
}

func (l locals) join(other locals) locals {
	all := locals{}
	maps.Copy(all, l)
	for variable, values := range other {
		all[variable] = Union(all[variable], values)
	}
	return all
}

func (f *frame) branch(s *syntax.IfStmt) (goesOn bool) {
	canHold, canFail := f.eval(s.Cond).Truth()
	ifHolds, ifFails := f.learn(s.Cond, true), f.learn(s.Cond, false)
	before, factsBefore := f.locals, f.facts
	after, proved := locals{}, proof{}
	follow := func(possible bool, facts []fact, statements []syntax.Stmt) {
		f.restore(maps.Clone(before), factsBefore)
		if f.assume(facts); !possible || !f.block(statements) {
			return
		}
		// The other branch may not share the new facts, so the variables take them in.
		gained := f.facts[min(len(factsBefore), len(f.facts)):]
		for variable, values := range f.locals {
			after[variable] = Union(after[variable], f.refine(values, gained))
		}
		proved.add(f.facts)
	}
	follow(canHold, ifHolds, s.True)
	follow(canFail, ifFails, s.False)
	f.restore(after, Union(factsBefore, proved.facts))
	return proved.reached
}

// repeat follows a loop's body once; later passes bring its effects round.
func (f *frame) repeat(loop syntax.Stmt, body []syntax.Stmt, begin func()) {
	if f.loops[loop] == nil {
		f.loops[loop] = locals{}
	}
	before, facts, enclosing := f.locals, f.facts, f.loop
	f.loop = f.loops[loop]
	f.locals = before.join(f.loop)
	if begin(); f.block(body) {
		f.endRound()
	}
	f.restore(before.join(f.loop), facts)
	f.loop = enclosing
}

func (f *frame) endRound() {
	for variable, values := range f.locals {
		f.loop[variable] = f.grow(f.loop[variable], f.refine(values, f.facts))
	}
}

func (f *frame) load(s *syntax.LoadStmt) {
	site, name := f.at(s.Load), s.ModuleName()
	whole := f.Lift(f.program.Predeclared[name])
	if file := f.file.Loads[name]; f.files[file] != nil {
		whole, name = Set{site.Record("file", Record, f.files[file].globals())}, file.Name()
	} else if whole == nil {
		whole = Anything // the file is missing, or does not parse
	}
	for i, from := range s.From {
		values := site.attribute(whole, from.Name)
		if from.Name == name && !strings.HasPrefix(name, "_") {
			values = Union(values, whole)
		}
		f.assign(s.To[i], values)
	}
}
