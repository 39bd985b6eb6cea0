package gpubudget_test

import (
	"fmt"
	"os"
	"testing"

	"kite/internal/karta"
	"kite/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestGPUBudget(t *testing.T) {
	env := testenv.New(t)
	workloads, err := os.ReadFile("workloads.yaml")
	if err != nil {
		t.Fatal(err)
	}
	env.Apply(string(workloads))
	// A kind that kite has never heard of, with a suspend switch of its own.
	crd := env.InstallCRD("Sweep")
	env.Apply(karta.CRD())
	env.Apply(fmt.Sprintf(sweep, env.Namespace, crd.Group))

	const verdict = `metadata.annotations.example\.com/gpu-verdict`
	budget := func(gpus string) {
		env.Patch("namespace", env.Namespace, "{metadata: {labels: {example.com/gpu-budget: "+gpus+"}}}")
	}
	budget(`"8"`)
	kite := env.RunFile("gpu-budget.star", "--var", fmt.Sprintf(`kinds=["jobs", "deployments", %q]`, crd.Name))
	env.WaitFor("job", "tune", "spec.suspend", true)
	env.WaitFor(crd.Name, "search", "spec.mode", "Paused")
	env.WaitFor("job", "pretrain", "status.ready", 2)

	env.Delete("job", "pretrain")
	env.WaitFor("job", "tune", "spec.suspend", false)
	budget(`"9"`)
	env.WaitFor(crd.Name, "search", "spec.mode", "Active")

	// The Deployment cannot be suspended, so it is reported and the others make way.
	env.Patch("deployment", "inference", "{spec: {replicas: 10}}")
	env.WaitFor("deployment", "inference", verdict, "exceeded")
	env.WaitFor("job", "tune", "spec.suspend", true)
	env.WaitFor(crd.Name, "search", verdict, "held")
	testenv.Eventually(t, func() error {
		message := env.Kubectl("get", "events", "--field-selector=reason=OverGPUBudget", "-o", "jsonpath={.items[*].message}")
		return testenv.Equal("the warning", message, "Workloads that cannot be suspended request 10 GPUs of 9")
	})

	// What its owner suspends stays suspended.
	env.Patch(crd.Name, "search", `{metadata: {annotations: {example.com/gpu-verdict: null}}}`)
	env.Patch("deployment", "inference", "{spec: {replicas: 6}}")
	env.WaitFor("deployment", "inference", verdict, "")
	budget("null")
	env.WaitFor("job", "tune", "spec.suspend", false)
	kite.Stop()
	if mode := env.Get(crd.Name, "search").Str("spec.mode"); mode != "Paused" {
		t.Errorf("the sweep that its owner paused is %s", mode)
	}
}

const sweep = `
apiVersion: run.ai/v1alpha1
kind: Karta
metadata: {name: %[1]s}
spec:
  structureDefinition:
    rootComponent:
      name: sweep
      kind: {group: %[2]s, version: v1, kind: Sweep}
      specDefinition: {podSpecPath: .spec.trial}
      scaleDefinition: {replicasPath: .spec.trials}
      suspendDefinition:
        suspendActions: [{path: .spec.mode, value: '"Paused"'}]
        resumeActions: [{path: .spec.mode, value: '"Active"'}]
      statusDefinition:
        phaseDefinition: {path: .status.phase}
        statusMappings: {completed: [{byPhase: Done}]}
---
apiVersion: %[2]s/v1
kind: Sweep
metadata: {name: search}
spec:
  mode: Active
  trials: 3
  trial: {containers: [{name: trial, resources: {limits: {nvidia.com/gpu: 1}}}]}`
