package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

const (
	// servingGroup is one leader and one worker.
	servingGroup = `
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: serving}
spec:
  replicas: 1
  leaderWorkerTemplate:
    size: 2
    leaderTemplate:
      spec:
        containers: [{name: router, image: "serve:1", resources: {requests: {cpu: 100m, memory: 64Mi}}}]
    workerTemplate:
      spec:
        containers: [{name: shard, image: "serve:1", resources: {requests: {cpu: 100m, memory: 64Mi}}}]`

	// trainingJobs takes a name and whether it is suspended. It has four pods.
	trainingJobs = `
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: %s}
spec:
  suspend: %t
  replicatedJobs:
  - name: trainers
    replicas: 2
    template:
      spec:
        parallelism: 2
        completions: 2
        template:
          metadata: {annotations: {kite/simulate: running}}
          spec:
            restartPolicy: Never
            containers: [{name: train, image: "train:1", resources: {requests: {cpu: 250m}}}]`

	lwsKind    = "leaderworkerset.x-k8s.io/v1/LeaderWorkerSet"
	jobSetKind = "jobset.x-k8s.io/v1alpha2/JobSet"
	managed    = "app.kubernetes.io/managed-by=karta"
	labelPath  = `.metadata.labels.app\.kubernetes\.io/managed-by`
	statusPath = "metadata.annotations.karta/status"
	figures    = "metadata.annotations.[karta/status,karta/replicas,karta/cpu-request,karta/memory-request,karta/gpu-request]"
	labelled   = "Normal Injected pod-template label " + managed + " via Karta"
)

// A walk is one test's steps through a cluster with both operators.
type walk struct {
	*testenv.Env
	t *testing.T
}

func TestKartaController(t *testing.T) {
	cluster := testenv.NewPrivate(t)
	leaderWorkerSet.start(t, cluster)
	w := walk{cluster.Env, t}

	kite := w.control(lwsKind)
	w.labelsAndAnnotates()
	// The built-in definition has served so far; the controller must notice the new CRD.
	w.karta("install")
	w.announcesARollout()
	w.followsAnEditedDefinition()
	kite.Stop()

	cluster.Needs(testenv.KeywordsInCEL) // JobSet's CRD has one
	jobSet.start(t, cluster)
	kite = w.control(lwsKind + "," + jobSetKind)
	w.labelsASuspendedJobSet()
	w.annotatesARunningJobSet()
	w.reports()
	kite.Stop()
	if writes := kite.Requests().Writes().Name("serving"); len(writes) > 0 {
		t.Errorf("the restart wrote to the settled LeaderWorkerSet:\n%s", writes)
	}
	w.expectEvents("serving", "PodTemplateLabeled", labelled)
}

func (w walk) labelsAndAnnotates() {
	w.applyThroughWebhook(servingGroup, "spec.rolloutStrategy.rollingUpdateConfiguration")
	w.waitForPods(2, managed, "leaderworkerset.sigs.k8s.io/name=serving")
	group := w.waitForGroup(`["Running","4","200m","128Mi","0"]`)
	for _, template := range []string{"leaderTemplate", "workerTemplate"} {
		check(w.t, testenv.Equal("the label of the "+template, group.Str("spec.leaderWorkerTemplate."+template+labelPath), "karta"))
	}
	w.expectEvents("serving", "PodTemplateLabeled", labelled)
}

func (w walk) announcesARollout() {
	const message = "Normal Workload status changed: %s (replicas=4 cpu=200m memory=128Mi gpu=0)"
	// The new workers stay pending until they are released, so that the rollout cannot be missed.
	w.Patch("leaderworkerset", "serving", `[
		{op: replace, path: /spec/leaderWorkerTemplate/workerTemplate/spec/containers/0/image, value: "serve:2"},
		{op: add, path: /spec/leaderWorkerTemplate/workerTemplate/metadata/annotations, value: {kite/simulate: pending}}]`)
	w.WaitFor("pod", "serving-0-1", "spec.containers.0.image", "serve:2")
	w.WaitFor("leaderworkerset", "serving", statusPath, "Initializing")
	w.waitForLastEvents("serving", "StatusChanged", fmt.Sprintf(message, "Running -> Initializing"))
	w.Patch("pod", "serving-0-1", "{metadata: {annotations: {kite/simulate: running}}}")
	w.waitForLastEvents("serving", "StatusChanged", fmt.Sprintf(message, "Running -> Initializing"), fmt.Sprintf(message, "Initializing -> Running"))
}

func (w walk) followsAnEditedDefinition() {
	w.Patch("karta", "leaderworkerset-x-k8s-io-leaderworkerset-v1", `[{op: remove, path: /spec/structureDefinition/childComponents/0/scaleDefinition}]`)
	w.waitForGroup(`["Running","2","200m","128Mi","0"]`)
}

func (w walk) labelsASuspendedJobSet() {
	w.applyThroughWebhook(fmt.Sprintf(trainingJobs, "queued", true), "spec.successPolicy")
	w.WaitFor("jobset", "queued", figures, `["Suspended","4","250m","0","0"]`)
	w.WaitFor("jobset", "queued", "spec.replicatedJobs.0.template.spec.template"+labelPath, "karta")
	w.Patch("jobset", "queued", "{spec: {suspend: false}}")
	w.waitForPods(4, managed, "jobset.sigs.k8s.io/jobset-name=queued")
	w.WaitFor("jobset", "queued", statusPath, "Running")
	w.expectEvents("queued", "PodTemplateLabeled", labelled)
}

func (w walk) annotatesARunningJobSet() {
	w.Apply(fmt.Sprintf(trainingJobs, "started", false))
	w.waitForPods(4, "jobset.sigs.k8s.io/jobset-name=started")
	w.WaitFor("jobset", "started", figures, `["Running","4","250m","0","0"]`)
	testenv.Eventually(w.t, func() error {
		if refusals := w.events("started", "PodTemplateNotLabeled"); len(refusals) != 1 || !strings.Contains(refusals[0], "field is immutable") {
			return fmt.Errorf("want one event that says why the label is missing, got %q", refusals)
		}
		return nil
	})
	w.expectEvents("started", "PodTemplateLabeled")

	w.Patch("jobset", "started", "{spec: {suspend: true}}")
	w.WaitFor("jobset", "started", statusPath, "Suspended")
	w.expectEvents("started", "PodTemplateLabeled", labelled)
	w.WaitFor("jobset", "started", "metadata.annotations.kite/label-refused", "")
}

func (w walk) reports() {
	testenv.Eventually(w.t, func() error {
		return testenv.Equal("pods of the suspended JobSet", len(w.List("pods", "jobset.sigs.k8s.io/jobset-name=started")), 0)
	})
	table := regexp.MustCompile(" +").ReplaceAllString(w.karta("get", "-n", w.Namespace), " ")
	table = regexp.MustCompile(`\d{4}-\S+Z`).ReplaceAllString(table, "TIME")
	check(w.t, testenv.Equal("the table", table, `KIND NAME STATUS PODS CPU MEMORY GPUS LIVE-PODS LIVE-CPU LIVE-MEMORY LIVE-GPUS SINCE GAPS
JobSet queued Running 4 1 0 0 4 1 0 0 TIME 0
JobSet started Suspended 4 1 0 0 0 0 0 0 - 0
LeaderWorkerSet serving Running 2 200m 128Mi 0 2 200m 128Mi 0 TIME 0
TOTAL - - 10 2200m 128Mi 0 6 1200m 128Mi 0 TIME 0
`))
	tree := w.karta("describe", "lws/serving", "-n", w.Namespace)
	if !regexp.MustCompile(`(?s)leader.*serving-0: Running.*worker.*serving-0-1: Running`).MatchString(tree) || strings.Contains(tree, "queued") {
		w.t.Errorf("want just the group's pods, each under its component:\n%s", tree)
	}
}

func (w walk) karta(args ...string) string {
	w.t.Helper()
	kite := w.Start(testenv.Command{Args: append([]string{"karta"}, args...)})
	kite.WaitExit(0)
	return kite.Stdout()
}

func (w walk) control(kinds string) *testenv.Process {
	return w.Start(testenv.Command{Args: []string{"karta", "control", "--watch-gvk=" + kinds}})
}

// applyThroughWebhook creates an object once the API server calls its operator's
// mutating webhook, which is known by a field that it fills in.
func (w walk) applyThroughWebhook(manifest, defaulted string) {
	w.t.Helper()
	testenv.Eventually(w.t, func() error {
		value, _, err := w.TryKubectl(manifest, "create", "--dry-run=server", "-f", "-", "-o", "jsonpath={."+defaulted+"}")
		if err != nil {
			return err
		}
		return testenv.Equal(defaulted+" is set", value != "", true)
	})
	w.Apply(manifest)
}

// waitForGroup waits for the annotations, and for the operator to have seen the latest spec.
func (w walk) waitForGroup(annotations string) (group testenv.Object) {
	w.t.Helper()
	testenv.Eventually(w.t, func() error {
		group = w.WaitFor("leaderworkerset", "serving", figures, annotations)
		return testenv.Equal("the available generation", group.Int(`status.conditions.#(status=="True")#|#(type=="Available").observedGeneration`), group.Int("metadata.generation"))
	})
	return group
}

func (w walk) waitForPods(count int, selectors ...string) {
	w.t.Helper()
	testenv.Eventually(w.t, func() error {
		running := slices.DeleteFunc(w.List("pods", selectors...), func(pod testenv.Object) bool { return pod.Str("status.phase") != "Running" })
		return testenv.Equal(fmt.Sprint("the number of running pods with ", selectors), len(running), count)
	})
}

// events returns the type and message of an object's events, oldest first.
func (w walk) events(name, reason string) (all []string) {
	events := w.List("events")
	slices.SortFunc(events, func(a, b testenv.Object) int {
		return a.Int("metadata.resourceVersion") - b.Int("metadata.resourceVersion")
	})
	for _, event := range events {
		if event.Str("involvedObject.name") == name && event.Str("reason") == reason {
			all = append(all, event.Str("type")+" "+event.Str("message"))
		}
	}
	return all
}

func (w walk) expectEvents(name, reason string, want ...string) {
	w.t.Helper()
	testenv.Eventually(w.t, func() error { return testenv.Equal(reason+" of "+name, w.events(name, reason), want) })
}

func (w walk) waitForLastEvents(name, reason string, want ...string) {
	w.t.Helper()
	testenv.Eventually(w.t, func() error {
		all := w.events(name, reason)
		return testenv.Equal("the last "+reason+" of "+name, all[max(0, len(all)-len(want)):], want)
	})
}
