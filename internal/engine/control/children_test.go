package control_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"kite/internal/testing/testenv"
)

// echo returns the children that the Widget's spec lists.
const echo = `
def reconcile(obj):
    print("pass", obj.metadata.name)
    if obj.spec.fail:
        fail(obj.spec.fail)
    if obj.spec.children == None:
        return None
    return [k8s.child(child, **(obj.spec.options or {})) for child in obj.spec.children]

k8s.control(KIND, reconcile = reconcile, backoff = "50ms", adopt = var_bool("adopt", False), poll = var_str("poll", ""))
`

func children(manifests ...string) string { return "children: [" + strings.Join(manifests, ", ") + "]" }

// settled waits until Ready has the reason for the Widget's present spec.
func (w world) settled(name, reason string) testenv.Object {
	w.await(name, `status.conditions.#(type=="Ready").observedGeneration`, w.Get(w.crd.Name, name).Int("metadata.generation"))
	return w.await(name, readyReason, reason)
}

func TestDriftIsRepairedAndOthersFieldsStay(t *testing.T) {
	w := newWorld(t)
	w.run(echo)
	web := strings.Replace(deployment("web", 1), "replicas: 1, ", "", 1)
	secret := func(data string) string { return "{kind: Secret, metadata: {name: login}, stringData: {" + data + "}}" }
	w.put("a", children(configMap("settings", "level: info, color: red"), secret("user: u, token: t"), web))
	w.settled("a", "Reconciled")

	w.Patch("cm", "settings", "data: {level: debug, foreign: stays}")
	w.WaitFor("cm", "settings", "data.level", "info")
	w.Patch("cm", "settings", "data: {color: null}")
	w.WaitFor("cm", "settings", "data.color", "red")
	w.Patch("cm", "settings", "metadata: {labels: null}")
	w.WaitFor("cm", "settings", "metadata.labels.kite/controller", "script")
	w.Patch("deployment", "web", "spec: {replicas: 2}", "scale")
	w.Patch("deployment", "web", `[{op: replace, path: /spec/template/spec/containers/0/image, value: other}]`)
	w.WaitFor("deployment", "web", "spec.template.spec.containers.0.image", "example")
	w.Delete("secret", "login")
	w.WaitFor("secret", "login", "data.token", "dA==")

	w.put("a", children(configMap("settings", "level: info"), secret("user: u"), web))
	w.settled("a", "Reconciled")
	expect(t, "settings", w.Get("cm", "settings").Str("data|@ugly"), `{"foreign":"stays","level":"info"}`)
	expect(t, "login", w.Get("secret", "login").Str("data|@ugly"), `{"user":"dQ=="}`)
	expect(t, "replicas", w.Get("deployment", "web").Int("spec.replicas"), 2)
}

const converging = `
def reconcile(obj):
    print("pass")
    name = obj.metadata.name
    container = {"name": "main", "image": "example", "ports": [{"containerPort": 80}], "env": [{"name": "EMPTY", "value": ""}], "args": [],
                 "resources": {"requests": {"cpu": "1000m", "memory": "1024Mi"}}}
    return {"status": {"note": "hello", "undeclared": 1}, "children": [
        k8s.obj.deployment(name = name, containers = [container]),
        k8s.obj.service(name = name, ports = [{"port": 80}]),
        k8s.obj.secret(name = name, string_data = {"key": "value"}),
    ]}

k8s.control(KIND, reconcile = reconcile, poll = "1s", leader_election = True)`

const (
	openSchema = "{type: object, x-kubernetes-preserve-unknown-fields: true}"
	noteSchema = "{type: object, properties: {note: {type: string}}}"
)

// newWorldWithStatus returns once the server publishes the Widget's schema, which is after it serves the kind.
func newWorldWithStatus(t *testing.T, subresources, status string) world {
	t.Parallel()
	env := testenv.New(t)
	group := env.Namespace + ".example.com"
	w := world{env, testenv.CRD{Name: "widgets." + group, APIVersion: group + "/v1", Kind: "Widget"}}
	env.Apply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.%s},
  spec: {group: %[1]s, scope: Namespaced, names: {plural: widgets, kind: Widget}, versions: [{name: v1, served: true, storage: true,
    subresources: %s, schema: {openAPIV3Schema: {type: object, properties: {spec: %s, status: %s}}}}]}}`, group, subresources, openSchema, status))
	t.Cleanup(func() { env.Delete("crd", w.crd.Name) })
	testenv.Eventually(t, func() error {
		_, _, err := env.TryKubectl("", "get", "--raw", "/openapi/v3/apis/"+w.crd.APIVersion)
		return err
	})
	return w
}

func TestSchemaThatIsPublishedLateIsSoonUsed(t *testing.T) {
	w := newWorldWithStatus(t, "{status: {}}", noteSchema)
	w.put("a", "")
	var asked atomic.Bool
	kite := w.runBehind(func(x *testenv.Exchange) {
		if strings.HasPrefix(x.HTTP.URL.Path, "/openapi/") && !asked.Swap(true) {
			x.Fail(http.StatusNotFound)
		} else {
			x.Forward()
		}
	}, `k8s.control(KIND, reconcile = lambda obj: print("pass") or {"status": {"note": "hello", "undeclared": 1}}, poll = "1s")`)
	kite.WaitCount("pass\n", 4)
	expectRequests(t, kite.Requests().Writes(), 1)
}

func TestConvergedOperatorWritesNothing(t *testing.T) {
	for name, c := range map[string]struct{ subresources, status, warning string }{
		"full":             {"{status: {}}", openSchema, ""},
		"no subresource":   {"{}", openSchema, "the CRD has no status subresource"},
		"drops conditions": {"{status: {}}", noteSchema, "schema drops status.conditions"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorldWithStatus(t, c.subresources, c.status)
			w.put("a", "")
			first := w.run(converging)
			w.await("a", "status.note", "hello")
			w.WaitFor("deployment", "a", "status.availableReplicas", 1)
			if c.warning == "" {
				w.await("a", readyStatus, "True")
			}
			polls := func(kite *testenv.Process) int {
				kite.WaitCount("pass\n", kite.Count("pass\n")+3)
				return len(exceptLeases(kite.Requests().Writes()))
			}
			converged := polls(first)
			expect(t, "writes while polling", polls(first)-converged, 0)
			if c.warning != "" {
				expect(t, "warnings", first.Count(c.warning), 1)
			}

			standby := w.run(converging)
			first.Stop()
			polls(standby)
			standby.Stop()
			expectRequests(t, exceptLeases(standby.Requests().Writes()), 0)
			restarted := w.run(converging)
			polls(restarted)
			restarted.Stop()
			expectRequests(t, exceptLeases(restarted.Requests().Writes()), 0)
		})
	}
}

func TestNewParentCostsFewWrites(t *testing.T) {
	for extra, want := range map[string]int{"": 4, ", finalize = lambda obj: None": 5} {
		t.Run(fmt.Sprint(want), func(t *testing.T) {
			w := newWorld(t)
			kite := w.run(`
def reconcile(obj):
    pods = {"template_annotations": {"kite/simulate": "pending"}, "containers": [{"name": "main", "image": "example"}]}
    return [k8s.obj.deployment(name = "a", **pods), k8s.obj.service(name = "a", ports = [{"port": 80}])]

k8s.control(KIND, reconcile = reconcile` + extra + ")")
			w.put("a", "")
			w.await("a", readyMessage, "Deployment "+w.Namespace+"/a is not ready")
			kite.Stop()
			expectRequests(t, kite.Requests().Writes(), want)
		})
	}
}

func TestPruning(t *testing.T) {
	w := newWorld(t)
	const account = "{kind: ServiceAccount, metadata: {name: dropped}}"
	kite := w.run(echo)
	w.put("a", children(configMap("one", ""), configMap("two", ""), account))
	w.settled("a", "Reconciled")
	other := w.Apply(configMap("other-owner", ""))
	marks := w.Get("cm", "one")
	copied := []string{"labels: " + marks.Str("metadata.labels"), "annotations: " + marks.Str("metadata.annotations")}
	w.Apply(configMap("lookalike", "", append(copied,
		"ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: other-owner, controller: true, uid: "+other.Str("metadata.uid")+"}]")...))
	w.Apply(configMap("clone", "", append(copied, "ownerReferences: "+marks.Str("metadata.ownerReferences"))...))

	for _, spec := range []string{
		"fail: broken, children: []",
		children(configMap("Bad_Name", "")),
		children("{kind: Nonsense, metadata: {name: x}}"),
		children(configMap("one", "", "namespace: default")),
		children("{kind: Namespace, metadata: {name: x}}"),
	} {
		w.put("a", spec)
		w.settled("a", "ReconcileError")
		expect(t, spec+" left the children", w.Exists("cm", "two") && w.Exists("sa", "dropped"), true)
	}
	w.put("a", "children: null, rev: 1")
	w.settled("a", "ChildrenNotReturned")
	expect(t, "None left the children", w.Exists("cm", "two"), true)

	kite.Stop()
	w.put("a", children(configMap("one", "")))
	w.run(echo)
	w.settled("a", "Reconciled")
	for name, want := range map[string]bool{"one": true, "two": false, "lookalike": true, "clone": true} {
		expect(t, name+" exists", w.Exists("cm", name), want)
	}
	expect(t, "the dropped kind exists", w.Exists("sa", "dropped"), false)
}

func TestNamesAreNotFoughtOver(t *testing.T) {
	w := newWorld(t)
	kite := w.run(echo)
	w.Apply(configMap("unowned", "v: theirs"))
	w.put("first", children(configMap("shared", "v: first")))
	w.settled("first", "Reconciled")
	version := w.Get("cm", "shared").Str("metadata.resourceVersion")
	w.put("second", children(configMap("shared", "v: second")))
	w.put("third", children(configMap("unowned", "v: third")))
	expect(t, "message", w.settled("second", "ChildConflict").Str(readyMessage), "ConfigMap "+w.Namespace+"/shared is controlled by another owner, Widget first")
	w.settled("third", "ChildConflict")
	kite.WaitCount("pass second", 4)
	expect(t, "version", w.Get("cm", "shared").Str("metadata.resourceVersion"), version)
	expect(t, "unowned", w.Get("cm", "unowned").Str("data.v"), "theirs")

	kite.Stop()
	w.run(echo, "--var=adopt=true")
	w.WaitFor("cm", "unowned", "data.v", "third")
	expect(t, "version", w.Get("cm", "shared").Str("metadata.resourceVersion"), version)
	w.put("first", children())
	w.WaitFor("cm", "shared", "data.v", "second")
}

func TestChildLifeCycles(t *testing.T) {
	w := newWorld(t)
	w.run(echo)
	step := func(options, manifest, reason string) {
		w.put("a", "options: {"+options+"}, "+children(manifest))
		w.settled("a", reason)
	}
	step("when: false", configMap("c", "v: one"), "ChildNotReady")
	expect(t, "a held child exists", w.Exists("cm", "c"), false)
	step("update: never", configMap("c", "v: one"), "Reconciled")
	step("update: never, when: false", configMap("c", "v: two"), "Reconciled")
	expect(t, "created once", w.Get("cm", "c").Str("data.v"), "one")

	immutable := func(data string) string {
		return strings.Replace(configMap("c", data), " data:", " immutable: true, data:", 1)
	}
	step("", immutable("v: two"), "Reconciled")
	step("", immutable("v: three"), "ReconcileError")
	step("update: recreate", immutable("'bad key': x"), "ReconcileError")
	expect(t, "kept when its replacement is invalid", w.Get("cm", "c").Str("data.v"), "two")
	step("update: recreate", immutable("v: three"), "Reconciled")
	expect(t, "recreated", w.Get("cm", "c").Str("data.v"), "three")

	step("keep: true", immutable("v: three"), "Reconciled")
	step("", configMap("other", ""), "Reconciled")
	expect(t, "a kept child has owners", w.Get("cm", "c").Has("metadata.ownerReferences"), false)
}

func TestApplyingAReturnedChildIsAnError(t *testing.T) {
	w := newWorld(t)
	w.run(`
def reconcile(obj):
    k8s.apply(k8s.obj.config_map(name = "c", labels = {"extra": "x"}))
    return [k8s.obj.config_map(name = "c")]

k8s.control(KIND, reconcile = reconcile)`)
	w.put("a", "")
	message := awaitEvents(t, w.Env, "ReconcileError", 1)[0].Str("message")
	expect(t, message, strings.Contains(message, "is a returned child"), true)
}

func TestLoneObjectIsIgnoredWithOneWarning(t *testing.T) {
	w := newWorld(t)
	kite := w.run(`k8s.control(KIND, reconcile = lambda obj: print("pass") or k8s.obj.config_map(name = "c"), poll = "10ms")`)
	w.put("a", "")
	kite.WaitCount("pass\n", 3)
	kite.Stop()
	expect(t, "warnings", kite.Count("returned a single object"), 1)
	expectRequests(t, kite.Requests().Writes(), 0)
}

func TestReadyKeepsOtherConditions(t *testing.T) {
	w := newWorld(t)
	w.put("a", children(`{kind: Job, metadata: {name: j}, spec: {backoffLimit: 0, template: {metadata: {annotations: {kite/simulate: failed}},
  spec: {restartPolicy: Never, containers: [{name: main, image: example}]}}}}`))
	w.edit("a", `status: {conditions: [{type: Audited, status: "True"}]}`, "status")
	w.run(echo)
	expect(t, "conditions", w.settled("a", "ChildFailed").Str("status.conditions.#.type"), `["Audited","Ready"]`)
}

func TestCopiedAnnotationsLeaveOutKitesOwn(t *testing.T) {
	w := newWorld(t)
	kite := w.run(`k8s.control(KIND, poll = "10ms", reconcile = lambda obj: print("pass") or [k8s.obj.config_map(name = "c", annotations = obj.metadata.annotations)])`)
	w.put("a", "", "annotations: {kite/simulate: pending}")
	w.settled("a", "Reconciled")
	kite.WaitCount("pass\n", kite.Count("pass\n")+3)
	expect(t, "annotations", w.Get("cm", "c").Str("metadata.annotations|@keys"), `["kite/hash","kite/parent","kite/simulate"]`)
	expectRequests(t, kite.Requests().Writes().Resource("configmaps"), 1)
}
