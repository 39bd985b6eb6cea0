package scripts_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"kite/internal/karta"
	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	managedBy = `spec.template.metadata.labels.app\.kubernetes\.io/managed-by`
	status    = "metadata.annotations.karta/status"
	podSpec   = `containers: [{name: main, image: app, resources: {requests: {cpu: 250m}, limits: {nvidia.com/gpu: 1}}}]`
)

func startKarta(env *testenv.Env, kinds string, args ...string) *testenv.Process {
	return env.Start(testenv.Command{Args: append([]string{"karta", "control", "-n", env.Namespace, "--watch-gvk", kinds}, args...)})
}

func deployment(name string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, labels: {app: %[1]s}}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {%s}`, name, podSpec)
}

func messages(env *testenv.Env, reason string) (all []string) {
	for _, event := range env.List("events") {
		if event.Str("reason") == reason {
			all = append(all, event.Str("involvedObject.kind")+": "+event.Str("message"))
		}
	}
	return all
}

func waitForEvent(t *testing.T, env *testenv.Env, reason, text string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if all := messages(env, reason); !slices.ContainsFunc(all, func(message string) bool { return strings.Contains(message, text) }) {
			return fmt.Errorf("no %s event says %q: %q", reason, text, all)
		}
		return nil
	})
}

func TestKartaAnnotatesAJobThatRefusesTheLabel(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply("apiVersion: batch/v1\nkind: Job\nmetadata: {name: j}\nspec: {template: {metadata: {annotations: {kite/simulate: running}}, spec: {restartPolicy: Never, " + podSpec + "}}}")
	env.WaitFor("job", "j", "status.ready", 1)
	kite := startKarta(env, "batch/v1/Job")
	kite.WaitOutput("labelling a pod template restarts its pods")
	job := env.WaitFor("job", "j", status, "Running")
	if got := job.Str("metadata.annotations.[karta/replicas,karta/cpu-request,karta/memory-request,karta/gpu-request]"); got != `["1","250m","0","1"]` {
		t.Errorf("the figures are %s", got)
	}
	waitForEvent(t, env, "PodTemplateNotLabeled", "spec.template: field is immutable")
	kite.Stop()

	// A new process, which has to undo an edit, does not try the label again.
	again := startKarta(env, "batch/v1/Job")
	env.Patch("job", "j", `{metadata: {annotations: {karta/replicas: "99"}}}`)
	env.WaitFor("job", "j", "metadata.annotations.karta/replicas", 1)
	again.Stop()
	if first, second := kite.Requests().Writes(), again.Requests().Writes(); len(first) != 3 || len(second) != 1 {
		t.Errorf("want a refused patch, a patch and an event, then one patch; got:\n%s\nthen:\n%s", first, second)
	}
}

func TestKartaLeavesOwnedAndUnselectedWorkloadsUnlabelled(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(deployment("web") + "\n---" + deployment("other"))
	env.WaitFor("deployment", "web", "status.readyReplicas", 1)
	first := env.List("pods", "app=web")[0].Name()
	// Paused, so that the first pod stays.
	env.Patch("deployment", "web", "{spec: {paused: true}}")
	kite := startKarta(env, "apps/v1/Deployment,/v1/Pod", "--selector", "app=web")
	env.WaitFor("deployment", "web", managedBy, "karta")
	if pod := env.WaitFor("pod", first, status, "Running"); pod.Has(strings.TrimPrefix(managedBy, "spec.template.")) {
		t.Error("the Deployment's pod was relabelled")
	}
	waitForEvent(t, env, "PodTemplateLabeled", "Deployment: ")
	kite.Stop()
	if writes := kite.Requests().Writes().Name("other"); len(writes) > 0 {
		t.Errorf("wrote outside the selector:\n%s", writes)
	}
}

func TestKartaCanBePreviewed(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(deployment("web"))
	kite := startKarta(env, "apps/v1/Deployment,batch/v1/Job", "--once", "--dry-run")
	kite.WaitExit(0)
	for _, want := range []string{"app.kubernetes.io/managed-by: karta", "karta/cpu-request: 250m"} {
		if !strings.Contains(kite.Stdout(), want) {
			t.Errorf("the preview lacks %q", want)
		}
	}
	if web := env.Get("deployment", "web"); web.Has(managedBy) || web.Has(status) || len(messages(env, "PodTemplateLabeled")) > 0 {
		t.Errorf("the preview changed the cluster: %v", web)
	}
}

func TestKartaWaitsForItsLease(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: karta-controller}, spec: {holderIdentity: another, leaseDurationSeconds: 3600}}`)
	env.Apply(deployment("web"))
	kite := startKarta(env, "apps/v1/Deployment,batch/v1/Job", "--leader-election")
	testenv.Eventually(t, func() error {
		return testenv.Equal("has read the Lease twice", len(kite.Requests().Resource("leases")) > 1, true)
	})
	if writes := kite.Requests().Writes(); len(writes) > 0 {
		t.Errorf("a standby wrote:\n%s", writes)
	}
	env.Patch("lease", "karta-controller", `{spec: {holderIdentity: ""}}`)
	env.WaitFor("deployment", "web", managedBy, "karta")
	kite.Stop()
}

func TestKartaAnnouncesNothingThatWasNotWritten(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(deployment("web"))
	env.Patch("deployment", "web", `{metadata: {annotations: {karta/status: Failed}}}`)
	proxy := env.NewProxy()
	proxy.SetHook(func(x *testenv.Exchange) {
		if x.Verb == "patch" {
			x.Fail(500)
		} else {
			x.Forward()
		}
	})
	kite := env.Start(testenv.Command{Args: []string{"karta", "control", "-n", env.Namespace, "--watch-gvk=apps/v1/Deployment"}, Proxy: proxy})
	kite.WaitOutput("Workload.save")
	for _, reason := range []string{"PodTemplateLabeled", "PodTemplateNotLabeled", "StatusChanged"} {
		if all := messages(env, reason); all != nil {
			t.Errorf("%s before any write: %q", reason, all)
		}
	}
	proxy.SetHook((*testenv.Exchange).Forward)
	waitForEvent(t, env, "PodTemplateLabeled", "managed-by=karta")
	waitForEvent(t, env, "StatusChanged", "Failed -> ")
}

func TestKartaWithACustomDefinition(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(karta.CRD())
	crd := env.InstallCRD("Task")
	env.Apply(fmt.Sprintf(`
apiVersion: run.ai/v1alpha1
kind: Karta
metadata: {name: %s}
spec:
  structureDefinition:
    rootComponent:
      name: task
      kind: {group: %s, version: v1, kind: Task}
      specDefinition: {podSpecPath: .spec.pod}
      scaleDefinition: {replicasPath: .spec.size}
      statusDefinition:
        phaseDefinition: {path: .spec.phase}
        statusMappings: {running: [{byPhase: Up}], failed: [{byPhase: Down}]}
---
apiVersion: %s
kind: Task
metadata: {name: t}
spec: {size: 1, pod: {%s}}`, env.Namespace, crd.Group, crd.APIVersion, podSpec))
	kite := startKarta(env, crd.APIVersion+"/Task,apps/v1/Deployment")
	waitForEvent(t, env, "PodTemplateNotLabeled", "the definition has no place for this field")

	for i, step := range []struct{ phase, want string }{{"Unheard", ""}, {"Up", "Running"}, {"Unheard", "Running"}, {"Down", "Failed"}} {
		env.Patch(crd.Name, "t", fmt.Sprintf("{spec: {size: %d, phase: %s}}", i+2, step.phase))
		if got := env.WaitFor(crd.Name, "t", "metadata.annotations.karta/replicas", i+2).Str(status); got != step.want {
			t.Errorf("in phase %s the status is %q, want %q", step.phase, got, step.want)
		}
	}
	waitForEvent(t, env, "StatusChanged", "Workload status changed: Running -> Failed (replicas=5 cpu=250m memory=0 gpu=1)")
	if changes, refusals := messages(env, "StatusChanged"), messages(env, "PodTemplateNotLabeled"); len(changes) != 1 || len(refusals) != 1 {
		t.Errorf("want one of each, got %q and %q", changes, refusals)
	}

	// An invalid edit stops this kind alone.
	before := len(kite.Requests().Writes().Resource("tasks"))
	env.Patch("kartas", env.Namespace, `{spec: {structureDefinition: {rootComponent: {scaleDefinition: {replicasPath: "repeat(1)"}}}}}`)
	kite.WaitOutput("rootComponent.scaleDefinition.replicasPath")
	env.Patch(crd.Name, "t", "{spec: {size: 40}}")
	env.Apply(deployment("web"))
	env.WaitFor("deployment", "web", status, "Running")
	if writes := kite.Requests().Writes().Resource("tasks"); len(writes) != before {
		t.Errorf("wrote under an invalid definition:\n%s", writes[before:])
	}
	env.Patch("kartas", env.Namespace, `{spec: {structureDefinition: {rootComponent: {scaleDefinition: {replicasPath: ".spec.size + 2"}}}}}`)
	env.WaitFor(crd.Name, "t", "metadata.annotations.karta/replicas", 42)
}
