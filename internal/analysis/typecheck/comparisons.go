package typecheck

import (
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/internal/analysis/schema"
	"kite/internal/base/spell"
)

// warnOfTest warns of the tests that go the same way for every object. Most of them never fail at run time.
func (s *survey) warnOfTest(n syntax.Node) {
	switch n := n.(type) {
	case *syntax.IfStmt:
		s.warnIfAlwaysTrue(n.Cond)
	case *syntax.IfClause:
		s.warnIfAlwaysTrue(n.Cond)
	case *syntax.CondExpr:
		s.warnIfAlwaysTrue(n.Cond)
	case *syntax.WhileStmt:
		s.warnIfAlwaysTrue(n.Cond)
	case *syntax.BinaryExpr:
		s.warnOfComparison(n)
	}
}

func (s *survey) warnOfComparison(e *syntax.BinaryExpr) {
	x, y := flow.Operands(e)
	switch e.Op {
	case syntax.EQL, syntax.NEQ:
		s.warnIfNeverEqual(x, y, s.flow.Seen(y))
		s.warnIfNeverEqual(y, x, s.flow.Seen(x))
	case syntax.IN, syntax.NOT_IN:
		if s.isAlways(y, "list") || s.isAlways(y, "tuple") {
			s.warnIfNeverEqual(x, y, s.flow.Seen(y).Items())
		}
	case syntax.LT, syntax.LE, syntax.GT, syntax.GE:
		// Unlike the others, these fail.
		s.warnIfOtherType(x, s.flow.Seen(y), "cannot be compared with")
		s.warnIfOtherType(y, s.flow.Seen(x), "cannot be compared with")
	}
}

func withoutNone(values flow.Set) flow.Set {
	return slices.DeleteFunc(slices.Clone(values), func(v flow.Value) bool { return v == flow.None[0] || v == fromVariable })
}

func every(values flow.Set, test func(flow.Value) bool) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(v flow.Value) bool { return !test(v) })
}

// warnIfNeverEqual judges the comparison of e with others, which are written at other.
func (s *survey) warnIfNeverEqual(e, other syntax.Expr, others flow.Set) {
	if slices.Equal(others, flow.None) && s.callsBuiltin(e) && every(s.flow.Seen(e), flow.IsClosed) {
		s.add(rangeOf(e), Warning, FixedTest, "%s is never None; test its truth, or one of its fields", s.written(e))
	}
	s.warnIfOtherType(e, others, "never equals")
	s.warnIfNoChoice(e, other, others)
}

func (s *survey) callsBuiltin(e syntax.Expr) bool {
	call, isCall := e.(*syntax.CallExpr)
	return isCall && every(s.flow.Seen(call.Fn), func(v flow.Value) bool { return flow.BuiltinOf(v) != nil })
}

// comparedAs returns a name that values share if they can be equal, or "" if a value's type is open.
func comparedAs(v flow.Value) string {
	if p, isPart := v.(part); isPart && !p.isMissing() && (p.dataType.Form == schema.Quantity || p.object.assumed) {
		return ""
	}
	if name := flow.TypeOf(v); name != "float" {
		return name
	}
	return "int"
}

func (s *survey) warnIfOtherType(e syntax.Expr, others flow.Set, consequence string) {
	values, others := withoutNone(s.flow.Seen(e)), withoutNone(others)
	fields := partsOf(values)
	if len(fields) == 0 || len(others) == 0 || !slices.Contains([]string{"string", "int", "bool"}, comparedAs(fields[0])) {
		return
	}
	types := map[string]bool{}
	for _, v := range values {
		types[comparedAs(v)] = true
	}
	if !types[""] && every(others, func(other flow.Value) bool { return comparedAs(other) != "" && !types[comparedAs(other)] }) {
		s.add(rangeOf(e), Warning, FixedTest, "%s is %s, which %s %s",
			s.written(e), withArticle(fields[0].dataType.String()), consequence, withArticle(flow.TypeOf(others[0])))
	}
}

// warnIfNoChoice warns of a text that is none of those that a field can have.
func (s *survey) warnIfNoChoice(e, other syntax.Expr, others flow.Set) {
	values := withoutNone(s.flow.Seen(e))
	fields := partsOf(values)
	texts, more := others.Strings()
	if len(fields) == 0 || more {
		return
	}
	// A library, like a variable's kind, may also meet kinds that are out of sight.
	mayBeOthers := rangeOf(e).File != s.report.Program.Files[0].Path
	var choices, defaults []string
	for _, v := range values {
		switch v := v.(type) {
		case flow.Const:
			defaults = append(defaults, flow.Template(v))
		case part:
			if v.isMissing() || v.dataType.Choices == nil {
				return
			}
			mayBeOthers = mayBeOthers || v.object.assumed
			for _, choice := range v.dataType.Choices {
				choices = appendNew(choices, choice)
			}
		default:
			return
		}
	}
	for _, text := range texts {
		isOtherCase := slices.ContainsFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) })
		if text != "" && !slices.Contains(choices, text) && !slices.Contains(defaults, text) && (isOtherCase || !mayBeOthers) {
			s.add(rangeOf(other), Warning, FixedTest, "%s is never %q%s; it is one of %s",
				s.written(e), text, spell.Hint(text, choices), strings.Join(choices, ", "))
		}
	}
}

// warnIfAlwaysTrue warns of a condition that looks like a verdict, and is a text or a dict that is never empty.
func (s *survey) warnIfAlwaysTrue(condition syntax.Expr) {
	switch e := condition.(type) {
	case *syntax.ParenExpr:
		s.warnIfAlwaysTrue(e.X)
		return
	case *syntax.UnaryExpr:
		if e.Op == syntax.NOT {
			s.warnIfAlwaysTrue(e.X)
		}
		return
	case *syntax.BinaryExpr:
		// The left side may only guard the right, as in r and r.ready.
		if e.Op == syntax.AND || e.Op == syntax.OR {
			s.warnIfAlwaysTrue(e.Y)
		}
		return
	}
	values := s.flow.Seen(condition)
	isVerdictText := func(v flow.Value) bool {
		p, isPart := v.(part)
		return isPart && !p.isMissing() && !p.optional && slices.Contains(p.dataType.Choices, "False")
	}
	switch {
	case every(values, isVerdictText):
		s.add(rangeOf(condition), Warning, FixedTest, `%s is text, and "False" counts as true; compare it with "True"`, s.written(condition))
	case every(values, isDeclared), s.callsBuiltin(condition) && slices.ContainsFunc(values, isDeclared):
		fields := values[slices.IndexFunc(values, isDeclared)].(*flow.Node).Names()
		s.add(rangeOf(condition), Warning, FixedTest, "%s is always true; test one of its fields: %s", s.written(condition), strings.Join(fields, ", "))
	}
}

func isDeclared(v flow.Value) bool {
	n, isNode := v.(*flow.Node)
	return isNode && n.Declared
}
