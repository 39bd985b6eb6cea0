package control_test

import (
	"fmt"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

func TestOwnWriteHidesNoChangeFromThePrune(t *testing.T) {
	for name, write := range map[string]string{
		"annotate":   `k8s.annotate(obj, {"saw": str(obj.spec.rev)})`,
		"patch":      `k8s.patch(obj, {"spec": {"saw": obj.spec.rev}})`,
		"JSON patch": `k8s.patch(obj, [{"op": "add", "path": "/spec/parts/-", "value": "extra"}], type = "json")`,
		"status":     `k8s.status(obj, {"saw": obj.spec.rev})`,
		"early":      `pass`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			kite := w.run(`
def reconcile(obj):
    if obj.spec.rev == 2:
        k8s.label(obj, {"before": "the-change"})
        print("holding 2")
        while not k8s.get("cm", "go", missing_ok = True, live = True):
            time.sleep("10ms")
        ` + write + `
    return {"status": {"rev": obj.spec.rev}, "children": [k8s.obj.secret(name = part) for part in obj.spec.parts]}

k8s.control(KIND, reconcile = reconcile)`)
			w.put("a", "rev: 1, parts: [data]")
			w.await("a", "status.rev", 1)
			uid := w.Get("secret", "data").Str("metadata.uid")
			w.edit("a", "spec: {rev: 2, parts: []}")
			kite.WaitOutput("holding 2")
			w.edit("a", "spec: {rev: 3, parts: [data]}")
			w.Apply(configMap("go", ""))
			w.await("a", "status.rev", 3)
			expect(t, "the child's UID", w.Get("secret", "data").Str("metadata.uid"), uid)
		})
	}
}

func TestOwnWriteAloneStopsNoPrune(t *testing.T) {
	w := newWorld(t)
	kite := w.run(`
def reconcile(obj):
    print("pass", obj.spec.rev)
    k8s.patch(obj, {"spec": {"saw": obj.spec.rev}})
    return [k8s.obj.secret(name = part) for part in obj.spec.parts]

k8s.control(KIND, reconcile = reconcile)`)
	w.put("a", "rev: 1, parts: [data]")
	w.await("a", readyStatus, "True")
	w.edit("a", "spec: {rev: 2, parts: []}")
	w.WaitGone("secret", "data")
	// The reply to the handler's write came before its end, so the prune asks once more.
	expectRequests(t, kite.Requests().Resource("widgets").Verb("get"), 1)
}

// lagWhere holds back the events of the watches whose address has the text.
func lagWhere(text string, gate *testenv.Gate) func(*testenv.Exchange) {
	return func(x *testenv.Exchange) {
		if strings.Contains(x.URI, text) {
			holdWatches(gate)(x)
		}
	}
}

func TestReadIsNotAnsweredByACacheThatLagsBehindItsTrigger(t *testing.T) {
	for name, c := range map[string]struct{ read, keywords string }{
		"get":           {read: `k8s.get("cm", "settings", watch = True)`},
		"list":          {read: `k8s.list("cm", labels = "lagging,other", watch = True)[0]`},
		"watch_related": {`k8s.get("cm", "settings")`, `watch_related = [("cm", lambda cm: "a")]`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Apply(configMap("settings", "v: one", "labels: {lagging: x, other: x}"))
			var lag testenv.Gate
			kite := w.runBehind(lagWhere("labelSelector=lagging&", &lag), `
k8s.control("cm", labels = "lagging", on_create = lambda cm: None, name = "first", block = False)
while not k8s.get("cm", "go", missing_ok = True):
    time.sleep("10ms")
k8s.control(KIND, reconcile = lambda obj: {"status": {"seen": `+c.read+`.data.v}}, `+c.keywords+`)`)
			w.Apply(configMap("go", ""))
			kite.WaitCount("watching", 2)
			w.put("a", "")
			w.await("a", "status.seen", "one")
			lag.Close()
			w.Patch("cm", "settings", "data: {v: two}")
			w.await("a", "status.seen", "two")
		})
	}
}

func TestWatchedReadOfItsOwnKindCatchesUpWithItself(t *testing.T) {
	w := newWorld(t)
	w.put("a", "rev: 1", "labels: {lagging: x}")
	var lag testenv.Gate
	kite := w.runBehind(lagWhere("labelSelector=lagging&", &lag), `
def reconcile(obj):
    print(obj.spec.rev, "reads", k8s.list(KIND, labels = "lagging", watch = True)[0].spec.rev)

k8s.control(KIND, reconcile = reconcile)`)
	kite.WaitOutput("1 reads 1")
	lag.Close()
	w.edit("a", "spec: {rev: 2}")
	kite.WaitOutput("2 reads")
	lag.Open()
	kite.WaitOutput("2 reads 2")
}

func TestWatchedReadOfAMissingKindRunsAgainWhenItArrives(t *testing.T) {
	w := newWorld(t)
	kite := w.run(fmt.Sprintf(`
def reconcile(obj):
    kind = "gadgets.%s"
    result = k8s.try_list(kind, watch = True) if obj.metadata.name == "list" else k8s.try_get(kind, "g", watch = True)
    print(obj.metadata.name, result.reason or "ok")

k8s.control(KIND, reconcile = reconcile)`, w.crd.Group))
	w.put("list", "")
	w.put("get", "")
	kite.WaitCount(" UnknownKind", 2)
	w.InstallCRD("Gadget")
	kite.WaitOutput("list ok")
	kite.WaitOutput("get NotFound")
}

func TestWatchedReadThatFailedRunsAgainWhenItsWatchWorks(t *testing.T) {
	w := newWorld(t)
	proxy := w.NewProxy()
	proxy.SetHook(func(x *testenv.Exchange) {
		if x.Resource == "secrets" {
			x.Fail(403)
		}
	})
	kite := w.runVia(proxy, `k8s.control(KIND, reconcile = lambda obj: print("listed:", k8s.try_list("secrets", watch = True).ok))`)
	w.put("a", "")
	kite.WaitOutput("listed: False")
	proxy.SetHook(nil)
	kite.WaitOutput("listed: True")
}

func TestCopiedGenerationHidesNoChange(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	if _, stderr, err := env.TryKubectl(configMap("copy", "v: one", "generation: 7, labels: {step: a}"), "create", "-f", "-"); err != nil {
		t.Fatal(stderr)
	}
	expect(t, "the stored generation", env.Get("cm", "copy").Int("metadata.generation"), 7)
	kite := env.Run(`k8s.control("cm", labels = "step", reconcile = lambda cm: print("saw", cm.data.v, cm.metadata.labels.step))`)
	kite.WaitOutput("saw one a")
	env.Patch("cm", "copy", "data: {v: two}")
	kite.WaitOutput("saw two a")
	env.Patch("cm", "copy", "metadata: {labels: {step: b}}")
	kite.WaitOutput("saw two b")
}

func TestChildrenOfAnotherKindsObject(t *testing.T) {
	w := newWorld(t)
	w.put("a", "")
	w.run(`k8s.control(KIND, reconcile = lambda obj: [k8s.obj.secret(name = "child")], name = "operator")`)
	w.await("a", readyStatus, "True")
	w.Apply(configMap("question", "", "labels: {asks: x}"))
	kite := w.run(`
def reconcile(cm):
    widget = k8s.get(KIND, "a")
    print([child.metadata.name for child in k8s.children(widget, "secrets")], k8s.try_children(widget).error)

k8s.control("cm", labels = "asks", reconcile = reconcile)`)
	kite.WaitOutput("]")
	expectInOrder(t, kite.Stdout(), `["child"]`, "say which kind")
}
