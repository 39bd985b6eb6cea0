package examples_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"kite/internal/testing/testenv"
)

// idleFlags point gpu-idle at a mock, by which the pods of its sample are idle. It fails while down is set.
func idleFlags(t *testing.T, namespace string, down *atomic.Bool) []string {
	url := testenv.Prometheus(t, func(query string) map[string]float64 {
		switch {
		case down.Load():
			return nil
		case strings.Contains(query, `max_over_time(DCGM_FI_DEV_GPU_UTIL{namespace="`+namespace+`"}[1s])`):
			return map[string]float64{
				"notebook-0": 0, "shell": 1, "busy-0": 0, "busy-1": 97, "exempt-0": 0, "unmeasured-0": 0, "damaged-0": 0, "run": 0,
			}
		}
		return map[string]float64{}
	})
	return []string{"--allow-net", "--var", "prometheus=" + url, "--var", "window=1ms", "--var", "every=1s"}
}

func TestIdleWorkloadsAreSuspended(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	sample := read(t, "gpu-idle/sample.yaml")
	env.Apply(sample)
	notebook, _, _ := strings.Cut(sample, "---")
	spared := map[string]int{"busy": 2, "unmeasured": 2, "exempt": 1, "damaged": 1}
	for name, replicas := range spared {
		env.Apply(strings.ReplaceAll(notebook, "notebook", name))
		env.Patch("statefulset", name, fmt.Sprintf("{spec: {replicas: %d}}", replicas))
		env.WaitFor("statefulset", name, "status.readyReplicas", replicas)
	}
	env.Patch("statefulset", "exempt", `{metadata: {annotations: {example.com/keep-running: ""}}}`)
	env.Patch("statefulset", "damaged", `{metadata: {annotations: {kite/resume-replicas: many}}}`)
	const podSpec = `{restartPolicy: Never, containers: [{name: c, image: x, resources: {limits: {nvidia.com/gpu: 1}}}]}`
	nightly := env.Apply(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly},
		spec: {schedule: "0 0 29 2 *", jobTemplate: {spec: {template: {spec: ` + podSpec + `}}}}}`)
	env.Apply(`{apiVersion: v1, kind: Pod, spec: ` + podSpec + `, metadata: {name: run,
		ownerReferences: [{controller: true, apiVersion: batch/v1, kind: CronJob, name: nightly, uid: ` + nightly.Str("metadata.uid") + `}]}}`)
	env.Patch("namespace", env.Namespace, `{metadata: {labels: {example.com/suspend-idle: "true"}}}`)

	var down atomic.Bool
	down.Store(true)
	kite := env.RunFile(filepath.Join(testenv.Root(), "examples/gpu-idle/gpu-idle.star"), idleFlags(t, env.Namespace, &down)...)
	kite.WaitOutput("Prometheus answered 503")
	spared["notebook"] = 1
	expectSpared := func() {
		t.Helper()
		for name, replicas := range spared {
			if got := env.Get("statefulset", name).Int("spec.replicas"); got != replicas {
				t.Errorf("%s has %d replicas, want %d", name, got, replicas)
			}
		}
	}
	expectSpared()

	down.Store(false)
	env.WaitGone("pod", "notebook-0")
	testenv.Eventually(t, func() error {
		events := env.Kubectl("get", "events", "-o", "jsonpath={range .items[*]}{.reason} {.involvedObject.name};{end}")
		for _, event := range []string{"SuspendedWhileIdle notebook;", "IdleGPUs shell;", "IdleGPUs nightly;"} {
			if !strings.Contains(events, event) {
				return fmt.Errorf("no %s among %s", event, events)
			}
		}
		return nil
	})
	kite.WaitOutput("StatefulSet damaged")
	if env.Get("cronjob", "nightly").Get("spec.suspend").Bool() {
		t.Error("the CronJob was suspended, which frees no GPU")
	}
	kite.Stop()
	delete(spared, "notebook")
	expectSpared()

	env.Start(testenv.Command{Args: []string{"karta", "resume", "sts/notebook", "-n", env.Namespace}}).WaitExit(0)
	env.WaitExists("pod", "notebook-0")
}
