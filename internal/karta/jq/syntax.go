package jq

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"kite/internal/base/jsontree"
	"kite/internal/base/spell"
)

var (
	assignments = []gojq.Operator{
		gojq.OpAssign, gojq.OpModify, gojq.OpUpdateAdd, gojq.OpUpdateSub,
		gojq.OpUpdateMul, gojq.OpUpdateDiv, gojq.OpUpdateMod, gojq.OpUpdateAlt,
	}
	forbiddenFunctions = []string{
		"del", "range", "paths", "recurse", "walk", "repeat", // by the format
		"setpath", "pick", "fromstream", "transpose", "jn", "yn", // one call can cost without bound
	}
)

// visit calls fn on every node of a syntax tree, children first.
func visit(node reflect.Value, fn func(node any)) {
	switch node.Kind() {
	case reflect.Pointer:
		if !node.IsNil() {
			visit(node.Elem(), fn)
			fn(node.Interface())
		}
	case reflect.Struct:
		for i := range node.NumField() {
			visit(node.Field(i), fn)
		}
	case reflect.Slice:
		for i := range node.Len() {
			visit(node.Index(i), fn)
		}
	}
}

func forbidden(query *gojq.Query) (faults []error) {
	var names []string
	visit(reflect.ValueOf(query), func(node any) {
		switch node := node.(type) {
		case *gojq.Query:
			if slices.Contains(assignments, node.Op) {
				names = append(names, node.Op.String())
			}
		case *gojq.Term:
			if node.Type == gojq.TermTypeRecurse {
				names = append(names, "..")
			}
		case *gojq.Func:
			if slices.Contains(forbiddenFunctions, node.Name) || isInternal(node.Name) {
				names = append(names, node.Name)
			}
		case *gojq.FuncDef:
			for _, name := range append([]string{node.Name}, node.Args...) {
				if isInternal(strings.TrimPrefix(name, "$")) {
					names = append(names, name)
				}
			}
		}
	})
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		faults = append(faults, fmt.Errorf("%q is forbidden in a definition", name))
	}
	return faults
}

// functionHint suggests a name if err says that query calls an unknown function.
func functionHint(err error, query *gojq.Query) string {
	called, undefined := strings.CutPrefix(err.Error(), "function not defined: ")
	if !undefined {
		return ""
	}
	var known []string
	visit(reflect.ValueOf(query), func(node any) {
		if function, ok := node.(*gojq.FuncDef); ok {
			known = append(known, function.Name)
		}
	})
	builtins, _ := call("builtins").Run(nil).Next()
	signatures, _ := builtins.(jsontree.List)
	for _, signature := range signatures {
		if name, _, _ := strings.Cut(String(signature), "/"); !slices.Contains(forbiddenFunctions, name) {
			known = append(known, name)
		}
	}
	name, _, _ := strings.Cut(called, "/")
	if slices.Contains(known, name) {
		return " (it takes another number of arguments)"
	}
	return spell.Hint(name, known)
}

func isInternal(name string) bool { return len(name) > 1 && name[0] == '_' }

// collection returns the fixed path that query follows before it iterates.
func collection(query *gojq.Query) jsontree.Path {
	path, iterates, _ := followQuery(nil, query)
	if !iterates {
		return nil
	}
	return path
}

// followQuery extends path along query. It stops at an iteration, or at
// anything else that is no fixed step, in which case fixed is false.
func followQuery(path jsontree.Path, query *gojq.Query) (_ jsontree.Path, iterates, fixed bool) {
	switch {
	case query.Term != nil:
		return followTerm(path, query.Term)
	case query.Op == gojq.OpAlt && isConstant(query.Right):
		return followQuery(path, query.Left)
	case query.Op == gojq.OpPipe && len(query.Patterns) == 0:
		if path, iterates, fixed = followQuery(path, query.Left); !fixed {
			return path, iterates, false
		}
		return followQuery(path, query.Right)
	}
	return nil, false, false
}

func followTerm(path jsontree.Path, term *gojq.Term) (_ jsontree.Path, iterates, fixed bool) {
	suffixes := term.SuffixList
	switch term.Type {
	case gojq.TermTypeIdentity:
	case gojq.TermTypeIndex:
		suffixes = append([]*gojq.Suffix{{Index: term.Index}}, suffixes...)
	case gojq.TermTypeQuery:
		if path, iterates, fixed = followQuery(path, term.Query); !fixed {
			return path, iterates, false
		}
	case gojq.TermTypeFunc:
		return path, slices.Contains([]string{"to_entries", "keys", "map"}, term.Func.Name), false
	default:
		return nil, false, false
	}
	for _, suffix := range suffixes {
		if suffix.Iter {
			return path, true, false
		}
		if suffix.Index != nil {
			key, ok := fixedKey(suffix.Index)
			if !ok {
				return nil, false, false
			}
			path = path.Join(key)
		}
	}
	return path, false, true
}

func fixedKey(index *gojq.Index) (string, bool) {
	text := index.Str
	if start := index.Start; start != nil && !index.IsSlice && start.Term != nil && start.Term.Type == gojq.TermTypeString {
		text = start.Term.Str
	}
	if text != nil {
		return text.Str, len(text.Queries) == 0
	}
	return index.Name, index.Name != ""
}

func isConstant(query *gojq.Query) bool {
	return query.Term != nil && slices.Contains([]gojq.TermType{
		gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber,
		gojq.TermTypeString, gojq.TermTypeArray, gojq.TermTypeObject,
	}, query.Term.Type)
}

// withoutDefaults rewrites the alternatives that decide where query points, so
// that an unset field is still addressed. Conditions keep their defaults.
func withoutDefaults(query *gojq.Query) *gojq.Query {
	switch {
	case query.Op == gojq.OpAlt && isConstant(query.Right):
		return &gojq.Query{FuncDefs: query.FuncDefs, Term: group(withoutDefaults(query.Left))}
	case query.Op == gojq.OpAlt:
		return &gojq.Query{FuncDefs: query.FuncDefs, Term: call("_either", query.Left, withoutDefaults(query.Right)).Term}
	case query.Op == gojq.OpPipe:
		if len(query.Patterns) == 0 {
			query.Left = withoutDefaults(query.Left)
		}
		query.Right = withoutDefaults(query.Right)
	case query.Term != nil && query.Term.Type == gojq.TermTypeQuery:
		query.Term.Query = withoutDefaults(query.Term.Query)
	}
	return query
}

func call(name string, args ...*gojq.Query) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: name, Args: args}}}
}

func group(query *gojq.Query) *gojq.Term {
	return &gojq.Term{Type: gojq.TermTypeQuery, Query: query}
}

// pipe returns the term (left | function).
func pipe(left *gojq.Term, function string) *gojq.Term {
	return group(&gojq.Query{Left: &gojq.Query{Term: left}, Op: gojq.OpPipe, Right: call(function)})
}
