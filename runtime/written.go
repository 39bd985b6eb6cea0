package runtime

import (
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/syntax"
)

// A WrittenCall is a call of a builtin as the source shows it.
type WrittenCall struct {
	Pos      syntax.Position
	Function *Function
	// Args holds the literal arguments, and nil for each other one. It is nil itself
	// if the arguments are wrong, or *args or **kwargs may add more.
	Args *Call
	// Always says that the call is a statement, or the value of an assignment, right at the
	// script's top level or in main(). Dropped says that such a call's result is not kept.
	Always, Dropped bool
	// InHandler says that it stands in a function that a controller or a webhook is given.
	InHandler bool
}

// Calls returns the calls of builtins that can be seen without running the program.
// Those that are always made come first, in the order in which they are made.
func (p *Program) Calls() []WrittenCall {
	names := newBindings(p)
	var always, others []*syntax.CallExpr
	dropped, inHandler := map[*syntax.CallExpr]bool{}, map[*syntax.CallExpr]bool{}
	for _, stmt := range p.mainStatements() {
		if call, isDropped := callOf(stmt); call != nil {
			always, dropped[call] = append(always, call), isDropped
		}
	}
	for _, file := range p.Files {
		eachCall(file.Syntax, func(call *syntax.CallExpr) {
			if _, isAlways := dropped[call]; !isAlways {
				others = append(others, call)
			}
			for _, handler := range names.handlersOf(call) {
				for _, stmt := range handler.Body {
					eachCall(stmt, func(inner *syntax.CallExpr) { inHandler[inner] = true })
				}
			}
		})
	}
	var calls []WrittenCall
	for i, call := range slices.Concat(always, others) {
		fn, isBuiltin := names.of(call.Fn).value.(*Function)
		if !isBuiltin {
			continue
		}
		written := WrittenCall{
			Pos: syntax.Start(call), Function: fn,
			Always: i < len(always), Dropped: dropped[call], InHandler: inHandler[call],
		}
		if site := newCallSite(call); !site.open {
			written.Args, _ = fn.Builtin.Bind(site.args, site.kwargs) // Check reports a failure
		}
		calls = append(calls, written)
	}
	return calls
}

// mainStatements returns the statements of the script's top level, and then those of a main() that kite calls.
func (p *Program) mainStatements() []syntax.Stmt {
	file := p.Files[0].Syntax
	for _, stmt := range file.Stmts {
		if def, ok := stmt.(*syntax.DefStmt); ok && def.Name.Name == "main" && !callsMain(file) {
			return slices.Concat(file.Stmts, def.Body)
		}
	}
	return file.Stmts
}

// callOf returns the call that a statement makes or assigns, or nil.
func callOf(stmt syntax.Stmt) (call *syntax.CallExpr, dropped bool) {
	switch stmt := stmt.(type) {
	case *syntax.ExprStmt:
		call, dropped = stmt.X.(*syntax.CallExpr)
	case *syntax.AssignStmt:
		call, _ = stmt.RHS.(*syntax.CallExpr)
	}
	return call, dropped
}

func eachCall(n syntax.Node, visit func(*syntax.CallExpr)) {
	syntax.Walk(n, func(n syntax.Node) bool {
		if call, ok := n.(*syntax.CallExpr); ok {
			visit(call)
		}
		return true
	})
}

// handlersOf returns the script's functions that a call hands to a service.
func (b *bindings) handlersOf(call *syntax.CallExpr) (handlers []*resolve.Function) {
	if fn, ok := b.of(call.Fn).value.(*Function); !ok || !fn.Builtin.Effect.Starts() {
		return nil
	}
	for _, arg := range call.Args {
		if keyword, ok := arg.(*syntax.BinaryExpr); ok && keyword.Op == syntax.EQ {
			arg = keyword.Y
		}
		if handler := b.of(arg).function; handler != nil {
			handlers = append(handlers, handler)
		}
	}
	return handlers
}
