package karta

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestEveryFaultIsReportedWithItsField(t *testing.T) {
	_, err := Parse(definitionJSON(`ownerRef: a, scaleDefinition: {replicasPath: 1, replicaPath: .x, minReplicasPath: "nosuch", maxReplicasPath: ".a = 1"},
		specDefinition: {podTemplateSpecPath: .a, podSpecPath: .b}, instanceIdPath: .id,
		suspendDefinition: {suspendActions: [{path: .a, value: Paused}], resumeActions: []},
		statusDefinition: {statusMappings: {running: [{byPhase: Up}], sleeping: []}}`,
		`{name: a, ownerRef: b}, {name: b, ownerRef: a}, {name: a, ownerRef: z}, {podSelector: {componentTypeSelector: {value: v}}}, 3`,
		`optimizationInstructions: {gangScheduling: {podGroups: [{name: g, members: [{componentName: z, filters: ["["]}]}]}}`))
	want := []string{
		"rootComponent.ownerRef: the root component has no owner",
		"rootComponent.scaleDefinition.replicasPath: must be a string",
		"rootComponent.scaleDefinition.replicaPath: unknown field (did you mean replicasPath?)",
		"minReplicasPath: invalid jq: function not defined: nosuch/0",
		`maxReplicasPath: "=" is forbidden`,
		"podSpecPath: cannot be combined with podTemplateSpecPath",
		"rootComponent.podSelector.componentInstanceSelector: is required with instanceIdPath",
		"suspendActions[0].value: must hold JSON",
		"resumeActions: is required",
		"running[0].byPhase: can never match",
		"statusMappings.sleeping: unknown field",
		"childComponents[1].ownerRef: makes a cycle",
		`childComponents[2].name: another component is named "a"`,
		`childComponents[2].ownerRef: no component is named "z"`,
		"childComponents[3].name: is required",
		"childComponents[3].ownerRef: is required",
		"childComponents[3].podSelector.componentTypeSelector.keyPath: is required",
		"childComponents[4]: must be a mapping",
		`members[0].componentName: no component is named "z"`,
		"members[0].filters[0]: invalid jq",
	}
	for _, fault := range want {
		expectError(t, err, fault)
	}
	expect(t, strings.Count(err.Error(), `definition "things": spec.`), fmt.Sprint(len(want)))
}

func TestParseFile(t *testing.T) {
	good := definitionJSON("", "", "")
	definitions, err := ParseFile("f", good+"\n---\nkind: Pod\n---\n"+good+"\n---\nspec: {structureDefinition: {rootComponent: {name: r}}}")
	expect(t, len(definitions), "1")
	for _, want := range []string{`f:3: definition "": kind: must be Karta, not "Pod"`, `f:5: definition "things": `, "also describes test.io/v1/Thing", "rootComponent.statusDefinition: is required"} {
		expectError(t, err, want)
	}
	_, err = ParseFile("f", "# empty")
	expectError(t, err, "f: holds no definition")
	_, err = NewWorkload(definitions[0], `{"apiVersion":"test.io/v2","kind":"Thing"}`)
	expectError(t, err, "describes test.io/v1/Thing, not test.io/v2/Thing")
}

func TestRegistry(t *testing.T) {
	job := schema.GroupVersionKind{Group: "batch", Version: "v1", Kind: "Job"}
	things := definitionJSON("", "", "")
	kindPath := []any{"spec", "structureDefinition", "rootComponent", "kind"}
	mine := edited(edited(things, "{group: batch, version: v1, kind: Job}", kindPath...), "mine", "metadata", "name")
	var r Registry
	for _, step := range []struct {
		objects        []string
		changed, found string
	}{
		{nil, "", "batch-job-v1"},
		{[]string{mine}, "Job", "mine"},
		{[]string{edited(mine, "{ok: true}", "status"), things}, "Thing", "mine"},
		{[]string{mine, edited(mine, "twin", "metadata", "name"), things}, "Job", `definition "twin" also describes batch/v1/Job`},
		{[]string{edited(mine, "1", "spec", "typo"), things}, "Job", `definition "mine": spec.typo: unknown field`},
		{[]string{edited(mine, "null", kindPath...), things}, "Job", "rootComponent.kind: is required"},
		{[]string{edited(mine, "true", "spec", "experimental"), things}, "Job", "batch-job-v1"},
		{nil, "Thing", "batch-job-v1"},
	} {
		changed := ""
		for _, kind := range r.SetCluster(step.objects) {
			changed += kind.Kind
		}
		expect(t, changed, step.changed)
		if definition, err := r.Lookup(job); err != nil {
			expectError(t, err, step.found)
		} else {
			expect(t, definition.Name, step.found)
		}
	}
	_, err := r.Lookup(job.GroupKind().WithVersion("v2"))
	expect(t, errors.Is(err, ErrNoDefinition), "true")

	optedIn := Registry{Experimental: true}
	optedIn.SetCluster([]string{edited(mine, "true", "spec", "experimental"), things})
	expect(t, must(optedIn.Lookup(job)).Name, "mine")
	expect(t, len(optedIn.Entries())-len(Catalog()), "1")
}
