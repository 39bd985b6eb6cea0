package flow

import (
	"maps"
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A Judge says what a script's conditions prove about [Data]. Its facts are values that
// only it interprets. The analysis keeps those that hold at the code being followed.
type Judge interface {
	// Prove returns the facts that a test gives: those that hold of the values
	// wherever they turn up, and those that hold only of the tested variable.
	Prove(Test) (everywhere, ofVariable Set)
	// Refine returns what a value is, given some facts.
	Refine(value Data, facts Set) Set
	// Collect is told that values go into a list while some facts hold.
	Collect(values, facts Set)
}

// A Test is the outcome of one comparison.
type Test struct {
	Values Set
	// Among holds what the values are compared with. It is nil for a test that they are not None.
	Among Set
	Holds bool
}

// A fact holds of one variable, or everywhere if that is nil.
type fact struct {
	variable *syntax.Ident
	claim    Value
}

func common[T comparable](a, b []T) []T {
	return slices.DeleteFunc(slices.Clone(a), func(item T) bool { return !slices.Contains(b, item) })
}

// learn returns what follows from the outcome of a condition that has just been evaluated.
func (f *frame) learn(condition syntax.Expr, holds bool) []fact {
	if f.options.Judge == nil {
		return nil
	}
	switch e := condition.(type) {
	case *syntax.ParenExpr:
		return f.learn(e.X, holds)
	case *syntax.UnaryExpr:
		if e.Op == syntax.NOT {
			return f.learn(e.X, !holds)
		}
	case *syntax.BinaryExpr:
		return f.learnBinary(e, holds)
	case *syntax.CallExpr:
		if holds {
			return slices.Concat(f.learnCall(e), f.prove(e, Test{Holds: true}))
		}
	}
	return f.prove(condition, Test{Holds: holds})
}

func (f *frame) learnBinary(e *syntax.BinaryExpr, holds bool) []fact {
	x, y := Operands(e)
	switch e.Op {
	case syntax.AND, syntax.OR:
		if holds == (e.Op == syntax.AND) {
			return slices.Concat(f.learn(x, holds), f.learn(y, holds))
		}
		return common(f.learn(x, holds), f.learn(y, holds))
	case syntax.EQL, syntax.NEQ:
		equal := holds == (e.Op == syntax.EQL)
		return slices.Concat(f.learnEquality(x, y, equal), f.learnEquality(y, x, equal))
	case syntax.IN, syntax.NOT_IN:
		found := holds == (e.Op == syntax.IN)
		facts := f.prove(x, Test{Among: Union(Set{}, f.latest(y).Items()), Holds: found})
		if found {
			facts = append(facts, f.proveKey(y, x)...)
		}
		return facts
	}
	return nil
}

func (f *frame) learnEquality(subject, other syntax.Expr, equal bool) []fact {
	values := f.latest(other)
	if call, ok := subject.(*syntax.CallExpr); ok && isUniversal(call.Fn, "type") && len(call.Args) == 1 {
		return f.prove(call.Args[0], Test{Holds: equal != slices.Equal(values, String("NoneType"))})
	}
	if slices.Equal(values, None) {
		return f.prove(subject, Test{Holds: !equal})
	}
	if len(values) == 0 || !equal && len(values) > 1 {
		return nil
	}
	return f.prove(subject, Test{Among: values, Holds: equal})
}

// decide returns the result of a comparison of strings that always goes one way, such as
// pod.kind in ["Job", "CronJob"], or nil. Its operands have just been evaluated.
func (f *frame) decide(e *syntax.BinaryExpr) Set {
	if f.options.Judge == nil {
		return nil
	}
	x, y := Operands(e)
	left, right := f.latest(x).Constants(), f.latest(y).Constants()
	switch e.Op {
	case syntax.EQL, syntax.NEQ:
	case syntax.IN, syntax.NOT_IN:
		if len(right) != 1 || TypeOf(right[0]) == "string" {
			return nil
		}
		right = right.Items()
	default:
		return nil
	}
	isOpen := func(v Value) bool {
		_, known := v.(Const)
		return !known || TypeOf(v) != "string"
	}
	if len(left) == 0 || len(right) == 0 || slices.ContainsFunc(left, isOpen) || slices.ContainsFunc(right, isOpen) {
		return nil
	}
	wantsMatch := e.Op == syntax.EQL || e.Op == syntax.IN
	switch {
	case len(common(left, right)) == 0:
		return Set{Const{starlark.Bool(!wantsMatch)}}
	case len(left) == 1 && len(right) == 1 && e.Op != syntax.IN && e.Op != syntax.NOT_IN: // a list may lack its item
		return Set{Const{starlark.Bool(wantsMatch)}}
	}
	return nil
}

// learnCall returns what a true result proves, as that of hasattr or of a helper such as has_volumes(pod).
func (f *frame) learnCall(call *syntax.CallExpr) []fact {
	if isUniversal(call.Fn, "hasattr") && len(call.Args) == 2 {
		return f.proveKey(call.Args[0], call.Args[1])
	}
	if seen := f.seen[call]; seen != nil {
		return everywhere(seen.ifTrue)
	}
	return nil
}

func isUniversal(e syntax.Expr, name string) bool {
	id, ok := e.(*syntax.Ident)
	if !ok || id.Name != name {
		return false
	}
	binding, ok := id.Binding.(*resolve.Binding)
	return ok && (binding.Scope == resolve.Universal || binding.Scope == resolve.Predeclared)
}

// Operands returns those of an operator as the script wrote them. The compiler has turned
// some comparisons into calls of names that no script can spell.
func Operands(e *syntax.BinaryExpr) (x, y syntax.Expr) {
	if call, ok := e.X.(*syntax.CallExpr); ok && call.Lparen == e.OpPos && isUniversal(call.Fn, "==") {
		return call.Args[0], call.Args[1]
	}
	if call, ok := e.Y.(*syntax.CallExpr); ok && call.Lparen == e.OpPos && isUniversal(call.Fn, "in") {
		return e.X, call.Args[0]
	}
	return e.X, e.Y
}

func (f *frame) prove(subject syntax.Expr, test Test) []fact {
	test.Values = f.latest(subject)
	general, own := f.options.Judge.Prove(test)
	facts := everywhere(general)
	if variable := baseVariable(subject); variable != nil {
		for _, claim := range own {
			facts = append(facts, fact{variable, claim})
		}
	}
	return facts
}

// proveKey returns the facts for a container that has a key.
func (f *frame) proveKey(container, key syntax.Expr) []fact {
	general, _ := f.options.Judge.Prove(Test{Values: index(f.latest(container), f.latest(key), None), Holds: true})
	return everywhere(general)
}

func everywhere(claims Set) (facts []fact) {
	for _, claim := range claims {
		facts = append(facts, fact{claim: claim})
	}
	return facts
}

// baseVariable returns the local variable x of x.a["b"], or nil.
func baseVariable(e syntax.Expr) *syntax.Ident {
	switch e := e.(type) {
	case *syntax.DotExpr:
		return baseVariable(e.X)
	case *syntax.IndexExpr:
		return baseVariable(e.X)
	case *syntax.Ident:
		if binding, ok := e.Binding.(*resolve.Binding); ok && binding.Scope == resolve.Local {
			return binding.First
		}
	}
	return nil
}

// assume takes facts for true from here on.
func (f *frame) assume(facts []fact) {
	byVariable := map[*syntax.Ident]Set{}
	for _, known := range facts {
		if known.variable == nil {
			f.facts = Union(f.facts, Set{known.claim})
		} else {
			byVariable[known.variable] = append(byVariable[known.variable], known.claim)
		}
	}
	if len(byVariable) > 0 {
		f.locals = maps.Clone(f.locals) // the caller may go back to the old ones
	}
	for variable, claims := range byVariable {
		f.locals[variable] = f.refine(f.locals[variable], claims)
	}
}

// assuming evaluates an expression that is reached only after some outcome of a condition.
func (f *frame) assuming(facts []fact, e syntax.Expr) Set {
	defer f.restore(f.locals, f.facts)
	f.assume(facts)
	return f.eval(e)
}

func (f *frame) restore(variables locals, facts Set) { f.locals, f.facts = variables, facts }

func (a *Analysis) assumePresent(values Set) {
	if a.options.Judge == nil {
		return
	}
	general, _ := a.options.Judge.Prove(Test{Values: values, Holds: true})
	a.facts = Union(a.facts, general)
}

func (a *Analysis) refine(values, facts Set) Set {
	if len(facts) == 0 || !slices.ContainsFunc(values, isData) {
		return values
	}
	a.spend(len(facts) * len(values) / factsPerStep)
	return values.Map(func(v Value) Set {
		if d, ok := v.(Data); ok {
			return a.options.Judge.Refine(d, facts)
		}
		return Set{v}
	})
}

// factsPerStep is about how many facts can be compared in the time of one expression.
const factsPerStep = 32

func isData(v Value) bool {
	_, ok := v.(Data)
	return ok
}

func (a *Analysis) collect(n *Node, values Set) {
	n.rest = a.grow(n.rest, values)
	if len(a.facts) > 0 {
		a.options.Judge.Collect(values, a.facts)
	}
}

// A proof holds the facts that are common to all the ways of reaching some point.
type proof struct {
	facts   Set
	reached bool
}

func (p *proof) add(facts Set) {
	if p.reached {
		facts = common(p.facts, facts)
	}
	p.facts, p.reached = facts, true
}

// noteReturn notes the facts that a return statement leaves the caller with. result is nil for a bare one.
func (f *frame) noteReturn(result syntax.Expr, values Set) {
	f.onReturn.add(f.facts)
	if canHold, _ := values.Truth(); canHold && result != nil {
		defer f.restore(f.locals, f.facts)
		f.assume(f.learn(result, true))
		f.onTrue.add(f.facts)
	}
}
