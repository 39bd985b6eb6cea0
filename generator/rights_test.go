package generator_test

import (
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"kite/internal/base/input"
	"kite/internal/testing/testenv"
)

// A job is a script with all that it is meant to do.
type job struct {
	// dir and args are for the generator. An example needs neither.
	dir  string
	args []string
	// parent is an object that gets a Service as a child, if the script is an operator.
	parent string
	// saved is set for a script that can save a workload of any kind, and lists the kinds that the job has it save.
	saved []string
	// prepare, if set, runs before the script starts, and returns further flags for it.
	prepare func(t *testing.T, in *installation) []string
	// do has a namespace of its own.
	do func(t *testing.T, env *testenv.Env, kite pod)
}

func sample(t *testing.T, example, file string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "examples", example, file))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func deploymentWith(labels string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {` + labels + `}}, spec: {replicas: 5,
  selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}}`
}

func waitEvent(t *testing.T, env *testenv.Env, reason string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if !slices.ContainsFunc(env.List("events"), func(event testenv.Object) bool { return event.Str("reason") == reason }) {
			return errors.New("no event " + reason)
		}
		return nil
	})
}

const ready = `status.conditions.#(type=="Ready").status`

// operate takes a parent through a failure, which gives an event, to Ready.
func operate(t *testing.T, env *testenv.Env, parent string) (kind, name string) {
	t.Helper()
	name = gjson.Get(asJSON(t, parent), "metadata.name").Str
	env.Apply(`{apiVersion: v1, kind: Service, metadata: {name: ` + name + `}, spec: {clusterIP: None}}`)
	kind = env.Apply(parent).Str("kind")
	waitEvent(t, env, "ChildConflict")
	env.Delete("service", name)
	conflicts(t, env, env, "service", name)
	env.WaitFor(kind, name, ready, "True")
	return kind, name
}

func exampleJobs(t *testing.T) map[string]job {
	site, database := sample(t, "site-operator", "sample.yaml"), sample(t, "database-operator", "sample.yaml")
	return map[string]job{
		"dns-records":  dnsRecordsJob(t),
		"fleet-config": fleetJob,
		"sharded": {
			dir:  writeFiles(t, map[string]string{"sharded.star": `k8s.control("limitranges", reconcile = lambda r: print("saw", r.metadata.namespace), shards = 2)`}),
			args: []string{"--controller", "sharded.star"},
			do: func(t *testing.T, env *testenv.Env, kite pod) {
				env.Apply(`{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: []}}`)
				kite.WaitOutput("saw " + env.Namespace)
				kite.WaitCount("msg=leading", 3)
				kite.Stop() // the last replica frees the group's Lease by an update
			},
		},
		"max-replicas": {do: func(t *testing.T, env *testenv.Env, _ pod) {
			env.Apply(deploymentWith(`capped: "true"`))
			env.WaitFor("deployment", "web", "spec.replicas", 3)
			env.Patch("deployment", "web", `{spec: {replicas: 5}}`)
			waitEvent(t, env, "DriftCorrected")
		}},
		"site-operator": {parent: site, do: func(t *testing.T, env *testenv.Env, _ pod) {
			kind, name := operate(t, env, strings.Replace(site, "host: hello.example.com", "", 1))
			env.Patch(kind, name, `{spec: {host: hello.example.com}}`)
			env.WaitExists("ingress", name)
			env.WaitFor(kind, name, "status.url", "http://hello.example.com")
			repairsAndPrunes(t, env, name, "configmap", "deployment", "service", "ingress")
			env.Patch(kind, name, `{spec: {host: null}}`)
			env.WaitGone("ingress", name)
		}},
		"database-operator": {parent: database, do: func(t *testing.T, env *testenv.Env, _ pod) {
			kind, name := operate(t, env, database)
			env.Patch(kind, name, `{spec: {schemaVersion: 2}}`)
			env.WaitExists("job", name+"-migrate-2")
			env.WaitGone("job", name+"-migrate-1")
			repairs(env, name+"-migrate-2", "job")
			repairs(env, name, "secret")
			repairsAndPrunes(t, env, name, "service", "statefulset")
		}},
		"secret-mirror": {do: func(t *testing.T, env *testenv.Env, _ pod) {
			const name = "registry-login"
			free, taken := env.NewNamespace(), env.NewNamespace()
			taken.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: ` + name + `}}`)
			for _, target := range []*testenv.Env{free, taken} {
				env.Patch("namespace", target.Namespace, `{metadata: {labels: {mirror-from: `+env.Namespace+`}}}`)
			}
			env.Apply(sample(t, "secret-mirror", "sample.yaml"))
			free.WaitExists("secret", name)
			waitEvent(t, env, "ChildConflict")
			env.Patch("secret", name, `{data: {password: bmV3}}`)
			free.WaitFor("secret", name, "data.password", "bmV3")
			taken.Delete("secret", name)
			conflicts(t, env, taken, "secret", name)
			env.Delete("secret", name)
			free.WaitGone("secret", name)
			env.WaitGone("secret", name)
		}},
		"tenant-operator": {do: func(t *testing.T, env *testenv.Env, kite pod) {
			const kind = "tenants.examples.kite.test"
			name := env.Namespace + "-blue"
			env.Apply(strings.Replace(sample(t, "tenant-operator", "sample.yaml"), "team-blue", env.Namespace, 1))
			waitEvent(t, env, "ChildConflict")
			env.Apply(strings.Replace(sample(t, "tenant-operator", "sample.yaml"), "team-blue", name, 1))
			env.WaitFor(kind, name, ready, "True")
			conflicts(t, env, env.In(name), "resourcequota", "tenant")
			conflicts(t, env, env.In(name), "resourcequota", "tenant")
			repairs(env, name, "namespace")
			repairsAndPrunes(t, env.In(name), "tenant", "resourcequota")
			repairsAndPrunes(t, env.In(name), "default-deny", "networkpolicy")
			repairs(env.In(name), "tenant-edit", "rolebinding")
			env.Patch(kind, name, `{spec: {viewers: null}}`)
			env.In(name).WaitGone("rolebinding", "tenant-view")
			env.Delete(kind, name)
			testenv.Eventually(t, func() error {
				return testenv.Equal("the Namespace is deleted", len(kite.Requests().Resource("namespaces").Verb("delete").Code(http.StatusOK)) > 0, true)
			})
		}},
		"config-reloader": {do: func(t *testing.T, env *testenv.Env, _ pod) {
			env.Apply(sample(t, "config-reloader", "sample.yaml"))
			spec := env.Get("deployment", "web").Get("spec.{selector,template}").Raw
			for _, kind := range []string{"StatefulSet", "DaemonSet"} {
				env.Apply(`{apiVersion: apps/v1, kind: ` + kind + `, metadata: {name: web, labels: {reload: "true"}}, spec: ` + spec + `}`)
			}
			checksums := func() string {
				return env.Get("deployment", "web").Str(`metadata.annotations.examples\.kite\.test/config-checksums`)
			}
			seen := ""
			for _, level := range []string{"debug", "warn"} {
				testenv.Eventually(t, func() error { return testenv.Equal("new checksums", checksums() != seen, true) })
				seen = checksums()
				env.Patch("configmap", "settings", `{data: {LOG_LEVEL: `+level+`}}`)
			}
			waitEvent(t, env, "ConfigChanged")
		}},
		"ttl-reaper": {do: func(t *testing.T, env *testenv.Env, _ pod) {
			env.Apply(sample(t, "ttl-reaper", "sample.yaml"))
			env.Patch("job", "report", `{metadata: {annotations: {examples.kite.test/ttl: soon}}}`)
			waitEvent(t, env, "InvalidTTL")
			env.Patch("job", "report", `{metadata: {annotations: {examples.kite.test/ttl: 7d}}}`)
			env.Patch("job", "report", `{metadata: {annotations: {examples.kite.test/ttl: soon}}}`)
			waitWarnings(t, env, 2)
			env.Patch("job", "report", `{metadata: {annotations: {examples.kite.test/ttl: 1s}}}`)
			env.WaitGone("job", "report")
			env.WaitGone("configmap", "scratch")
		}},
		"gpu-idle":     gpuIdleJob(t),
		"office-hours": officeHoursJob(),
		"service-ca":   serviceCAJob,
		"gpu-budget": {saved: []string{"deployments", "statefulsets", "jobs"}, do: func(t *testing.T, env *testenv.Env, _ pod) {
			env.Needs(testenv.DeviceClaims)
			env.Apply(sample(t, "gpu-budget", "sample.yaml") + "\n---\n" + claimingPod)
			spec := env.Get("deployment", "inference").Get("spec.{selector,template}").Raw
			env.Apply(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: store}, spec: ` + spec + `}`)
			for range 2 {
				env.Patch("namespace", env.Namespace, `{metadata: {labels: {example.com/gpu-budget: "1"}}}`)
				env.WaitFor("job", "tune", "spec.suspend", true)
				waitEvent(t, env, "OverGPUBudget")
				env.Patch("namespace", env.Namespace, `{metadata: {labels: {example.com/gpu-budget: "11"}}}`)
				env.WaitFor("job", "tune", "spec.suspend", false)
			}
		}},
	}
}

func starkiteJobs(t *testing.T, guides string) map[string]job {
	const site = `{apiVersion: tutorial.starkite.io/v1, kind: StaticSite, metadata: {name: docs}, spec: {replicas: 1}}`
	crd := writeFiles(t, map[string]string{"crd.star": `
print(k8s.yaml(k8s.obj.crd("tutorial.starkite.io", "v1", "StaticSite", "staticsites", spec = {"replicas": "integer"})))`})
	return map[string]job{
		"starkite-max-replicas": {dir: guides, args: []string{"--controller", "max-replicas-controller.star"}, do: func(t *testing.T, env *testenv.Env, _ pod) {
			env.Apply(deploymentWith(`enforce-max-replicas: "true"`))
			env.WaitFor("deployment", "web", "spec.replicas", 3)
			env.Patch("deployment", "web", `{spec: {replicas: 5}}`)
			waitEvent(t, env, "DriftCorrected")
		}},
		"starkite-pod-logger": {dir: guides, args: []string{"--controller", "pod-logger-controller.star"}, do: func(_ *testing.T, env *testenv.Env, kite pod) {
			env.In("default").Apply(`{apiVersion: v1, kind: Pod, metadata: {name: ` + env.Namespace + `}, spec: {containers: [{name: c, image: c}]}}`)
			kite.WaitOutput(env.Namespace + " | Status: Running")
			env.In("default").Delete("pod", env.Namespace)
			kite.WaitOutput("DELETED | Pod Name: " + env.Namespace)
		}},
		"starkite-operator": {
			dir: guides, args: []string{"--controller", "staticsite-operator.star", "--resource", filepath.Join(crd, "crd.star")}, parent: site,
			do: func(t *testing.T, env *testenv.Env, kite pod) {
				kind, name := operate(t, env, site)
				repairsAndPrunes(t, env, name, "deployment", "service")
				env.Delete(kind, name)
				kite.WaitOutput("pre-deletion cleanup for docs")
				env.WaitGone(kind, name)
			},
		},
	}
}

var kartaJob = job{
	args: []string{"--watch-gvk", "apps/v1/Deployment,batch/v1/CronJob", "--var", "selector=karta-test"},
	do: func(t *testing.T, env *testenv.Env, _ pod) {
		env.Apply(deploymentWith(`karta-test: "true"`))
		env.WaitFor("deployment", "web", "metadata.annotations.karta/status", "Running")
		env.WaitFor("deployment", "web", `spec.template.metadata.labels.app\.kubernetes\.io/managed-by`, "karta")
		waitEvent(t, env, "PodTemplateLabeled")
		env.Patch("deployment", "web", `{spec: {template: {metadata: {labels: {app.kubernetes.io/managed-by: null}}}}}`)
		env.Apply(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly, labels: {karta-test: "true"}}, spec: {schedule: "@yearly",
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}}}}}`)
	},
}

// TestRightsAreEnoughAndNoMore runs each script as its Deployment would.
func TestRightsAreEnoughAndNoMore(t *testing.T) {
	t.Parallel()
	jobs := exampleJobs(t)
	scripts, _ := filepath.Glob(filepath.Join(testenv.Root(), "examples", "*", "*.star"))
	for _, script := range scripts {
		name := filepath.Base(filepath.Dir(script))
		if filepath.Base(script) != name+".star" || name == webhookExample || name == versionsExample {
			continue
		}
		j := jobs[name]
		if j.do == nil {
			t.Fatalf("examples/%s has no job in this test", name)
		}
		j.args = append(j.args, "--controller", script)
		jobs[name] = j
	}
	jobs["karta"] = kartaJob
	if env := testenv.New(t); !env.Has(testenv.SleepHooks) {
		delete(jobs, "dns-records") // it has a receiver
		t.Run("dns-records", func(t *testing.T) { env.For(t).Needs(testenv.SleepHooks) })
	}
	t.Run("guides", func(guides *testing.T) {
		maps.Copy(jobs, starkiteJobs(t, filepath.Join(testenv.CompatDir(guides), "guides")))
	})
	// The server needs time to learn of CRDs, so operators are installed first.
	for _, operators := range []bool{true, false} {
		for name, j := range jobs {
			if (j.parent != "") == operators {
				in := install(t, testenv.New(t), j.dir, j.args...)
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					checkRights(t, in, j)
				})
			}
		}
	}
}

const webhookExample = "scheduler-webhook"

func TestWebhookRightsAreEnoughAndNoMore(t *testing.T) {
	t.Parallel()
	env, work := testenv.New(t), testenv.New(t)
	env.Needs(testenv.SleepHooks)
	generated := testenv.Start(t, testenv.Command{Dir: filepath.Join(testenv.Root(), "examples", webhookExample), Args: []string{
		"kube", "gen-webhook-artifacts", "--webhook", webhookExample + ".star", "--image=kite", "-n", env.Namespace,
		"--watch-namespace", work.Namespace, "--rule", "group=batch resource=cronjobs operations=CREATE",
	}})
	generated.WaitExit(0)
	in := applyStream(t, env, generated.Stdout())
	t.Cleanup(func() {
		env.Kubectl("delete", "mutatingwebhookconfigurations", "-l", "kite/install="+env.Namespace+"."+in.name)
	})
	checkRights(t, in, job{do: func(t *testing.T, _ *testenv.Env, _ pod) {
		testenv.Eventually(t, func() error {
			scheduler, stderr, _ := work.TryKubectl("", "create", "cronjob", "a", "--image=a", "--schedule=@daily", "--dry-run=server",
				"-o", "jsonpath={..schedulerName}")
			return testenv.Equal("the scheduler", scheduler+stderr, "batch-scheduler")
		})
	}})
}

// allowed asks the server's authorizer about a request of the ServiceAccount.
func (in *installation) allowed(t *testing.T, r testenv.Request) bool {
	review, err := in.env.Dynamic.Resource(authorizationv1.SchemeGroupVersion.WithResource("subjectaccessreviews")).Create(t.Context(),
		&unstructured.Unstructured{Object: map[string]any{"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": map[string]any{
			"user": in.user(), "groups": []any{"system:authenticated", "system:serviceaccounts"},
			"resourceAttributes": map[string]any{
				"verb": r.Verb, "group": r.Group, "resource": r.Resource, "subresource": r.Subresource, "namespace": r.Namespace, "name": r.Name,
			},
		}}}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	allowed, _, _ := unstructured.NestedBool(review.Object, "status", "allowed")
	return allowed
}

// awaitOwnerCheck waits until admission knows the parent's kind. Until then it refuses every child.
func (in *installation) awaitOwnerCheck(t *testing.T, parent string) {
	owner := gjson.Parse(asJSON(t, parent))
	config := *in.env.NewIdentity().Config
	config.Impersonate.UserName = in.user()
	client, err := dynamic.NewForConfig(&config)
	if err != nil {
		t.Fatal(err)
	}
	child := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Service", "spec": map[string]any{"clusterIP": "None"}}}
	child.SetName("probe")
	child.SetOwnerReferences([]metav1.OwnerReference{{
		APIVersion: owner.Get("apiVersion").Str, Kind: owner.Get("kind").Str, Name: "probe", UID: "probe", BlockOwnerDeletion: new(true),
	}})
	testenv.Eventually(t, func() error {
		_, err := client.Resource(corev1.SchemeGroupVersion.WithResource("services")).Namespace(in.env.Namespace).
			Create(t.Context(), child, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	})
}

func asJSON(t *testing.T, manifest string) string {
	t.Helper()
	objects, err := input.Objects("manifest", manifest)
	if err != nil {
		t.Fatal(err)
	}
	return objects[0].JSON
}
