package object

import (
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A Record is a value with fixed, named fields: a struct, a Result and the
// like. Unlike a [Dict], it reports a misspelt field.
type Record struct {
	typeName string
	fields   Dict
	falsy    bool
}

// NewRecord returns a record of the given script type, with fields in name order.
func NewRecord(typeName string, fields starlark.StringDict) *Record {
	r := &Record{typeName: typeName}
	for _, name := range fields.Keys() {
		r.fields.put(entry{key: name, value: fields[name]})
	}
	return r
}

// WithTruth sets the truth value of a new record, which is otherwise true.
func (r *Record) WithTruth(truth bool) *Record {
	r.falsy = !truth
	return r
}

func (r *Record) Type() string              { return r.typeName }
func (r *Record) String() string            { return format(r) }
func (r *Record) Freeze()                   { r.fields.Freeze() }
func (r *Record) Truth() starlark.Bool      { return starlark.Bool(!r.falsy) }
func (r *Record) Hash() (uint32, error)     { return 0, fmt.Errorf("unhashable type: %s", r.typeName) }
func (r *Record) JSONValue() starlark.Value { return &r.fields }

func (r *Record) Attr(name string) (starlark.Value, error) { return r.fields.Lookup(name), nil }

func (r *Record) AttrNames() []string {
	names := make([]string, len(r.fields.entries))
	for i, e := range r.fields.entries {
		names[i] = e.key
	}
	return names
}

func (r *Record) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	if op != syntax.EQL && op != syntax.NEQ {
		return false, fmt.Errorf("%s %s %s is not defined", r.typeName, op, other.Type())
	}
	equal, err := Equal(r, other)
	return equal == (op == syntax.EQL), err
}

// Binary implements a + b, which merges two structs; b wins.
func (r *Record) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	right, ok := other.(*Record)
	if op != syntax.PLUS || side != starlark.Left || !ok || r.typeName != "struct" || right.typeName != "struct" {
		return nil, nil
	}
	merged := starlark.StringDict{}
	for _, record := range []*Record{r, right} {
		for _, e := range record.fields.entries {
			merged[e.key] = e.value
		}
	}
	return NewRecord(r.typeName, merged), nil
}
