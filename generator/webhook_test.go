package generator_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"kite/internal/base/input"
	"kite/internal/testing/testenv"
)

const policyScript = `
def validate(obj):
    return {"allowed": not k8s.get("configmap", "freeze", missing_ok = True), "message": "the namespace is frozen"}

def mutate(job):
    workload = karta.workload(job)
    workload.templates[0].spec["schedulerName"] = "batch"
    return workload.object

k8s.webhook("/validate", validate = validate, port = 8443, tls_cert = "/pki/a.pem", tls_key = "/pki/b.pem", block = False)
k8s.webhook("/mutate", mutate = mutate, timeout = "20s")
`

func generateWebhooks(t *testing.T, script string, args ...string) *testenv.Process {
	return testenv.Start(t, testenv.Command{
		Args:  append([]string{"kube", "gen-webhook-artifacts", "--image=kite", "-n=policy"}, args...),
		Files: map[string]string{"webhook.star": script},
	})
}

// The test stands in for the kubelet and the Service's routing: it runs the Pod's
// command with the Pod's files and token, and points the Service at loopback.
func TestWebhooksWorkAsGenerated(t *testing.T) {
	t.Parallel()
	generated := generateWebhooks(t, policyScript, "--rule=group=batch resource=jobs operations=create path=/mutate", "--rule=group=core resource=secrets path=/validate")
	generated.WaitExit(0)
	env := testenv.NewPrivate(t, testenv.APIServerOnly)
	env.Needs(testenv.SleepHooks)
	if _, stderr, err := env.TryKubectl(generated.Stdout(), "apply", "-n", "policy", "-f", "-"); err != nil || stderr != "" {
		t.Fatalf("kubectl apply: %v: %s", err, stderr)
	}
	own, port, root := env.In("policy"), testenv.FreePort(t), t.TempDir()
	own.Patch("service", "webhook", `spec: {type: ExternalName, externalName: localhost, clusterIP: "", clusterIPs: null, ipFamilies: null, ipFamilyPolicy: null}`)
	for _, kind := range []string{"mutating", "validating"} {
		own.Patch(kind+"webhookconfigurations", "webhook.policy", fmt.Sprintf(`[{op: replace, path: /webhooks/0/clientConfig/service/port, value: %d}]`, port))
	}

	pod := own.Get("deployment", "webhook").Get("spec.template.spec")
	mounted := func(volume, name string) string {
		return filepath.Join(pod.Get(`containers.0.volumeMounts.#(name=="`+volume+`").mountPath`).Str, name)
	}
	files := map[string]string{mounted("script", "app/webhook.star"): own.Get("configmap", "webhook").Str(`data.webhook\.star`)}
	for name, encoded := range own.Get("secret", pod.Get(`volumes.#(name=="certs").secret.secretName`).Str).Get("data").Map() {
		data, _ := base64.StdEncoding.DecodeString(encoded.Str)
		files[mounted("certs", name)] = string(data)
	}
	local := strings.NewReplacer("/etc/kite", root+"/etc/kite", "=/certs", "="+root+"/certs", "=:9443", fmt.Sprint("=127.0.0.1:", port))
	var args []string
	for _, arg := range pod.Get("containers.0.args").Array() {
		args = append(args, local.Replace(arg.Str))
	}
	kite := own.Start(testenv.Command{Args: args, Dir: root, Files: files, Token: own.Token(pod.Get("serviceAccountName").Str)})
	kite.WaitCount("serving a webhook", 2)

	for _, namespace := range []string{env.Namespace, "policy", "kube-system"} {
		env.Kubectl("create", "configmap", "freeze", "-n", namespace)
	}
	testenv.Eventually(t, func() error {
		scheduler, stderr, _ := env.TryKubectl("", "create", "job", "a", "--image=a", "--dry-run=server", "-o", "jsonpath={.spec.template.spec.schedulerName}")
		return testenv.Equal("the scheduler", scheduler+stderr, "batch")
	})
	testenv.Eventually(t, func() error {
		_, stderr, _ := env.TryKubectl("", "create", "secret", "generic", "a", "--dry-run=server")
		return testenv.Equal("denied in "+stderr, strings.Contains(stderr, "the namespace is frozen"), true)
	})
	for _, namespace := range []string{"default", "policy", "kube-system"} {
		env.Kubectl("create", "secret", "generic", "a", "-n", namespace)
	}
	kite.Stop()
}

func TestWebhookOptions(t *testing.T) {
	t.Parallel()
	generated := generateWebhooks(t, policyScript, "--cert-manager", "--fail-open", "--watch-namespace=shop", "--rule=resource=jobs path=/mutate")
	generated.WaitExit(0)
	objects, err := input.Objects("output", generated.Stdout())
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for _, obj := range objects {
		texts = append(texts, obj.JSON)
	}
	const hook = `#(kind=="MutatingWebhookConfiguration")`
	for path, want := range map[string]string{
		`#(kind=="Secret")#`:                                                        `[]`,
		`#(kind=="ValidatingWebhookConfiguration")#`:                                `[]`,
		`#(kind=="Role")#.[metadata.namespace,rules.0.resourceNames]`:               `[["shop",["freeze"]]]`,
		`#(kind=="Issuer")#.[metadata.name,spec.ca.secretName]`:                     `[["webhook-self-signed"],["webhook-ca","webhook-ca"]]`,
		`#(kind=="Certificate")#.spec.[secretName,issuerRef.name,dnsNames.0]`:       `[["webhook-ca","webhook-self-signed"],["webhook-tls","webhook-ca","webhook.policy.svc"]]`,
		hook + `.metadata.annotations`:                                              `{"cert-manager.io/inject-ca-from":"policy/webhook"}`,
		hook + `.webhooks.0.[failurePolicy,timeoutSeconds,clientConfig.caBundle]`:   `["Ignore",22]`,
		hook + `.webhooks.0.namespaceSelector.matchExpressions.0.[operator,values]`: `["In",["shop"]]`,
		hook + `.webhooks.0.rules.0.[operations,apiGroups,apiVersions]`:             `[["CREATE","UPDATE"],["*"],["*"]]`,
	} {
		if got := gjson.Get("["+strings.Join(texts, ",")+"]", path).Raw; got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	generated.WaitOutput("no --rule covers /validate")
}

func TestWebhookExampleGenerates(t *testing.T) {
	t.Parallel()
	script, err := os.ReadFile("../examples/scheduler-webhook/scheduler-webhook.star")
	if err != nil {
		t.Fatal(err)
	}
	generated := generateWebhooks(t, string(script), "--rule=group=batch resource=jobs,cronjobs operations=CREATE")
	generated.WaitExit(0)
	generated.WaitOutput("kind: MutatingWebhookConfiguration")
}

func TestWebhookMistakes(t *testing.T) {
	t.Parallel()
	const both = "k8s.webhook('/a', validate = len, mutate = len, block = False)\n"
	const other = "k8s.webhook('/a/after-mutation', validate = len, block = False)\n"
	for _, c := range []struct{ script, flag, want string }{
		{policyScript, "--rule=group=apps", "resource needs a value"},
		{policyScript, "--rule=resources=pods", "did you mean resource?"},
		{policyScript, "--rule=resource=Pod", "not a lower-case plural"},
		{policyScript, "--rule=resource=pods resource=jobs", "given twice"},
		{policyScript, "--rule=resource=pods operations=PATCH", `"PATCH" is not an operation`},
		{policyScript, "--rule=resource=pods,*", "must stand alone"},
		{policyScript, "--rule=resource=pods path=/other", "no webhook at /other, only at /validate, /mutate"},
		{policyScript, "--name=1st", "cannot name a Service"},
		{policyScript, "--watch-namespace=policy", "must differ from -n"},
		{policyScript, "--exclude-namespaces=a b", `"a b": want up to 63`},
		{`print(1)`, "--name=a", "starts no webhook"},
		{`k8s.webhook("/check_pods", validate = len)`, "--name=a", "webhook.star:1: the API server refuses the path"},
		{`[k8s.webhook("/a", validate = len, port = port, block = False) for port in [1, 2]]`, "--name=a", "share one port"},
		{both + other, "--name=a", "webhook.star:2: all webhooks share one port in the Pod, and an earlier one has the path /a/after-mutation"},
		{other + both, "--name=a", "webhook.star:2: this webhook validates again at /a/after-mutation"},
	} {
		generated := generateWebhooks(t, c.script, c.flag)
		if generated.Wait() == 0 || generated.Stdout() != "" || !strings.Contains(generated.Stderr(), c.want) {
			t.Errorf("%s: want just the error %q, got %.300s", c.flag, c.want, generated.Output())
		}
	}
}

func TestRulesThatMatchNothing(t *testing.T) {
	t.Parallel()
	const script = `k8s.apply(k8s.obj.crd("example.com", "v1", "Site", "sites"))
k8s.webhook("/a", mutate = lambda obj: obj)`
	for _, c := range []struct {
		rule string
		code int
		want string
	}{
		{"resource=deployment", 1, "write group=apps resource=deployments"},
		{"resource=pods,cm", 1, "write group=core resource=configmaps"},
		{"group=example.com resource=site/status", 1, "write group=example.com resource=sites"},
		{"group=apps resource=deployments,pods", 1, "write group=core resource=pods"},
		{"group=v1 resource=pods", 1, "write group=core resource=pods"},
		{"group=app resource=*", 1, "there is no API group app"},
		{"group=apps resource=deploymnts", 1, "did you mean deployments?"},
		{"group=apps/v1 resource=deployments", 2, "without a version"},
		{"resource=pods/exec", 1, "is a CONNECT"},
		{"resource=mutatingwebhookconfigurations", 1, "asks no webhook"},
		{"resource=deploymnts", 0, "knows no resource deploymnts (did you mean deployments?)"},
		{"group=networking.io resource=ingresses", 0, "only as group=networking.k8s.io resource=ingresses"},
		{"resource=sites version=v2", 0, "knows no version v2 of sites"},
		{"resource=pods operations=DELETE", 0, "mutate is skipped"},
		{"group=core,apps,extensions resource=pods,deployments/scale,pods/exec operations=*", 0, ""},
		{"group=other.example.com resource=*", 0, ""},
		{"resource=sites,*/status version=v1", 0, ""},
	} {
		generated := generateWebhooks(t, script, "--cert-manager", "--rule="+c.rule)
		code := generated.Wait()
		if got := generated.Stderr(); code != c.code || !strings.Contains(got, c.want) || c.want == "" && strings.Contains(got, "Note:") {
			t.Errorf("%s: want %d and %q, got %d and %s", c.rule, c.code, c.want, code, got)
		}
	}
}
