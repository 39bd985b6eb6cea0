package runtime

import (
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// An Origin is an expression that may have given None.
type Origin struct {
	// Text is the expression, or the outline of a long one.
	Text string
	Pos  syntax.Position
	// IsField says that it reads a field or a key.
	IsField bool
}

// Origins are the candidates for one None.
type Origins []Origin

// A tracer follows a None back through variables, parameters and the script's own functions.
// It goes by the source alone, so it finds every origin and cannot tell which one it was.
// Parallel handlers share the tree, so it must not use [literal], whose evaluation writes to the nodes.
type tracer struct {
	*bindings
	// assigned holds the values of each variable, by its first identifier. The variable
	// itself stands for a value that is not written down, such as an item of a loop.
	assigned map[*syntax.Ident][]syntax.Expr
	// parameters holds the function of each parameter.
	parameters map[*syntax.Ident]*resolve.Function

	visited map[syntax.Expr]bool
	found   Origins
}

func newTracer(program *Program) *tracer {
	t := &tracer{
		bindings: newBindings(program), assigned: map[*syntax.Ident][]syntax.Expr{},
		parameters: map[*syntax.Ident]*resolve.Function{}, visited: map[syntax.Expr]bool{},
	}
	for _, file := range program.Files {
		syntax.Walk(file.Syntax, t.learn)
	}
	return t
}

func (t *tracer) learn(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.AssignStmt:
		if n.Op == syntax.EQ {
			t.assign(n.LHS, n.RHS)
		}
	case *syntax.ForStmt:
		t.assign(n.Vars, nil)
	case *syntax.DefStmt, *syntax.LambdaExpr:
		fn := t.of(n).function
		for _, param := range fn.Params {
			if withDefault, ok := param.(*syntax.BinaryExpr); ok {
				param = withDefault.X
			}
			if name, ok := param.(*syntax.Ident); ok {
				t.parameters[name] = fn
			}
		}
	}
	return true
}

// assign takes nil for a value that is not written down.
func (t *tracer) assign(target, value syntax.Expr) {
	if name, ok := target.(*syntax.Ident); ok {
		if value == nil {
			value = name
		}
		first := name.Binding.(*resolve.Binding).First
		t.assigned[first] = append(t.assigned[first], value)
		return
	}
	targets, values := listed(target), listed(value)
	for i, item := range targets {
		if len(values) == len(targets) {
			t.assign(item, values[i])
		} else {
			t.assign(item, nil)
		}
	}
}

// listed returns the items of a tuple or a list that is written out.
func listed(e syntax.Expr) []syntax.Expr {
	switch e := e.(type) {
	case *syntax.ParenExpr:
		return listed(e.X)
	case *syntax.TupleExpr:
		return e.List
	case *syntax.ListExpr:
		return e.List
	}
	return nil
}

// trace adds the origins of e. The stack ends in the call within which e was computed, or is empty if that is not known.
func (t *tracer) trace(e syntax.Expr, stack starlark.CallStack) {
	if e == nil || t.visited[e] {
		return
	}
	t.visited[e] = true
	switch e := e.(type) {
	case *syntax.ParenExpr:
		t.trace(e.X, stack)
	case *syntax.CondExpr:
		t.trace(e.True, stack)
		t.trace(e.False, stack)
	case *syntax.BinaryExpr:
		if e.Op == syntax.AND {
			t.trace(e.X, stack)
		}
		if e.Op == syntax.AND || e.Op == syntax.OR {
			t.trace(e.Y, stack)
		}
	case *syntax.DotExpr, *syntax.IndexExpr:
		t.add(e, true)
	case *syntax.CallExpr:
		t.traceCall(e, stack)
	case *syntax.Ident:
		t.traceVariable(e, stack)
	}
}

func (t *tracer) add(e syntax.Expr, isField bool) {
	origin := Origin{Text: pathText(e), Pos: syntax.Start(e), IsField: isField}
	if !slices.ContainsFunc(t.found, func(known Origin) bool { return known.Text == origin.Text }) {
		t.found = append(t.found, origin)
	}
}

// traceValue is trace for what name was set to. For a plain None, the name says more.
func (t *tracer) traceValue(name, value syntax.Expr, stack starlark.CallStack) {
	if written, isName := value.(*syntax.Ident); value == nil || isName && written.Name == "None" {
		t.add(name, false)
		return
	}
	t.trace(value, stack)
}

func (t *tracer) traceVariable(name *syntax.Ident, stack starlark.CallStack) {
	binding := name.Binding.(*resolve.Binding)
	if binding.Scope == resolve.Universal || binding.Scope == resolve.Predeclared || t.of(name) != (meaning{}) {
		return
	}
	if binding.Scope != resolve.Local && binding.Scope != resolve.Cell {
		stack = nil // another call has set it
	}
	values, fn := t.assigned[binding.First], t.parameters[binding.First]
	if fn != nil {
		t.traceParameter(name, fn, stack)
	} else if len(values) == 0 {
		t.add(name, false)
	}
	for _, value := range values {
		if unwritten, ok := value.(*syntax.Ident); ok && unwritten.Binding.(*resolve.Binding).First == binding.First {
			value = nil
		}
		t.traceValue(name, value, stack)
	}
}

// traceParameter goes on at the argument, if the stack shows the call of fn.
func (t *tracer) traceParameter(name *syntax.Ident, fn *resolve.Function, stack starlark.CallStack) {
	var argument syntax.Expr
	if len(stack) > 1 {
		if call, ok := t.nodeAt(stack.At(1).Pos).(*syntax.CallExpr); ok && t.of(call.Fn).function == fn {
			argument = argumentFor(call, declaration(fn), name.Name)
			stack = stack[:len(stack)-1]
		}
	}
	t.traceValue(name, argument, stack)
}

// argumentFor returns the expression that a call gives for a parameter, or nil.
func argumentFor(call *syntax.CallExpr, b *Builtin, param string) syntax.Expr {
	for i, arg := range call.Args {
		if keyword, ok := arg.(*syntax.BinaryExpr); ok && keyword.Op == syntax.EQ {
			if keyword.X.(*syntax.Ident).Name == param {
				return keyword.Y
			}
		} else if star, ok := arg.(*syntax.UnaryExpr); ok && (star.Op == syntax.STAR || star.Op == syntax.STARSTAR) {
			return nil
		} else if i < len(b.Params) && b.Params[i].Name == param {
			return arg
		}
	}
	return nil
}

func (t *tracer) traceCall(call *syntax.CallExpr, stack starlark.CallStack) {
	callee := t.of(call.Fn)
	builtin, _ := callee.value.(*Function)
	name, _ := call.Fn.(*syntax.Ident)
	method, _ := call.Fn.(*syntax.DotExpr)
	switch {
	case name != nil && name.Name == searchName:
		t.trace(call.Args[0], stack)
	case name != nil && name.Binding.(*resolve.Binding).Scope == resolve.Universal, name != nil && name.Name == "hasattr":
		// str, len and the like never give None.
	case callee.function != nil:
		t.traceResult(call, callee.function, stack)
	default:
		t.add(call, builtin != nil && builtin.Builtin.Returns.Form == AtPath || callee.value == nil && method != nil && method.Name.Name == "get")
	}
}

// traceResult goes on at what a function of the script returns.
func (t *tracer) traceResult(call *syntax.CallExpr, fn *resolve.Function, stack starlark.CallStack) {
	var inside starlark.CallStack
	if len(stack) > 0 {
		inside = slices.Concat(stack[:len(stack)-1], starlark.CallStack{{Pos: call.Lparen}, {Pos: fn.Pos}})
	}
	for _, stmt := range fn.Body {
		syntax.Walk(stmt, func(n syntax.Node) bool {
			if returned, ok := n.(*syntax.ReturnStmt); ok {
				t.traceValue(call, returned.Result, inside)
			}
			_, nested := n.(*syntax.DefStmt)
			return !nested
		})
	}
	if _, returns := fn.Body[len(fn.Body)-1].(*syntax.ReturnStmt); !returns {
		t.add(call, false)
	}
}

// pathText spells a chain of fields, keys and calls, with dots in place of anything else.
func pathText(e syntax.Expr) string {
	switch e := e.(type) {
	case *syntax.Ident:
		return e.Name
	case *syntax.Literal:
		return e.Raw
	case *syntax.ParenExpr:
		return "(" + pathText(e.X) + ")"
	case *syntax.DotExpr:
		return pathText(e.X) + "." + e.Name.Name
	case *syntax.IndexExpr:
		return pathText(e.X) + "[" + pathText(e.Y) + "]"
	case *syntax.CallExpr:
		text := pathText(e.Fn) + "("
		for i, arg := range e.Args {
			if i > 0 {
				text += ", "
			}
			text += pathText(arg)
		}
		return text + ")"
	}
	return "..."
}
