package schema

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/kube"
)

// A document converts OpenAPI v3 schemas: a CRD's, or those that a server publishes for one group version.
type document struct {
	definitions map[string]gjson.Result
	converted   map[string]*Type
	// anyObject has the fields that every object has.
	anyObject *Type
}

func newDocument(definitions map[string]gjson.Result, anyObject *Type) *document {
	return &document{definitions: definitions, converted: map[string]*Type{}, anyObject: anyObject}
}

// kind returns the type of a resource's objects, or nil.
func (d *document) kind(res *kube.Resource) *Type {
	for name, definition := range d.definitions {
		if !strings.HasSuffix(name, "."+res.Kind) {
			continue
		}
		for _, kind := range definition.Get("x-kubernetes-group-version-kind").Array() {
			if kind.Get("group").Str == res.Group && kind.Get("version").Str == res.Version {
				return d.root(definition, res.Kind)
			}
		}
	}
	return nil
}

// root converts the schema of a whole object.
func (d *document) root(schema gjson.Result, kind string) *Type {
	t := new(Type)
	d.fill(t, schema, kind)
	d.addHeader(t, kind)
	return t
}

// addHeader adds apiVersion, kind and metadata, which the server keeps whatever a schema says of them.
func (d *document) addHeader(t *Type, name string) {
	t.Open = t.Open || t.Form != Object
	t.Form, t.Name = Object, name
	own := slices.DeleteFunc(t.Fields, func(f *Field) bool { return d.anyObject.Field(f.Name) != nil })
	t.Fields = slices.Concat(d.anyObject.Fields, own)
}

func (d *document) convert(schema gjson.Result, name string) *Type {
	// A reference with a description or a default beside it is wrapped in allOf.
	for _, at := range []string{"$ref", "allOf.0.$ref"} {
		if reference := schema.Get(at); reference.Exists() {
			return d.named(path.Base(reference.Str))
		}
	}
	t := new(Type)
	d.fill(t, schema, name)
	return t
}

func (d *document) named(definition string) *Type {
	if t := d.converted[definition]; t != nil {
		return t
	}
	t := new(Type)
	d.converted[definition] = t
	switch name := definition[strings.LastIndex(definition, ".")+1:]; name {
	case "Quantity":
		t.Form = Quantity
	case "IntOrString":
		t.Form = IntOrString
	default:
		d.fill(t, d.definitions[definition], name)
	}
	return t
}

var scalarForms = map[string]Form{"string": String, "integer": Integer, "number": Number, "boolean": Boolean}

func (d *document) fill(t *Type, schema gjson.Result, name string) {
	keywords := schema.Map()
	t.doc.text = keywords["description"].Str
	others := keywords["additionalProperties"]
	switch declared := keywords["type"].Str; {
	case keywords["x-kubernetes-int-or-string"].Bool():
		// controller-gen marks a quantity by nothing but its pattern.
		if t.Form = IntOrString; strings.Contains(keywords["pattern"].Str, "KMGTPE") {
			t.Form = Quantity
		}
	case declared == "array":
		t.Form, t.Elem = List, d.convert(keywords["items"], name+"[]")
	case others.IsObject():
		t.Form, t.Elem = Map, d.convert(others, name+"[]")
	case keywords["properties"].Exists():
		t.Form, t.Name = Object, name
		t.Open = others.Bool() || keywords["x-kubernetes-preserve-unknown-fields"].Bool()
		d.addFields(t, keywords["properties"], keywords["required"].Array())
	default:
		t.Form = scalarForms[declared]
		for _, choice := range keywords["enum"].Array() {
			if t.Form == String && choice.Type == gjson.String {
				t.Choices = append(t.Choices, choice.Str)
			}
		}
	}
	if keywords["x-kubernetes-embedded-resource"].Bool() {
		d.addHeader(t, name)
	}
}

func (d *document) addFields(t *Type, properties gjson.Result, required []gjson.Result) {
	isRequired := map[string]bool{}
	for _, name := range required {
		isRequired[name.Str] = true
	}
	properties.ForEach(func(key, schema gjson.Result) bool {
		isSet := schema.Get("default").Exists() || isRequired[key.Str]
		t.Fields = append(t.Fields, &Field{
			Name: key.Str, Type: d.convert(schema, t.Name+"."+key.Str),
			Optional: !isSet || schema.Get("nullable").Bool(), doc: description{text: schema.Get("description").Str},
			MergeKey: schema.Get("x-kubernetes-patch-merge-key").Str,
		})
		return true
	})
}

// copyPresence takes over what the Go types know and OpenAPI does not: which fields a stored object always has,
// and the choices of some strings.
func copyPresence(to, from *Type, done map[*Type]bool) {
	if to == from || done[to] || to.Form != from.Form {
		return
	}
	done[to] = true
	if to.Choices == nil {
		to.Choices = from.Choices
	}
	if to.Elem != nil {
		copyPresence(to.Elem, from.Elem, done)
	}
	for _, field := range to.Fields {
		if known := from.Field(field.Name); known != nil && known != field {
			field.Optional = known.Optional
			copyPresence(field.Type, known.Type, done)
		}
	}
}
