package control_test

import (
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

const cleaner = `
def finalize(obj):
    if var_bool("broken"):
        fail("cannot clean up")
    print("cleaned", obj.metadata.name)

k8s.control(KIND, finalize = finalize, name = var_str("name"), backoff = "20ms", replaces = var_list("replaces"))`

func TestSharedFinalizerWaitsForEveryScript(t *testing.T) {
	w := newWorld(t)
	dns, backup := w.run(cleaner, "--var=name=dns"), w.run(cleaner, "--var=name=backup", "--var=broken=true")
	names := []string{"failing", "down", "by-hand", "retired"}
	for _, name := range names {
		w.put(name, "")
		for _, script := range []string{"dns", "backup"} {
			parent := w.await(name, `metadata.annotations.kite/finalizer\.`+script, w.crd.Name+"/finalizer")
			expect(t, "finalizers", parent.Int("metadata.finalizers.#"), 1)
		}
	}
	held := func(name string) {
		w.Delete(w.crd.Name, name)
		expect(t, "finalizers", w.await(name, `metadata.annotations.kite/finalizer\.dns`, "").Int("metadata.finalizers.#"), 1)
	}
	held("failing")
	backup.WaitOutput("cannot clean up")
	backup.Stop()
	held("down")
	backup = w.run(cleaner, "--var=name=backup")
	for _, name := range names[:2] {
		w.WaitGone(w.crd.Name, name)
		backup.WaitOutput("cleaned " + name)
	}

	backup.Stop()
	held("by-hand")
	held("retired")
	dns.WaitOutput("name it in replaces=")
	w.edit("by-hand", "metadata: {annotations: {kite/finalizer.backup: null}}")
	w.WaitGone(w.crd.Name, "by-hand")
	dns.Stop()
	w.run(cleaner, "--var=name=dns", `--var=replaces=["backup"]`)
	w.WaitGone(w.crd.Name, "retired")
}

func TestScriptsOfOneNameStopPruningEachOther(t *testing.T) {
	w := newWorld(t)
	w.put("a", "")
	const script = `k8s.control(KIND, reconcile = lambda obj: print("pass") or [k8s.obj.config_map(name = var_str("team"))], backoff = "10ms")`
	first := w.run(script, "--var=team=team-a")
	w.settled("a", "Reconciled")
	second := w.run(script, "--var=team=team-b")
	expectInOrder(t, w.settled("a", "NameClash").Str(readyMessage), `the name "script"`, "name=")
	for _, kite := range []*testenv.Process{first, second} {
		kite.WaitCount("another script seems to control", 3)
	}
	for _, kite := range []*testenv.Process{first, second} {
		expect(t, "deletes are few", len(kite.Requests().Verb("delete").Code(200)) <= 1, true)
	}
	expect(t, "children", len(w.List("cm", "kite/controller")), 2)
}

const selecting = `
k8s.control(KIND, labels = var_str("labels"), finalize = lambda obj: print("finalized", obj.metadata.name),
    finalize_on_release = True, release_from = var_list("from"))`

func TestChangedSelectorReleasesNothingUnasked(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"a", "b", "leaves"} {
		w.put(name, "", "labels: {tier: prod}")
	}
	w.once(0, selecting, "--var=labels=tier=prod")
	finalizers := func() string {
		return w.Kubectl("get", w.crd.Name, "-o", "jsonpath={.items[*].metadata.finalizers[*]}")
	}

	typo := w.run(selecting, "--var=labels=teir=prod")
	typo.WaitOutput(`3 objects were claimed under the selector \"tier=prod\"`)
	typo.WaitOutput(`release_from=[\"tier=prod\"]`)
	typo.Stop()
	expect(t, "output", typo.Stdout(), "")
	expectRequests(t, typo.Requests().Writes(), 0)
	expectInOrder(t, w.once(0, selecting, "--var=labels=teir=prod", "--dry-run").Stderr(), "3 objects were claimed")

	// The same selector in another spelling releases what has left it, and a preview shows that.
	w.edit("leaves", "metadata: {labels: null}")
	expectInOrder(t, w.preview(t, 0, selecting, "--var=labels=tier = prod"), "finalized leaves", "/leaves", "-   finalizers:")
	expectInOrder(t, w.once(0, selecting, "--var=labels=tier = prod").Stdout(), "finalized leaves")
	expect(t, "finalizers", len(strings.Fields(finalizers())), 2)

	expectInOrder(t, w.once(0, selecting, "--var=labels=tier=test", `--var=from=["tier=prod"]`).Stdout(), "finalized a\nfinalized b\n")
	expect(t, "finalizers", finalizers(), "")
}

func TestClaimWithNoRecordedSelectorIsReleasedOnlyIfFew(t *testing.T) {
	w := newWorld(t)
	finalizer := w.crd.Name + "/finalizer"
	for _, name := range []string{"a", "b", "c"} {
		w.put(name, "", "labels: {tier: prod}", "finalizers: ["+finalizer+"]", "annotations: {kite/finalizer.script: "+finalizer+"}")
	}
	typo := w.once(0, selecting, "--var=labels=teir=prod")
	expectInOrder(t, typo.Stderr(), "3 objects", `release_from=[\"unknown\"]`)
	expectRequests(t, typo.Requests().Writes(), 0)
	w.edit("c", "metadata: {labels: null}")
	expectInOrder(t, w.once(0, selecting, "--var=labels=tier=prod").Stdout(), "finalized c")
}

const braking = `
def reconcile(obj):
    if not obj.spec.get(var_str("field")):
        return []
    return [k8s.obj.secret(name = "%s-%d" % (obj.metadata.name, i)) for i in range(3)]

limit = var_str("limit")
k8s.control(KIND, reconcile = reconcile, prune_limit = int(limit) if limit.isdigit() else limit or None)`

func newBrakingWorld(t *testing.T) world {
	w := newWorld(t)
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		w.put(name, "enabled: true")
	}
	w.once(0, braking, "--var=field=enabled")
	return w
}

func TestMassPruneIsWarnedOf(t *testing.T) {
	w, h := newBrakingWorld(t), newHealth(t)
	kite := w.run(braking, "--var=field=enabeld", h.flag())
	h.awaitMetrics(t, `kite_children_pruned_total{controller="script"} 15`, `kite_mass_prunes_total{controller="script"} 1`)
	expect(t, "warnings", kite.Count("many children are being pruned"), 1)
}

func TestPruneLimitHoldsUntilSomeoneDecides(t *testing.T) {
	w, h := newBrakingWorld(t), newHealth(t)
	secrets := func() int { return len(w.List("secrets")) }
	expectInOrder(t, w.preview(t, 1, braking, "--var=field=enabeld", "--var=limit=4"), "reason: PruneHeld")

	kite := w.run(braking, "--var=field=enabeld", "--var=limit=25%", h.flag())
	h.awaitMetrics(t, `kite_prune_held_parents{controller="script"} 4`)
	message := w.settled("e", "PruneHeld").Str(readyMessage)
	expect(t, "Secrets", secrets(), 12)
	kite.Stop()
	w.once(1, braking, "--var=field=enabeld", "--var=limit=25%")
	expect(t, "Secrets after a restart", secrets(), 12)

	kite = w.run(braking, "--var=field=enabeld", "--var=limit=25%")
	_, command, _ := strings.Cut(message, "run: kubectl ")
	w.Kubectl(strings.Fields(command)...)
	expect(t, "marks", w.settled("e", "Reconciled").Str("metadata.annotations"), "")
	expect(t, "Secrets after one parent was allowed", secrets(), 9)
	kite.Stop()

	w.once(0, braking, "--var=field=enabled", "--var=limit=25%")
	expect(t, "marks after the script was corrected", w.settled("b", "Reconciled").Str("metadata.annotations|@keys"), `["kite/children.script"]`)
	w.once(1, braking, "--var=field=enabeld", "--var=limit=0")
	w.once(0, braking, "--var=field=enabeld", "--var=limit=15")
	expect(t, "Secrets under a raised limit", secrets(), 0)
}
