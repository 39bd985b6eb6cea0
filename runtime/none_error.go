package runtime

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// An absent field is plain None, which remembers nothing. So an error about None is
// explained from the source: this file finds the operand that was None, and
// none_origin.go where its value was read.

// The interpreter's messages have no error types.
var (
	aboutNone = regexp.MustCompile(`\bNoneType\b|^key None not in `)
	// twoOperands matches the operands' types in the error of an operator or an index.
	twoOperands = regexp.MustCompile(`^(?:unknown binary op: |unhandled index operation )?(\S+)(?: \S+(?: in)? |\[)([^\s\]]+)\]?(?: not implemented)?$`)
)

// explainNone adds to an error about None where that None may have come from.
func (p *Program) explainNone(e *Error) {
	if _, raised := errors.AsType[*Failure](e); raised || len(e.Stack) == 0 || !aboutNone.MatchString(e.Message) {
		return
	}
	t := newTracer(p)
	operation := t.nodeAt(e.Stack.At(0).Pos)
	if strings.HasPrefix(e.Message, "invalid slice operand") {
		operation = t.sliceAround(e.Stack.At(0).Pos)
	}
	for _, suspect := range t.suspects(operation, e) {
		t.trace(suspect, e.Stack)
	}
	if len(t.found) > 0 {
		e.Message += "; " + t.found.describe(e.Stack.At(0).Pos)
	}
}

// describe leaves out the place of an origin on the line of the error.
func (all Origins) describe(failed syntax.Position) string {
	const shown = 4
	var names []string
	for _, origin := range all[:min(shown, len(all))] {
		name := origin.Text
		if at := origin.Pos; at.Filename() != failed.Filename() {
			name += fmt.Sprintf(" (%s:%d)", at.Filename(), at.Line)
		} else if at.Line != failed.Line {
			name += fmt.Sprintf(" (line %d)", at.Line)
		}
		names = append(names, name)
	}
	if len(all) > shown {
		names = append(names, "another value")
	}
	if slices.ContainsFunc(all, func(origin Origin) bool { return origin.IsField }) {
		return strings.Join(names, " or ") + " is absent or None"
	}
	return strings.Join(names, " or ") + " is None"
}

// NoneFrom returns where an argument came from that the script passed as None, and nothing for any other argument.
// It reads the whole program, so it suits a mistake and not every call.
func (c *Call) NoneFrom(param string) Origins {
	stack := scriptFrames(c.Thread.CallStack())
	if !c.PassedNone(param) || len(stack) == 0 {
		return nil
	}
	t := newTracer(c.Host().program)
	if call, ok := t.nodeAt(stack.At(0).Pos).(*syntax.CallExpr); ok {
		value := argumentFor(call, c.Builtin, param)
		t.trace(value, stack)
	}
	return t.found
}

func scriptFrames(stack starlark.CallStack) starlark.CallStack {
	return slices.DeleteFunc(slices.Clone(stack), func(frame starlark.CallFrame) bool { return frame.Pos.Line == 0 })
}

// nodeAt returns the operation that the interpreter places at pos, or nil.
func (t *tracer) nodeAt(pos syntax.Position) (found syntax.Node) {
	t.walkFileOf(pos, func(n syntax.Node) bool {
		if found == nil && comparePos(operationPos(n), pos) == 0 {
			found = n
		}
		return found == nil
	})
	return found
}

// sliceAround returns the innermost slice that holds pos. The interpreter places a slice's error at its last operand.
func (t *tracer) sliceAround(pos syntax.Position) (found syntax.Node) {
	t.walkFileOf(pos, func(n syntax.Node) bool {
		if slice, ok := n.(*syntax.SliceExpr); ok && comparePos(syntax.Start(slice), pos) <= 0 && comparePos(pos, slice.Rbrack) <= 0 {
			found = n
		}
		return true
	})
	return found
}

func (t *tracer) walkFileOf(pos syntax.Position, visit func(syntax.Node) bool) {
	for _, file := range t.program.Files {
		if file.Path == pos.Filename() {
			syntax.Walk(file.Syntax, visit)
		}
	}
}

func comparePos(a, b syntax.Position) int {
	return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Col, b.Col))
}

func operationPos(n syntax.Node) (pos syntax.Position) {
	switch n := n.(type) {
	case *syntax.BinaryExpr:
		return n.OpPos
	case *syntax.UnaryExpr:
		return n.OpPos
	case *syntax.AssignStmt:
		return n.OpPos
	case *syntax.DotExpr:
		return n.Dot
	case *syntax.IndexExpr:
		return n.Lbrack
	case *syntax.CallExpr:
		return n.Lparen
	case *syntax.ForStmt:
		return n.For
	case *syntax.ForClause:
		return n.For
	}
	return pos
}

// suspects returns the operands of a failed operation of which one was None.
func (t *tracer) suspects(operation syntax.Node, e *Error) []syntax.Expr {
	switch n := operation.(type) {
	case *syntax.BinaryExpr:
		return operands(n.X, n.Y, e.Message)
	case *syntax.AssignStmt:
		if n.Op == syntax.EQ {
			return []syntax.Expr{n.RHS}
		}
		return operands(n.LHS, n.RHS, e.Message)
	case *syntax.IndexExpr:
		if strings.HasPrefix(e.Message, "NoneType value") {
			return []syntax.Expr{n.X}
		}
		return operands(n.X, n.Y, e.Message)
	case *syntax.SliceExpr:
		return []syntax.Expr{n.X}
	case *syntax.UnaryExpr:
		return []syntax.Expr{n.X}
	case *syntax.DotExpr:
		return []syntax.Expr{n.X}
	case *syntax.ForStmt:
		return iterated(n.X, e.Message)
	case *syntax.ForClause:
		return iterated(n.X, e.Message)
	case *syntax.CallExpr:
		return t.arguments(n, e)
	}
	return nil
}

func operands(left, right syntax.Expr, message string) []syntax.Expr {
	types := twoOperands.FindStringSubmatch(message)
	switch {
	case strings.Contains(message, "as left operand"):
		return []syntax.Expr{left}
	case types == nil: // a format's values, or an index
		return withItems(right)
	case types[1] == "NoneType":
		return []syntax.Expr{left}
	}
	return []syntax.Expr{right}
}

// iterated tells a loop over None from one that unpacks an item that is None.
func iterated(sequence syntax.Expr, message string) []syntax.Expr {
	if strings.HasSuffix(message, "not iterable") {
		return []syntax.Expr{sequence}
	}
	return withItems(sequence)[1:]
}

func (t *tracer) arguments(call *syntax.CallExpr, e *Error) (all []syntax.Expr) {
	if strings.HasPrefix(e.Message, "invalid call of non-function") {
		return []syntax.Expr{call.Fn}
	}
	about, named := errors.AsType[argumentError](e)
	if fn, isBuiltin := t.of(call.Fn).value.(*Function); named && isBuiltin {
		if value := argumentFor(call, fn.Builtin, about.name); value != nil {
			return blamed(value, e.Message)
		}
	}
	for _, arg := range call.Args {
		if keyword, ok := arg.(*syntax.BinaryExpr); ok && keyword.Op == syntax.EQ {
			arg = keyword.Y
		} else if star, ok := arg.(*syntax.UnaryExpr); ok && (star.Op == syntax.STAR || star.Op == syntax.STARSTAR) {
			arg = star.X
		}
		all = append(all, blamed(arg, e.Message)...)
	}
	return all
}

// aboutItem matches the errors in which None is an item of an argument.
var aboutItem = regexp.MustCompile(`not implemented$|unknown binary op|\bin list\b|\b(item|step) \d+: |\bvalue of "|\bheaders\[`)

// blamed returns the argument, and what is written inside it. An argument of which only an item was None is not itself to blame.
func blamed(arg syntax.Expr, message string) []syntax.Expr {
	all := withItems(arg)
	if aboutItem.MatchString(message) && !strings.HasPrefix(message, "min: ") && !strings.HasPrefix(message, "max: ") {
		return all[1:]
	}
	return all
}

// withItems returns e, followed by the items that are written inside it at any depth.
func withItems(e syntax.Expr) []syntax.Expr {
	var items []syntax.Expr
	switch e := e.(type) {
	case *syntax.ParenExpr:
		return withItems(e.X)
	case *syntax.ListExpr:
		items = e.List
	case *syntax.TupleExpr:
		items = e.List
	case *syntax.DictExpr:
		items = e.List
	case *syntax.DictEntry:
		items = []syntax.Expr{e.Key, e.Value}
	case *syntax.Comprehension:
		items = []syntax.Expr{e.Body}
	case *syntax.LambdaExpr: // as the key of sorted
		items = []syntax.Expr{e.Body}
	}
	all := []syntax.Expr{e}
	for _, item := range items {
		all = append(all, withItems(item)...)
	}
	return all
}
