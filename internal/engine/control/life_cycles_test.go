package control_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"kite/internal/testing/testenv"
)

func job(name, spec, simulate, image string) string {
	return fmt.Sprintf(`{kind: Job, metadata: {name: %s}, spec: {%sbackoffLimit: 0, template: {metadata: {annotations: {kite/simulate: %s}},
  spec: {restartPolicy: Never, containers: [{name: main, image: %s}]}}}}`, name, spec, simulate, image)
}

// replace does what kubectl replace does, which erases the annotations and finalizers.
func (w world) replace(t *testing.T, name, spec string) {
	t.Helper()
	manifest := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}", w.crd.APIVersion, w.crd.Kind, name, spec)
	testenv.Eventually(t, func() error {
		_, _, err := w.TryKubectl(manifest, "replace", "-f", "-")
		return err
	})
}

func TestOnceIsNotMadeAgain(t *testing.T) {
	for simulate, reason := range map[string]string{"succeeded": "Reconciled", "failed": "ChildFailed"} {
		t.Run(simulate, func(t *testing.T) {
			w := newWorld(t)
			spec := "options: {update: once}, " + children(job("migrate", "ttlSecondsAfterFinished: 0, ", simulate, "example"))
			kite := w.run(echo)
			w.put("a", spec)
			w.settled("a", reason)
			w.WaitGone("job", "migrate")
			w.replace(t, "a", "rev: 2, "+spec)
			w.settled("a", reason)
			expectRequests(t, kite.Requests().Writes().Resource("jobs"), 1)
			expect(t, "warnings", kite.Count("ttlSecondsAfterFinished"), 0)
			w.expectQuiet(t, kite, echo)

			// A copy of the parent, annotations and all, is another parent.
			annotations := w.Get(w.crd.Name, "a").Str("metadata.annotations")
			w.put("copy", spec, "annotations: "+annotations)
			kite = w.run(echo)
			w.settled("copy", reason)
			expectRequests(t, kite.Requests().Writes().Resource("jobs"), 1)
		})
	}
}

func TestOnceThatWentUnseenIsNoSuccess(t *testing.T) {
	w := newWorld(t)
	w.put("a", "options: {update: once}, "+children(job("migrate", "", "running", "example")))
	kite := w.run(echo)
	w.settled("a", "ChildNotReady")
	kite.Stop()
	w.Delete("job", "migrate")
	w.WaitGone("job", "migrate")
	w.run(echo)
	expect(t, "Ready", w.settled("a", "ChildGone").Str(readyStatus), "Unknown")
	expect(t, "the Job exists", w.Exists("job", "migrate"), false)
}

func TestJobWithATimeToLiveIsWarnedOf(t *testing.T) {
	w := newWorld(t)
	for _, policy := range []string{"never", "apply", "recreate"} {
		w.put("a", "options: {update: "+policy+"}, "+children(job("migrate", "ttlSecondsAfterFinished: 600, ", "succeeded", "example")))
		kite := w.run(echo)
		kite.WaitOutput(`return k8s.child(job, update=\"once\")`)
		kite.Stop()
	}
}

func TestIgnoredFieldsKeepTheirLiveValue(t *testing.T) {
	w := newWorld(t)
	kite := w.run(echo)
	step := func(ignore, manifest string) string {
		w.put("a", "options: {ready: true, ignore: ["+ignore+"]}, "+children(manifest))
		w.settled("a", "Reconciled")
		return w.Get("deployment", "web").Str("[spec.replicas,spec.template.spec.containers.0.image,spec.paused]")
	}
	paused := func(manifest string) string {
		return strings.Replace(manifest, "selector:", "paused: true, selector:", 1)
	}
	const replicas, image = "spec.replicas", `"spec.template.spec.containers[name=main].image"`
	noReplicas := strings.Replace(deployment("web", 1), "replicas: 1, ", "", 1)

	expect(t, "at creation", step(replicas, paused(deployment("web", 5))), `[5,"example",true]`)
	expect(t, "given another value", step(replicas, paused(deployment("web", 2))), `[5,"example",true]`)
	expect(t, "no longer given", step(replicas, paused(strings.Replace(noReplicas, "example", "second", 1))), `[5,"second",true]`)
	step(replicas+", "+image, paused(noReplicas))
	w.Patch("deployment", "web", "spec: {replicas: 0}", "scale")
	w.Patch("deployment", "web", `[{op: replace, path: /spec/template/spec/containers/0/image, value: theirs}]`)
	expect(t, "set by others", step(replicas+", "+image, deployment("web", 5)), `[0,"theirs"]`)
	w.expectQuiet(t, kite, echo)
}

func TestReadyOverridesHealth(t *testing.T) {
	w := newWorld(t)
	w.run(echo)
	w.put("a", "options: {ready: false}, "+children(configMap("c", "")))
	w.settled("a", "ChildNotReady")
	w.put("a", "options: {ready: true}, "+children(job("j", "", "pending", "example")))
	w.settled("a", "Reconciled")
}

func TestRecreateLooksPastWhatTheOldChildHolds(t *testing.T) {
	w := newWorld(t)
	w.Apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: one}, spec: {hard: {count/jobs.batch: 1}}}")
	w.WaitFor("quota", "one", `status.used.count/jobs\.batch`, 0)
	w.run(echo)
	step := func(reason string, manifests ...string) string {
		w.put("a", "options: {update: recreate, ready: true}, "+children(manifests...))
		return w.settled("a", reason).Str(readyMessage)
	}
	service := func(spec string) string {
		return "{kind: Service, metadata: {name: s}, spec: {type: NodePort, " + spec + "}}"
	}
	step("Reconciled", job("j", "", "pending", "first"), service("ports: [{port: 80}]"))
	old := w.Get("service", "s")
	fixedPort := fmt.Sprintf("ports: [{port: 80, nodePort: %d}]", old.Int("spec.ports.0.nodePort"))
	// A Service's address cannot change, and this one is free since its Service is gone.
	address := w.Apply("{apiVersion: v1, kind: Service, metadata: {name: probe}, spec: {ports: [{port: 80}]}}").Str("spec.clusterIP")
	w.Delete("service", "probe")

	step("Reconciled", job("j", "", "pending", "second"), service("clusterIP: "+address+", "+fixedPort))
	expect(t, "the Job's image", w.Get("job", "j").Str("spec.template.spec.containers.0.image"), "second")
	expect(t, "the Service", w.Get("service", "s").Str("[spec.clusterIP,spec.ports.0.nodePort]"),
		fmt.Sprintf("[%q,%d]", address, old.Int("spec.ports.0.nodePort")))

	message := step("ReconcileError", job("j", "parallelism: -1, ", "pending", "third"))
	expectInOrder(t, message, "its replacement would be refused", "spec.parallelism")
	expect(t, "the Job's image", w.Get("job", "j").Str("spec.template.spec.containers.0.image"), "second")
}

func TestChildThatIsNeverUpdatedFollowsItsOwnersVersion(t *testing.T) {
	w := newWorld(t)
	w.put("a", "options: {update: never}, "+children("{kind: Secret, metadata: {name: login}}"))
	kite := w.run(echo)
	w.settled("a", "Reconciled")
	kite.Stop()
	version := func(name string, current bool) string {
		return fmt.Sprintf("{name: %s, served: %t, storage: %[2]t, subresources: {status: {}}, schema: {openAPIV3Schema: %s}}", name, current, openSchema)
	}
	w.Patch("crd", w.crd.Name, "spec: {versions: ["+version("v1", false)+", "+version("v2", true)+"]}")
	testenv.Eventually(t, func() error {
		discovery, _, _ := w.TryKubectl("", "api-versions")
		return testenv.Equal("v1 is served", strings.Contains(discovery, w.crd.Group+"/v1"), false)
	})
	w.run(echo)
	w.WaitFor("secret", "login", "metadata.ownerReferences.0.apiVersion", w.crd.Group+"/v2")

	// The garbage collector misses a deletion until it watches the new version, and only then finishes one with orphaning.
	kind := "widgets.v2." + w.crd.Group
	if _, stderr, err := w.TryKubectl("{apiVersion: "+w.crd.Group+"/v2, kind: Widget, metadata: {name: probe}, spec: {}}", "create", "-f", "-"); err != nil {
		t.Fatal(stderr)
	}
	w.Kubectl("delete", kind, "probe", "--cascade=orphan", "--timeout=90s")
	w.Kubectl("delete", kind, "a")
	w.WaitGone("secret", "login")
}

func TestReplacedParentStillPrunes(t *testing.T) {
	w := newWorld(t)
	const service = "{kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}"
	w.put("a", children(configMap("c", ""), service))
	kite := w.run(echo)
	w.settled("a", "Reconciled")
	kite.Stop()
	w.replace(t, "a", children(configMap("c", "")))
	expect(t, "annotations", w.Get(w.crd.Name, "a").Str("metadata.annotations"), "")
	w.run(echo)
	w.settled("a", "Reconciled")
	expect(t, "the Service exists", w.Exists("service", "web"), false)
}

func TestReplacedParentPrunesAfterAKill(t *testing.T) {
	w := newWorld(t)
	w.put("a", children(configMap("old", ""), "{kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}"))
	proxy := w.NewProxy()
	var deleting atomic.Bool
	proxy.SetHook(func(x *testenv.Exchange) {
		if x.Verb == "delete" {
			deleting.Store(true)
			x.Stall()
		}
	})
	kite := w.runVia(proxy, echo)
	w.settled("a", "Reconciled")
	w.replace(t, "a", children(configMap("old", "")))
	testenv.Eventually(t, func() error {
		if !deleting.Load() {
			return errors.New("kite has not begun to prune")
		}
		return nil
	})
	kite.Kill()
	w.run(echo)
	w.WaitGone("service", "web")
}

func TestParentReplacedBeforeItsFirstSyncStillPrunes(t *testing.T) {
	w := newWorld(t)
	const service = "{kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}"
	w.put("a", children(service))
	w.once(0, echo)
	w.put("a", "fail: not yet, "+children(service))
	w.run(echo)
	w.settled("a", "ReconcileError")
	w.replace(t, "a", children(configMap("new", "")))
	w.WaitGone("service", "web")
}

func TestReplacedParentWithNoVerdictStillPrunes(t *testing.T) {
	w := newWorld(t)
	w.put("a", children("{kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}"))
	w.once(0, echo)
	w.Patch(w.crd.Name, "a", "status: null", "status")
	w.replace(t, "a", children(configMap("new", "")))
	w.run(echo)
	w.WaitGone("service", "web")
}

func TestServiceThatIsRestoredAsAnExternalNameIsRepaired(t *testing.T) {
	w := newWorld(t)
	w.run(echo)
	w.put("a", children("{kind: Service, metadata: {name: web}, spec: {type: ClusterIP, ports: [{port: 80}]}}"))
	w.settled("a", "Reconciled")
	w.Patch("service", "web", "{metadata: {managedFields: [{}]}, spec: {type: ExternalName, externalName: example.com}}")
	w.WaitFor("service", "web", "spec.type", "ClusterIP")
}

func TestRestoredChildrenAreAdopted(t *testing.T) {
	w := newWorld(t)
	restored := world{w.NewNamespace(), w.crd}
	specs := map[string]string{"plain": children(configMap("plain", "v: x")), "kept": "options: {keep: true}, " + children(configMap("kept", "v: x"))}
	w.run(echo)
	for name, spec := range specs {
		w.put(name, spec)
		parent := w.settled(name, "Reconciled")
		restored.put(name, spec, "annotations: "+parent.Str("metadata.annotations"))
		child := w.Get("cm", name)
		restored.Apply(configMap(name, "v: x", "labels: "+child.Str("metadata.labels"), "annotations: "+child.Str("metadata.annotations")))
	}
	kite := restored.run(echo)
	expectInOrder(t, restored.settled("plain", "ChildConflict").Str(readyMessage), "pass adopt=True")
	kite.Stop()
	restored.run(echo, "--var=adopt=true")
	for name := range specs {
		restored.settled(name, "Reconciled")
	}
	expect(t, "the owner", restored.Get("cm", "plain").Str("metadata.ownerReferences.0.uid"), restored.Get(w.crd.Name, "plain").Str("metadata.uid"))

	restored.put("thief", children(configMap("kept", "")))
	expectInOrder(t, restored.settled("thief", "ChildConflict").Str(readyMessage), "is kept for")
}

func TestOrphanedChildGoesToANewParentOfTheSameName(t *testing.T) {
	w := newWorld(t)
	w.run(echo)
	w.put("a", children(configMap("c", "")))
	w.settled("a", "Reconciled")
	w.Kubectl("delete", w.crd.Name, "a", "--cascade=orphan", "--wait=false")
	w.WaitGone(w.crd.Name, "a")
	w.put("other", children(configMap("c", "")))
	w.settled("other", "ChildConflict")
	w.WaitFor("cm", "c", "metadata.ownerReferences.0.uid", w.put("a", children(configMap("c", ""))).Str("metadata.uid"))
}

func TestRefusedChildHoldsUpNoOther(t *testing.T) {
	w := newWorld(t)
	w.Apply(configMap("taken", ""))
	w.run(echo)
	w.put("a", children(configMap("first", ""), configMap("taken", ""), configMap("Bad_Name", ""), configMap("last", "")))
	expectInOrder(t, w.settled("a", "ChildConflict").Str(readyMessage), "/taken already exists")
	expect(t, "the last child exists", w.Exists("cm", "last"), true)
}

func TestRefusedChildKeepsOnlyItsOwnNamespaceFromPruning(t *testing.T) {
	w := newWorld(t)
	elsewhere := w.NewNamespace()
	w.Apply(configMap("taken", ""))
	w.run(strings.Replace(echo, "backoff =", "children_anywhere = True, backoff =", 1))
	w.put("a", children(configMap("old", ""), configMap("copy", "", "namespace: "+elsewhere.Namespace)))
	w.settled("a", "Reconciled")
	w.put("a", children(configMap("taken", "")))
	w.settled("a", "ChildConflict")
	elsewhere.WaitGone("cm", "copy")
	expect(t, "the child whose successor was refused exists", w.Exists("cm", "old"), true)
	w.Delete("cm", "taken")
	w.WaitGone("cm", "old")
}
