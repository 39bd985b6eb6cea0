package typecheck

import (
	"go.starlark.net/resolve"
	"go.starlark.net/syntax"
)

// warnOfNoneInText warns of the absent fields that are formatted into a selector or a namespace.
// Nothing fails there, and "app!=None" selects every object. followed holds the variables that have been looked into.
func (s *survey) warnOfNoneInText(text syntax.Expr, param string, followed map[*syntax.Ident]bool) {
	var pieces, formatted []syntax.Expr
	switch e := text.(type) {
	case *syntax.Ident:
		if variable := variableOf(e); variable != nil && !followed[variable] {
			followed[variable], pieces = true, s.assigned[variable]
		}
	case *syntax.ParenExpr:
		pieces = []syntax.Expr{e.X}
	case *syntax.CondExpr:
		pieces = []syntax.Expr{e.True, e.False}
	case *syntax.BinaryExpr:
		if e.Op == syntax.PERCENT {
			formatted = formatOperands(e.Y)
		} else {
			pieces = []syntax.Expr{e.X, e.Y}
		}
	case *syntax.CallExpr:
		if s.formats(e.Fn) {
			formatted = e.Args
		}
	}
	for _, piece := range pieces {
		s.warnOfNoneInText(piece, param, followed)
	}
	for _, value := range formatted {
		if keyword, ok := value.(*syntax.BinaryExpr); ok && keyword.Op == syntax.EQ {
			value = keyword.Y
		}
		if p := absentAmong(s.flow.Seen(value)); p != nil {
			s.add(rangeOf(value), Warning, MayBeAbsent, `%s may be absent, and %s= then gets the word "None"; test it first`, p.path(), param)
		}
	}
}

// formats reports whether a function makes text of any value.
func (s *survey) formats(fn syntax.Expr) bool {
	switch fn := fn.(type) {
	case *syntax.Ident:
		return (fn.Name == "str" || fn.Name == "sprintf") && s.isBuiltin(fn)
	case *syntax.DotExpr:
		return fn.Name.Name == "format" && s.isAlways(fn.X, "string")
	}
	return false
}

// variableOf returns the first mention of the variable that an expression is, or nil.
func variableOf(e syntax.Expr) *syntax.Ident {
	if id, ok := e.(*syntax.Ident); ok {
		if binding, ok := id.Binding.(*resolve.Binding); ok {
			return binding.First
		}
	}
	return nil
}
