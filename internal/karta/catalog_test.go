package karta

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"kite/internal/base/input"
	"kite/internal/base/jsontree"
)

func fixtures() jsontree.List {
	return tree(must(input.ReadFile("testdata/workloads.yaml"))).(jsontree.List)
}

func TestCatalog(t *testing.T) {
	covered := map[string]bool{}
	for _, fixture := range fixtures() {
		object := jsontree.Encode(jsontree.Get(fixture, "object"))
		w := builtIn(object)
		covered[w.definition.Name] = true
		t.Run(w.definition.Kind.Kind, func(t *testing.T) {
			expect(t, podCounts(t, w), jsontree.Text(fixture, "pods"))
			expect(t, must(w.Totals(t.Context())).TotalRequests.Strings()["cpu"], jsontree.Text(fixture, "cpu"))

			labelAll(t, w)
			expect(t, podCounts(t, w), jsontree.Text(fixture, "pods"))
			expect(t, strings.Count(w.Patch(), `"team":"ml"`), fmt.Sprint(len(must(w.Templates(t.Context())))))

			if w.definition.Suspendable() {
				check(t, w.Suspend(t.Context()))
				expect(t, must(w.Suspended(t.Context())), "true")
				check(t, w.Resume(t.Context()))
				expect(t, must(w.Suspended(t.Context())), "false")
			}

			steps, _ := jsontree.Get(fixture, "steps").(jsontree.List)
			for _, step := range steps {
				object = string(must(jsonpatch.MergePatch([]byte(object), []byte(jsontree.Encode(jsontree.Get(step, 1))))))
				if got := must(builtIn(object).Status(t.Context())); string(got.Canonical) != jsontree.Text(step, 0) {
					t.Errorf("after %s: got %v", jsontree.Encode(step), got.Matched)
				}
			}
		})
	}
	expect(t, len(Catalog()), "13")
	for _, definition := range Catalog() {
		if !covered[definition.Name] || !strings.HasPrefix(definition.Resource, strings.ToLower(definition.Kind.Kind)) {
			t.Errorf("%s lacks a fixture or its plural", definition.Name)
		}
	}
}

// filled returns a value that sets every field of an OpenAPI schema.
func filled(schema any) any {
	switch jsontree.Text(schema, "type") {
	case "object":
		object := jsontree.Map{}
		properties, _ := jsontree.Get(schema, "properties").(jsontree.Map)
		for key, property := range properties {
			object[key] = filled(property)
		}
		return object
	case "array":
		return jsontree.List{filled(jsontree.Get(schema, "items"))}
	case "boolean":
		return true
	}
	return "1"
}

// The API server drops the fields that the CRD lacks, so it must list exactly those that are read.
func TestCRDHasTheFieldsThatAreRead(t *testing.T) {
	schema := jsontree.Get(tree(CRD()), "spec", "versions", 0, "schema", "openAPIV3Schema", "properties", "spec")
	spec := filled(schema).(jsontree.Map)
	r := &reading{}
	top := r.section(nil, spec)
	top.known = []string{"experimental"}
	d := &Definition{}
	d.readStructure(top.child("structureDefinition"))
	d.readGangs(top.child("optimizationInstructions").child("gangScheduling"))
	for _, s := range r.sections {
		expect(t, jsontree.Keys(s.fields), fmt.Sprint(slices.Compact(slices.Sorted(slices.Values(s.known)))))
	}
}
