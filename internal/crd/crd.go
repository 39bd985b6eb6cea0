// Package crd knows the versions of a CustomResourceDefinition: which objects fit a
// version's schema (fit.go), which changes break its users (breaking.go, narrowing.go),
// where its objects are converted (webhook.go), and how a version is retired (migrate.go).
package crd

import (
	"github.com/tidwall/gjson"
)

// A Definition is the JSON of a CustomResourceDefinition.
type Definition string

func (d Definition) get(path string) gjson.Result { return gjson.Get(string(d), path) }

// Name returns plural.group.
func (d Definition) Name() string { return d.get("metadata.name").Str }

// Kind returns the kind of the definition's objects.
func (d Definition) Kind() string { return d.get("spec.names.kind").Str }

// A Version is one form of a definition's objects.
type Version struct {
	Name, APIVersion string
	Served, Storage  bool

	schema, subresources, selectable gjson.Result
}

// Versions returns all versions, in the definition's order.
func (d Definition) Versions() (all []Version) {
	group := d.get("spec.group").Str
	for _, v := range d.get("spec.versions").Array() {
		name := v.Get("name").Str
		all = append(all, Version{
			Name: name, APIVersion: group + "/" + name, Served: v.Get("served").Bool(), Storage: v.Get("storage").Bool(),
			schema: v.Get("schema.openAPIV3Schema"), subresources: v.Get("subresources"), selectable: v.Get("selectableFields.#.jsonPath"),
		})
	}
	return all
}

// Version finds a version by its name.
func (d Definition) Version(name string) (Version, bool) {
	for _, v := range d.Versions() {
		if v.Name == name {
			return v, true
		}
	}
	return Version{}, false
}

func (d Definition) storageVersion() Version {
	for _, v := range d.Versions() {
		if v.Storage {
			return v
		}
	}
	return Version{}
}

// storedVersions names those in which objects may be stored. A definition from a file has no status to tell of earlier ones.
func (d Definition) storedVersions() []string {
	if stored := texts(d.get("status.storedVersions")); len(stored) > 0 {
		return stored
	}
	return []string{d.storageVersion().Name}
}

func texts(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.String())
	}
	return all
}

const preserveUnknown = "x-kubernetes-preserve-unknown-fields"

// anything is the schema of a field that is kept without being declared.
var anything = gjson.Parse(`{"` + preserveUnknown + `":true}`)

// undeclared returns the schema of the fields that an object's properties do not name. It does not exist if they are dropped.
func undeclared(schema gjson.Result) gjson.Result {
	switch others := schema.Get("additionalProperties"); {
	case others.IsObject():
		return others
	case others.Bool(), schema.Get(preserveUnknown).Bool():
		return anything
	}
	return gjson.Result{}
}

// fieldOf returns the schema of an object's field. It does not exist if the server drops the field.
func fieldOf(schema gjson.Result, name string) gjson.Result {
	if declared := schema.Get("properties." + gjson.Escape(name)); declared.Exists() {
		return declared
	}
	return undeclared(schema)
}

// isObjectHeader reports whether a field is one that every Kubernetes object keeps, whatever its schema.
func isObjectHeader(name string) bool {
	return name == "apiVersion" || name == "kind" || name == "metadata"
}

// typesOf returns the types that a schema takes, or nil for any.
func typesOf(schema gjson.Result) []string {
	if schema.Get("x-kubernetes-int-or-string").Bool() {
		return []string{"integer", "string"}
	}
	return texts(schema.Get("type"))
}
