package typecheck

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"kite/internal/analysis"
	"kite/internal/analysis/flow"
	"kite/internal/analysis/schema"
	"kite/runtime"
)

// absentAmong returns a field among values that may be absent, or nil.
func absentAmong(values flow.Set) *place {
	for _, p := range partsOf(values) {
		if p.mayBeAbsent && !p.filtered {
			return p.place
		}
	}
	return nil
}

// failOnNone says, for some builtins, how many of their first arguments cannot be None.
var failOnNone = map[string]int{
	"len": 1, "sorted": 1, "reversed": 1, "enumerate": 1, "list": 1, "tuple": 1, "set": 1, "any": 1, "all": 1, "sum": 1,
	"int": 1, "float": 1, "abs": 1, "zip": math.MaxInt, "min": math.MaxInt, "max": math.MaxInt,
}

// warnOfUse warns of the values that an operator or a loop cannot deal with.
func (s *survey) warnOfUse(n syntax.Node) {
	switch n := n.(type) {
	case *syntax.ForStmt:
		s.warnIfAbsent(n.X, "a loop over None fails")
	case *syntax.ForClause:
		s.warnIfAbsent(n.X, "a loop over None fails")
	case *syntax.AssignStmt:
		if n.Op != syntax.EQ {
			s.warnIfAbsent(n.LHS, n.Op.String()+" fails on None")
			s.warnIfAbsent(n.RHS, n.Op.String()+" fails on None")
		}
	case *syntax.BinaryExpr:
		s.warnOfOperator(n)
	case *syntax.CallExpr:
		if fn, ok := n.Fn.(*syntax.Ident); ok && s.isBuiltin(fn) {
			for _, arg := range n.Args[:min(len(n.Args), failOnNone[fn.Name])] {
				s.warnIfAbsent(arg, fn.Name+" fails on None")
			}
		}
		if dot, ok := n.Fn.(*syntax.DotExpr); ok {
			s.warnOfMethod(dot, n.Args)
		}
	}
}

func (s *survey) isBuiltin(name *syntax.Ident) bool {
	return !slices.ContainsFunc(s.flow.Seen(name), func(v flow.Value) bool { return flow.DefinitionOf(v).IsValid() })
}

func (s *survey) warnOfMethod(method *syntax.DotExpr, args []syntax.Expr) {
	switch method.Name.Name {
	case "items", "keys", "values":
		s.warnIfAbsent(method.X, "None has no "+method.Name.Name)
	case "format":
		if s.isAlways(method.X, "string") {
			for _, arg := range args {
				s.warnIfBytes(arg)
			}
		}
	}
}

func (s *survey) warnOfOperator(e *syntax.BinaryExpr) {
	x, y := flow.Operands(e)
	switch e.Op {
	case syntax.LT, syntax.LE, syntax.GT, syntax.GE:
		if s.warnIfQuantity(x, y) || s.warnIfQuantity(y, x) {
			return
		}
		fallthrough
	case syntax.PLUS, syntax.MINUS, syntax.STAR, syntax.SLASH, syntax.SLASHSLASH, syntax.PIPE:
		s.warnIfAbsent(x, e.Op.String()+" fails on None")
		fallthrough
	case syntax.IN, syntax.NOT_IN:
		s.warnIfAbsent(y, e.Op.String()+" fails on None")
	case syntax.PERCENT:
		s.warnOfFormat(x, y)
	}
}

var conversion = regexp.MustCompile(`%[^%(]|%%`)

func (s *survey) warnOfFormat(format, operands syntax.Expr) {
	texts, _ := s.flow.Seen(format).Strings()
	if len(texts) != 1 {
		return
	}
	values := formatOperands(operands)
	verbs := slices.DeleteFunc(conversion.FindAllString(texts[0], -1), func(verb string) bool { return verb == "%%" })
	for i, value := range values[:min(len(values), len(verbs))] {
		switch verbs[i] {
		case "%s":
			s.warnIfBytes(value)
		case "%d":
			s.warnIfAbsent(value, "%d fails on None")
		}
	}
}

// formatOperands returns the values on the right of a %.
func formatOperands(e syntax.Expr) []syntax.Expr {
	if inner, ok := e.(*syntax.ParenExpr); ok {
		e = inner.X
	}
	if tuple, ok := e.(*syntax.TupleExpr); ok {
		return tuple.List
	}
	return []syntax.Expr{e}
}

// emptyValues are what a script would take an absent field for.
var emptyValues = map[string]string{"list": "[]", "dict": "{}", "int": "0", "float": "0", "string": `""`}

func (s *survey) warnIfAbsent(e syntax.Expr, consequence string) {
	p := absentAmong(s.flow.Seen(e))
	if p == nil {
		return
	}
	remedy := "test it first"
	if empty := emptyValues[scriptTypes[p.dataType.Form]]; empty != "" {
		remedy = "write (... or " + empty + "), or " + remedy
	}
	s.add(rangeOf(e), Warning, MayBeAbsent, "%s may be absent, and %s; %s", p.path(), consequence, remedy)
}

func (s *survey) isAlways(e syntax.Expr, typeName string) bool {
	return every(s.flow.Seen(e), func(v flow.Value) bool { return flow.TypeOf(v) == typeName })
}

func (s *survey) warnIfBytes(e syntax.Expr) {
	if keyword, ok := e.(*syntax.BinaryExpr); ok && keyword.Op == syntax.EQ {
		e = keyword.Y
	}
	if slices.ContainsFunc(s.flow.Seen(e), func(v flow.Value) bool { return flow.TypeOf(v) == "bytes" }) {
		s.add(rangeOf(e), Warning, BytesAsText, `bytes are formatted as b"..."; convert them with str()`)
	}
}

// warnIfQuantity warns of a quantity that is compared as the text that it is.
func (s *survey) warnIfQuantity(e, other syntax.Expr) bool {
	for _, p := range partsOf(s.flow.Seen(e)) {
		if p.dataType.Form != schema.Quantity {
			continue
		}
		consequence := `it is compared as text, in which "500m" is more than "1"`
		if !slices.ContainsFunc(s.flow.Seen(other), func(v flow.Value) bool { return flow.TypeOf(v) == "string" }) {
			consequence = "it is text, which compares with no number or quantity"
		}
		s.add(rangeOf(e), Warning, TextOrder, "%s is a quantity, but %s; use k8s.quantity on both sides", p.path(), consequence)
		return true
	}
	return false
}

// warnOfCalls warns of the arguments of builtins for which None has a meaning, and of dropped results.
func (s *survey) warnOfCalls() {
	dropped := analysis.DroppedResults(s.report.Program)
	for _, c := range s.found.calls {
		if dropped[c.Pos.String()] && (c.Tries || c.Builtin.Returns.Fields["value"].Form == runtime.OutcomeOf) {
			s.add(s.rangeNear(c.Pos), Warning, DroppedResult, "the Result is dropped, so a failure goes unnoticed; test it, or assign it to _")
		}
		if len(c.Builtin.Uses) > 0 {
			s.warnOfScope(c)
		}
	}
}

func (s *survey) warnOfScope(c *flow.Call) {
	for _, param := range c.Given() {
		var consequence string
		values := c.Arg(param.Name)
		switch {
		case strings.Contains(param.Type.Name, "selector"):
			consequence = "None selects every object"
		case param.Name == "namespace":
			consequence = "None means the default namespace"
		default:
			continue
		}
		at := s.rangeNear(c.Pos)
		if given := s.keyword(c.Pos, param.Name); given != nil {
			at = rangeOf(given)
			s.warnOfNoneInText(given, param.Name, map[*syntax.Ident]bool{})
		}
		if p := absentAmong(values); p != nil {
			s.add(at, Warning, MayBeAbsent, "%s may be absent, and %s; test it first", p.path(), consequence)
		}
	}
}

// judgeEdits warns of the edits that change only the script's own copy of an object.
func (s *survey) judgeEdits() {
	goesOn := map[syntax.Position]bool{}
	for _, e := range s.found.edits {
		goesOn[e.pos] = goesOn[e.pos] || e.goesOn()
	}
	for _, e := range s.found.edits {
		if !goesOn[e.pos] {
			s.add(s.rangeOfEdit(e.pos), Warning, UnsentEdit,
				"this edits only the script's copy, which is never sent; use k8s.patch, or return the object from a webhook's mutate")
		}
	}
}

// goesOn reports whether the edited value, or one that holds it, is handed on.
func (e edit) goesOn() bool {
	for key, inner := range e.container.next {
		if inner.handedOn && (key == e.key || key == elements || e.key == elements) {
			return true
		}
	}
	return e.container.within(func(r *route) bool { return r.handedOn })
}
