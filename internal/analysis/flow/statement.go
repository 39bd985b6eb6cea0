package flow

import (
	"maps"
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
		a.files[file].block(file.Syntax.Stmts)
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

func (f *frame) assign(target syntax.Expr, values Set) {
	unpack := func(targets []syntax.Expr) {
		for i, part := range targets {
			f.assign(part, itemAt(values, i))
		}
	}
	switch target := target.(type) {
	case *syntax.Ident:
		f.assignVariable(target.Binding.(*resolve.Binding), values)
	case *syntax.ParenExpr:
		f.assign(target.X, values)
	case *syntax.TupleExpr:
		unpack(target.List)
	case *syntax.ListExpr:
		unpack(target.List)
	case *syntax.IndexExpr:
		f.at(target.Lbrack).put(f.eval(target.X), f.eval(target.Y), values)
	case *syntax.DotExpr:
		f.at(target.Dot).put(f.eval(target.X), String(target.Name.Name), values)
	}
}

func (f *frame) at(pos syntax.Position) Site { return Site{pos, f} }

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
		if n, ok := container.(*Node); ok {
			s.frame.store(n, keys, values)
		} else {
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
		f.eval(s.X)
	case *syntax.AssignStmt:
		if s.Op == syntax.EQ {
			f.assign(s.LHS, f.eval(s.RHS))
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
		f.repeat(s, s.Body, func() { f.eval(s.Cond) })
	case *syntax.BranchStmt:
		if s.Token != syntax.PASS {
			f.endRound()
			return false
		}
	case *syntax.ReturnStmt:
		values := None
		if s.Result != nil {
			values = f.eval(s.Result)
		}
		f.returns(s.Return, values)
		return false
	}
	return true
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
	before, after := f.locals, locals{}
	follow := func(possible bool, statements []syntax.Stmt) {
		if f.locals = maps.Clone(before); possible && f.block(statements) {
			after, goesOn = after.join(f.locals), true
		}
	}
	follow(canHold, s.True)
	follow(canFail, s.False)
	f.locals = after
	return goesOn
}

// repeat follows a loop's body once; later passes bring its effects round.
func (f *frame) repeat(loop syntax.Stmt, body []syntax.Stmt, begin func()) {
	if f.loops[loop] == nil {
		f.loops[loop] = locals{}
	}
	before, enclosing := f.locals, f.loop
	f.loop = f.loops[loop]
	f.locals = before.join(f.loop)
	if begin(); f.block(body) {
		f.endRound()
	}
	f.locals, f.loop = before.join(f.loop), enclosing
}

func (f *frame) endRound() {
	for variable, values := range f.locals {
		f.loop[variable] = f.grow(f.loop[variable], values)
	}
}

func (f *frame) load(s *syntax.LoadStmt) {
	site, name := f.at(s.Load), s.ModuleName()
	whole := f.Lift(f.program.Predeclared[name])
	if file := f.file.Loads[name]; file != nil {
		whole, name = Set{site.Record("file", Record, f.files[file].globals())}, file.Name()
	}
	for i, from := range s.From {
		values := site.attribute(whole, from.Name)
		if from.Name == name && !strings.HasPrefix(name, "_") {
			values = Union(values, whole)
		}
		f.assign(s.To[i], values)
	}
}
