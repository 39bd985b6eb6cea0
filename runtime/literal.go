package runtime

import (
	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// literal returns the value of an expression that is made of literals, or nil.
func literal(e syntax.Expr) starlark.Value {
	var c literalCopier
	copied := c.copy(e)
	if c.failed {
		return nil
	}
	value, _ := starlark.EvalExprOptions(Dialect, new(starlark.Thread), copied, nil)
	return value
}

// A literalCopier exists because evaluating an expression binds its names anew, while other goroutines read the tree.
type literalCopier struct{ failed bool }

func (c *literalCopier) copy(e syntax.Expr) syntax.Expr {
	switch e := e.(type) {
	case *syntax.Literal:
		return e
	case *syntax.ParenExpr:
		return c.copy(e.X)
	case *syntax.ListExpr:
		return &syntax.ListExpr{Lbrack: e.Lbrack, List: c.copyAll(e.List), Rbrack: e.Rbrack}
	case *syntax.TupleExpr:
		return &syntax.TupleExpr{Lparen: syntax.Start(e), List: c.copyAll(e.List), Rparen: syntax.End(e)}
	case *syntax.DictExpr:
		return &syntax.DictExpr{Lbrace: e.Lbrace, List: c.copyAll(e.List), Rbrace: e.Rbrace}
	case *syntax.DictEntry:
		return &syntax.DictEntry{Key: c.copy(e.Key), Colon: e.Colon, Value: c.copy(e.Value)}
	case *syntax.UnaryExpr:
		if e.Op == syntax.MINUS {
			return &syntax.UnaryExpr{OpPos: e.OpPos, Op: e.Op, X: c.copy(e.X)}
		}
	case *syntax.Ident:
		if binding, ok := e.Binding.(*resolve.Binding); ok && binding.Scope == resolve.Universal && isScalar(e) {
			return &syntax.Ident{NamePos: e.NamePos, Name: e.Name}
		}
	}
	c.failed = true
	return nil
}

func (c *literalCopier) copyAll(list []syntax.Expr) []syntax.Expr {
	copied := make([]syntax.Expr, len(list))
	for i, e := range list {
		copied[i] = c.copy(e)
	}
	return copied
}
