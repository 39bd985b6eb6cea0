package karta

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

const (
	pod        = `{spec: {containers: [{name: main, image: app}]}}`
	byInstance = `podSelector: {componentInstanceSelector: {idPath: .metadata.labels.id}}, `
	listed     = byInstance + `instanceIdPath: ".spec.jobs[].name", specDefinition: {podTemplateSpecPath: ".spec.jobs[].template"}, `
)

func TestUnsetEntriesDoNotShiftLaterOnes(t *testing.T) {
	jobs := fmt.Sprintf(`spec: {jobs: [{name: a, template: %s}, {name: b, size: 5, template: %[1]s}, {name: c, template: %[1]s}]}`, pod)
	for path, want := range map[string]string{
		`.spec.jobs[].size // 2`:                     "root[a]=2 root[b]=5 root[c]=2",
		`(.spec.x // 3) * (.spec.jobs[].size // 1)`:  "root[a]=3 root[b]=15 root[c]=3",
		`.spec.jobs[] | select(.size) | .size`:       "root[a]=1 root[b]=5 root[c]=1",
		`.spec.jobs | length as $n | .[] | $n`:       "root[a]=3 root[b]=3 root[c]=3",
		`.spec.jobs[] | .size // 0 | tostring + "0"`: "root[a]=0 root[b]=50 root[c]=0",
	} {
		expect(t, podCounts(t, thing(listed+`scaleDefinition: {replicasPath: '`+path+`'}`, jobs)), want)
	}
}

func TestMissingListIsZeroInstances(t *testing.T) {
	for _, root := range []string{listed + `scaleDefinition: {replicasPath: ".spec.jobs[].size // 1"}`, byInstance + `instanceIdPath: ".spec.jobs | to_entries[] | .key"`} {
		for _, spec := range []string{`spec: {}`, `spec: {jobs: []}`} {
			component := must(thing(root, spec).Component(t.Context(), "root"))
			expect(t, fmt.Sprint(len(component.Instances), component.Err), "0 <nil>")
		}
	}
}

func TestComponentErrorsStayWithTheComponent(t *testing.T) {
	for _, c := range [][3]string{
		{listed, `{jobs: [{name: a}, {name: a}]}`, `instanceIdPath: two instances have the id "a"`},
		{listed, `{jobs: [{}]}`, "expected an instance id, found null"},
		{listed, `{jobs: [{name: a, template: 3}]}`, "podTemplateSpecPath: expected a JSON object, found 3"},
		{listed + `scaleDefinition: {replicasPath: ".spec.sizes[]"}`, `{jobs: [{name: a}, {name: b}], sizes: [4]}`, "gives 1 results for 2 instances"},
		{strings.Replace(listed, ".template", ".all[]", 1), `{jobs: [{name: a, all: [{}, {}]}, {name: b}]}`, "gives several results for spec.jobs[0]"},
		{`scaleDefinition: {replicasPath: .spec.size}`, `{size: 1.5}`, "expected a whole number"},
		{`scaleDefinition: {replicasPath: .spec.size}`, `{size: -1}`, "expected a whole number"},
		{`scaleDefinition: {replicasPath: "until(false; .)"}`, `{}`, `definition "things": spec.structureDefinition.childComponents[0].scaleDefinition.replicasPath: `},
	} {
		w := thingOf(definitionJSON(`specDefinition: {podTemplateSpecPath: .template}`, `{name: bad, ownerRef: root, `+c[0]+`}`, ""), `template: `+pod+`, spec: `+c[1])
		components := must(w.Components(t.Context()))
		check(t, components[0].Err)
		expectError(t, components[1].Err, c[2])
		_, err := w.Totals(t.Context())
		expectError(t, err, `component "bad"`)
		_, err = w.Templates(t.Context())
		expect(t, err != nil, fmt.Sprint(components[1].PodBearing))
	}
}

func TestCancellationIsNotRemembered(t *testing.T) {
	w := thing(`specDefinition: {podTemplateSpecPath: .spec}`, `spec: `+pod)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := w.Templates(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expect(t, podCounts(t, w), "root=1")
}

func TestStatusMatchers(t *testing.T) {
	const root = `statusDefinition: {phaseDefinition: {path: .phase}, conditionsDefinition: {path: .conditions, typeFieldName: what}, statusMappings: {
		failed: [{byConditions: [{type: Done, status: "False", reason: Crash}]}],
		running: [{byPhase: Up}], degraded: [{byPhase: Up, byExpression: {expression: .lost, expectedResult: "3"}}],
		pending: [{byConditions: [{type: Queued}]}]}}`
	for fields, want := range map[string]string{
		`x: 1`:               "Undefined [Undefined]",
		`phase: Up, lost: 3`: "Degraded [Running Degraded]",
		`conditions: [{what: Done, status: "False", reason: Crash}, {what: Queued}]`:               "Failed [Failed Pending]",
		`conditions: [{what: Done, status: "False", reason: Crash}, {what: Done, status: "True"}]`: "Undefined [Undefined]",
	} {
		status := must(thing(root, fields).Status(t.Context()))
		expect(t, fmt.Sprint(status.Canonical, " ", status.Matched), want)
	}
	for fields, want := range map[string]string{`phase: 1`: "expected a string", `conditions: {}`: "expected a list", `conditions: [1]`: "expected a condition"} {
		_, err := thing(root, fields).Status(t.Context())
		expectError(t, err, want)
	}
}

func TestRequests(t *testing.T) {
	const root = `specDefinition: {podSpecPath: .spec}, scaleDefinition: {replicasPath: "3"}`
	totals := must(thing(root, `spec: {overhead: {cpu: 10m},
		initContainers: [{resources: {requests: {cpu: 2}}}, {restartPolicy: Always, resources: {requests: {memory: 1Gi}}}],
		containers: [{resources: {requests: {cpu: 0.5}, limits: {cpu: 4, memory: 1Gi, nvidia.com/gpu: 1}}}]}`).Totals(t.Context()))
	expect(t, totals.Requests.Strings(), "map[cpu:500m nvidia.com/gpu:1]")
	expect(t, totals.TotalRequests.Strings(), "map[cpu:6030m memory:6Gi nvidia.com/gpu:3]")

	totals = must(thing(root, `spec: {resources: {limits: {cpu: 2, memory: 1Gi}}, containers: [{resources: {requests: {cpu: 1}}}]}`).Totals(t.Context()))
	expect(t, totals.TotalRequests.Strings(), "map[cpu:3 memory:3Gi]")

	for _, amount := range []string{"lots", `"1e999999999"`} {
		_, err := thing(root, `spec: {containers: [{resources: {requests: {cpu: `+amount+`}}}]}`).Totals(t.Context())
		expectError(t, err, `component "root": spec.containers[0].resources.requests.cpu: expected a quantity`)
	}
}

func where(t *testing.T, w *Workload, labels string) string {
	location, err := w.Locate(t.Context(), toJSON(`metadata: {name: p, labels: {`+labels+`}}`))
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%s %q %v", location.Instance, location.Replica, location.Gang)
}

func TestLocateInLeaderWorkerSet(t *testing.T) {
	const labels = `leaderworkerset.sigs.k8s.io/name: s, leaderworkerset.sigs.k8s.io/group-index: "2", leaderworkerset.sigs.k8s.io/worker-index: `
	set := func(leader string) *Workload {
		return builtIn(`{apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet,
			spec: {replicas: 3, leaderWorkerTemplate: {size: 4, workerTemplate: ` + pod + `, leaderTemplate: ` + leader + `}}}`)
	}
	expect(t, where(t, set(pod), labels+`"0"`), `leader "2" &{group [s 2] 4 {  }}`)
	expect(t, where(t, set(pod), labels+`"1"`), `worker "2" &{group [s 2] 4 {  }}`)
	expect(t, where(t, set("null"), labels+`"0"`), `worker "2" &{group [s 2] 4 {  }}`)
}

func TestGangSizeForEachWayOfScalingAGroup(t *testing.T) {
	for _, scales := range [][3]string{
		{".size", ".copies", ".copies * (.size - 1)"}, {".copies // 1", ".copies", ".copies * (.size - 1)"}, {".copies", "1", ".size - 1"},
	} {
		w := thingOf(definitionJSON("", fmt.Sprintf(`
			{name: group, ownerRef: root, scaleDefinition: {replicasPath: %q}, podSelector: {replicaSelector: {keyPath: .metadata.labels.copy}}},
			{name: a, ownerRef: group, scaleDefinition: {replicasPath: %q}, specDefinition: {podTemplateSpecPath: .t}, podSelector: {componentTypeSelector: {keyPath: .metadata}}},
			{name: b, ownerRef: group, scaleDefinition: {replicasPath: %q}, specDefinition: {podTemplateSpecPath: .t}}`, scales[0], scales[1], scales[2]),
			`optimizationInstructions: {gangScheduling: {podGroups: [{name: g, members: [{componentName: group, groupByKeyPaths: [.metadata.labels.copy]}]}]}}`),
			`copies: 3, size: 4, t: `+pod)
		expect(t, where(t, w, `copy: "1"`), `a "1" &{g [1] 4 {  }}`)
	}
}

func TestSelectorsAndGangs(t *testing.T) {
	children := `
		{name: head, ownerRef: root, specDefinition: {podTemplateSpecPath: .head},
			podSelector: {componentTypeSelector: {keyPath: .metadata.labels.role // .metadata.labels.old, value: head}}},
		{name: job, ownerRef: root, instanceIdPath: ".jobs[].name", specDefinition: {podTemplateSpecPath: ".jobs[].t"},
			scaleDefinition: {replicasPath: ".jobs[].size", minReplicasPath: ".jobs[].min"},
			podSelector: {componentTypeSelector: {matchLabels: {role: job}}, componentInstanceSelector: {idPath: .metadata.labels.id}}}`
	fields := fmt.Sprintf(`head: %s, jobs: [{name: a, size: 5, min: 2, t: %[1]s}, {name: b, size: 3, t: %[1]s}]`, pod)
	w := thingOf(definitionJSON("", children, `optimizationInstructions: {gangScheduling: {podGroups: [
		{name: alone, members: [{componentName: job, filters: ['.metadata.labels.alone == "1"'], groupByKeyPaths: [.metadata.labels.id]}]},
		{name: all, members: [{componentName: root, filters: ['.metadata.labels.old == null']}]}]}}`), fields)
	for labels, want := range map[string]string{
		`old: head`:                    `head "" <nil>`,
		`role: job, id: b`:             `job[b] "" &{all [t] 6 {  }}`,
		`role: job, id: a, alone: "1"`: `job[a] "" &{alone [a] 2 {  }}`,
		`role: job, id: z`:             `pod "p": component "job" has no instance "z"`,
		`role: other`:                  `pod "p": matches no component of definition "things"`,
	} {
		expect(t, where(t, w, labels), want)
	}
	w = thingOf(definitionJSON("", children, `optimizationInstructions: {gangScheduling: {podGroup: {name: g, topology: {topologyName: dc},
		subGroups: [{componentName: job, topology: {topologyName: dc, requiredTopologyLevel: rack}}]}}}`), fields)
	expect(t, where(t, w, `role: job, id: a`), `job[a] "" &{g [t] 6 {dc  rack}}`)
}
