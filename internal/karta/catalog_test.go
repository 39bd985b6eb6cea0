package karta

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"kite/internal/base/input"
	"kite/internal/base/jsontree"
	"kite/internal/karta/jq"
)

// fixtures returns the entries of testdata/catalog, whose format core.yaml describes.
func fixtures() (all jsontree.List) {
	for _, path := range must(filepath.Glob("testdata/catalog/*.yaml")) {
		all = append(all, tree(must(input.ReadFile(path))).(jsontree.List)...)
	}
	return all
}

func listAt(fixture any, key string) jsontree.List {
	list, _ := jsontree.Get(fixture, key).(jsontree.List)
	return list
}

// workloadOf reads a fixture's object with its references, and with scaling to zero.
func workloadOf(fixture any) *Workload {
	var references Objects
	for _, object := range listAt(fixture, "with") {
		references = append(references, jsontree.Encode(object))
	}
	w := builtIn(jsontree.Encode(jsontree.Get(fixture, "object")))
	w.SetOptions(Options{Resolver: references, ScaleToZero: true})
	return w
}

func TestCatalog(t *testing.T) {
	covered := map[string]bool{}
	for _, fixture := range fixtures() {
		definition := workloadOf(fixture).definition
		covered[definition.Name] = true
		t.Run(definition.Name, func(t *testing.T) {
			checkTotals(t, fixture)
			checkLabels(t, fixture)
			checkSuspension(t, fixture)
			checkScaling(t, fixture)
			checkLocations(t, fixture)
			checkSteps(t, fixture)
		})
	}
	for _, definition := range Catalog() {
		if !covered[definition.Name] || !strings.HasPrefix(definition.Resource, strings.ToLower(definition.Kind.Kind)) {
			t.Errorf("%s lacks a fixture or its plural", definition.Name)
		}
	}
}

// The catalog is loaded unchecked. Other tools read it without the annotations.
func TestCatalogIsValidWithAndWithoutAnnotations(t *testing.T) {
	for _, definition := range Catalog() {
		_, err := ParseFile(definition.Name, definition.Source)
		check(t, err)
		_, err = Parse(edited(definition.JSON, "null", "metadata", "annotations"))
		check(t, err)
	}
}

func checkTotals(t *testing.T, fixture any) {
	w := workloadOf(fixture)
	expect(t, podCounts(t, w), jsontree.Text(fixture, "pods"))
	requests := must(w.Totals(t.Context())).TotalRequests.Strings()
	expect(t, requests["cpu"], jsontree.Text(fixture, "cpu"))
	if memory := jsontree.Text(fixture, "memory"); memory != "" {
		expect(t, requests["memory"], memory)
	}
	expect(t, must(w.Devices(t.Context())).GPUs, fmt.Sprint(cmp.Or(jsontree.Get(fixture, "gpus"), 0)))
	expectGap(t, w, jsontree.Text(fixture, "gap"))
}

func checkLabels(t *testing.T, fixture any) {
	w := workloadOf(fixture)
	if jsontree.Get(fixture, "takesNoLabels") == true {
		return
	}
	labelAll(t, w)
	expect(t, podCounts(t, w), jsontree.Text(fixture, "pods"))
	for _, instance := range must(w.Templates(t.Context())) {
		expect(t, jsontree.Text(instance.template.value, "metadata", "labels", "team"), "ml")
	}
}

func checkSuspension(t *testing.T, fixture any) {
	w := workloadOf(fixture)
	if refusal := jsontree.Text(fixture, "refusal"); refusal != "" {
		expectError(t, w.Suspend(t.Context()), refusal)
		return
	}
	check(t, w.Suspend(t.Context()))
	expect(t, must(w.Suspended(t.Context())), "true")
	expect(t, podCounts(t, w), jsontree.Text(fixture, "pods"))
	check(t, w.Resume(t.Context()))
	expect(t, must(w.Suspended(t.Context())), "false")
	expect(t, podCounts(t, builtIn(w.Object())), podCounts(t, builtIn(workloadOf(fixture).Object())))
}

func checkScaling(t *testing.T, fixture any) {
	for _, step := range listAt(fixture, "scale") {
		w := workloadOf(fixture)
		component, id, _ := strings.Cut(jsontree.Text(step, 0), "/")
		n, _ := jq.Integer(jsontree.Get(step, 1))
		if err := w.SetReplicas(t.Context(), component, id, int32(n)); err != nil {
			expectError(t, err, jsontree.Text(step, 2))
		} else {
			expect(t, changedFields(w), jsontree.Text(step, 2))
		}
	}
}

func checkLocations(t *testing.T, fixture any) {
	for _, step := range listAt(fixture, "locate") {
		pod := `{"metadata":{"labels":` + jsontree.Encode(jsontree.Get(step, 1)) + `}}`
		location, err := workloadOf(fixture).Locate(t.Context(), pod)
		check(t, err)
		expect(t, strings.TrimSuffix(location.Instance.Component.Name+"/"+location.Instance.ID, "/"), jsontree.Text(step, 0))
	}
}

func checkSteps(t *testing.T, fixture any) {
	object := jsontree.Encode(jsontree.Get(fixture, "object"))
	for _, step := range listAt(fixture, "steps") {
		object = string(must(jsonpatch.MergePatch([]byte(object), []byte(jsontree.Encode(jsontree.Get(step, 1))))))
		if got := must(builtIn(object).Status(t.Context())); string(got.Canonical) != jsontree.Text(step, 0) {
			t.Errorf("after %s: got %v", jsontree.Encode(step), got.Matched)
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
	r := &reading{compiler: jq.Compile}
	top := r.section(nil, spec)
	top.known = []string{"experimental"}
	d := &Definition{}
	d.readStructure(top.child("structureDefinition"))
	d.readGangs(top.child("optimizationInstructions").child("gangScheduling"))
	for _, s := range r.sections {
		expect(t, jsontree.Keys(s.fields), fmt.Sprint(slices.Compact(slices.Sorted(slices.Values(s.known)))))
	}
}
