package report

import (
	"io"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"kite/internal/base/input"
	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/kube"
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
Devices:      8 GPUs (nvidia.com/gpu=8)
Suspend:      by scaling to zero

leaderworkerset
├─ group: 2 groups of 2 pods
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
		broken: "Total:        ?\nSuspend:      by its switch\nError:        component \"job\"",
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

func table(t *testing.T, objects ...string) *Table {
	t.Helper()
	inventory := new(live.Inventory)
	for _, object := range objects {
		inventory.Workloads = append(inventory.Workloads, &live.Found{Workload: workload(t, object)})
	}
	table, err := NewTable(t.Context(), inventory, false)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestTable(t *testing.T) {
	if text, yaml := render(t, table(t).Write, Text), render(t, table(t).Write, YAML); text != "" || !strings.HasPrefix(yaml, "items: []\n") {
		t.Errorf("empty table: %q, %q", text, yaml)
	}
	two := table(t, serving, broken)
	if got := render(t, two.Write, Text); !strings.HasPrefix(got, "KIND ") {
		t.Errorf("got\n%s", got)
	}
	two.ShowNamespace = true
	want := `NAMESPACE   KIND              NAME     STATUS      PODS   CPU   MEMORY   GPUS   LIVE-PODS   LIVE-CPU   LIVE-MEMORY   LIVE-GPUS   SINCE   GAPS
ci          Job               "a\tb"   Undefined   ?      ?     ?        ?      0           0          0             0           -       1
ml          LeaderWorkerSet   llm      Running     4      2     4Gi      8      0           0          0             0           -       0
-           TOTAL             -        -           4      2     4Gi      8      0           0          0             0           -       1
`
	if got := render(t, two.Write, Text); !strings.HasPrefix(got, want) || !strings.Contains(got, "replicasPath") {
		t.Errorf("got\n%s", got)
	}
	if got := render(t, two.Write, CSV); !strings.Contains(got, ",Undefined,,,,,,0,") || !strings.Contains(got, ",llm,,,Running,4,2,4294967296,8,nvidia.com/gpu=8,") {
		t.Errorf("got\n%s", got)
	}
}

func TestTableNamesAcceleratorsThatAreNoGPUs(t *testing.T) {
	tpus := strings.Replace(serving, "nvidia.com/gpu", "google.com/tpu", 1)
	lines := strings.Split(render(t, table(t, tpus).Write, Text), "\n")
	want := "LeaderWorkerSet llm Running 4 2 4Gi 0 0 0 0 0 - 0 google.com/tpu=8 -"
	if got := strings.Join(strings.Fields(lines[1]), " "); got != want || !strings.HasSuffix(lines[0], " LIVE-ACCELERATORS") {
		t.Errorf("got\n%s", strings.Join(lines, "\n"))
	}
}

func TestSumCountsASharedClaimOnce(t *testing.T) {
	claim := toJSON(t, `{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: c},
		spec: {devices: {requests: [{name: g, exactly: {deviceClassName: gpu.nvidia.com, count: 8}}]}}}`)
	inventory := &live.Inventory{Options: karta.Options{Resolver: karta.Objects{claim}}}
	for _, name := range []string{"a", "b"} {
		pod := `{apiVersion: v1, kind: Pod, metadata: {name: ` + name + `}, spec: {containers: [{name: c}], resourceClaims: [{name: g, resourceClaimName: c}]}}`
		found := &live.Found{Workload: workload(t, pod), Pods: []*kube.Object{kube.Parse(toJSON(t, pod))}}
		found.SetOptions(inventory.Options)
		inventory.Workloads = append(inventory.Workloads, found)
	}
	table, err := NewTable(t.Context(), inventory, false)
	if err != nil {
		t.Fatal(err)
	}
	if got := [...]int64{table.Items[1].Totals.GPUs, table.Items[1].Live.GPUs, table.Sum.Totals.GPUs, table.Sum.Live.GPUs}; got != [...]int64{8, 8, 8, 8} {
		t.Errorf("the GPUs of a row and of the sum are %v, want 8 each", got)
	}
}

func TestCSVCells(t *testing.T) {
	for _, text := range []string{"=1+1", "+1", "-1", "@a", "\t=1", "'a", "007", "1e5", "2026-01-02", "true", "sept-2", "1-mar"} {
		if got := textCell(text); got != "'"+text {
			t.Errorf("%q becomes %q", text, got)
		}
	}
	for _, text := range []string{"", "web", "7b-chat", "market-1", "apps/v1"} {
		if got := textCell(text); got != text {
			t.Errorf("%q becomes %q", text, got)
		}
	}
	for amount, want := range map[string]string{"0": "0", "250m": "0.25", "10": "10", "10000m": "10", "1G": "1000000000", "1Ki": "1024"} {
		if got := decimal(resource.MustParse(amount)); got != want {
			t.Errorf("%s becomes %s, want %s", amount, got, want)
		}
	}
}
