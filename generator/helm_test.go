//go:build helm

// These tests need the helm program, which "make test-helm" builds.

package generator_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"kite/internal/kube/rawjson"
	"kite/internal/testing/testenv"
)

// helm runs the program in $HELM. Without an env it has no cluster.
func helm(t *testing.T, env *testenv.Env, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd, home := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("HELM"), "helm"), args...), t.TempDir()
	kubeconfig := filepath.Join(home, "none")
	if env != nil {
		kubeconfig, cmd.Args = env.Kubeconfig, append(cmd.Args, "--namespace", env.Namespace)
	}
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"HOME=" + home, "KUBECONFIG=" + kubeconfig}, &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("helm %s: %w\n%s%s", strings.Join(args, " "), err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

func mustHelm(t *testing.T, env *testenv.Env, args ...string) string {
	t.Helper()
	stdout, err := helm(t, env, args...)
	if err != nil {
		t.Fatal(err)
	}
	return stdout
}

func (s *shipment) helm(args ...string) error {
	_, err := helm(s.t, s.env, args...)
	return err
}

var helmTool = tool{
	flags: []string{"--format=helm"},
	apply: func(s *shipment, out string, takeOver bool) error {
		args := []string{"upgrade", "--install", "notes", out}
		if takeOver {
			args = append(args, "--take-ownership")
		}
		// Helm 3 applies on the client's side.
		if takeOver && !strings.HasPrefix(mustHelm(s.t, nil, "version", "--short"), "v3.") {
			args = append(args, "--force-conflicts")
		}
		return s.helm(args...)
	},
	rollBack: func(s *shipment) error { return s.helm("rollback", "notes") },
	remove:   func(s *shipment) error { return s.helm("uninstall", "notes") },
}

func TestHelmLifeCycle(t *testing.T) {
	t.Parallel()
	checkLifeCycle(t, helmTool)
}

func TestHelmUpgradesFromTheRelease(t *testing.T) {
	t.Parallel()
	checkUpgradeFromRelease(t, helmTool, true)
}

func TestHelmManual(t *testing.T) {
	t.Parallel()
	followPage(t, "helm-and-kustomize.md", "helm", func(env *testenv.Env, args []string) { mustHelm(t, env, args...) })
}

// certificateFields are made anew by each run.
var certificateFields = []string{"caBundle", "tls.crt", "tls.key", "kite/certificate"}

func TestHelmGivesTheObjectsOfTheStream(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--cert-manager", "--fail-open"} {
		dir := t.TempDir()
		chart := filepath.Join(dir, "chart")
		generateAwkward(t, dir, flag, "--format=helm", "--out=chart")
		mustHelm(t, nil, "lint", "--strict", chart)
		// The long names shorten the label kite/install in each of its ways.
		for _, namespace := range []string{"007", strings.Repeat("d", 42) + "-" + strings.Repeat("s", 20), "a" + strings.Repeat("-", 61) + "z"} {
			want := objectsIn(t, generateAwkward(t, dir, flag, "-n", namespace, "--no-namespace"))
			for _, crd := range []string{"CustomResourceDefinition//sites.example.com", "CustomResourceDefinition//pages.example.com"} {
				want[crd] = rawjson.Set(want[crd], `metadata.annotations.helm\.sh/resource-policy`, `"keep"`)
			}
			checkSameObjects(t, objectsIn(t, mustHelm(t, nil, "template", "any", chart, "-n", namespace)), want, certificateFields...)
		}
		// The script has a Role in this namespace already, and objectsIn refuses twins.
		objectsIn(t, mustHelm(t, nil, "template", "any", chart, "-n", "vault"))
	}
}

const everyValue = `
image: {repository: example.com/other, tag: 20260101, pullPolicy: Always}
imagePullSecrets: [{name: registry}]
replicas: 2
vars: {greeting: "{{ hi }} $(HOME)", sizes: [1, 20000000]}
env: [{name: TOKEN, value: "{{ secret }}"}]
resources: {limits: {memory: 1.5Gi}}
nodeSelector: {pool: system}
tolerations: [{operator: Exists}]
affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: rack}}]}}
priorityClassName: system-cluster-critical
podSecurityContext: {runAsUser: 1000680000}
volumes: [{name: scratch, emptyDir: {}}]
volumeMounts: [{name: scratch, mountPath: /scratch}]
labels: {team: web}
annotations: {owner: "{{ web }}"}
podLabels: {tier: control, team: pods}
podAnnotations: {scrape: "true"}
serviceAccount: {annotations: {role: reader}}
metrics: {service: {enabled: true}}
`

func chartOf(t *testing.T, script string) string {
	dir := writeFiles(t, map[string]string{"controller.star": script})
	generate(t, dir, "--image=kite", "--allow-env", "--format=helm", "--out=chart").WaitExit(0)
	return filepath.Join(dir, "chart")
}

func TestHelmValuesReachTheCluster(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	chart := chartOf(t, `
print(var_str("greeting"), var_list("sizes"), env("TOKEN"))
k8s.control("limitranges", namespace = k8s.namespace_name(), reconcile = print, leader_election = True, health_port = 8081)`)
	values := filepath.Join(writeFiles(t, map[string]string{"values.yaml": everyValue}), "values.yaml")
	mustHelm(t, nil, "lint", "--strict", chart, "-f", values)
	mustHelm(t, env, "install", "any", chart, "-f", values)
	const pod, container = "deployment spec.template.spec.", "deployment spec.template.spec.containers.0."
	for place, want := range map[string]string{
		container + "image": "example.com/other:20260101", container + "imagePullPolicy": "Always",
		container + "env.0.value": "1382MiB", container + "resources.requests.cpu": "50m", container + "volumeMounts.1.mountPath": "/scratch",
		pod + "imagePullSecrets.0.name": "registry", pod + "nodeSelector.pool": "system", pod + "tolerations.0.operator": "Exists",
		pod + "affinity.podAntiAffinity.*.0.weight": "1", pod + "priorityClassName": "system-cluster-critical", pod + "volumes.1.name": "scratch",
		pod + "securityContext.runAsUser": "1000680000", pod + "securityContext.runAsNonRoot": "true", pod + "topologySpreadConstraints.#": "2",
		"deployment spec.replicas": "2", "deployment spec.template.metadata.labels.team": "pods", "deployment spec.template.metadata.labels.tier": "control",
		"deployment spec.template.metadata.annotations.scrape": "true", "deployment spec.selector.matchLabels.team": "",
		"configmap metadata.labels.team": "web", "configmap metadata.annotations.owner": "{{ web }}",
		"serviceaccount metadata.annotations.role": "reader", "poddisruptionbudget spec.maxUnavailable": "1",
	} {
		kind, path, _ := strings.Cut(place, " ")
		if got := env.Get(kind, "controller").Get(path).String(); got != want {
			t.Errorf("%s is %q, want %q", place, got, want)
		}
	}
	env.WaitFor("service", "controller-metrics", "spec.ports.0.targetPort", "health")
	kite := (&installation{env: env, name: "controller"}).start(t)
	kite.WaitOutput("{{ hi }} $(HOME) [1, 20000000] {{ secret }}")
	kite.WaitOutput("leading")

	objects := objectsIn(t, mustHelm(t, nil, "template", "any", chart, "-n", "ops", "--set-json",
		`metrics.serviceMonitor={"enabled":true,"interval":"15s","labels":{"release":"prometheus"}}`))
	monitor, service := gjson.Parse(objects["ServiceMonitor/ops/controller-metrics"]), gjson.Parse(objects["Service/ops/controller-metrics"])
	if monitor.Get("spec.selector.matchLabels").Raw != service.Get("metadata.labels").Raw || monitor.Get("metadata.labels.release").Str == "" ||
		monitor.Get("spec.endpoints").Raw != `[{"port":"`+service.Get("spec.ports.0.name").Str+`","interval":"15s"}]` {
		t.Errorf("the monitor does not fit its Service:\n%s\n%s", monitor, service)
	}
	if objects["PodDisruptionBudget/ops/controller"] != "" || strings.Contains(objects["Deployment/ops/controller"], "topologySpread") {
		t.Error("one replica has a budget, or is spread")
	}
}

func TestHelmRefusesUnsafeValues(t *testing.T) {
	t.Parallel()
	chart := chartOf(t, `k8s.control(var_str("kind", "pods"), namespace = env("WHERE", "shop"), reconcile = print)`)
	for set, want := range map[string]string{
		"replicas=2":                          "controller.star:1: with replicas above 1 every Pod would write",
		"vars.kind=secrets":                   "kind can change the script's rights",
		"vars.knid=secrets":                   "no such variable",
		"env[0].name=KITE_VAR_KIND":           "set the script's variables with vars",
		"env[0].name=WHERE":                   "WHERE can change the script's rights",
		"metrics.service.enabled=true":        "give it a health_port",
		"replicaCount=2":                      "replicaCount",
		"replicas=many":                       "replicas",
		"podLabels.app=other":                 "app",
		"resources.limits.memory=1 GiB":       "memory",
		"resources.limits.memory=512":         "want 32Mi or more",
		"image.repository=kite:2,image.tag=1": "has a tag already",
	} {
		if _, err := helm(t, nil, "template", "any", chart, "--set", set); err == nil || !strings.Contains(strings.SplitN(err.Error(), "\n", 2)[1], want) {
			t.Errorf("--set %s: want a refusal with %q, got %v", set, want, err)
		}
	}
	// Helm removes a key that is set to null.
	mustHelm(t, nil, "template", "any", chart, "--set", "resources=null,labels=null,podLabels=null,annotations=null,env=null,vars=null,image.tag=null")
}

func TestHelmChecksTheTypesOfVariables(t *testing.T) {
	t.Parallel()
	chart := chartOf(t, `COUNT, SIZE = var_int("count"), k8s.quantity(var_str("size", "1Gi"))
k8s.control("pods", reconcile = lambda pod: print(var_str("text"), var_float("ratio"), var_bool("on"), var_list("list"), var_dict("dict")))`)
	for _, vars := range []string{
		`{"count":10000000,"size":"2Gi","text":80,"ratio":0.5,"on":true,"list":[1],"dict":{"a":1}}`,
		`{"count":"-3","text":"1.10","ratio":"1e-7","on":"yes","list":"[1]","dict":"{}"}`,
	} {
		mustHelm(t, nil, "template", "any", chart, "--set-json", "vars="+vars)
	}
	for name, value := range map[string]string{"count": `"3x"`, "text": "1.10", "ratio": `"half"`, "on": `"maybe"`, "list": `"a,b"`, "dict": "[]"} {
		_, err := helm(t, nil, "template", "any", chart, "--set-json", "vars."+name+"="+value)
		if err == nil || !strings.Contains(strings.SplitN(err.Error(), "\n", 2)[1], name) {
			t.Errorf("want a refusal of %s for %s, got %v", value, name, err)
		}
	}
}

func TestHelmWebhookKeepsItsCertificate(t *testing.T) {
	t.Parallel()
	env, work := testenv.New(t), testenv.New(t)
	work.Needs(testenv.SleepHooks)
	p := testenv.Start(t, testenv.Command{
		Files: map[string]string{"webhook.star": `k8s.webhook("/", validate = lambda obj: {"allowed": False, "message": "not here"})`},
		Args: []string{"kube", "gen-webhook-artifacts", "--image=kite", "--rule=resource=limitranges", "--watch-namespace", work.Namespace,
			"--format=helm", "--out=chart"},
	})
	p.WaitExit(0)
	chart, name := filepath.Join(p.Dir, "chart"), "webhook."+env.Namespace
	t.Cleanup(func() { _ = env.TryDelete("validatingwebhookconfiguration", name) })
	mustHelm(t, env, "install", "any", chart)
	before := env.Get("secret", "webhook-tls").Str("data")
	mustHelm(t, env, "upgrade", "any", chart, "--set", "replicas=2")
	if env.Get("secret", "webhook-tls").Str("data") != before || strings.Contains(p.Stderr(), "private key") {
		t.Errorf("the upgrade changed the certificate, or the generator made one:\n%s", p.Stderr())
	}

	in := &installation{env: env, name: "webhook", objects: []testenv.Object{env.Get("validatingwebhookconfiguration", name)}}
	in.start(t)
	testenv.Eventually(t, func() error {
		_, stderr, _ := work.TryKubectl(`{apiVersion: v1, kind: LimitRange, metadata: {name: a}}`, "create", "--dry-run=server", "-f", "-")
		return testenv.Equal("refused by the script: "+stderr, strings.Contains(stderr, "not here"), true)
	})
	if _, err := helm(t, nil, "template", "any", chart, "-n", work.Namespace); err == nil || !strings.Contains(err.Error(), "never reviews its own") {
		t.Errorf("want a refusal of the watched namespace, got %v", err)
	}
}

func TestHelmWiresUpAConversion(t *testing.T) {
	t.Parallel()
	checkConversion(t, helmTool)
}
