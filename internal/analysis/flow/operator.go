package flow

import (
	"cmp"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

func (f *frame) binary(e *syntax.BinaryExpr) Set {
	x := f.eval(e.X)
	canHold, canFail := x.Truth()
	switch {
	case e.Op == syntax.OR && !canFail, e.Op == syntax.AND && !canHold:
		return x
	case e.Op == syntax.OR:
		return x.Or(f.assuming(f.learn(e.X, false), e.Y))
	case e.Op == syntax.AND:
		// Only an empty container gets through.
		empty := x.Map(func(v Value) Set {
			if c, known := v.(Const); !known {
				return Set{Const{starlark.False}, v}
			} else if !c.Truth() {
				return Set{v}
			}
			return nil
		})
		return Union(empty, f.assuming(f.learn(e.X, true), e.Y))
	}
	y := f.eval(e.Y)
	if verdict := f.decide(e); verdict != nil {
		return verdict
	}
	return f.at(e.OpPos).operate(e.Op, x, y)
}

// update is x op= y, which changes a list or a dict in place.
func (s Site) update(op syntax.Token, x, y Set) Set {
	return x.Map(func(v Value) Set {
		if n, ok := v.(*Node); ok && (n.Shape == List || n.Shape == Dict) {
			s.change(n)
			s.frame.merge(n, y)
			return Set{n}
		}
		s.watchUpdate(v, y)
		if v == (Unknown{}) {
			s.Examine(y) // it may be a list that other code reads
		}
		return s.operate(op, Set{v}, y)
	})
}

// joiners are the operators that can make a container.
var joiners = []syntax.Token{syntax.PLUS, syntax.PIPE, syntax.STAR, syntax.MINUS, syntax.AMP, syntax.CIRCUMFLEX}

func (s Site) operate(op syntax.Token, x, y Set) Set {
	if !slices.Contains(joiners, op) {
		s.examineOperands(op, x, y)
	}
	if !slices.Contains(joiners, op) && (slices.ContainsFunc(x, isData) || slices.ContainsFunc(y, isData)) {
		// Only a join copies the content of a container.
		return x.Map(func(left Value) Set { return Typed(resultType(op, left, Unknown{})) })
	}
	if x, y = s.plain("left", x), s.plain("right", y); !s.frame.spend(len(x) * len(y)) {
		return nil
	}
	return x.Map(func(left Value) Set {
		return y.Map(func(right Value) Set {
			if slices.Contains(joiners, op) {
				if joined := s.join(op, left, right); joined != nil {
					return joined
				}
			}
			return s.limited(func() Set { return s.scalarOperator(op, left, right) })
		})
	})
}

func (s Site) scalarOperator(op syntax.Token, left, right Value) Set {
	if folded := s.foldOperator(op, left, right); folded != nil {
		return folded
	}
	// Only text that may be YAML is worth keeping.
	switch yaml := strings.Contains(Template(left)+Template(right), ":"); {
	case yaml && op == syntax.PERCENT:
		return Set{Text{Template: Template(left), Type: "string"}}
	case yaml && op == syntax.PLUS:
		return Set{Text{Template: cmp.Or(Template(left), Hole) + cmp.Or(Template(right), Hole), Type: "string"}}
	}
	return Typed(resultType(op, left, right))
}

var comparisons = []syntax.Token{syntax.EQL, syntax.NEQ, syntax.LT, syntax.LE, syntax.GT, syntax.GE}

// resultType returns the type of a scalar that an operator gives, or "".
func resultType(op syntax.Token, left, right Value) string {
	switch x, y := TypeOf(left), TypeOf(right); {
	case slices.Contains(comparisons, op), op == syntax.IN, op == syntax.NOT_IN:
		return "bool"
	case x == "string" && (op == syntax.PERCENT || op == syntax.PLUS && y == x):
		return x
	case x == "int" && y == x && op != syntax.SLASH:
		return x
	}
	return ""
}

const (
	// maxComputed is the most scalars that one site tells apart. A loop such as
	// s = s + "x" would make new ones for ever.
	maxComputed = 64
	// maxText is the longest string that it keeps.
	maxText = 1 << 16
)

// limited returns what compute does, until the site has reached its limits.
func (s Site) limited(compute func() Set) Set {
	made := s.Node("computed", List)
	if !made.Open {
		values := compute()
		made.rest = Union(made.rest, values)
		if len(made.rest) <= maxComputed && !slices.ContainsFunc(values, func(v Value) bool { return len(Template(v)) > maxText }) {
			return values
		}
		s.frame.set(&made.Open)
	}
	if slices.ContainsFunc(made.rest, func(v Value) bool { _, ok := v.(*Node); return ok }) {
		return Anything
	}
	return Scalar
}

// join gives the container that an operator makes, or nil if it makes none.
func (s Site) join(op syntax.Token, left, right Value) Set {
	for _, operand := range []Value{left, right} {
		n, ok := operand.(*Node)
		if !ok {
			continue
		}
		shape := n.Shape
		if shape == Tuple {
			shape = List
		}
		result := s.Node("operator", shape)
		if op == syntax.STAR {
			s.frame.merge(result, Set{n})
		} else {
			s.frame.copyInto(result, Set{left})
			s.frame.merge(result, Set{right})
		}
		return Set{result}
	}
	if left == (Unknown{}) && (op == syntax.STAR || right == left && op != syntax.MINUS) {
		return Anything
	}
	return nil
}

// Template returns what is known of a string's text.
func Template(v Value) string {
	if known, _ := (Set{v}).Strings(); len(known) == 1 {
		return known[0]
	}
	text, _ := v.(Text)
	return text.Template
}

// foldOperator computes comparisons and strings. Arithmetic would never settle.
func (s Site) foldOperator(op syntax.Token, left, right Value) Set {
	x, ok := left.(Const)
	y, known := constant(right)
	if !ok || !known {
		return nil
	}
	if slices.Contains(comparisons, op) {
		if holds, err := starlark.Compare(op, x.Value, y); err == nil {
			return Set{Const{starlark.Bool(holds)}}
		}
		return Scalar
	}
	if x.Type() != "string" && x.Type() != "path" || op == syntax.STAR {
		return nil
	}
	if result, err := starlark.Binary(op, x.Value, y); err == nil {
		return s.frame.Lift(result)
	}
	return nil
}

// constant returns the one value that v stands for: a Const, or a tuple of them.
func constant(v Value) (starlark.Value, bool) {
	if c, ok := v.(Const); ok {
		return c.Value, true
	}
	n, ok := v.(*Node)
	if !ok || n.Shape != Tuple || len(n.rest) > 0 {
		return nil, false
	}
	items := make(starlark.Tuple, len(n.fields))
	for i := range items {
		item := itemAt(Set{n}, i)
		if len(item) != 1 {
			return nil, false
		}
		c, ok := item[0].(Const)
		if !ok {
			return nil, false
		}
		items[i] = c.Value
	}
	return items, true
}
