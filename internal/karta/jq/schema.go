package jq

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"kite/internal/base/jsontree"
	"kite/internal/base/spell"
)

// UnknownFields names the fields that the expression reads and that an OpenAPI
// schema of its input lacks, each with a spelling hint. It follows the expression
// without running it, and says nothing of values that the expression builds.
func (e *Expression) UnknownFields(schema jsontree.Map) []string {
	query, err := gojq.Parse(e.program)
	if err != nil {
		return nil // it parsed when it was compiled
	}
	t := &tracer{}
	t.query(query, nil, origins{{schema: schema}})
	return t.unknown
}

// An origin is a place in the input that a value may come from. Without a schema it may hold anything.
type origin struct {
	path   string
	schema jsontree.Map
}

// descend keeps no path where anything may be, since nothing is reported there.
func (o origin) descend(step string, schema jsontree.Map) origin {
	if schema == nil {
		return origin{}
	}
	return origin{o.path + step, schema}
}

// origins are all that one value may have. A constant has none.
type origins []origin

var anywhere = origins{{}}

// maxOrigins and maxTracedSteps end the tracing of an expression that branches without bound.
const (
	maxOrigins     = 1000
	maxTracedSteps = 100_000
)

// A symbol is a variable or a function. A function's body runs in the scope of its definition.
type symbol struct {
	value origins
	body  *gojq.Query
	args  []string
	scope scope
}

// scope has variables by $name, and functions by name/arity.
type scope map[string]symbol

func (s scope) with(name string, meaning symbol) scope {
	extended := scope{}
	maps.Copy(extended, s)
	extended[name] = meaning
	return extended
}

// bind gives a plain variable its value. Those of a destructuring pattern stay out of the scope, and so unchecked.
func (s scope) bind(patterns []*gojq.Pattern, value origins) scope {
	if len(patterns) == 1 && patterns[0].Name != "" {
		return s.with(patterns[0].Name, symbol{value: value})
	}
	functions := maps.Clone(s)
	maps.DeleteFunc(functions, func(name string, _ symbol) bool { return strings.HasPrefix(name, "$") })
	return functions
}

type tracer struct {
	unknown []string
	steps   int
}

func (t *tracer) query(q *gojq.Query, s scope, in origins) origins {
	if t.steps++; q == nil || t.steps > maxTracedSteps || len(in) > maxOrigins {
		return anywhere
	}
	for _, f := range q.FuncDefs {
		// The function is not in its own scope, so tracing does not recurse.
		s = s.with(signature(f.Name, len(f.Args)), symbol{body: f.Body, args: f.Args, scope: s})
	}
	if q.Term != nil {
		return t.term(q.Term, s, in)
	}
	left := t.query(q.Left, s, in)
	switch {
	case len(q.Patterns) > 0:
		return t.query(q.Right, s.bind(q.Patterns, left), in)
	case q.Op == gojq.OpPipe:
		return t.query(q.Right, s, left)
	case q.Op == gojq.OpComma || q.Op == gojq.OpAlt:
		return either(left, t.query(q.Right, s, in))
	}
	t.query(q.Right, s, in)
	return anywhere
}

func either(a, b origins) origins {
	if len(a)+len(b) > maxOrigins {
		return anywhere
	}
	return slices.Concat(a, b)
}

func signature(name string, arity int) string { return fmt.Sprintf("%s/%d", name, arity) }

func (t *tracer) term(term *gojq.Term, s scope, in origins) origins {
	out := t.primary(term, s, in)
	for _, suffix := range term.SuffixList {
		if t.steps++; t.steps > maxTracedSteps {
			return anywhere
		}
		if suffix.Iter {
			out = out.entries()
		} else if suffix.Index != nil {
			out = t.index(suffix.Index, s, in, out)
		}
	}
	return out
}

// primary traces a term without its suffixes.
func (t *tracer) primary(term *gojq.Term, s scope, in origins) origins {
	switch term.Type {
	case gojq.TermTypeIdentity:
		return in
	case gojq.TermTypeIndex:
		return t.index(term.Index, s, in, in)
	case gojq.TermTypeQuery:
		return t.query(term.Query, s, in)
	case gojq.TermTypeFunc:
		return t.call(term.Func, s, in)
	case gojq.TermTypeIf:
		return t.branches(term.If, s, in)
	case gojq.TermTypeTry:
		return either(t.query(term.Try.Body, s, in), anywhere)
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return nil
	case gojq.TermTypeUnary:
		t.term(term.Unary.Term, s, in)
	case gojq.TermTypeString:
		for _, part := range term.Str.Queries {
			t.query(part, s, in)
		}
	case gojq.TermTypeArray:
		if term.Array.Query == nil {
			return nil
		}
		t.query(term.Array.Query, s, in)
	case gojq.TermTypeObject:
		if len(term.Object.KeyVals) == 0 {
			return nil
		}
		for _, entry := range term.Object.KeyVals {
			t.query(entry.KeyQuery, s, in)
			t.query(entry.Val, s, in)
		}
	case gojq.TermTypeReduce:
		bound := s.bind(term.Reduce.Patterns, t.query(term.Reduce.Query, s, in))
		t.query(term.Reduce.Start, s, in)
		t.query(term.Reduce.Update, bound, anywhere)
	}
	return anywhere
}

func (t *tracer) branches(choice *gojq.If, s scope, in origins) (out origins) {
	for _, branch := range append([]*gojq.IfElif{{Cond: choice.Cond, Then: choice.Then}}, choice.Elif...) {
		t.query(branch.Cond, s, in)
		out = either(out, t.query(branch.Then, s, in))
	}
	if choice.Else == nil {
		return either(out, in)
	}
	return either(out, t.query(choice.Else, s, in))
}

// index traces of[index], where the index itself is computed from in.
func (t *tracer) index(index *gojq.Index, s scope, in, of origins) origins {
	if key, fixed := fixedKey(index); fixed {
		return t.field(of, key)
	}
	t.query(index.Start, s, in)
	t.query(index.End, s, in)
	if index.IsSlice {
		return of
	}
	return of.entries()
}

// field reports a name that none of the origins can have.
func (t *tracer) field(of origins, name string) (out origins) {
	var declared []string
	for _, o := range of {
		properties, _ := o.schema["properties"].(jsontree.Map)
		schema, found := properties[name].(jsontree.Map)
		if !found {
			schema, found = o.undeclared()
		}
		if found {
			out = append(out, o.descend("."+name, schema))
		}
		declared = append(declared, jsontree.Keys(properties)...)
	}
	if len(out) > 0 || len(of) == 0 {
		return out
	}
	if fault := of[0].path + "." + name + spell.Hint(name, declared); !slices.Contains(t.unknown, fault) {
		t.unknown = append(t.unknown, fault)
	}
	return anywhere
}

// undeclared returns the schema of the fields that the properties do not name, and whether there may be any.
func (o origin) undeclared() (jsontree.Map, bool) {
	if others, ok := o.schema["additionalProperties"].(jsontree.Map); ok {
		return others, true
	}
	if o.schema["additionalProperties"] == true || o.schema["x-kubernetes-preserve-unknown-fields"] == true {
		return nil, true
	}
	return nil, o.schema["properties"] == nil && (o.schema["type"] == nil || o.schema["type"] == "object")
}

// entries returns the origins of the items of a list, or the values of a map.
func (all origins) entries() (out origins) {
	for _, o := range all {
		schema, isList := o.schema["items"].(jsontree.Map)
		if !isList && o.schema["properties"] == nil {
			schema, _ = o.undeclared()
		}
		out = append(out, o.descend("[]", schema))
	}
	return out
}

func (t *tracer) call(f *gojq.Func, s scope, in origins) origins {
	if variable, bound := s[f.Name]; bound {
		return variable.value
	}
	function, defined := s[signature(f.Name, len(f.Args))]
	if !defined {
		return t.builtin(f, s, in)
	}
	inner := function.scope
	for i, name := range function.args {
		if strings.HasPrefix(name, "$") {
			inner = inner.with(name, symbol{value: t.query(f.Args[i], s, in)})
		} else {
			inner = inner.with(signature(name, 0), symbol{body: f.Args[i], scope: s})
		}
	}
	return t.query(function.body, inner, in)
}

// builtin knows what the common functions run their arguments on. The arguments of others go unchecked.
func (t *tracer) builtin(f *gojq.Func, s scope, in origins) origins {
	switch signature(f.Name, len(f.Args)) {
	case "empty/0":
		return nil
	case "values/0", "objects/0", "arrays/0":
		return in
	case "first/0", "last/0":
		return in.entries()
	case "select/1":
		t.query(f.Args[0], s, in)
		return in
	case "first/1", "last/1", "limit/2":
		return t.query(f.Args[len(f.Args)-1], s, in)
	case "min_by/1", "max_by/1":
		t.query(f.Args[0], s, in.entries())
		return in.entries()
	case "map/1", "map_values/1", "any/1", "all/1", "sort_by/1", "group_by/1", "unique_by/1":
		t.query(f.Args[0], s, in.entries())
	case "any/2", "all/2":
		t.query(f.Args[1], s, t.query(f.Args[0], s, in))
	case "IN/1", "IN/2", "isempty/1", "add/1", "pow/2", "contains/1", "startswith/1", "endswith/1":
		for _, arg := range f.Args {
			t.query(arg, s, in)
		}
	}
	return anywhere
}
