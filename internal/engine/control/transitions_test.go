package control_test

import (
	"strings"
	"testing"
)

func TestReplicasStayWhenAnAutoscalerTakesOver(t *testing.T) {
	w := newWorld(t)
	kite := w.run(`
def reconcile(obj):
    containers = [{"name": "main", "image": "example"}]
    if not obj.spec.autoscaled:
        return [k8s.child(k8s.obj.deployment(name = "web", replicas = 5, containers = containers), ready = True)]
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    return [
        k8s.child(k8s.obj.deployment(name = "web", containers = containers), ignore = ["spec.replicas"], ready = True),
        {"kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"}, "spec": {"scaleTargetRef": target, "maxReplicas": 9}},
    ]

k8s.control(KIND, reconcile = reconcile)`)
	w.put("a", "autoscaled: false")
	w.settled("a", "Reconciled")
	w.put("a", "autoscaled: true")
	w.settled("a", "Reconciled")
	kite.Stop()
	// The new digest raises the generation once, and a dip and return would raise it again.
	expect(t, "replicas and generation", w.Get("deployment", "web").Str("[spec.replicas,metadata.generation]"), "[5,2]")
	expect(t, "the autoscaler exists", w.Exists("hpa", "web"), true)
}

func TestReplacedParentWithNoChildLeftStillPrunes(t *testing.T) {
	w := newWorld(t)
	w.put("a", children("{kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}"))
	w.once(0, echo)
	w.replace(t, "a", children())
	w.run(echo)
	w.settled("a", "Reconciled")
	expect(t, "the Service exists", w.Exists("service", "web"), false)
}

func TestChildAfterARefusedOneIsStillHeldByWhen(t *testing.T) {
	w := newWorld(t)
	w.Apply(configMap("c2", ""))
	w.run(`k8s.control(KIND, reconcile = lambda obj: [k8s.child(k8s.obj.config_map(name = "c%d" % i), when = i != 5) for i in range(1, 10)])`)
	w.put("a", "")
	expectInOrder(t, w.settled("a", "ChildConflict").Str(readyMessage), "/c2 already exists")
	expect(t, "the children", w.Kubectl("get", "cm", "-l", "kite/controller", "-o", "jsonpath={.items[*].metadata.name}"), "c1 c3 c4 c6 c7 c8 c9")
}

func TestKindFromTheConstructorKeepsItsObservedGeneration(t *testing.T) {
	w := newWorld(t)
	w.run(`
group = KIND.removeprefix("widgets.")
k8s.apply(k8s.obj.crd(group, "v1", "Thing", "things", status = {"note": "string"}))
k8s.control("things." + group, reconcile = lambda obj: {"status": {"note": "one"}})`)
	w.crd.Name, w.crd.Kind = "things."+w.crd.Group, "Thing"
	t.Cleanup(func() { w.Delete("crd", w.crd.Name) })
	w.put("a", "")
	expect(t, "observedGeneration", w.settled("a", "Reconciled").Int("status.observedGeneration"), 1)
}

func TestChangedSelectorKeepsFinalizersWithoutFinalizeOnRelease(t *testing.T) {
	w := newWorld(t)
	script := strings.Replace(selecting, "finalize_on_release = True, ", "", 1)
	w.put("a", "", "labels: {tier: prod}")
	w.once(0, script, "--var=labels=tier=prod")
	typo := w.once(0, script, "--var=labels=teir=prod")
	expectInOrder(t, typo.Stderr(), "release_from=")
	expect(t, "finalizers", w.Get(w.crd.Name, "a").Int("metadata.finalizers.#"), 1)
}
