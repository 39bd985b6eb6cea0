package runtime

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/values/object"
)

// starlark-go never finds values of two types equal, and gives up ten levels
// down. So ==, != and in are routed to object.Equal through two builtins whose
// names no script can spell.
const (
	equalName  = "=="
	searchName = "in"
)

func rewriteOperators(file *syntax.File) {
	syntax.Walk(file, func(n syntax.Node) bool {
		e, ok := n.(*syntax.BinaryExpr)
		if !ok || isScalar(e.X) || isScalar(e.Y) {
			return true
		}
		call := func(name string, args ...syntax.Expr) syntax.Expr {
			return &syntax.CallExpr{Fn: &syntax.Ident{NamePos: e.OpPos, Name: name}, Lparen: e.OpPos, Args: args, Rparen: e.OpPos}
		}
		switch e.Op {
		case syntax.EQL, syntax.NEQ:
			e.X, e.Y = call(equalName, e.X, e.Y), &syntax.Literal{Token: syntax.INT, TokenPos: e.OpPos, Raw: "1", Value: int64(1)}
		case syntax.IN, syntax.NOT_IN:
			e.Y = call(searchName, e.Y)
		}
		return true
	})
}

func isScalar(e syntax.Expr) bool {
	switch e := e.(type) {
	case *syntax.Literal:
		return true
	case *syntax.Ident:
		return e.Name == "None" || e.Name == "True" || e.Name == "False"
	}
	return false
}

// equalBuiltin gives 1 for equal values and 0 for others.
var equalBuiltin = starlark.NewBuiltin(equalName, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	equal, err := object.Equal(args[0], args[1])
	if equal {
		return starlark.MakeInt(1), nil
	}
	return starlark.MakeInt(0), err
})

var searchBuiltin = starlark.NewBuiltin(searchName, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	return forSearch(args[0]), nil
})

// Contains is the scripts' "item in container".
func Contains(container, item starlark.Value) (bool, error) {
	found, err := starlark.Binary(syntax.IN, item, forSearch(container))
	return found == starlark.True, err
}

func forSearch(container starlark.Value) starlark.Value {
	switch container.(type) {
	case *starlark.List, starlark.Tuple:
		return searchable{container.(starlark.Indexable)}
	}
	return container
}

type searchable struct{ starlark.Indexable }

func (s searchable) Has(wanted starlark.Value) (bool, error) {
	for i := range s.Len() {
		if equal, err := object.Equal(s.Index(i), wanted); equal || err != nil {
			return equal, err
		}
	}
	return false, nil
}
