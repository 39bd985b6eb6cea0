package karta

import (
	"fmt"
	"slices"

	"github.com/itchyny/gojq"

	"kite/internal/base/jsontree"
	"kite/internal/base/spell"
	"kite/internal/karta/jq"
)

// compiler is jq.Compile or jq.Trusted.
type compiler func(source string) (*jq.Expression, []error)

// reading collects the faults found while a definition is read.
type reading struct {
	name     string
	compiler compiler
	faults   []FieldError
	sections []*section
	// workloadExpressions are those that run on the workload, and not on a pod.
	workloadExpressions []*expression

	inAnnotation bool   // the expressions now being read may call functions
	functions    string // from kite/functions
}

// section is one mapping of a definition. Its methods read a field, report a
// wrong type and return a zero value for it, so that reading always goes on.
// The fields that nothing asked for are the unknown ones.
type section struct {
	*reading
	path   jsontree.Path
	fields jsontree.Map // nil if the section is absent
	known  []string
}

func (r *reading) section(path jsontree.Path, fields jsontree.Map) *section {
	s := &section{reading: r, path: path, fields: fields}
	r.sections = append(r.sections, s)
	return s
}

func (r *reading) fault(path jsontree.Path, format string, args ...any) {
	r.faults = append(r.faults, FieldError{path, fmt.Sprintf(format, args...)})
}

func (r *reading) reportUnknownFields() {
	for _, s := range r.sections {
		for _, key := range jsontree.Keys(s.fields) {
			if !slices.Contains(s.known, key) {
				r.fault(s.path.Join(key), "unknown field%s", spell.Hint(key, s.known))
			}
		}
	}
}

func (s *section) present() bool { return s.fields != nil }

// has reports whether the field is set to more than null or "".
func (s *section) has(key string) bool { return s.fields[key] != nil && s.fields[key] != "" }

func (s *section) faultAt(key, format string, args ...any) {
	s.fault(s.path.Join(key), format, args...)
}

// require reports the missing or empty fields of a section that is present.
func (s *section) require(keys ...string) *section {
	for _, key := range keys {
		list, isList := s.fields[key].(jsontree.List)
		if s.present() && (!s.has(key) || isList && len(list) == 0) {
			s.faultAt(key, "is required")
		}
	}
	return s
}

func typed[T any](r *reading, path jsontree.Path, value jsontree.Value, want string) T {
	result, ok := value.(T)
	if !ok && value != nil {
		r.fault(path, "must be %s, not %s", want, gojq.Preview(value))
	}
	return result
}

func field[T any](s *section, key, want string) T {
	s.known = append(s.known, key)
	return typed[T](s.reading, s.path.Join(key), s.fields[key], want)
}

const wantText = "a string (in quotes)"

func (s *section) text(key string) string { return field[string](s, key, wantText) }

func (s *section) flag(key string) bool { return field[bool](s, key, "true or false") }

func (s *section) child(key string) *section {
	return s.section(s.path.Join(key), field[jsontree.Map](s, key, "a mapping"))
}

func (s *section) children(key string) (children []*section) {
	for i, entry := range field[jsontree.List](s, key, "a list") {
		path := s.path.Join(key, i)
		if entry == nil {
			s.fault(path, "is empty")
		} else if fields := typed[jsontree.Map](s.reading, path, entry, "a mapping"); fields != nil {
			children = append(children, s.section(path, fields))
		}
	}
	return children
}

func (s *section) expression(key string) *expression {
	return s.compile(s.path.Join(key), s.text(key))
}

func (s *section) expressions(key string) (expressions []*expression) {
	for i, entry := range field[jsontree.List](s, key, "a list") {
		path := s.path.Join(key, i)
		if compiled := s.compile(path, typed[string](s.reading, path, entry, wantText)); compiled != nil {
			expressions = append(expressions, compiled)
		}
	}
	return expressions
}

func (r *reading) compile(path jsontree.Path, source string) *expression {
	if source == "" {
		return nil
	}
	program := source
	if r.inAnnotation {
		program = withFunctions(overlayFunction, withFunctions(r.functions, source))
	}
	compiled, errs := r.compiler(program)
	for _, err := range errs {
		r.fault(path, "%v", err)
	}
	if compiled == nil {
		return nil
	}
	compiled.Source = source
	e := &expression{compiled, r.name, path}
	if !slices.Contains(path, "podSelector") && !slices.Contains(path, "gangScheduling") {
		r.workloadExpressions = append(r.workloadExpressions, e)
	}
	return e
}
