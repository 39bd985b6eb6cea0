package kube

import (
	"fmt"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestHealth(t *testing.T) {
	t.Parallel()
	const (
		pod, service, claim, node = "v1/Pod", "v1/Service", "v1/PersistentVolumeClaim", "v1/Node"
		set, custom               = "apps/v1/StatefulSet", "example.com/v1/Thing"
		onDelete                  = "spec: {replicas: 3, updateStrategy: {type: OnDelete}}, "
		balancer                  = "spec: {type: LoadBalancer, clusterIP: 10.0.0.1}, "
	)
	conditions := func(entries string) string { return "status: {conditions: [" + entries + "]}" }
	// Each object is at generation 2.
	for _, c := range []struct{ kind, fields, want string }{
		{pod, "status: {phase: Failed, reason: Evicted}", "failed: Evicted"},
		{pod, "status: {phase: Succeeded}", "ready"},
		{pod, "status: {phase: Unknown}", "waiting"},
		{pod, "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}", "ready"},
		{set, onDelete + "status: {observedGeneration: 2, replicas: 3}", "waiting"},
		{set, onDelete + "status: {observedGeneration: 2, replicas: 3, readyReplicas: 3}", "ready"},
		{set, onDelete + "status: {observedGeneration: 1, replicas: 3, readyReplicas: 3}", "waiting"},
		{set, onDelete + "status: {observedGeneration: 2, replicas: 4, readyReplicas: 4}", "waiting"},
		{set, "spec: {minReadySeconds: 9}, status: {replicas: 1, readyReplicas: 1, currentReplicas: 1}", "waiting"},
		{set, "spec: {minReadySeconds: 9}, status: {replicas: 1, readyReplicas: 1, currentReplicas: 1, availableReplicas: 1}", "ready"},
		{"/Deployment", "spec: {replicas: 1}", "waiting"},
		{"v1/ReplicationController", "spec: {replicas: 1}, status: {replicas: 1}", "waiting"},
		{"batch/v1/Job", "status: {startTime: '2020-01-01T00:00:00Z'}", "waiting"},
		{"batch/v1/Job", conditions("{type: Complete, status: 'True'}"), "ready"},
		{service, balancer + "status: {loadBalancer: {ingress: [{}]}}", "waiting"},
		{service, balancer + "status: {loadBalancer: {ingress: [{hostname: lb}]}}", "ready"},
		{service, "spec: {type: ClusterIP}", "ready"},
		{claim, "status: {phase: Lost}", "failed: its volume is lost"},
		{claim, "status: {phase: Bound}", "ready"},
		{"v1/PersistentVolume", "status: {phase: Failed}", "failed: its phase is Failed"},
		{node, "status: {}", "waiting"},
		{"apiregistration.k8s.io/v1/APIService", conditions("{type: Available, status: 'False'}"), "waiting"},
		{"serving.example.com/v1/Service", conditions("{type: Ready, status: 'False'}"), "waiting"},
		{custom, "spec: {}", "ready"},
		{custom, conditions("{type: Ready, status: 'True', observedGeneration: 2}"), "ready"},
		{custom, conditions("{type: Ready, status: 'True', observedGeneration: 1}"), "waiting"},
		{custom, conditions("{type: Ready, status: 'True', observedGeneration: 7}"), "waiting"},
		{custom, conditions("{type: Ready, status: true}"), "ready"},
		{custom, conditions("{type: Ready, status: 'True'}, {type: Reconciling, status: 'True'}"), "waiting"},
		{custom, conditions("{type: Stalled, status: 'True', message: no chart}"), "failed: no chart"},
		{custom, conditions("{type: Stalled, status: 'True', observedGeneration: 1}, {type: Ready, status: 'False'}"), "waiting"},
		{custom, conditions("{type: Failed, status: 'True', reason: Deadline}"), "failed: Deadline"},
		{custom, conditions("{type: Available, status: 'True'}, {type: Degraded, status: 'True'}"), "waiting"},
		{custom, "status: {observedGeneration: 5f7b9c, conditions: [{type: Ready, status: 'True'}]}", "ready"},
		{custom, "status: {observedGeneration: '577', conditions: [{type: Available, status: 'True'}]}", "ready"},
		{custom, "status: {observedGeneration: '2', conditions: [{type: Available, status: 'False'}]}", "waiting"},
		{custom, "status: {observedGeneration: '1', conditions: [{type: Ready, status: 'True'}]}", "waiting"},
		{custom, "status: {conditions: {of: another shape}}", "ready"},
		{custom, "status: text", "ready"},
		{custom, "status: {ready: false}", "waiting"},
	} {
		names, _ := ParseKind(c.kind)
		kind := &Resource{Group: names[0].Group, Version: names[0].Version}
		text, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{apiVersion: %q, kind: %s, metadata: {generation: 2}, %s}", kind.APIVersion(), names[0].Name, c.fields))
		if err != nil {
			t.Fatal(err)
		}
		got := "waiting"
		if health := Parse(string(text)).Health(); health.Ready {
			got = "ready"
		} else if health.Failure != "" {
			got = "failed: " + health.Failure
		}
		if got != c.want {
			t.Errorf("%s {%s}: got %s, want %s", c.kind, c.fields, got, c.want)
		}
	}
}
