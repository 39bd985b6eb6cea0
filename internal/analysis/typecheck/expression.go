package typecheck

import (
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/internal/analysis/schema"
	"kite/runtime"
)

// An Expression is a piece of a script, with all that it can be. Any of its lists may be empty.
type Expression struct {
	// Types are those of the objects, or parts of objects. Fields are those that it is read from.
	Types  []*schema.Type
	Fields []*schema.Field
	// Builtins are kite's functions and methods, and Functions the places where the script's own are defined.
	Builtins  []*runtime.Function
	Functions []syntax.Position
	// Members are the other names that can follow a dot: those of a module, a struct or a result, and methods.
	Members []string
	// Constants are the values that are known, modules among them.
	Constants []starlark.Value
}

// At returns the innermost expression that holds the character at a position, or nil. In a.b.c, the
// name b stands for a.b; in f(x), the closing bracket stands for the call. To complete "a.b.", make
// the text parse, as "a.b.x" does, and ask at b.
func (r *Report) At(path string, at Position) *Expression {
	file := r.Program.File(path)
	if file == nil || file.Syntax == nil || r.values == nil {
		return nil
	}
	var innermost syntax.Expr
	var visit func(syntax.Node) bool
	visit = func(n syntax.Node) bool {
		e, isExpression := n.(syntax.Expr)
		if !isExpression {
			return true
		}
		if binary, ok := e.(*syntax.BinaryExpr); ok {
			x, y := flow.Operands(binary)
			syntax.Walk(x, visit)
			syntax.Walk(y, visit)
			return false
		}
		if span := rangeOf(e); span.Start.compare(at) <= 0 && at.compare(span.End) < 0 {
			innermost = e
		}
		if dot, ok := e.(*syntax.DotExpr); ok {
			syntax.Walk(dot.X, visit)
			return false
		}
		return true
	}
	if syntax.Walk(file.Syntax, visit); innermost == nil {
		return nil
	}
	return r.describe(innermost)
}

// describe returns what an expression of r.Program can be.
func (r *Report) describe(e syntax.Expr) *Expression {
	found := new(Expression)
	values := r.values.Seen(e)
	if dot, ok := e.(*syntax.DotExpr); ok && values == nil { // it is assigned to
		for _, owner := range partsOf(r.values.Seen(dot.X)) {
			found.addField(owner.dataType.Field(dot.Name.Name))
		}
	}
	for _, v := range values {
		found.add(v)
	}
	slices.Sort(found.Members)
	found.Members = slices.Compact(found.Members)
	return found
}

func (e *Expression) add(v flow.Value) {
	e.Members = append(e.Members, flow.Members(v)...)
	if fn := flow.BuiltinOf(v); fn != nil {
		e.Builtins = appendNew(e.Builtins, fn)
	}
	if pos := flow.DefinitionOf(v); pos.IsValid() {
		e.Functions = appendNew(e.Functions, pos)
	}
	switch v := v.(type) {
	case flow.Const:
		e.Constants = append(e.Constants, v.Value)
	case part:
		if v.isMissing() {
			return
		}
		e.addField(v.field)
		if v.dataType.Form != schema.Any {
			e.Types = appendNew(e.Types, v.dataType)
		}
		// These are what a webhook's object may be.
		for _, t := range v.likely {
			e.Types = appendNew(e.Types, t)
		}
	}
}

func (e *Expression) addField(field *schema.Field) {
	if field != nil {
		e.Fields, e.Types = appendNew(e.Fields, field), appendNew(e.Types, field.Type)
	}
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
