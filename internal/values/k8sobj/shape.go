package k8sobj

import (
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// A form is the sort of JSON that a Go type stands for.
type form uint8

const (
	formAny form = iota
	formString
	formBase64
	formTime
	formBool
	formInt
	formNumber
	formIntOrString
	formQuantity
	formList
	formMap
	formStruct
)

var formNames = [...]string{
	formAny: "any", formString: "string", formBase64: "string", formTime: "string", formBool: "bool",
	formInt: "int", formNumber: "number", formIntOrString: "int | string", formQuantity: "quantity",
	formList: "list", formMap: "dict", formStruct: "dict",
}

func formOf(t reflect.Type) form {
	switch t.Kind() {
	case reflect.String:
		return formString
	case reflect.Bool:
		return formBool
	case reflect.Int32, reflect.Int64:
		return formInt
	case reflect.Float64:
		return formNumber
	case reflect.Map:
		return formMap
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return formBase64
		}
		return formList
	}
	switch t {
	case reflect.TypeFor[resource.Quantity]():
		return formQuantity
	case reflect.TypeFor[intstr.IntOrString]():
		return formIntOrString
	case reflect.TypeFor[metav1.Time](), reflect.TypeFor[metav1.MicroTime]():
		return formTime
	case reflect.TypeFor[apiruntime.RawExtension](), reflect.TypeFor[metav1.FieldsV1]():
		return formAny
	}
	return formStruct
}

// A shape says what one field takes. What lies inside it is derived on first use.
type shape struct {
	name    string // the JSON key
	keyword string // the key in snake_case
	typ     reflect.Type
	form    form

	once  sync.Once
	inner []*shape
}

func newShape(t reflect.Type) *shape {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return &shape{typ: t, form: formOf(t)}
}

func shapeFor[T any]() *shape { return newShape(reflect.TypeFor[T]()) }

// elem returns the shape of the items of a list or the values of a map.
func (s *shape) elem() *shape {
	s.once.Do(func() { s.inner = []*shape{newShape(s.typ.Elem())} })
	return s.inner[0]
}

// fields returns the fields of a struct, in their order.
func (s *shape) fields() []*shape {
	s.once.Do(func() { s.inner = fieldsOf(s.typ) })
	return s.inner
}

// field returns the field of a struct with the given JSON key, or nil.
func (s *shape) field(name string) *shape {
	for _, f := range s.fields() {
		if f.name == name {
			return f
		}
	}
	return nil
}

// at follows a path that is known to exist.
func (s *shape) at(path []string) *shape {
	for _, step := range path {
		switch s.form {
		case formList, formMap:
			elem := newShape(s.typ.Elem())
			s, elem.name = elem, step
		default:
			s = s.field(step)
		}
	}
	return s
}

var structFields sync.Map // reflect.Type to []*shape

func fieldsOf(t reflect.Type) []*shape {
	if known, ok := structFields.Load(t); ok {
		return known.([]*shape)
	}
	fields := make([]*shape, 0, t.NumField())
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" {
			fields = append(fields, fieldsOf(f.Type)...)
			continue
		}
		s := newShape(f.Type)
		s.name, s.keyword = name, snakeCase(name)
		fields = append(fields, s)
	}
	structFields.Store(t, fields)
	return fields
}

// snakeCase keeps an initialism whole, with its plural: externalIPs is external_ips.
func snakeCase(name string) string {
	upper := func(i int) bool { return 'A' <= name[i] && name[i] <= 'Z' }
	snake := make([]byte, 0, 64)
	for i := range len(name) {
		if !upper(i) {
			snake = append(snake, name[i])
			continue
		}
		if i > 0 && (!upper(i-1) || i+1 < len(name) && !upper(i+1) && name[i+1:] != "s") {
			snake = append(snake, '_')
		}
		snake = append(snake, name[i]-'A'+'a')
	}
	if len(snake) == len(name) {
		return name
	}
	return string(snake)
}

// anything is the shape of free-form JSON.
var anything = shapeFor[apiruntime.RawExtension]()
