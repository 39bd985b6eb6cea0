package cli

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"kite/internal/karta"
	"kite/internal/kube/rawjson"
	"kite/internal/testing/testenv"
)

// Definitions apply to a whole cluster, so this test has its own.
func TestKartaOnCluster(t *testing.T) {
	t.Parallel()
	env := testenv.NewPrivate(t, testenv.APIServerOnly).Env
	runs := kartaRuns{Env: env, t: t}
	expect := runs.expect

	expect(0, "get", "No workloads found")
	workloads, err := os.ReadFile("../examples/gpu-budget/sample.yaml")
	if err != nil {
		t.Fatal(err)
	}
	job := env.Apply(string(workloads))
	const pod = "apiVersion: v1\nkind: Pod\nspec: {containers: [{name: a, image: a}]}\nmetadata: "
	env.Apply(pod + "{name: lone, labels: {a: b}}")
	env.Apply(pod + "{name: part, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: tune, controller: true, uid: " + job.Str("metadata.uid") + "}]}")
	if table := expect(0, "get -A", env.Namespace+" +Deployment +inference .* 2 +0 +0 +2 ", "Job +pretrain +\\w+ +2 +0 +0 +4 ", "Pod +lone"); strings.Contains(table, " part ") {
		t.Errorf("a Job's pod has a row of its own:\n%s", table)
	}
	expect(0, "get po,deploy -o json", `"name": "part"`, `"name": "inference"`)
	expect(0, "get -l a=b", "^KIND.*\nPod +lone.*\nTOTAL.*\n$")
	expect(1, "get services", "no Karta definition for v1/Service")
	expect(0, "describe job tune", "part: Pending")
	expect(0, "describe /v1/Pod/lone", "lone: Pending")
	expect(1, "describe job/absent", `"absent" not found`)

	// This CRD predates the suspend switch, so the server drops that field.
	env.Apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: rayclusters.ray.io}, spec: {
		group: ray.io, scope: Namespaced, names: {kind: RayCluster, plural: rayclusters}, versions: [{name: v1, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object}}}}}]}}`)
	env.Apply("{apiVersion: ray.io/v1, kind: RayCluster, metadata: {name: old}, spec: {}}")
	expect(1, "suspend raycluster/old", "did not keep it")

	catalog := map[string]string{}
	for _, definition := range karta.Catalog() {
		catalog[definition.Kind.Kind] = definition.JSON
	}
	env.Apply(karta.CRD())
	env.Apply(rawjson.Set(catalog["Pod"], "metadata.name", `"our-pod"`))
	expect(0, "install", "kartas.run.ai kept", "batch-job-v1 created", `skipped: "our-pod" describes the same kind`)
	env.Patch("karta", "batch-job-v1", `{spec: {structureDefinition: {rootComponent: {scaleDefinition: {maxReplicasPath: "del(.a)"}}}}}`)
	expect(0, "install", "batch-job-v1 kept")
	const fault = `definition "batch-job-v1": .*maxReplicasPath`
	expect(0, "definitions", "batch-job-v1 .* cluster .* invalid", fault)
	expect(1, "get", "Deployment +inference", fault)
	expect(0, "install --force", "kartas.run.ai replaced", "batch-job-v1 replaced", `skipped: "our-pod"`)
	expect(0, "get", "Job +tune")

	runs.allowed("jobs", "jobs").expect(0, "get jobs", "Job +tune", "using only the built-in definitions")
}

func TestKartaManualTranscript(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/karta.md")
	if err != nil {
		t.Fatal(err)
	}
	manifest := regexp.MustCompile("(?s)```yaml file=serving.yaml\n(.*?)```").FindSubmatch(page)[1]
	transcript := regexp.MustCompile("(?s)```console\n\\$ kite (.*?)\n(.*?)```").FindStringSubmatch(string(page))
	kite := testenv.Start(t, testenv.Command{Args: strings.Fields(transcript[1]), Files: map[string]string{"serving.yaml": string(manifest)}})
	kite.WaitExit(0)
	if kite.Stdout() != transcript[2] {
		t.Errorf("the page should show:\n%s", kite.Stdout())
	}
}
