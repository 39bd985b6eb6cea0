package karta

import (
	"errors"
	"fmt"
	"maps"

	"kite/internal/base/jsontree"
)

// ErrNoSchema is wrapped by CheckPaths when no CRD is that of the definition's kind.
var ErrNoSchema = errors.New("no CRD was found")

// CheckPaths compares the fields that the definition reads in a workload with the
// schema in the kind's CRD, which is one of crds. The API server drops any other
// field, so an expression would silently give its default. Each such field is a
// fault of the *InvalidError.
func (d *Definition) CheckPaths(crds []string) error {
	schema, err := d.schemaIn(crds)
	if err != nil {
		return err
	}
	r := &reading{}
	if schema == nil {
		r.fault(rootKindPath.Join("version"), "the CRD of %s has no version %q", d.Kind.Kind, d.Kind.Version)
		return d.invalid(r.faults)
	}
	if properties, ok := schema["properties"].(jsontree.Map); ok {
		properties = maps.Clone(properties)
		for _, always := range []string{"apiVersion", "kind", "metadata", extrasKey} {
			properties[always] = jsontree.Map{}
		}
		schema["properties"] = properties
	}
	for _, e := range d.workloadExpressions {
		for _, field := range e.UnknownFields(schema) {
			r.fault(e.field, "the CRD has no field %s", field)
		}
	}
	return d.invalid(r.faults)
}

// schemaIn returns nil if the kind's CRD lacks its version.
func (d *Definition) schemaIn(crds []string) (jsontree.Map, error) {
	for _, json := range crds {
		crd, err := jsontree.DecodeMap(json)
		if err != nil {
			return nil, fmt.Errorf("CRD: %w", err)
		}
		if jsontree.Text(crd, "spec", "group") == d.Kind.Group && jsontree.Text(crd, "spec", "names", "kind") == d.Kind.Kind {
			version := entryNamed(jsontree.Get(crd, "spec", "versions"), d.Kind.Version)
			schema, _ := jsontree.Get(version, "schema", "openAPIV3Schema").(jsontree.Map)
			if version != nil && schema == nil {
				return nil, fmt.Errorf("%w with a schema for %s", ErrNoSchema, FormatKind(d.Kind))
			}
			return schema, nil
		}
	}
	return nil, fmt.Errorf("%w for %s", ErrNoSchema, FormatKind(d.Kind))
}
