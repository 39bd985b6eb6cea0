package control_test

import (
	"testing"
)

const finalizing = `
def reconcile(obj):
    print("reconcile", obj.metadata.name, obj.metadata.finalizers)
    return [k8s.obj.config_map(name = obj.metadata.name)]

def finalize(obj):
    print("finalize", obj.metadata.name)
    while k8s.get("cm", "hold", missing_ok = True):
        time.sleep("10ms")
    if k8s.get("cm", "fail", missing_ok = True):
        fail("cannot clean up")
    if k8s.get("cm", "again", missing_ok = True):
        return "10ms"

k8s.control(KIND, reconcile = reconcile, finalize = finalize, on_delete = lambda obj: print("gone", obj.metadata.name),
    finalizer = "example.com/ours", labels = "!ignored", backoff = "20ms", finalize_on_release = var_bool("on_release", False))`

func TestFinalizerLeavesOthersAlone(t *testing.T) {
	w := newWorld(t)
	kite := w.run(finalizing)
	w.put("a", "", "finalizers: [example.com/leaves, example.com/stays]")
	w.settled("a", "Reconciled")
	kite.WaitOutput(`reconcile a ["example.com/leaves", "example.com/stays", "example.com/ours"]`)
	w.Apply(configMap("hold", ""))
	w.Delete(w.crd.Name, "a")
	kite.WaitOutput("finalize a")
	passes := kite.Count("reconcile a")
	w.edit("a", "[{op: remove, path: /metadata/finalizers/0}]")
	w.Delete("cm", "a")
	w.Delete("cm", "hold")
	w.await("a", "metadata.finalizers", `["example.com/stays"]`)
	expect(t, "on_delete calls while it exists", kite.Count("gone a"), 0)

	w.edit("a", "metadata: {finalizers: []}")
	kite.WaitOutput("gone a")
	expect(t, "finalize calls", kite.Count("finalize a"), 1)
	expect(t, "reconciles while terminating", kite.Count("reconcile a")-passes, 0)
	expect(t, "the child was recreated", w.Exists("cm", "a"), false)
}

func TestNothingIsRecreatedWhileAnotherFinalizerHoldsTheParent(t *testing.T) {
	w := newWorld(t)
	kite := w.run(echo, "--var=poll=10ms")
	w.put("a", children(configMap("c", "")), "finalizers: [example.com/other]")
	w.settled("a", "Reconciled")
	w.Delete(w.crd.Name, "a")
	w.Delete("cm", "c")
	kite.WaitCount("pass a", kite.Count("pass a")+5)
	expect(t, "the child was recreated", w.Exists("cm", "c"), false)
}

func TestFinalizeIsRepeatedUntilItSucceeds(t *testing.T) {
	w := newWorld(t)
	kite := w.run(finalizing)
	w.put("a", "")
	w.settled("a", "Reconciled")
	w.Apply(configMap("fail", ""))
	w.Apply(configMap("again", ""))
	w.Delete(w.crd.Name, "a")
	kite.WaitCount("finalize a", 3)
	expect(t, "event type", awaitEvents(t, w.Env, "FinalizeError", 1)[0].Str("type"), "Warning")
	w.Delete("cm", "fail")
	kite.WaitCount("finalize a", kite.Count("finalize a")+3)
	expect(t, "it still exists", w.Exists(w.crd.Name, "a"), true)
	w.Delete("cm", "again")
	w.WaitGone(w.crd.Name, "a")
}

func TestUnselectedObjectIsReleased(t *testing.T) {
	for flag, calls := range map[string]int{"--var=on_release=false": 0, "--var=on_release=true": 1} {
		t.Run(flag, func(t *testing.T) {
			w := newWorld(t)
			const unselect = `metadata: {labels: {ignored: "true"}}`
			kite := w.run(finalizing, flag)
			for _, name := range []string{"up", "down"} {
				w.put(name, "")
				w.settled(name, "Reconciled")
			}
			w.put("anothers", "", "labels: {ignored: x}", "finalizers: [example.com/ours]")
			w.edit("up", unselect)
			w.await("up", "metadata.finalizers", "")
			kite.Stop()
			expect(t, "finalize calls", kite.Count("finalize up"), calls)

			w.edit("down", unselect)
			kite = w.run(finalizing, flag)
			w.await("down", "metadata.finalizers", "")
			kite.Stop()
			expect(t, "finalize calls", kite.Count("finalize down"), calls)
			expect(t, "a finalizer that it did not add", w.Get(w.crd.Name, "anothers").Str("metadata.finalizers.0"), "example.com/ours")
		})
	}
}

func TestDefaultFinalizerComesFromTheResolvedKind(t *testing.T) {
	w := newWorld(t)
	w.run(`k8s.control("` + w.crd.APIVersion + `/Widget", finalize = lambda obj: None)`)
	w.put("a", "")
	w.await("a", "metadata.finalizers.0", w.crd.Name+"/finalizer")
}
