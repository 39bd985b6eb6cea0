package control_test

import (
	"fmt"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

const logEvents = `
def log_event(event, obj):
    print(event, obj.metadata.name, obj.spec.rev)
`

func TestHandlersGetTheirEvents(t *testing.T) {
	w := newWorld(t)
	w.put("old", "rev: 0")
	kite := w.run(`
k8s.control(KIND,
    on_create = lambda obj: print("create", obj.metadata.name),
    on_update = lambda old, new: print("update", old.spec.rev, new.spec.rev),
    on_delete = lambda obj: print("delete", obj.metadata.name, obj.spec.rev))`)
	kite.WaitOutput("create old")
	w.edit("old", "spec: {rev: 1}")
	kite.WaitOutput("update 0 1")
	w.edit("old", "metadata: {labels: {filtered: out}}")
	w.edit("old", "status: {filtered: out}", "status")
	w.Delete(w.crd.Name, "old")
	kite.WaitOutput("delete old 1")
	expect(t, "output", kite.Stdout(), "create old\nupdate 0 1\ndelete old 1\n")
}

func TestOneParameterReconcileSkipsDeletions(t *testing.T) {
	w := newWorld(t)
	kite := w.run(`k8s.control(KIND, reconcile = lambda obj, prefix = "saw": print(prefix, obj.metadata.name))`)
	w.put("a", "")
	kite.WaitOutput("saw a")
	w.Delete(w.crd.Name, "a")
	w.put("b", "")
	kite.WaitOutput("saw b")
	expect(t, "output", kite.Stdout(), "saw a\nsaw b\n")
}

func TestFilters(t *testing.T) {
	w := newWorld(t)
	other := world{w.NewNamespace(), w.crd}
	kite := w.run(logEvents + `
k8s.control(KIND, reconcile = log_event, labels = "team=a", field_selector = "metadata.name!=hidden",
    predicate = lambda obj: obj.spec.rev != 13, watch_fields = ["metadata.annotations.example.com/kick"])`)
	const selected = "labels: {team: a}"
	other.put("elsewhere", "rev: 1", selected)
	w.put("unlabelled", "rev: 1")
	w.put("hidden", "rev: 1", selected)
	w.put("refused", "rev: 13", selected)
	w.put("a", "rev: 1", selected)
	kite.WaitOutput("ADDED a 1")
	w.edit("a", "metadata: {annotations: {example.com/kick: now}}")
	kite.WaitOutput("MODIFIED a 1")
	w.edit("a", "metadata: {annotations: {other: x}}")
	w.edit("a", "metadata: {labels: {team: b}}")
	kite.WaitOutput("DELETED a 1")
	expect(t, "output", kite.Stdout(), "ADDED a 1\nMODIFIED a 1\nDELETED a 1\n")
}

func TestSeveralNamespaces(t *testing.T) {
	w := newWorld(t)
	second, third := world{w.NewNamespace(), w.crd}, world{w.NewNamespace(), w.crd}
	third.put("third", "")
	second.put("second", "")
	second.Apply(configMap("settings", "from: second"))
	w.put("first", "")
	w.Apply(configMap("settings", "from: first"))
	kite := w.run(fmt.Sprintf(`
k8s.control(KIND, namespace = [%q, %q], reconcile = lambda obj: print(obj.metadata.name, k8s.get("cm", "settings").data["from"]))`, w.Namespace, second.Namespace))
	kite.WaitOutput("first first")
	kite.WaitOutput("second second")
	kite.Stop()
	expect(t, "third", kite.Count("third"), 0)
}

func TestTimers(t *testing.T) {
	for name, arguments := range map[string]string{
		"requeue": `reconcile = lambda obj: print("pass") or "20ms"`,
		"dict":    `reconcile = lambda obj: print("pass") or {"requeue": "20ms"}`,
		"poll":    `reconcile = lambda obj: print("pass"), poll = "20ms"`,
		"resync":  `on_create = lambda obj: print("pass"), resync = "20ms"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := testenv.New(t)
			env.Apply(configMap("a", ""))
			env.Run(`k8s.control("cm", field_selector = "metadata.name=a", `+arguments+")").WaitCount("pass\n", 4)
		})
	}
}

func TestDebounceMergesABurst(t *testing.T) {
	w := newWorld(t)
	w.put("a", "rev: 0")
	kite := w.run(`
def reconcile(obj):
    print("saw", obj.spec.rev)
    if obj.spec.rev == 0:
        k8s.label("cm", "signal", {"seen": "yes"})

def main():
    k8s.apply({"kind": "ConfigMap", "metadata": {"name": "signal"}})
    k8s.control(KIND, reconcile = reconcile, debounce = "3s", block = False)
    while not k8s.get("cm", "signal").metadata.labels:
        time.sleep("10ms")
    for n in range(1, 6):
        k8s.patch(KIND, "a", {"spec": {"rev": n}})
        time.sleep("1ms")
`)
	kite.WaitOutput("saw 5")
	expect(t, "output", kite.Stdout(), "saw 0\nsaw 5\n")
}

func TestFailuresAreRetriedAndDelayNoOtherObject(t *testing.T) {
	w := newWorld(t)
	kite := w.run(`
def reconcile(obj):
    print("try", obj.metadata.name)
    if obj.spec.mode == "terminal":
        fail("hopeless", retry = False)
    if obj.spec.mode == "broken":
        return 1 // 0
    if obj.spec.mode == "wrong":
        return 7

k8s.control(KIND, reconcile = reconcile, backoff = "10ms", max_retries = 3)`)
	w.put("terminal", "mode: terminal")
	w.put("broken", "mode: broken")
	w.put("wrong", "mode: wrong")
	kite.WaitCount("giving up", 2)
	w.put("fine", "")
	kite.WaitOutput("try fine")
	for name, attempts := range map[string]int{"terminal": 1, "broken": 4, "wrong": 4} {
		expect(t, name, kite.Count("try "+name), attempts)
	}
	kite.WaitOutput("script.star:7:18: floored division by zero")
	kite.WaitOutput("returned int; a handler returns None, a duration")
	awaitEvents(t, w.Env, "ReconcileError", 3)

	w.edit("terminal", "spec: {mode: mended}")
	kite.WaitCount("try terminal", 2)
	kite.Stop()
}

func TestWorkersNeverShareAnObject(t *testing.T) {
	w := newWorld(t)
	const objects, edits = 4, 15
	kite := w.run(`
inside = shared_dict()

def reconcile(obj):
    name = obj.metadata.name
    if inside.modify(name, lambda n: n + 1, 0) > 1:
        print("OVERLAP")
    if inside.modify("all", lambda n: n + 1, 0) > 1:
        print("parallel")
    time.sleep("30ms")
    inside.modify("all", lambda n: n - 1, 0)
    inside.modify(name, lambda n: n - 1, 0)
    print(name, obj.spec.rev)

k8s.control(KIND, reconcile = reconcile, workers = 8, poll = "1ms", resync = "5ms")`)
	for n := range edits + 1 {
		for i := range objects {
			w.put(fmt.Sprint("w", i), fmt.Sprint("rev: ", n))
		}
	}
	for i := range objects {
		kite.WaitOutput(fmt.Sprintf("w%d %d\n", i, edits))
	}
	kite.WaitOutput("parallel")
	kite.Stop()
	expect(t, "overlaps", kite.Count("OVERLAP"), 0)
}

func TestEndlessHandlerIsCutOff(t *testing.T) {
	w := newWorld(t)
	kite := w.run(`
def reconcile(obj):
    print("begin", obj.metadata.name)
    while obj.spec.endless:
        pass

k8s.control(KIND, reconcile = reconcile, workers = 8, timeout = "1s", backoff = "1h")`)
	w.put("stuck", "endless: true")
	kite.WaitOutput("begin stuck")
	w.put("other", "")
	kite.WaitOutput("begin other")
	kite.WaitOutput("reconcile was cut off at its deadline of 1s")
	w.edit("stuck", "spec: {endless: false}")
	kite.WaitCount("begin stuck", 2)
	kite.Stop()
}

func TestOutageLosesNoOutcome(t *testing.T) {
	t.Parallel()
	cluster := testenv.NewPrivate(t, testenv.APIServerOnly)
	for _, name := range []string{"changed", "deleted", "remade", "untouched"} {
		cluster.Apply(configMap(name, "v: first"))
	}
	proxy, health := cluster.NewProxy(), newHealth(t)
	command := cluster.Script(`k8s.control("cm", reconcile = lambda event, obj: print(event, obj.metadata.name, obj.data.v))`, health.flag())
	command.Proxy = proxy
	kite := cluster.Start(command)
	kite.WaitCount("ADDED", 4)

	// The proxy keeps kite out until the changes are made.
	proxy.SetHook(func(x *testenv.Exchange) { x.Fail(503) })
	cluster.StopAPIServer()
	health.await(t, "/readyz", 503, "cannot watch configmaps")
	cluster.StartAPIServer()
	cluster.Apply(configMap("changed", "v: second"))
	cluster.Delete("cm", "deleted")
	cluster.Delete("cm", "remade")
	cluster.Apply(configMap("remade", "v: second"))
	cluster.Apply(configMap("new", "v: first"))
	proxy.SetHook(nil)

	for _, line := range []string{"MODIFIED changed second", "DELETED deleted first", "ADDED remade second", "ADDED new first"} {
		kite.WaitOutput(line)
	}
	health.await(t, "/readyz", 200, "ok")
	kite.Stop()
	before, _, _ := strings.Cut(kite.Stdout(), "ADDED remade second")
	expect(t, "deletions before the name's reuse", strings.Count(before, "DELETED remade first"), 1)
	expect(t, "calls for the untouched object", kite.Count("untouched"), 1)
}
