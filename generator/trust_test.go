package generator_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kite/internal/engine/admission"
	"kite/internal/testing/testenv"
)

const labelPolicy = `
def mutate(obj):
    obj.metadata.labels["owner"] = obj.metadata.labels.get("wanted", "nobody")
    return obj

def validate(obj):
    return {"allowed": obj.metadata.labels.get("owner") != "root", "message": "root owns nothing"}

k8s.webhook("/policy", validate = validate, mutate = mutate)
`

func TestValidationFollowsMutationAndRegeneratingKeepsTrust(t *testing.T) {
	t.Parallel()
	cluster := testenv.NewPrivate(t, testenv.APIServerOnly)
	cluster.Needs(testenv.SleepHooks)
	work, port := cluster.NewNamespace(), testenv.FreePort(t)
	release := func(script string, flags ...string) (*installation, *testenv.Process) {
		generated := cluster.Start(testenv.Command{Files: map[string]string{"webhook.star": script}, Args: append([]string{
			"kube", "gen-webhook-artifacts", "--image=kite", "-n", cluster.Namespace, "--rule=group=core resource=configmaps",
		}, flags...)})
		generated.WaitExit(0)
		return applyLocally(t, cluster.Env, generated.Stdout(), port, "--force-conflicts"), generated
	}
	create := func(wanted string) string {
		manifest := `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {wanted: ` + wanted + `}}}`
		owner, stderr, _ := work.TryKubectl(manifest, "create", "--dry-run=server", "-o", "jsonpath={.metadata.labels.owner}", "-f", "-")
		return owner + stderr
	}
	trusted := func() string {
		return cluster.Kubectl("get", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "-o", "jsonpath={..caBundle}")
	}

	in, _ := release(labelPolicy)
	kite := in.start(t)
	// The object passes validate as it is sent, and fails it only once it is mutated.
	testenv.Eventually(t, func() error {
		reply := create("root")
		return testenv.Equal("denied in "+reply, strings.Contains(reply, "root owns nothing"), true)
	})
	before := trusted()

	// The first Pod still runs, with the certificate that it started with.
	_, generated := release(labelPolicy + "# changed\n")
	generated.WaitOutput("keeps the certificate that is installed at")
	if after := trusted(); after != before {
		t.Errorf("the CA bundles went from %s to %s", before, after)
	}
	if got := create("ci"); got != "ci" {
		t.Errorf("after the second apply, got %q", got)
	}

	// An empty --cert-dir starts with the installed certificate.
	dir := t.TempDir()
	release(labelPolicy, "--cert-dir", dir)
	saved, err := os.ReadFile(filepath.Join(dir, "tls.crt"))
	if after := trusted(); err != nil || after != before || !strings.HasPrefix(before, base64.StdEncoding.EncodeToString(saved)) {
		t.Errorf("the CA bundles went from %s to %s, and the folder has %s: %v", before, after, saved, err)
	}
	kite.Stop()

	// A certificate that ends soon is replaced, and both the old Pod and the new one are trusted.
	cert, key, err := admission.SelfSigned(time.Hour, "webhook."+cluster.Namespace+".svc")
	if err != nil {
		t.Fatal(err)
	}
	cluster.Patch("secret", "webhook-tls", fmt.Sprintf(`{"stringData": {"tls.crt": %q, "tls.key": %q}}`, cert, key))
	kite = in.start(t)
	_, generated = release(labelPolicy)
	generated.WaitOutput("is replaced, and trusted until the next run: it is valid only until")
	answers := func() error { return testenv.Equal("the owner", create("ci"), "ci") }
	testenv.Eventually(t, answers)
	kite.Stop()
	kite = in.start(t)
	testenv.Eventually(t, answers)
	kite.Stop()
	if cluster.Get("secret", "webhook-tls").Str(`data.tls\.crt`) == base64.StdEncoding.EncodeToString(cert) {
		t.Error("the Secret still has the certificate that ends soon")
	}
}

func TestCertDirKeepsOneCertificate(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "certs")
	run := func(code int, flags ...string) *testenv.Process {
		generated := generateWebhooks(t, labelPolicy, append(flags, "--rule=resource=pods")...)
		generated.WaitExit(code)
		return generated
	}
	run(0).WaitOutput("the webhook fails until its Pods are replaced")
	for _, mistyped := range []string{"--context=absent", "--kubeconfig=absent"} {
		run(1, mistyped, "--cert-dir", dir).WaitOutput("looking for the installed certificate")
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("a run that failed saved a certificate")
	}
	first, second := run(0, "--cert-dir", dir), run(0, "--cert-dir", dir)
	if first.Stdout() != second.Stdout() || strings.Contains(second.Stderr(), "certificate is new") {
		t.Error("the second run did not give the same manifests")
	}
	key := filepath.Join(dir, "tls.key")
	if info, err := os.Stat(key); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key's file: %v, %v", info, err)
	}
	pem, _ := os.ReadFile(key)
	if err := os.WriteFile(key, []byte("\ufeff"+strings.ReplaceAll(string(pem), "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	run(0, "--cert-dir", dir)
	run(1, "--cert-dir", dir, "--format=helm", "--out=chart").WaitOutput("for a chart Helm makes and keeps it")
	if chart := run(0, "--format=helm", "--out=chart"); strings.Contains(chart.Stderr(), "certificate") {
		t.Error("the generator looked for a chart's certificate")
	}
	run(1, "--cert-dir", dir, "--name=other").WaitOutput("valid for webhook.policy.svc, not other.policy.svc")
	if err := os.Remove(key); err != nil {
		t.Fatal(err)
	}
	run(1, "--cert-dir", dir).WaitOutput("tls.key: no such file")
}
