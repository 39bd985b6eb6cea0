package kartamod_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"kite/internal/karta"
	"kite/internal/testing/testenv"
)

// printsList runs for the ConfigMap "ledger" alone, so only its watches can run it again.
const printsList = `
def reconcile(ledger):
    found = karta.try_list(watch=True)
    print("list:", ["%s %d/%d" % (w.object.kind, w.live.gpus, w.gpus) for w in found.value] if found else found.reason)
k8s.control("configmaps", labels="ledger", reconcile=reconcile)`

const (
	ledger  = `{apiVersion: v1, kind: ConfigMap, metadata: {name: ledger, labels: {ledger: "yes"}}}`
	gpuSpec = `{restartPolicy: Never, containers: [{name: a, image: a, resources: {limits: {nvidia.com/gpu: 2}}}]}`
)

func ownedPod(name string, owner testenv.Object) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, spec: %s, metadata: {name: %s, ownerReferences: [
		{controller: true, apiVersion: %s, kind: %s, name: %s, uid: %s}]}}`,
		gpuSpec, name, owner.Str("apiVersion"), owner.Str("kind"), owner.Name(), owner.Str("metadata.uid"))
}

func looseCRD(group, version, kind, scope string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[5]ss.%[1]s}, spec: {
		group: %[1]s, scope: %[4]s, names: {kind: %[3]s, plural: %[5]ss},
		versions: [{name: %[2]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		group, version, kind, scope, strings.ToLower(kind))
}

// Definitions and CRDs apply to a whole cluster, so these steps have their own.
func TestListFollowsTheCluster(t *testing.T) {
	t.Parallel()
	env := testenv.NewPrivate(t, testenv.APIServerOnly).Env
	env.Needs(testenv.DeviceClaims)
	env.Apply(karta.CRD())
	env.Apply(ledger)
	kite := env.Run(printsList)
	expect := func(want string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			lines := strings.Split(strings.TrimSpace(kite.Stdout()), "\n")
			return testenv.Equal("the last line", lines[len(lines)-1], "list: "+want)
		})
	}
	expect("[]")

	t.Log("a CRD arrives for a built-in definition")
	env.Apply(looseCRD("kubeflow.org", "v1", "PyTorchJob", "Namespaced"))
	job := env.Apply(`{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: j},
		spec: {pytorchReplicaSpecs: {Worker: {replicas: 2, template: {spec: ` + gpuSpec + `}}}}}`)
	expect(`["PyTorchJob 0/4"]`)
	env.Apply(ownedPod("j-0", job))
	expect(`["PyTorchJob 2/4"]`)
	env.Patch("pod", "j-0", `{status: {phase: Succeeded}}`, "status")
	expect(`["PyTorchJob 0/4"]`)
	env.Delete("pod", "j-0")

	t.Log("the CRD goes")
	env.Delete("crd", "pytorchjobs.kubeflow.org")
	env.WaitGone("crd", "pytorchjobs.kubeflow.org")
	expect("[]")

	t.Log("a definition arrives for a kind whose pods stood on their own")
	crd := env.InstallCRD("Pipeline")
	pipeline := env.Apply(`{apiVersion: ` + crd.APIVersion + `, kind: Pipeline, metadata: {name: p}, spec: {stages: [{name: a, workers: 3, pod: ` + gpuSpec + `}]}}`)
	env.Apply(ownedPod("p-0", pipeline))
	expect(`["Pod 2/2"]`)
	definition, err := os.ReadFile("testdata/pipeline.yaml")
	if err != nil {
		t.Fatal(err)
	}
	env.Apply(strings.Replace(string(definition), "example.com", crd.Group, 1))
	expect(`["Pipeline 2/6"]`)
	env.Patch("kartas", "pipeline", `[{op: add, path: /spec/structureDefinition/childComponents/0/scaleDefinition/replicasPath, value: "del(.a)"}]`)
	expect("InvalidDefinition")
	env.Delete("kartas", "pipeline")
	env.Delete("pod", "p-0")

	t.Log("a claim's template arrives")
	env.Apply(claimingJob)
	expect(`["Job 0/0"]`)
	env.Apply(claimTemplate)
	expect(`["Job 0/8"]`)

	t.Log("a runtime arrives, and changes")
	env.Apply(looseCRD("trainer.kubeflow.org", "v1alpha1", "ClusterTrainingRuntime", "Cluster"))
	env.Apply(looseCRD("trainer.kubeflow.org", "v1alpha1", "TrainJob", "Namespaced"))
	env.Apply(`{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, metadata: {name: t}, spec: {runtimeRef: {name: torch}}}`)
	expect(`["Job 0/8", "TrainJob 0/0"]`)
	env.Apply(`{apiVersion: trainer.kubeflow.org/v1alpha1, kind: ClusterTrainingRuntime, metadata: {name: torch},
		spec: {template: {spec: {replicatedJobs: [{name: node, template: {spec: {parallelism: 3, template: {spec: ` + gpuSpec + `}}}}]}}}}`)
	expect(`["Job 0/8", "TrainJob 0/6"]`)
	env.Patch("clustertrainingruntimes", "torch", `[{op: add, path: /spec/template/spec/replicatedJobs/0/template/spec/parallelism, value: 5}]`)
	expect(`["Job 0/8", "TrainJob 0/10"]`)
	kite.Stop()

	t.Log("a runtime that may not be read is a gap")
	proxy := env.NewProxy()
	proxy.SetHook(func(x *testenv.Exchange) {
		if x.Resource == "clustertrainingruntimes" {
			x.Fail(http.StatusForbidden)
		} else {
			x.Forward()
		}
	})
	read := []string{"exec", "-n", env.Namespace, `w = karta.workload(k8s.get("trainjob", "t")); print(w.total_requests, w.gaps)`}
	env.Start(testenv.Command{Args: read}).WaitOutput(`{"nvidia.com/gpu": "10"} []`)
	env.Start(testenv.Command{Args: read, Proxy: proxy}).WaitOutput(`{} ["its runtime could not be read`)
}

const (
	claimingJob = `{apiVersion: batch/v1, kind: Job, metadata: {name: claimed}, spec: {suspend: true, template: {spec: {restartPolicy: Never,
		resourceClaims: [{name: g, resourceClaimTemplateName: eight}], containers: [{name: c, image: x}]}}}}`
	claimTemplate = `{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: eight},
		spec: {spec: {devices: {requests: [{name: g, exactly: {deviceClassName: gpu.nvidia.com, count: 8}}]}}}}`
)

func TestListCountsOnceWhileACacheLags(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	deployment := func(name string) string {
		return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: ` + name + `}, spec: {selector: {matchLabels: {app: ` + name + `}},
			template: {metadata: {labels: {app: ` + name + `}}, spec: ` + strings.Replace(gpuSpec, "Never", "Always", 1) + `}}}`
	}
	env.Apply(ledger + "\n---\n" + deployment("first"))
	proxy := env.NewProxy()
	proxy.SetHook(func(x *testenv.Exchange) {
		if x.Verb == "watch" && x.Group == "apps" {
			x.ForwardEvents(func(testenv.Object) bool { return false })
		} else {
			x.Forward()
		}
	})
	env.WaitFor("deployment", "first", "status.readyReplicas", 1)
	command := env.Script(printsList)
	command.Proxy = proxy
	kite := env.Start(command)
	kite.WaitOutput(`list: ["Deployment 2/2"]`)
	env.Apply(deployment("second"))
	kite.WaitOutput(`list: ["Deployment 2/2", "Deployment 2/2"]`)
	if strings.Contains(kite.Stdout(), "Pod") {
		t.Errorf("a Deployment's pod passed for a workload:\n%s", kite.Stdout())
	}
}

// These are the rights that the release generated for a script that reads Jobs through karta.
func TestRefusals(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Needs(testenv.DeviceClaims)
	env.Apply(claimTemplate + "\n---\n" + claimingJob + "\n---\n" + fmt.Sprintf(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %[1]s}, rules: [
  {apiGroups: [run.ai], resources: [kartas], verbs: [list, watch]}, {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}, subjects: [{kind: ServiceAccount, name: default, namespace: %[1]s}]}`,
		env.Namespace))
	token := env.Token("default")
	testenv.Eventually(t, func() error {
		_, _, err := env.TryKubectl("", "auth", "can-i", "list", "jobs", "--as=system:serviceaccount:"+env.Namespace+":default")
		return err
	})
	kite := env.Start(testenv.Command{Token: token, Args: []string{"exec", "-n", env.Namespace, `
w = karta.workload(k8s.get("job", "claimed"))
print(w.pods, w.gpus, w.gaps)
print("list:", karta.try_list().reason)`}})
	kite.WaitExit(0)
	kite.WaitOutput(`1 0 ["ResourceClaimTemplate \"eight\" could not be read`)
	kite.WaitOutput("list: Forbidden")
}

func TestWatchedListOutlivesARefusedLookup(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Needs(testenv.DeviceClaims)
	env.Apply(ledger + "\n---\n" + claimTemplate + "\n---\n" + claimingJob)
	var allowed atomic.Bool
	command := env.Script(printsList)
	command.Proxy = env.NewProxy()
	command.Proxy.SetHook(func(x *testenv.Exchange) {
		if !allowed.Load() && x.Group == "resource.k8s.io" {
			x.Fail(http.StatusForbidden)
		} else {
			x.Forward()
		}
	})
	kite := env.Start(command)
	kite.WaitOutput(`list: ["Job 0/0"]`)
	allowed.Store(true)
	kite.WaitOutput(`list: ["Job 0/8"]`)
}

func TestLaterPassesSeeNoEarlierEdits(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(ledger)
	env.Apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {suspend: true, parallelism: 1, template: {spec: ` + gpuSpec + `}}}`)
	kite := env.Run(`
def reconcile(ledger):
    for w in karta.list(watch=True):
        listed = [w.gpus, len(w.gaps), w.suspended, w.object.spec.parallelism, w.accelerators["nvidia.com/gpu"], w.save()]
        w.gaps.append("mine")
        w.accelerators.clear()
        w.object.spec.update(parallelism=10, completions=10)
        w.resume()
        print(ledger.metadata.annotations.get("pass"), listed, "edited:", w.gpus, w.suspended)
k8s.control("configmaps", labels="ledger", reconcile=reconcile)`)
	kite.WaitOutput("None [2, 0, True, 1, 2, False] edited: 20 False")
	env.Patch("configmap", "ledger", `{metadata: {annotations: {pass: second}}}`)
	kite.WaitOutput("second [2, 0, True, 1, 2, False] edited: 20 False")
	env.Patch("job", "j", `{spec: {parallelism: 3}}`)
	kite.WaitOutput("second [6, 0, True, 3, 6, False] edited: 20 False")
	env.Apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: j},
		spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: batch/v1, kind: Job, name: j}}}`)
	kite.WaitOutput("second [6, 1, True, 3, 6, False] edited: 20 False")
}
