package operators

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"kite/internal/testing/testenv"
)

// A workload is the only one in its namespace, so every Pod there is its own.
type workload struct {
	*testenv.Env
	t          *testing.T
	kind, name string
}

// apply creates the object in a file of testdata. edits are pairs of old and new text.
func apply(t *testing.T, cluster *testenv.Private, file string, edits ...string) workload {
	t.Helper()
	env := cluster.For(t).NewNamespace()
	object := env.Apply(strings.NewReplacer(edits...).Replace(read(t, filepath.Join("testdata", file+".yaml"))))
	return workload{env, t, object.Str("kind"), object.Name()}
}

func (w workload) karta(code int, args ...string) *testenv.Process {
	w.t.Helper()
	kite := w.Start(testenv.Command{Args: append(append([]string{"karta"}, args...), "-n", w.Namespace)})
	kite.WaitExit(code)
	return kite
}

func (w workload) do(command string, flags ...string) {
	w.t.Helper()
	w.karta(0, append([]string{command, w.kind + "/" + w.name}, flags...)...)
}

// actual adds up the unfinished Pods as the scheduler does, without any code of kite's.
func (w workload) actual() (pods int, requests corev1.ResourceList) {
	requests = corev1.ResourceList{}
	for _, object := range w.List("pods") {
		var pod corev1.Pod
		check(w.t, json.Unmarshal([]byte(object.Raw), &pod))
		if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
			continue
		}
		pods++
		for name, amount := range resourcehelper.PodRequests(&pod, resourcehelper.PodResourcesOptions{}) {
			amount.Add(requests[name])
			requests[name] = amount
		}
	}
	return pods, requests
}

// expect waits until "kite karta get" has one row, with the status, and the operator has that many
// Pods. The figures under each of the keys must equal those of the Pods.
func (w workload) expect(status string, pods int, keys ...string) {
	w.t.Helper()
	testenv.Eventually(w.t, func() error {
		count, requests := w.actual()
		if count != pods {
			return fmt.Errorf("the operator has %d Pods, want %d; its status is %s", count, pods, w.Get(w.kind, w.name).Get("status").Raw)
		}
		rows := gjson.Get(w.karta(0, "get", "-o", "json").Stdout(), "items")
		row := rows.Get("0")
		err := errors.Join(
			testenv.Equal("the rows", rows.Get("#.name|@ugly").Raw, `["`+w.name+`"]`),
			testenv.Equal("the status", row.Get("status").Str, status),
		)
		for _, key := range keys {
			err = errors.Join(err, sameFigures(key, row.Get(key), pods, requests))
		}
		if err != nil {
			return fmt.Errorf("%w\nthe operator's status is %s", err, w.Get(w.kind, w.name).Get("status").Raw)
		}
		return nil
	})
}

func sameFigures(what string, figures gjson.Result, pods int, requests corev1.ResourceList) error {
	var shown corev1.ResourceList
	if err := json.Unmarshal([]byte(figures.Get("requests").Raw), &shown); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	inMilli := func(list corev1.ResourceList) string {
		amounts := map[corev1.ResourceName]int64{}
		for name, amount := range list {
			amounts[name] = amount.MilliValue()
		}
		return fmt.Sprint(amounts)
	}
	gpus := requests["nvidia.com/gpu"]
	return errors.Join(
		testenv.Equal(what+".pods", figures.Get("pods").Int(), int64(pods)),
		testenv.Equal(what+".gpus", figures.Get("gpus").Int(), gpus.Value()),
		testenv.Equal(what+".requests", inMilli(shown), inMilli(requests)),
	)
}

// runs expects that the spec's totals, the live use and the Pods all agree, and that describe places each Pod.
func (w workload) runs(pods int) {
	w.t.Helper()
	w.expect("Running", pods, "totals", "live")
	tree := w.karta(0, "describe", w.kind+"/"+w.name, "-o", "json").Stdout()
	if strays := gjson.Get(tree, "otherPods"); strays.Exists() {
		w.t.Errorf("describe cannot place %s", strays.Raw)
	}
}

// suspendsAndResumes starts and ends with a running workload.
func (w workload) suspendsAndResumes(pods int) {
	w.t.Helper()
	w.do("suspend")
	w.expect("Suspended", 0, "live")
	w.do("resume")
	w.runs(pods)
}

// simulate puts the Pods that a selector matches into a state.
func (w workload) simulate(state string, selectors ...string) {
	w.t.Helper()
	for _, pod := range w.List("pods", selectors...) {
		// The operator may remove the rest as soon as the first has ended.
		if _, err := w.TryPatch("pod", pod.Name(), "{metadata: {annotations: {kite/simulate: "+state+"}}}"); err != nil && w.Exists("pod", pod.Name()) {
			w.t.Fatal(err)
		}
	}
}

// endsAs waits for a final status. What Pods the operator leaves must show as live use.
func (w workload) endsAs(status string) {
	w.t.Helper()
	testenv.Eventually(w.t, func() error {
		pods, requests := w.actual()
		row := gjson.Get(w.karta(0, "get", "-o", "json").Stdout(), "items.0")
		return errors.Join(testenv.Equal("the status", row.Get("status").Str, status), sameFigures("live", row.Get("live"), pods, requests))
	})
}
