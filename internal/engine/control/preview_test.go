package control_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

// preview runs a command under --once --dry-run, which must write nothing, and returns its output.
func (w world) preview(t *testing.T, code int, script string, args ...string) string {
	t.Helper()
	kite := w.Start(w.command(script, append(args, "--once", "--dry-run")...))
	kite.WaitExit(code)
	expectRequests(t, kite.Requests().Writes(), 0)
	return strings.ReplaceAll(kite.Stdout(), w.Namespace, "NS")
}

func (w world) once(code int, script string, args ...string) *testenv.Process {
	kite := w.Start(w.command(script, append(args, "--once")...))
	kite.WaitExit(code)
	return kite
}

// expectInOrder checks that the output has each text, one after the other.
func expectInOrder(t *testing.T, output string, texts ...string) {
	t.Helper()
	rest := output
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("the output lacks %q, or has it too early:\n%s", text, output)
		}
	}
}

func TestOnceSumsUpAndFails(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"a", "b", "bad"} {
		w.put(name, "")
	}
	const script = `
def reconcile(obj):
    print("pass", obj.metadata.name)
    if obj.metadata.name == var_str("fail", ""):
        fail("no")
    k8s.label(obj, {"seen": "yes"})
    return "1ms"

k8s.control(KIND, reconcile = reconcile, poll = "1ms", backoff = "1ms", health_port = 1)
print("after")
exit(0)
`
	expect(t, "output", w.once(1, script, "--var", "fail=bad").Stdout(), "pass a\npass b\npass bad\nafter\nscript: 2 reconciled, 1 failed\n")
	expect(t, "label", w.Get(w.crd.Name, "b").Str("metadata.labels.seen"), "yes")
	expectInOrder(t, w.once(0, script).Stdout(), "script: 3 reconciled, 0 failed\n")
	expectInOrder(t, w.once(1, `k8s.control("nothings", reconcile = lambda obj: None)`).Stderr(), `the cluster has no kind "nothings"`)
}

func TestAnInterruptedRoundIsNoSuccess(t *testing.T) {
	w := newWorld(t)
	w.put("a", "")
	w.put("b", "")
	kite := w.Start(w.command(`
def reconcile(obj):
    print("begun")
    k8s.wait_for(KIND, "b", condition = "deleted")

k8s.control(KIND, reconcile = reconcile)`, "--once"))
	kite.WaitOutput("begun")
	kite.Signal(os.Interrupt)
	w.Delete(w.crd.Name, "b")
	kite.WaitExit(130)
}

const previewedOperator = `
def reconcile(obj):
    k8s.event(obj, "Seen", "hello")
    return {"children": list(obj.spec.children), "status": {"size": len(obj.spec.children)}}

k8s.control(KIND, reconcile = reconcile, finalize = lambda obj: None, leader_election = True)
`

func TestPreviewOfAnOperatorsLife(t *testing.T) {
	w := newWorld(t)
	secret := func(value string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {same: hunter0, key: " + value + "}}"
	}
	w.put("a", fmt.Sprintf("children: [%s, %s]", configMap("one", "k: v"), secret("hunter1")))
	first := w.preview(t, 0, previewedOperator)
	expectInOrder(t, first,
		"create ConfigMap NS/one\n", "+   k: v\n", "+     kind: Widget\n",
		"event on Widget NS/a\n  Normal Seen: hello\n",
		"create Secret NS/s\n", "+   key: (hidden)\n", "+ type: Opaque\n",
		"update Widget NS/a\n", "+     kite/children.script: configmaps.,secrets.\n", "+   finalizers:\n", `+     status: "True"`, "+   size: 2\n",
		"dry run: 2 to create, 1 to update, 0 to delete, 1 to record as events\nscript: 1 reconciled, 0 failed\n")
	expect(t, "a Lease was taken", w.Exists("lease", "script"), false)

	w.once(0, previewedOperator)
	expectInOrder(t, w.preview(t, 0, previewedOperator), "dry run: 0 to create, 0 to update, 0 to delete, 1 to")

	w.put("a", "children: ["+secret("hunter2")+"]")
	second := w.preview(t, 0, previewedOperator)
	expectInOrder(t, second,
		"delete ConfigMap NS/one\n",
		"update Secret NS/s\n  data:\n-   key: (hidden, old)\n+   key: (hidden, new)\n",
		"update Widget NS/a\n", "+     kite/children.script: secrets.\n", "-   size: 2\n+   observedGeneration: 2\n+   size: 1\n")
	for _, value := range []string{"hunter", "aHVudGVy"} {
		expect(t, value+" is shown", strings.Contains(first+second, value), false)
	}

	w.Delete(w.crd.Name, "a")
	expectInOrder(t, w.preview(t, 0, previewedOperator), "delete Widget NS/a\n", "0 to update, 1 to delete\n")
}

func TestPreviewShowsWhatTheServerRefuses(t *testing.T) {
	w := newWorld(t)
	expect(t, "the output of a script that fails", w.preview(t, 1, `fail("no")`), "")
	w.put("a", "children: ["+deployment("web", -1)+"]")
	w.put("b", "children: ["+configMap("shared", "")+"]")
	w.put("c", "children: ["+configMap("shared", "")+"]")
	expectInOrder(t, w.preview(t, 1, previewedOperator),
		"update Widget NS/a", "must be greater than or equal to 0", "update Widget NS/c", "is controlled by another owner", "1 reconciled, 2 failed")
}

func TestPreviewOfARecreatedChild(t *testing.T) {
	w := newWorld(t)
	const script = `k8s.control(KIND, reconcile = lambda obj: [k8s.child(
    {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "immutable": True, "data": obj.spec}, update = "recreate")])`
	w.put("a", "v: one")
	w.once(0, script)
	w.put("a", "v: two")
	expectInOrder(t, w.preview(t, 0, script), "delete ConfigMap NS/c\n", "create ConfigMap NS/c (not checked by the server: the object that it replaces still exists)\n", "+   v: two\n")
}

func TestPreviewBuildsOnWhatOnlyItCreated(t *testing.T) {
	w := newWorld(t)
	output := w.preview(t, 0, `
ns = var_str("ns")
group = ns + ".example.com"
k8s.apply([k8s.obj.crd(group, "v1", "Note", "notes", spec = {"text": "string"}, status = {"size": "integer"}), k8s.obj.namespace(name = ns)])
k8s.create({"apiVersion": group + "/v1", "kind": "Note", "metadata": {"name": "n"}, "spec": {"text": "hi"}}, namespace = ns)
print([note.spec.text for note in k8s.list("notes." + group, namespace = ns)])
k8s.control("notes." + group, namespace = ns, reconcile = lambda note: {
    "children": [k8s.obj.config_map(name = "n", data = {"text": note.spec.text})], "status": {"size": 2}})
`, "--var", "ns="+w.Namespace+"-new")
	expectInOrder(t, output, `["hi"]`, "create CustomResourceDefinition notes.NS-new.example.com\n", "create Namespace NS-new\n",
		"create ConfigMap NS-new/n (not checked by the server: Namespace NS-new does not exist yet)\n", "+   text: hi\n",
		"create Note NS-new/n (not checked by the server: its CRD is not installed yet)\n", "+   size: 2\n", "1 reconciled, 0 failed")
}

// The same script runs as a preview and then in earnest, and must see the same.
func TestPreviewedWritesBuildOnEachOther(t *testing.T) {
	w := newWorld(t)
	w.Apply(configMap("old", "a: '1', b: '1'") + "\n---\n" + configMap("doomed", "") + "\n---\n" + deployment("web", 0))
	const script = `
def cm(name, **data):
    return k8s.obj.config_map(name = name, data = data)

def edit(name):
    k8s.patch("cm", name, {"data": {"a": "2", "c": "2"}})
    k8s.patch("cm", name, [{"op": "test", "path": "/data/c", "value": "2"}, {"op": "remove", "path": "/data/b"}], type = "json")
    print(k8s.try_patch("cm", name, [{"op": "remove", "path": "/data/b"}], type = "json").reason)
    print(k8s.try_patch("cm", name, {"data": {"not a key": ""}}).reason)
    print(k8s.try_patch("cm", name, {"metadata": {"resourceVersion": "1"}}).reason)
    k8s.apply(cm(name, d = "3", e = "3"), field_manager = "other")
    k8s.apply(cm(name, d = "4", **{"1.x": "4"}), field_manager = "other")
    k8s.label("cm", name, {"edited": "yes"})
    print(sorted(k8s.get("cm", name).data.items()))

k8s.create(cm("new", a = "1", b = "1"))
print(k8s.try_create(cm("new")).reason, k8s.try_create(cm("old")).reason)
edit("old")
edit("new")
k8s.delete("cm", "doomed")
print(k8s.try_get("cm", "doomed").reason, k8s.try_label("cm", "doomed", {"a": "b"}).reason)
k8s.create(cm("brief"))
k8s.delete("cm", "brief")
k8s.apply(cm("tried"), dry_run = True)
print([found.metadata.name for found in k8s.list("cm", labels = "edited", fields = "metadata.name!=old")])

def containers(container):
    return {"spec": {"template": {"spec": {"containers": [container]}}}}

k8s.patch("deploy", "web", containers({"name": "side", "image": "a"}), type = "strategic")
k8s.patch("deploy", "web", containers({"name": "main", "image": "b"}), type = "strategic")
web = k8s.scale("deploy", "web", 1)
print(web.spec.replicas, sorted([(c.name, c.image, c.imagePullPolicy) for c in web.spec.template.spec.containers]))
print(k8s.wait_for("deploy", "web").ready)
print("end")
`
	seen, shown, _ := strings.Cut(w.preview(t, 0, script), "end\n")
	expect(t, "what the script saw", seen+"end\n", w.once(0, script).Stdout())
	expectInOrder(t, seen, "Invalid\nInvalid\nConflict\n")
	expectInOrder(t, shown, "delete ConfigMap NS/doomed\n", "create ConfigMap NS/new\n", "update ConfigMap NS/old\n",
		"update Deployment NS/web\n", "-   replicas: 0\n+   replicas: 1\n", "dry run: 1 to create, 2 to update, 1 to delete\n")
}

func TestALastingDryRunFollowsTheCluster(t *testing.T) {
	w := newWorld(t)
	w.put("a", "size: 10")
	kite := w.run(`
def reconcile(obj):
    if obj.spec.size > 3:
        k8s.patch(obj, {"spec": {"size": 3}})

k8s.control(KIND, reconcile = reconcile)`, "--dry-run")
	kite.WaitOutput("-   size: 10\n+   size: 3\n")
	w.put("a", "size: 20")
	kite.WaitOutput("-   size: 20\n+   size: 3\n")
	kite.Stop()
	expectRequests(t, kite.Requests().Writes(), 0)
}
