package generator_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kite/generator"
	"kite/internal/karta/live"
	"kite/internal/kube"
	"kite/internal/testing/testenv"
)

// claimingPod refers to both kinds of claim, so that counting its devices needs the right to each.
const claimingPod = `{apiVersion: v1, kind: Pod, metadata: {name: claiming}, spec: {containers: [{name: c, image: c}],
  resourceClaims: [{name: a, resourceClaimName: absent}, {name: b, resourceClaimTemplateName: absent}]}}`

func gpuIdleJob(t *testing.T) job {
	prometheus := testenv.Prometheus(t, func(string) map[string]float64 { return map[string]float64{"notebook-0": 0, "shell": 0} })
	return job{
		args:  []string{"--allow-net", "--var", "prometheus=" + prometheus, "--var", "window=1ms", "--var", "every=1s"},
		saved: []string{"statefulsets"},
		do: func(t *testing.T, env *testenv.Env, _ pod) {
			env.Needs(testenv.DeviceClaims)
			env.Apply(sample(t, "gpu-idle", "sample.yaml") + "\n---\n" + claimingPod + "\n---\n" + deploymentWith(""))
			env.Patch("namespace", env.Namespace, `{metadata: {labels: {example.com/suspend-idle: "true"}}}`)
			env.WaitFor("statefulset", "notebook", "spec.replicas", 0)
			waitEvent(t, env, "SuspendedWhileIdle")
		},
	}
}

// awaitsAnOperator reports whether a rule is on a custom kind that Karta knows, or on one that is read
// only when such a kind refers to it. This cluster may have none of them.
func awaitsAnOperator(rule testenv.Object) bool {
	isNamed := func(res *kube.Resource) bool { return res.Is(rule.Str("apiGroups.0"), rule.Str("resources.0")) }
	walked := slices.Concat(live.BuiltInWorkloads(), live.BuiltInLinks())
	if i := slices.IndexFunc(walked, isNamed); i >= 0 {
		return walked[i].Custom()
	}
	return slices.ContainsFunc(live.BuiltInReferences(), isNamed)
}

func TestOnlyAWorkloadsOwnGapsNeedAutoscalers(t *testing.T) {
	for read, want := range map[string]bool{
		"w.live.gaps":                     false,
		"gaps_of(w.live)":                 false,
		"struct(gaps = []).gaps":          false,
		"w.gaps":                          true,
		"gaps_of(w.live), gaps_of(w)":     true,
		"[x.gaps for x in [w.live, w]]":   true,
		"w.live.gaps, getattr(w, 'gaps')": true,
	} {
		dir := writeFiles(t, map[string]string{"gaps.star": `
def gaps_of(x):
    return x.gaps
def reconcile(job):
    for w in karta.list():
        print(w.live.gaps, gaps_of(w.live), ` + read + `)
k8s.control("jobs", reconcile = reconcile)
`})
		analysis, err := analyze(t, filepath.Join(dir, "gaps.star"), generator.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Contains(analysis.Explain(), "horizontalpodautoscalers"); got != want {
			t.Errorf("%s: may list autoscalers: %t, want %t", read, got, want)
		}
	}
}
