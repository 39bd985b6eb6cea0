package examples_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"kite/internal/kube"
	"kite/internal/kube/diff"
	"kite/internal/kube/preview"
	"kite/internal/testing/testenv"
)

// scenes give an example something to do beyond its sample; NS is the test's namespace.
var scenes = map[string]string{
	"gpu-budget": "{apiVersion: v1, kind: Namespace, metadata: {name: NS, labels: {example.com/gpu-budget: '8'}}}",
	"gpu-idle":   "{apiVersion: v1, kind: Namespace, metadata: {name: NS, labels: {example.com/suspend-idle: 'true'}}}",
	"office-hours": "{apiVersion: v1, kind: Namespace, metadata: {name: NS, labels: {example.com/office-hours: 'true'}, " +
		"annotations: {example.com/opens: '@daily', example.com/closes: '@daily'}}}",
	"secret-mirror": "{apiVersion: v1, kind: Namespace, metadata: {name: NS-copies, labels: {mirror-from: NS}}}",
	"ttl-reaper":    "{apiVersion: v1, kind: ConfigMap, metadata: {name: expired, annotations: {examples.kite.test/ttl: 1ms}}}",
}

// Each example is previewed and then run, and what was shown must be what the
// cluster then shows. The cluster has no controllers that would add to it.
func TestPreviewsComeTrue(t *testing.T) {
	t.Parallel()
	cluster := testenv.NewPrivate(t, testenv.APIServerOnly)
	samples, _ := filepath.Glob("*/sample.yaml")
	scripts, _ := filepath.Glob("*/*_test.star")
	if len(samples) == 0 || len(samples) < len(scripts) {
		t.Fatalf("every example needs a sample.yaml; found %v", samples)
	}
	for _, sample := range samples {
		name := filepath.Dir(sample)
		t.Run(name, func(t *testing.T) {
			env := cluster.For(t).NewNamespace()
			script := filepath.Join(testenv.Root(), "examples", name, name+".star")
			var needed []string
			if name == "gpu-idle" {
				needed = idleFlags(t, env.Namespace, new(atomic.Bool))
			}
			if name == "dns-records" {
				provider := testenv.NewDNSProvider(t)
				env.Apply(provider.Secret())
				needed = []string{"--allow-net=" + provider.Host}
			}
			run := func(flags ...string) *testenv.Process {
				kite := env.RunFile(script, append(flags, needed...)...)
				kite.WaitExit(0)
				return kite
			}
			round := func() (changes int) {
				before, preview := snapshot(t, env), run("--once", "--dry-run")
				if writes := preview.Requests().Writes(); len(writes) > 0 {
					t.Errorf("the preview wrote:\n%s", writes)
				}
				run("--once")
				shown, done := blocks(preview.Stdout()), blocks(new(diff.Report).Add(effects(before, snapshot(t, env))))
				if !slices.Equal(shown, done) {
					t.Errorf("the preview showed:\n%s\n\nbut the run did:\n%s", strings.Join(shown, "\n"), strings.Join(done, "\n"))
				}
				return len(done)
			}
			round() // installs the example's CRD, if it has one
			if strings.HasSuffix(name, "-webhook") {
				return
			}
			env.Apply(read(t, sample) + "\n---\n" + strings.ReplaceAll(scenes[name], "NS", env.Namespace))
			env.CompareWithWholeObjects(testenv.Command{Args: append([]string{"run", script, "-n", env.Namespace}, needed...)})
			if round() == 0 {
				t.Error("the example did nothing, so there was nothing to compare")
			}
		})
	}
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	// An object that expires between the preview and the run would tell them apart.
	return strings.ReplaceAll(string(text), "ttl: 3s", "ttl: 3h")
}

// snapshot returns every object of the cluster by UID, apart from those that the API server and testenv make.
func snapshot(t *testing.T, env *testenv.Env) map[string]preview.Effect {
	client, err := kube.Connect(t.Context(), kube.Options{Kubeconfig: env.Kubeconfig})
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]preview.Effect{}
	for _, res := range client.Catalog() {
		if preferred, _ := client.Known(res.String()); preferred != res {
			continue // the same objects at another version, whose webhook is not running
		}
		if !slices.Contains(res.Verbs, "watch") || slices.Contains([]string{"leases", "ipaddresses", "apiservices", "flowschemas"}, res.Plural) {
			continue
		}
		objects, err := client.List(t.Context(), kube.Query{Resource: res})
		if err != nil {
			t.Fatal(err)
		}
		for _, obj := range objects {
			if _, seen := all[obj.UID]; !seen && obj.Namespace != "kube-system" && obj.Namespace != "kite-test-admins" {
				all[obj.UID] = preview.Effect{Resource: res, Key: obj.Key, After: obj}
			}
		}
	}
	return all
}

func effects(before, after map[string]preview.Effect) []preview.Effect {
	for uid, old := range before {
		after[uid] = preview.Effect{Resource: old.Resource, Key: old.Key, Before: old.After, After: after[uid].After}
	}
	return slices.DeleteFunc(slices.Collect(maps.Values(after)), func(e preview.Effect) bool {
		return e.Before != nil && e.After != nil && e.Before.ResourceVersion == e.After.ResourceVersion
	})
}

var (
	change = regexp.MustCompile(`(?m)^(create|update|delete|event on) .*\n([-+ ] .*\n)*`)
	// These differ between any two runs: times and cluster IPs.
	chosenAnew = regexp.MustCompile(`"\d{4}-\d\d-\d\dT[\d:]+Z"|\b10\.\d+\.\d+\.\d+\b`)
	// The API server fills in a CRD's status just after creating it.
	crdStatus = regexp.MustCompile(`(?s)(^create CustomResourceDefinition .*)\+ status:\n.*`)
)

func blocks(report string) []string {
	found := change.FindAllString(report, -1)
	for i, block := range found {
		found[i] = crdStatus.ReplaceAllString(chosenAnew.ReplaceAllString(block, "*"), "$1")
	}
	slices.Sort(found)
	return found
}

func TestTrimmingIsInvisibleToStarkitesGuides(t *testing.T) {
	t.Parallel()
	guides, env := filepath.Join(testenv.CompatDir(t), "guides"), testenv.NewPrivate(t, testenv.APIServerOnly).For(t).In("default")
	sites := env.InstallCRD("StaticSite")
	env.Apply(`{apiVersion: ` + sites.APIVersion + `, kind: StaticSite, metadata: {name: blog}, spec: {replicas: 2}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
---
{apiVersion: v1, kind: Pod, metadata: {name: lone}, spec: {containers: [{name: main, image: example}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: large, labels: {enforce-max-replicas: "true"}}, spec: {replicas: 9,
  selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: main, image: example}]}}}}`)
	for script, subject := range map[string]string{"pod-logger-controller": "lone", "max-replicas-controller": "large", "staticsite-operator": "blog"} {
		output := env.CompareWithWholeObjects(testenv.Command{Args: []string{"run", filepath.Join(guides, script+".star"), "-n", "default"}})
		if !strings.Contains(output, subject) {
			t.Errorf("%s did nothing about %s:\n%s", script, subject, output)
		}
	}
}
