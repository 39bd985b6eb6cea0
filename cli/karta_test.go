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
	token := ""
	expect := func(code int, line string, patterns ...string) string {
		t.Helper()
		kite := env.Start(testenv.Command{Args: strings.Fields("karta " + line + " -n " + env.Namespace), Token: token})
		kite.WaitExit(code)
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(kite.Output()) {
				t.Errorf("kite karta %s: no match for `%s` in:\n%s", line, pattern, kite.Output())
			}
		}
		return kite.Stdout()
	}

	expect(0, "get", "No workloads found")
	workloads, err := os.ReadFile("../examples/gpu-budget/sample.yaml")
	if err != nil {
		t.Fatal(err)
	}
	job := env.Apply(string(workloads))
	const pod = "apiVersion: v1\nkind: Pod\nspec: {containers: [{name: a, image: a}]}\nmetadata: "
	env.Apply(pod + "{name: lone, labels: {a: b}}")
	env.Apply(pod + "{name: part, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: tune, controller: true, uid: " + job.Str("metadata.uid") + "}]}")
	if table := expect(0, "get -A", env.Namespace+" +Deployment +inference .* 2 +0 +0 +2\n", "Job +pretrain .* 4\n", "Pod +lone"); strings.Contains(table, " part ") {
		t.Errorf("a Job's pod has a row of its own:\n%s", table)
	}
	expect(0, "get po,deploy -o json", `"name": "part"`, `"name": "inference"`)
	expect(0, "get -l a=b", "^KIND.*\nPod +lone.*\n$")
	expect(1, "get services", "no Karta definition for v1/Service")
	expect(0, "describe job tune", "part: Pending")
	expect(0, "describe /v1/Pod/lone", "lone: Pending")
	expect(1, "describe job/absent", `"absent" not found`)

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

	env.Kubectl("create", "role", "jobs", "--verb=list", "--resource=jobs")
	env.Kubectl("create", "rolebinding", "jobs", "--role=jobs", "--serviceaccount="+env.Namespace+":default")
	token = env.Token("default")
	testenv.Eventually(t, func() error {
		_, _, err := env.TryKubectl("", "auth", "can-i", "list", "jobs", "--as=system:serviceaccount:"+env.Namespace+":default")
		return err
	})
	expect(0, "get jobs", "Job +tune", "using only the built-in definitions")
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
