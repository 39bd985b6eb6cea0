package operators

import (
	"strings"
	"testing"

	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"

	"kite/internal/testing/testenv"
)

func TestKubeRay(t *testing.T) {
	cluster, processes := testenv.NewPrivate(t), new(rayProcesses)
	kubeRay(processes).start(t, cluster)
	const submitter = "batch.kubernetes.io/job-name"

	t.Run("a cluster", func(t *testing.T) {
		w := apply(t, cluster, "raycluster", "kite/simulate: running", "kite/simulate: pending")
		w.expect("Initializing", 7, "totals", "live")
		w.Patch(w.kind, w.name, `[{op: remove, path: /spec/workerGroupSpecs/0/template/metadata/annotations},
			{op: remove, path: /spec/workerGroupSpecs/1/template/metadata/annotations}]`)
		w.simulate("running")
		w.runs(7)
		w.suspendsAndResumes(7)
		w.do("scale", "--component=worker", "--instance=small", "--replicas=3")
		w.runs(8)
	})
	t.Run("a cluster with the autoscaler's sidecar", func(t *testing.T) {
		w := apply(t, cluster, "raycluster", "enableInTreeAutoscaling: false", "enableInTreeAutoscaling: true")
		w.runs(7)
		if out := w.karta(0, "get").Stdout(); !strings.Contains(out, "gap: RayCluster") {
			t.Errorf("autoscaled replicas are not flagged:\n%s", out)
		}
	})
	t.Run("a job that succeeds", func(t *testing.T) {
		w := apply(t, cluster, "rayjob")
		w.runs(4)
		w.suspendsAndResumes(4)
		processes.ended.Store(w.Namespace, rayv1.JobStatusSucceeded)
		w.simulate("succeeded", submitter)
		w.endsAs("Completed")
	})
	t.Run("a job that fails", func(t *testing.T) {
		w := apply(t, cluster, "rayjob")
		w.runs(4)
		processes.ended.Store(w.Namespace, rayv1.JobStatusFailed)
		w.simulate("succeeded", submitter)
		w.endsAs("Failed")
	})
	t.Run("a job that keeps its cluster", func(t *testing.T) {
		w := apply(t, cluster, "rayjob", "shutdownAfterJobFinishes: true", "shutdownAfterJobFinishes: false")
		w.runs(4)
		w.karta(1, "suspend", "rayjob/"+w.name).WaitOutput("shutdownAfterJobFinishes")
		w.runs(4)
		processes.ended.Store(w.Namespace, rayv1.JobStatusSucceeded)
		w.simulate("succeeded", submitter)
		w.expect("Completed", 3, "live")
	})
	t.Run("a job with the default submitter", func(t *testing.T) {
		w := apply(t, cluster, "rayjob")
		w.do("suspend")
		w.expect("Suspended", 0, "live")
		// The simulator ends a Job's Pod at once, unless its annotations say otherwise. A quota holds the Pod back.
		w.Apply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: three}, spec: {hard: {pods: "3"}}}`)
		w.WaitFor("resourcequota", "three", "status.hard.pods", "3")
		w.Patch(w.kind, w.name, `{spec: {submitterPodTemplate: null}}`)
		w.do("resume")
		w.WaitExists("job", w.name)
		w.Patch("job", w.name, `{spec: {suspend: true}}`)
		w.WaitFor("job", w.name, `status.conditions.#(type=="Suspended").status`, "True")
		w.Patch("job", w.name, `{status: {startTime: null}}`, "status")
		w.Patch("job", w.name, `{spec: {template: {metadata: {annotations: {kite/simulate: running}}}}}`)
		w.Delete("resourcequota", "three")
		w.Patch("job", w.name, `{spec: {suspend: false}}`)
		w.runs(4)
	})
	t.Run("a service", func(t *testing.T) {
		w := apply(t, cluster, "rayservice")
		w.expect("Initializing", 3, "totals", "live")
		// KubeRay waits for an endpoint, and a simulated Pod has no address. Nothing connects to this one.
		w.Apply(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4,
			metadata: {name: serve, labels: {kubernetes.io/service-name: chat-serve-svc}},
			endpoints: [{addresses: [192.0.2.1], conditions: {ready: true}, targetRef: {uid: head}}]}`)
		w.runs(3)
		w.suspendsAndResumes(3)
	})
}
