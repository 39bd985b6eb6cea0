package control_test

import (
	"fmt"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

func TestParentGetsItsObservedGeneration(t *testing.T) {
	w := newWorld(t)
	w.run(`
def reconcile(obj):
    k8s.patch(obj, {"spec": {"stamp": obj.spec.rev}})
    return 1 // obj.spec.rev and []

k8s.control(KIND, reconcile = reconcile)`)
	for i, reason := range []string{"Reconciled", "ReconcileError"} {
		rev := 1 - i
		w.put("a", fmt.Sprint("rev: ", rev))
		w.await("a", "spec.stamp", rev)
		parent := w.settled("a", reason)
		expect(t, "observedGeneration", parent.Int("status.observedGeneration"), parent.Int("metadata.generation"))
	}
}

// declaring is a script that installs its kind, and returns what an object's spec says.
const declaring = `
def reconcile(obj):
    print("pass", obj.metadata.name)
    if obj.spec.fail:
        fail(obj.spec.fail)
    if obj.spec.own:
        k8s.condition.set(obj, "Ready", "False", reason = "Pending")
    return obj.spec.result

if var_bool("declare", True):
    k8s.apply(k8s.obj.crd(KIND.removeprefix("things."), "v1", "Thing", "things"))
k8s.control(KIND, reconcile = reconcile)`

func newDeclaringWorld(t *testing.T) (world, *testenv.Process) {
	t.Parallel()
	env := testenv.New(t)
	group := env.Namespace + ".example.com"
	w := world{env, testenv.CRD{Name: "things." + group, Group: group, APIVersion: group + "/v1", Kind: "Thing"}}
	kite := w.run(declaring)
	t.Cleanup(func() { env.Delete("crd", w.crd.Name) })
	return w, kite
}

func TestScriptThatDeclaresItsKindWritesReady(t *testing.T) {
	w, _ := newDeclaringWorld(t)
	w.put("a", "fail: broken")
	expectInOrder(t, w.settled("a", "ReconcileError").Str(readyMessage), "broken")
	w.put("a", "result: {status: {note: one}}")
	expect(t, "Ready", w.settled("a", "Reconciled").Str(readyStatus), "True")
	w.put("a", "fail: again")
	w.settled("a", "ReconcileError")
	w.put("a", "rev: 2")
	w.await("a", readyReason, "")

	w.put("own", "own: true")
	w.await("own", readyReason, "Pending")
	w.put("own", "result: {status: {note: two}}")
	expect(t, "the script's own Ready", w.await("own", "status.note", "two").Str(readyReason), "Pending")
}

func TestHelperWritesNoReady(t *testing.T) {
	w, owner := newDeclaringWorld(t)
	owner.Stop()
	helper := w.run(declaring, "--var=declare=false")
	w.put("a", "fail: broken")
	helper.WaitOutput("broken")
	w.put("a", "result: {status: {note: one}}")
	expect(t, "the status", w.await("a", "status.note", "one").Str("status"), `{"note":"one"}`)
}

// sharer returns one child, whose readiness the parent's spec gives under the controller's name.
const sharer = `
NAME = var_str("name")

def reconcile(obj):
    print("pass ", NAME)
    return [k8s.child(k8s.obj.config_map(name = NAME), ready = obj.spec[NAME])]

k8s.control(KIND, reconcile = reconcile, name = NAME, poll = "30ms", labels = "!not-" + NAME, replaces = var_list("replaces"))`

func TestReadyIsTrueOnlyIfEveryScriptSaysSo(t *testing.T) {
	w := newWorld(t)
	w.put("a", "dns: true, backup: false")
	backup := w.run(sharer, "--var=name=backup")
	expect(t, "conditions of one script", w.settled("a", "ChildNotReady").Int("status.conditions.#"), 1)
	backup.Stop()
	dns := w.run(sharer, "--var=name=dns")
	dns.WaitCount("pass ", 3)
	expectInOrder(t, w.settled("a", "ChildNotReady").Str(readyMessage), "backup: ConfigMap")

	w.put("a", "dns: true, backup: true")
	w.settled("a", "ChildNotReady")
	backup = w.run(sharer, "--var=name=backup")
	expect(t, "Ready", w.settled("a", "Reconciled").Str(readyStatus), "True")
	w.put("a", "dns: false, backup: true")
	expectInOrder(t, w.settled("a", "ChildNotReady").Str(readyMessage), "dns: ConfigMap")
	writes := func() (n int) {
		for _, kite := range []*testenv.Process{dns, backup} {
			kite.WaitCount("pass ", kite.Count("pass ")+5)
			n += len(kite.Requests().Writes())
		}
		return n
	}
	converged := writes()
	expect(t, "writes while both poll", writes()-converged, 0)

	w.edit("a", "metadata: {labels: {not-dns: x}}")
	expect(t, "Ready without the script that left", w.settled("a", "Reconciled").Str(readyStatus), "True")
	w.edit("a", "metadata: {labels: null}")
	w.settled("a", "ChildNotReady")

	w.put("a", "dns: true, backup: true")
	w.settled("a", "Reconciled")
	backup.Stop()
	w.put("a", "dns: true, backup: true, rev: 2")
	expectInOrder(t, w.settled("a", "AwaitingController").Str(readyMessage), `replaces=["backup"]`)
	dns.Stop()
	w.run(sharer, "--var=name=dns", `--var=replaces=["backup"]`)
	parent := w.settled("a", "Reconciled")
	expect(t, "conditions", parent.Str("status.conditions.#.type"), `["Ready"]`)
	expect(t, "marks of the retired script", strings.Contains(parent.Str("metadata.annotations"), ".backup"), false)
}

func TestRenamedScriptThatAdoptsIsAloneAgain(t *testing.T) {
	w := newWorld(t)
	const script = `k8s.control(KIND, reconcile = lambda obj: [k8s.obj.config_map(name = "c", data = {var_str("name"): "x"})],
    finalize = lambda obj: None, name = var_str("name"), adopt = True)`
	w.put("a", "")
	old := w.run(script, "--var=name=old")
	w.settled("a", "Reconciled")
	old.Stop()
	w.run(script, "--var=name=new")
	w.WaitFor("cm", "c", "data", `{"new":"x"}`)
	w.put("a", "rev: 2")
	expect(t, "conditions", w.settled("a", "Reconciled").Int("status.conditions.#"), 1)
	w.Delete(w.crd.Name, "a")
	w.WaitGone(w.crd.Name, "a")
}
