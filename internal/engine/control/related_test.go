package control_test

import (
	"fmt"
	"testing"
)

func TestWatchOwned(t *testing.T) {
	w := newWorld(t)
	w.run(`
def reconcile(obj):
    k8s.apply(k8s.obj.config_map(name = "c", data = {"v": "ours"}), owner = obj, force = True)

k8s.control(KIND, reconcile = reconcile, watch_owned = ["cm"])`)
	parent := w.put("a", "")
	w.WaitFor("cm", "c", "metadata.ownerReferences.0.uid", parent.Str("metadata.uid"))
	w.Patch("cm", "c", "data: {v: theirs}")
	w.WaitFor("cm", "c", "data.v", "ours")
}

func TestWatchRelatedMapsOldAndNewVersions(t *testing.T) {
	w := newWorld(t)
	remote := w.NewNamespace()
	for _, name := range []string{"a", "b", "c"} {
		w.put(name, "")
	}
	kite := w.run(fmt.Sprintf(`
k8s.control(KIND, reconcile = lambda event, obj: print(event, obj.metadata.name), watch_related = [
    ("cm", lambda cm: (cm.data or {}).get("for")),
    {"kind": "secrets", "namespace": %q, "labels": "shared", "map_func": lambda secret: [{"name": "c", "namespace": %q}, "absent/x"]},
])`, remote.Namespace, w.Namespace))
	kite.WaitCount("ADDED", 3)
	remote.Apply("{apiVersion: v1, kind: Secret, metadata: {name: unlabelled}}")
	w.Apply(configMap("link", "for: a"))
	kite.WaitOutput("MODIFIED a")
	w.Apply(configMap("link", "for: b"))
	kite.WaitCount("MODIFIED a", 2)
	kite.WaitOutput("MODIFIED b")
	expect(t, "passes for an unselected Secret", kite.Count("MODIFIED c"), 0)
	remote.Apply("{apiVersion: v1, kind: Secret, metadata: {name: labelled, labels: {shared: x}}}")
	kite.WaitOutput("MODIFIED c")
}

func TestWatchedReadRunsTheHandlerAgain(t *testing.T) {
	w := newWorld(t)
	kite := w.run(`
def reconcile(obj):
    settings = k8s.get("cm", "settings", watch = True, missing_ok = True)
    accounts = k8s.list("sa", labels = "counted", watch = True)
    return {"status": {"seen": "%s %d" % (settings and settings.data.v, len(accounts))}}

k8s.control(KIND, reconcile = reconcile)`)
	w.put("a", "")
	w.await("a", "status.seen", "None 0")
	w.Apply(configMap("settings", "v: one"))
	w.await("a", "status.seen", "one 0")
	w.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: x, labels: {counted: x}}}")
	w.await("a", "status.seen", "one 1")
	w.Delete("cm", "settings")
	w.await("a", "status.seen", "None 1")
	expectRequests(t, kite.Requests().Resource("configmaps").Verb("get"), 0)
}

func TestPlainReadStartsNoWatch(t *testing.T) {
	w := newWorld(t)
	kite := w.run(`k8s.control(KIND, reconcile = lambda obj: print(len(k8s.list("secrets")), k8s.get(KIND, "a", live = True).kind))`)
	w.put("a", "")
	kite.WaitOutput("0 Widget")
	kite.Stop()
	expectRequests(t, kite.Requests().Resource("secrets").Verb("watch"), 0)
	expectRequests(t, kite.Requests().Resource("widgets").Verb("get"), 1)
}
