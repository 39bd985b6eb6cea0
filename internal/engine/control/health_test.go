package control_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"kite/internal/testing/testenv"
)

// expectVerdicts checks that Ready on the parent, k8s.ready and k8s.wait_for agree on the child c.
func (w world) expectVerdicts(t *testing.T, kind, reason string) {
	t.Helper()
	w.settled("a", reason)
	script := fmt.Sprintf(`print(k8s.ready(k8s.get(%q, "c")), k8s.wait_for(%[1]q, "c", timeout = "1ns").ready)`, kind)
	want := "False False\n"
	if reason == "Reconciled" {
		want = "True True\n"
	}
	expect(t, "k8s.ready and wait_for", w.once(0, script).Stdout(), want)
}

// installGadgets returns the kind's name, and a manifest of the Gadget c. The status declares conditions.
func (w world) installGadgets(t *testing.T, subresources string) (kind, manifest string) {
	kind = "gadgets." + w.crd.Group
	w.Apply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s},
  spec: {group: %s, scope: Namespaced, names: {kind: Gadget, plural: gadgets}, versions: [{name: v1, served: true, storage: true,
    subresources: %s, schema: {openAPIV3Schema: {type: object, properties: {spec: %s, status: {type: object, properties: {
      conditions: {type: array, items: %[4]s}, observedGeneration: {type: string}, note: {type: string}, stage: {type: string, default: New}}}}}}}]}}`,
		kind, w.crd.Group, subresources, openSchema))
	w.WaitFor("crd", kind, `status.conditions.#(type=="Established").status`, "True")
	return kind, "{apiVersion: " + w.crd.APIVersion + ", kind: Gadget, metadata: {name: c}, spec: {rev: 1}}"
}

func TestFailedPodIsAFailedChild(t *testing.T) {
	w := newWorld(t)
	w.run(echo)
	w.put("a", children("{kind: Pod, metadata: {name: c, annotations: {kite/simulate: failed}}, spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}"))
	w.expectVerdicts(t, "pod", "ChildFailed")
}

func TestStatefulSetIsReadyOnlyWithItsPods(t *testing.T) {
	w := newWorld(t)
	set := func(simulate string) string {
		return children(`{kind: StatefulSet, metadata: {name: c}, spec: {replicas: 3, podManagementPolicy: Parallel, updateStrategy: {type: OnDelete},
  selector: {matchLabels: {app: c}}, template: {metadata: {labels: {app: c}, annotations: {kite/simulate: ` + simulate + `}},
  spec: {containers: [{name: c, image: c}]}}}}`)
	}
	expectComplete := func(want string) {
		expect(t, "the rollout is complete", w.once(0, `print(k8s.rollout("sts", "c").complete)`).Stdout(), want+"\n")
	}
	w.run(echo)
	w.put("a", set("pending"))
	w.WaitFor("sts", "c", "status.replicas", 3)
	w.expectVerdicts(t, "sts", "ChildNotReady")
	expectComplete("False")

	w.Kubectl("annotate", "pods", "--all", "--overwrite", "kite/simulate=running")
	w.expectVerdicts(t, "sts", "Reconciled")
	expectComplete("True")

	// The old Pods go on serving until someone deletes them.
	w.put("a", set("running"))
	w.settled("a", "Reconciled")
	expectComplete("False")
}

func TestLoadBalancerIsReadyOnlyWithAnAddress(t *testing.T) {
	w := newWorld(t)
	w.run(echo)
	w.put("a", children("{kind: Service, metadata: {name: c}, spec: {type: LoadBalancer, ports: [{port: 80}]}}"))
	w.expectVerdicts(t, "service", "ChildNotReady")
	w.Patch("service", "c", "status: {loadBalancer: {ingress: [{hostname: lb.example.com}]}}", "status")
	w.expectVerdicts(t, "service", "Reconciled")
}

func TestCustomChildIsJudgedByItsCurrentConditions(t *testing.T) {
	w := newWorld(t)
	kind, gadget := w.installGadgets(t, "{status: {}}")
	report := func(status string) { w.Patch(kind, "c", "status: {"+status+"}", "status") }
	w.run(echo)
	w.put("a", children(gadget))
	w.expectVerdicts(t, kind, "ChildNotReady")
	report("conditions: []") // and the default of stage
	w.expectVerdicts(t, kind, "ChildNotReady")
	report("conditions: [{type: Ready, status: 'True', observedGeneration: 1}]")
	w.expectVerdicts(t, kind, "Reconciled")

	w.put("a", children(strings.Replace(gadget, "rev: 1", "rev: 2", 1)))
	w.expectVerdicts(t, kind, "ChildNotReady")
	report("observedGeneration: 5f7b9c, conditions: [{type: Ready, status: 'True', observedGeneration: 2}]")
	w.expectVerdicts(t, kind, "Reconciled")
	report("conditions: [{type: Ready, status: 'False'}]")
	w.expectVerdicts(t, kind, "ChildNotReady")

	// A controller that writes a status, and never a condition.
	report("conditions: null, note: done")
	w.settled("a", "Reconciled")
}

func TestCustomChildWithNoStatusSubresourceGetsReady(t *testing.T) {
	w := newWorld(t)
	kind, gadget := w.installGadgets(t, "{}")
	w.run(echo)
	w.put("a", children(gadget))
	w.settled("a", "ChildNotReady")
	reported := w.Patch(kind, "c", "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}")
	expect(t, "the generation", reported.Int("metadata.generation"), 2)
	w.expectVerdicts(t, kind, "Reconciled")
	w.put("a", children(strings.Replace(gadget, "rev: 1", "rev: 2", 1)))
	w.expectVerdicts(t, kind, "ChildNotReady")
}

func TestCustomChildThatPromisesNoConditionsIsReady(t *testing.T) {
	w := newWorld(t)
	w.run(echo)
	w.put("a", children("{kind: Gadget, apiVersion: "+w.InstallCRD("Gadget").APIVersion+", metadata: {name: c}, spec: {}}"))
	w.settled("a", "Reconciled")
}

// The role has no more than the release generates for such a script.
func TestHealthAndChildrenNeedNoNewRight(t *testing.T) {
	w := newWorld(t)
	kind, gadget := w.installGadgets(t, "{status: {}}")
	w.Apply(fmt.Sprintf(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: narrow}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: narrow}, rules: [
  {apiGroups: [%s], resources: [widgets], verbs: [get, list, watch, patch]}, {apiGroups: [%[1]s], resources: [widgets/status], verbs: [patch]},
  {apiGroups: [%[1]s], resources: [gadgets], verbs: [get, list, watch, create, patch, delete]}, {apiGroups: [""], resources: [events], verbs: [create, patch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: narrow},
  roleRef: {kind: Role, name: narrow}, subjects: [{kind: ServiceAccount, name: narrow}]}`, w.crd.Group))
	testenv.Eventually(t, func() error {
		_, _, err := w.TryKubectl("", "auth", "can-i", "list", kind, "--as=system:serviceaccount:"+w.Namespace+":narrow")
		return err
	})
	start := func(script string) *testenv.Process {
		command := w.command(script, "--once")
		command.Token = w.Token("narrow")
		kite := w.Start(command)
		kite.WaitExit(0)
		expectRequests(t, kite.Requests().Code(http.StatusForbidden), 0)
		return kite
	}
	w.put("a", "options: {keep: true}, "+children(gadget))
	start(echo)
	w.settled("a", "ChildNotReady")
	reader := start(fmt.Sprintf(`print(k8s.ready(k8s.get(%q, "c")), k8s.children(k8s.get(KIND, "a"), %[1]q))`, kind))
	expect(t, "the output", reader.Stdout(), "False []\n")
}

func TestPreviewKnowsTheSchemaOfAKindThatItInstalls(t *testing.T) {
	w := newWorld(t)
	w.put("a", "")
	expectInOrder(t, w.preview(t, 0, `
k8s.apply(k8s.obj.crd(KIND.removeprefix("widgets."), "v1", "Gadget", "gadgets"))
k8s.control(KIND, reconcile = lambda obj: [{"kind": "Gadget", "apiVersion": obj.apiVersion, "metadata": {"name": "c"}}])`), "reason: ChildNotReady")
}

func TestChildIsNotReadyWhileItsSchemaCannotBeRead(t *testing.T) {
	w := newWorld(t)
	_, gadget := w.installGadgets(t, "{status: {}}")
	var code atomic.Int32
	code.Store(http.StatusInternalServerError)
	kite := w.runBehind(func(x *testenv.Exchange) {
		if strings.HasPrefix(x.HTTP.URL.Path, "/openapi/") {
			x.Fail(int(code.Load()))
		}
	}, echo)
	w.put("a", children(gadget))
	w.settled("a", "ChildNotReady")
	kite.WaitOutput("cannot read the schema of gadgets")

	// A cluster that keeps its schemas from kite must not hold up an operator for good.
	code.Store(http.StatusForbidden)
	w.settled("a", "Reconciled")
}
