package control_test

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"
)

func TestConditionIsWrittenOnce(t *testing.T) {
	w := newWorld(t)
	w.Apply(deployment("c", 0))
	w.WaitFor("deployment", "c", `status.conditions.#(type=="Progressing").reason`, "NewReplicaSetAvailable")
	w.Apply("{apiVersion: v1, kind: Service, metadata: {name: c}, spec: {clusterIP: None}}")
	w.Apply("{apiVersion: batch/v1, kind: Job, metadata: {name: c}, spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}}}")
	w.WaitFor("job", "c", "status.conditions.#", 1)
	for kind, name := range map[string]string{"deployment": "c", "service": "c", "job": "c", "namespace": w.Namespace, "crd": w.crd.Name} {
		kite := w.once(0, fmt.Sprintf(`[k8s.condition.set(k8s.get(%q, %q), "example.com/Checked") for _ in range(3)]`, kind, name))
		expectRequests(t, kite.Requests().Writes(), 1)
		expect(t, kind, w.Get(kind, name).Str(`status.conditions.#(type=="example.com/Checked").status`), "True")
	}
}

func TestConditionWithNoReasonGetsAValidOne(t *testing.T) {
	w := newWorld(t)
	// A PodDisruptionBudget's conditions are validated as the standard ones.
	w.Apply("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: c}, spec: {minAvailable: 1}}")
	w.WaitFor("pdb", "c", "status.observedGeneration", 1)
	kite := w.once(0, `
types = ["example.com/dns-ready", "Backed.up", "2fa", "as_it_is"]
print(json.encode([k8s.condition.get(k8s.condition.set(k8s.get("pdb", "c"), type), type).reason for type in types]))`)
	expect(t, "the reasons", gjson.Get(kite.Stdout(), "@ugly").Raw, `["DnsReady","BackedUp","Condition2fa","as_it_is"]`)
}
