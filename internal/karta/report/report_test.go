package report

import (
	"io"
	"strings"
	"testing"

	"kite/internal/base/input"
	"kite/internal/karta"
)

const (
	serving = `{apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet, metadata: {name: llm, namespace: ml},
		spec: {replicas: 2, leaderWorkerTemplate: {size: 2, workerTemplate: {spec: {containers: [
			{name: w, resources: {requests: {cpu: 500m}, limits: {memory: 1Gi, nvidia.com/gpu: 2}}}]}}}},
		status: {conditions: [{type: Available, status: "True"}]}}`
	broken = `{apiVersion: batch/v1, kind: Job, metadata: {name: "a\tb", namespace: ci},
		spec: {parallelism: many, template: {spec: {containers: [{name: c}]}}}}`
	ray = `{apiVersion: ray.io/v1, kind: RayCluster, metadata: {name: r},
		spec: {workerGroupSpecs: [{groupName: small, replicas: 1, maxReplicas: 3, template: {spec: {containers: [{name: c}]}}}]}}`
)

func toJSON(t *testing.T, yaml string) string {
	t.Helper()
	objects, err := input.Objects("test", yaml)
	if err != nil {
		t.Fatal(err)
	}
	return objects[0].JSON
}

func workload(t *testing.T, yaml string) *karta.Workload {
	t.Helper()
	object := toJSON(t, yaml)
	kind, _ := karta.KindOf(object)
	definition, err := new(karta.Registry).Lookup(kind)
	if err != nil {
		t.Fatal(err)
	}
	w, err := karta.NewWorkload(definition, object)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func render(t *testing.T, write func(io.Writer, Format) error, format Format) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestDescribe(t *testing.T) {
	tree, err := Describe(t.Context(), workload(t, serving), []string{
		toJSON(t, `{metadata: {name: stray, deletionTimestamp: now}}`),
		toJSON(t, `{metadata: {name: llm-1, labels: {leaderworkerset.sigs.k8s.io/name: llm, leaderworkerset.sigs.k8s.io/group-index: "1"}},
			spec: {nodeName: n1}, status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`),
	})
	if err != nil {
		t.Fatal(err)
	}
	want := `Workload:     LeaderWorkerSet ml/llm
Definition:   leaderworkerset-x-k8s-io-leaderworkerset-v1
Status:       Running
Total:        4 pods, cpu=2 memory=4Gi nvidia.com/gpu=8

leaderworkerset
├─ group: replicas 2
│  ├─ leader: no template
│  └─ worker: 4 pods, each cpu=500m memory=1Gi nvidia.com/gpu=2, together cpu=2 memory=4Gi nvidia.com/gpu=8
│     └─ pod llm-1: Running, ready, replica 1, on n1
└─ pod stray: Terminating, error: pod "stray": matches no component of definition "leaderworkerset-x-k8s-io-leaderworkerset-v1"
`
	if got := render(t, tree.Write, Text); got != want {
		t.Errorf("got\n%s", got)
	}
	asJSON := toJSON(t, render(t, tree.Write, JSON))
	if asYAML := toJSON(t, render(t, tree.Write, YAML)); asJSON != asYAML || !strings.Contains(asJSON, `"livePods":[{"name":"llm-1"`) {
		t.Errorf("JSON %s\nYAML %s", asJSON, asYAML)
	}
}

func TestDescribeInstancesAndErrors(t *testing.T) {
	for object, want := range map[string]string{
		ray:    "├─ head: no template\n└─ worker\n   └─ small: 1 pod, min 0, max 3, each cpu=200m memory=256Mi\n",
		broken: "Total:        ?\nError:        component \"job\"",
	} {
		tree, err := Describe(t.Context(), workload(t, object), nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := render(t, tree.Write, Text); !strings.Contains(got, want) {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestTable(t *testing.T) {
	table := Table{ShowNamespace: true}
	if text, yaml := render(t, table.Write, Text), render(t, table.Write, YAML); text != "" || yaml != "items: []\n" {
		t.Errorf("empty table: %q, %q", text, yaml)
	}
	for _, object := range []string{serving, broken} {
		if err := table.Add(t.Context(), workload(t, object)); err != nil {
			t.Fatal(err)
		}
	}
	want := `NAMESPACE   KIND              NAME     STATUS      PODS   CPU   MEMORY   GPUS
ci          Job               "a\tb"   Undefined   ?      ?     ?        ?
ml          LeaderWorkerSet   llm      Running     4      2     4Gi      8
`
	if got := render(t, table.Write, Text); !strings.HasPrefix(got, want) || !strings.Contains(got, "replicasPath") {
		t.Errorf("got\n%s", got)
	}
	table.ShowNamespace = false
	if got := render(t, table.Write, Text); !strings.HasPrefix(got, "KIND ") {
		t.Errorf("got\n%s", got)
	}
}
