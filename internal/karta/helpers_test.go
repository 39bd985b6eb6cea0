package karta

import (
	"fmt"
	"strings"
	"testing"

	"kite/internal/base/input"
	"kite/internal/base/jsontree"
)

// must unwraps a result that only a broken test or engine fails to give.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func toJSON(yaml string) string { return must(input.JSON(must(input.Nodes("test", yaml))[0])) }

func tree(yaml string) any { return must(jsontree.Decode(toJSON(yaml))) }

// builtIn reads an object, written in YAML, through the catalog.
func builtIn(yaml string) *Workload {
	object := toJSON(yaml)
	return must(NewWorkload(must(new(Registry).Lookup(must(KindOf(object)))), object))
}

// definitionJSON makes a definition of the kind Thing from more fields of its
// root, its children, and more fields of its spec.
func definitionJSON(root, children, spec string) string {
	if !strings.Contains(root, "statusDefinition") {
		root = "statusDefinition: {statusMappings: {}}, " + root
	}
	return toJSON(fmt.Sprintf(`{metadata: {name: things}, spec: {structureDefinition: {childComponents: [%s],
		rootComponent: {name: root, kind: {group: test.io, version: v1, kind: Thing}, %s}}, %s}}`, children, root, spec))
}

func thingOf(definition, fields string) *Workload {
	return must(NewWorkload(must(Parse(definition)), toJSON(`{apiVersion: test.io/v1, kind: Thing, metadata: {name: t, uid: u1}, `+fields+`}`)))
}

func thing(root, fields string) *Workload { return thingOf(definitionJSON(root, "", ""), fields) }

// edited returns json with the YAML value at path.
func edited(json, value string, path ...any) string {
	return jsontree.Encode(must(jsontree.Set(must(jsontree.Decode(json)), path, jsontree.Get(tree("v: "+value), "v"))))
}

func editOf(instance *Instance, value string, path ...any) Edit {
	return Edit{instance.Component.Name, instance.ID, instance.Template(), edited(instance.Template(), value, path...)}
}

func expect(t testing.TB, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %s", got, want)
	}
}

func expectError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %s", err, want)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// changedFields lists the unsaved edits as path=value.
func changedFields(w *Workload) string {
	var fields []string
	for _, change := range jsontree.Diff(w.saved, w.object) {
		fields = append(fields, change.Path.String()+"="+jsontree.Encode(change.New))
	}
	return strings.Join(fields, " ")
}

// podCounts lists each instance that has a pod as instance=pods.
func podCounts(t testing.TB, w *Workload) string {
	var counts []string
	for _, instance := range must(w.podInstances(t.Context())) {
		counts = append(counts, fmt.Sprint(instance, "=", instance.Pods()))
	}
	return strings.Join(counts, " ")
}

func labelAll(t testing.TB, w *Workload) {
	var edits []Edit
	for _, instance := range must(w.Templates(t.Context())) {
		after := must(jsontree.Set(instance.template.value, jsontree.Path{"metadata", "labels", "team"}, "ml"))
		edits = append(edits, Edit{instance.Component.Name, instance.ID, instance.Template(), jsontree.Encode(after)})
	}
	check(t, w.Apply(t.Context(), edits...))
}
