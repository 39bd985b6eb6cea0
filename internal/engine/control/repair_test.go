package control_test

import (
	"fmt"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

// expectQuiet checks that passes write nothing any more, in this process and in the next.
func (w world) expectQuiet(t *testing.T, kite *testenv.Process, script string) {
	t.Helper()
	kite.Stop()
	restarted := w.run(script, "--var=poll=20ms")
	restarted.WaitCount("pass ", 3)
	restarted.Stop()
	expectRequests(t, restarted.Requests().Writes(), 0)
}

func TestDriftThatOwnershipDoesNotShowIsRepaired(t *testing.T) {
	const policy = "{kind: NetworkPolicy, metadata: {name: c}, spec: {podSelector: {}, ingress: [], policyTypes: [Ingress]}}"
	initContainers := strings.Replace(deployment("c", 0), "containers:", "initContainers: [{name: a, image: x}, {name: b, image: x}], containers:", 1)
	for name, c := range map[string]struct{ kind, manifest, patch, path, want string }{
		"a free-form leaf": {
			"GADGETS", `{kind: GADGETS, metadata: {name: c}, spec: {values: {image: {tag: "1"}}}}`,
			`spec: {values: {image: {tag: "2"}}}`, "spec.values.image.tag", "1",
		},
		"an empty selector": {"netpol", policy, "spec: {podSelector: {matchLabels: {nobody: x}}}", "spec.podSelector", "{}"},
		"an empty list":     {"netpol", policy, "spec: {ingress: [{}]}", "spec.ingress", ""},
		"the order of a list": {
			"deployment", initContainers, "[{op: move, from: /spec/template/spec/initContainers/1, path: /spec/template/spec/initContainers/0}]",
			"spec.template.spec.initContainers.#.name", `["a","b"]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if c.kind == "GADGETS" {
				gadgets := w.InstallCRD("Gadget")
				c.kind, c.manifest = gadgets.Name, strings.Replace(c.manifest, "GADGETS", "Gadget, apiVersion: "+gadgets.APIVersion, 1)
			}
			w.put("a", children(c.manifest))
			kite := w.run(echo)
			w.settled("a", "Reconciled")
			for _, whileDown := range []bool{false, true} {
				if whileDown {
					kite.Stop()
				}
				expect(t, "the edit took", w.Patch(c.kind, "c", c.patch).Str(c.path) != c.want, true)
				if whileDown {
					kite = w.run(echo)
				}
				repaired := w.WaitFor(c.kind, "c", c.path, c.want)
				if c.kind == "deployment" {
					w.WaitFor(c.kind, "c", "status.observedGeneration", repaired.Int("metadata.generation"))
				}
			}
			// The handler ends each pass over the child before it begins one over the new spec.
			w.put("a", "rev: 2, "+children(c.manifest))
			w.settled("a", "Reconciled")
			w.expectQuiet(t, kite, echo)
		})
	}
}

func TestFieldThatMakesTheMergedChildInvalidIsRemoved(t *testing.T) {
	w := newWorld(t)
	kite := w.run(echo)
	const service = "{kind: Service, metadata: {name: web}, spec: {ports: [{name: http, port: 81}]}}"
	w.put("a", children(service, deployment("web", 0)))
	w.settled("a", "Reconciled")
	before := w.Patch("service", "web", "spec: {sessionAffinity: ClientIP, ports: [{name: http, port: 9999}, {name: theirs, port: 82}]}")
	after := w.WaitFor("service", "web", "spec.ports.#(name==http).port", 81)
	expect(t, "what stays", after.Str("[metadata.uid,spec.clusterIP,spec.sessionAffinity,spec.ports.#(name==theirs).port,spec.ports.#]"),
		before.Str("[metadata.uid,spec.clusterIP,spec.sessionAffinity,spec.ports.#(name==theirs).port,spec.ports.#]"))

	uid := w.Patch("deployment", "web", "spec: {minReadySeconds: 7}").Str("metadata.uid")
	recreating := strings.Replace(deployment("web", 0), "replicas: 0,", "replicas: 0, strategy: {type: Recreate},", 1)
	kite.Stop()
	w.put("a", children(service, recreating))
	expectInOrder(t, w.preview(t, 0, echo), "-     rollingUpdate:", "+     type: Recreate")
	w.run(echo)
	w.settled("a", "Reconciled")
	expect(t, "the Deployment", w.Get("deployment", "web").Str("[metadata.uid,spec.minReadySeconds,spec.strategy]"),
		fmt.Sprintf(`[%q,7,{"type":"Recreate"}]`, uid))

	// What the repair applied is kite's, so it goes when it is dropped.
	w.put("a", children(service, deployment("web", 0)))
	w.settled("a", "Reconciled")
	expect(t, "the strategy", w.Get("deployment", "web").Str("spec.strategy.type"), "RollingUpdate")

	w.put("a", children(strings.Replace(service, "81", "-1", 1), deployment("web", 0)))
	w.settled("a", "ReconcileError")
	expect(t, "ports after an invalid manifest", w.Get("service", "web").Int("spec.ports.#"), 2)
}

func TestAnotherScriptsApplyLeavesAChildWhole(t *testing.T) {
	w := newWorld(t)
	w.put("a", children(configMap("c", "v: ours")))
	w.run(echo)
	w.settled("a", "Reconciled")
	other := w.once(0, `print(k8s.apply(k8s.obj.config_map(name = "c", annotations = {"theirs": "x"})).data.v)`)
	expectInOrder(t, other.Stdout(), "ours")
	w.put("a", children(configMap("c", "w: ours")))
	w.settled("a", "Reconciled")
	expect(t, "the child", w.Get("cm", "c").Str("[data,metadata.annotations.theirs,metadata.ownerReferences.#]"), `[{"w":"ours"},"x",1]`)
}

func TestAnyTextIsStoredExactly(t *testing.T) {
	w := newWorld(t)
	w.put("a", "")
	const text = "a\u0085b\u007f\u009f \u2028 \ufeff\uffff\x00/\U0001f642"
	script := fmt.Sprintf(`
def reconcile(obj):
    print("pass", obj.metadata.name)
    return [k8s.obj.config_map(name = "child", data = {"t": %+q})]

k8s.control(KIND, reconcile = reconcile, poll = var_str("poll", ""))`, text)
	kite := w.run(script)
	w.settled("a", "Reconciled")
	w.once(0, fmt.Sprintf(`k8s.apply(k8s.obj.config_map(name = "applied", data = {"t": %+q}))`, text))
	for _, name := range []string{"child", "applied"} {
		expect(t, "the text of "+name, w.Get("cm", name).Str("data.t"), text)
	}
	w.expectQuiet(t, kite, script)
}

func TestItemWithNoKeyDoesNotBlockARepair(t *testing.T) {
	w := newWorld(t)
	w.put("a", children("{kind: ServiceAccount, metadata: {name: c, labels: {team: shop}}, automountServiceAccountToken: false}"))
	kite := w.run(echo)
	w.settled("a", "Reconciled")
	kite.Stop()
	w.Patch("serviceaccount", "c", "{automountServiceAccountToken: true, secrets: [{}, {name: theirs}, {}]}")
	expectInOrder(t, w.preview(t, 1, echo), "its item /secrets/0 has no key")
	w.run(echo)
	repaired := w.WaitFor("serviceaccount", "c", "automountServiceAccountToken", false)
	expect(t, "what stays", repaired.Str("secrets"), `[{"name":"theirs"}]`)

	w.Patch("serviceaccount", "c", "{metadata: {labels: {team: null}}, secrets: [{}]}")
	w.WaitFor("serviceaccount", "c", "metadata.labels.team", "shop")
}

func TestDriftFromATimeWithoutUpdatesIsRepaired(t *testing.T) {
	w := newWorld(t)
	w.run(echo)
	step := func(policy string) string {
		w.put("a", "options: {update: "+policy+"}, "+children(configMap("c", "v: ours")))
		w.settled("a", "Reconciled")
		return w.Get("cm", "c").Str("data.v")
	}
	step("apply")
	step("never")
	w.Patch("cm", "c", "data: {v: theirs}")
	w.edit("a", "spec: {rev: 2}")
	expect(t, "with no updates", step("never"), "theirs")
	step("apply")
	w.WaitFor("cm", "c", "data.v", "ours")
}
