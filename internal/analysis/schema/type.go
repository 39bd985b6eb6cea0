// Package schema says which fields each kind of object has. A [Catalog] finds a kind
// in CRDs, in a cluster's OpenAPI documents, or among the Go types of Kubernetes.
package schema

import "slices"

// A Form is the sort of a [Type].
type Form int

// The forms. An Object has named fields; a Map has any keys.
const (
	Any Form = iota
	Object
	Map
	List
	String
	Integer
	Number
	Boolean
	IntOrString
	Quantity
)

var formNames = [...]string{"any", "object", "map", "list", "string", "integer", "number", "boolean", "integer or string", "quantity"}

func (f Form) String() string { return formNames[f] }

// A Type describes JSON values. It never changes, and may contain itself.
type Type struct {
	Form Form
	// Name is that of an Object, such as "DeploymentSpec" or, in a CRD, "Site.spec".
	Name string
	// Fields are those of an Object. Open says that it may hold others too.
	Fields []*Field
	Open   bool
	// Elem is the type of a List's items or a Map's values.
	Elem *Type
	// Choices are all the values that a String can have, or nil.
	Choices []string

	doc description
}

// Unknown is the type of a free-form value.
var Unknown = &Type{}

// A Field is a member of an Object.
type Field struct {
	Name string
	Type *Type
	// Optional says that an object from the server may lack the field.
	Optional bool
	// MergeKey is the field by which a strategic merge patch matches the items of a list, or "".
	MergeKey string

	doc description
}

// String returns the type as people read it: "list of Container".
func (t *Type) String() string {
	switch {
	case t.Form == List, t.Form == Map:
		return t.Form.String() + " of " + t.Elem.String()
	case t.Name != "":
		return t.Name
	}
	return t.Form.String()
}

// Field returns the field of a name, or nil.
func (t *Type) Field(name string) *Field {
	if i := slices.IndexFunc(t.Fields, func(f *Field) bool { return f.Name == name }); i >= 0 {
		return t.Fields[i]
	}
	return nil
}

// FieldNames returns the names of the fields.
func (t *Type) FieldNames() []string {
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return names
}

// Member returns the type of what a value holds under a key, or nil if it can hold nothing there.
func (t *Type) Member(key string) *Type {
	switch field := t.Field(key); {
	case field != nil:
		return field.Type
	case t.Form == Map:
		return t.Elem
	case t.Form == Any, t.Open:
		return Unknown
	}
	return nil
}

// Description returns the schema's text on the type, or "".
func (t *Type) Description() string { return t.doc.String() }

// Description returns the schema's text on the field, or "".
func (f *Field) Description() string { return f.doc.String() }
