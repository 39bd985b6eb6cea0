package admission_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/internal/testing/testenv"
)

// register has the API server call a path about the ConfigMaps of env that have the label "review".
func (s *site) register(env *testenv.Env, kite *testenv.Process, kind, path string) {
	kite.WaitOutput("webhook=" + path)
	env.Apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: %sWebhookConfiguration
metadata: {name: %s}
webhooks:
- name: test.example.com
  clientConfig: {url: "https://%s%s", caBundle: %s}
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE, DELETE]}]
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[2]s}}
  objectSelector: {matchExpressions: [{key: review, operator: Exists}]}
  sideEffects: NoneOnDryRun
  admissionReviewVersions: [v1]
  timeoutSeconds: 10
`, kind, env.Namespace, s.address, path, base64.StdEncoding.EncodeToString([]byte(s.cert))))
	testenv.Eventually(s.t, func() error {
		if _, stderr, _ := env.TryKubectl(configMap("probe", "{}"), "create", "--dry-run=server", "-f", "-"); !strings.Contains(stderr, "Warning: "+path) {
			return errors.New("the webhook is not called yet: " + stderr)
		}
		return nil
	})
}

func configMap(name, data string) string {
	return `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "` + name + `", "labels": {"review": "yes"}}, "data": ` + data + `}`
}

func refused(t *testing.T, env *testenv.Env, stdin string, args ...string) (stderr string) {
	t.Helper()
	_, stderr, err := env.TryKubectl(stdin, args...)
	if err == nil {
		t.Errorf("kubectl %v succeeded", args)
	}
	return stderr
}

func TestDenialsReachKubectl(t *testing.T) {
	t.Parallel()
	env, s := testenv.New(t), newSite(t)
	kite := env.Start(s.command(`
def validate(obj, request):
    name = obj.metadata.name
    if request.operation == "DELETE":
        return {"allowed": obj.data.size != "2", "message": "%s is kept from %s" % (name, request.user.username)}
    if request.operation == "UPDATE" and obj.data.size < request.old_object.data.size:
        return {"allowed": False, "message": "size cannot shrink from " + request.old_object.data.size}
    if name == "broken":
        return 1 // 0
    while name == "endless":
        time.sleep("1h")
    k8s.apply(k8s.obj.config_map(name = "saw-" + name))
    return {"allowed": True, "warnings": ["/validate dry_run=%s" % request.dry_run]}

k8s.webhook("/validate", validate = validate, **TLS)
`, "-n", "default"))
	s.register(env, kite, "Validating", "/validate")

	_, stderr, err := env.TryKubectl(configMap("a", `{"size": "2"}`), "create", "-f", "-")
	if err != nil || !strings.Contains(stderr, "Warning: /validate dry_run=False") {
		t.Fatalf("got %v: %s", err, stderr)
	}
	if !env.Exists("configmap", "saw-a") || env.Exists("configmap", "saw-probe") {
		t.Error("a handler's write must land in the request's namespace, unless the request is a dry run")
	}
	user := env.Kubectl("auth", "whoami", "-o", "jsonpath={.status.userInfo.username}")
	contains(t, refused(t, env, "", "patch", "cm", "a", "-p", `{"data": {"size": "1"}}`), "(Forbidden)", "denied the request: size cannot shrink from 2")
	contains(t, refused(t, env, "", "delete", "cm", "a"), "denied the request: a is kept from "+user)
	contains(t, refused(t, env, configMap("broken", "{}"), "create", "-f", "-"), "denied the request: script.star:9:18: floored division by zero")
	contains(t, refused(t, env, configMap("endless", "{}"), "create", "-f", "-"), "denied the request: ", "cut off at its deadline of 9s")
	env.Patch("configmap", "a", `data: {size: "3"}`)
	env.Delete("configmap", "a")
	contains(t, kite.Stderr(), `object="ConfigMap `+env.Namespace+`/broken"`, "in validate")
	kite.Stop()
}

func TestMutationChangesOnlyTheEditedFields(t *testing.T) {
	t.Parallel()
	env, s := testenv.New(t), newSite(t)
	kite := env.Start(s.command(`
def mutate(obj, request):
    request.warn("/mutate")
    obj.metadata.labels["example.com/team"] = "ml"
    if obj.metadata.name == "a":
        obj.metadata.annotations["example.com/note"] = "a/b~c"
        obj.data.pop("drop")
    return obj

k8s.webhook("/mutate", mutate = mutate, **TLS)
`))
	s.register(env, kite, "Mutating", "/mutate")

	sent := configMap("a", `{"keep": "<é> & \"x\"", "drop": "1"}`)
	env.Apply(sent)
	stored := env.Get("configmap", "a")
	got := stored.Get("[metadata.labels,metadata.annotations,data]")
	want := `[{"review":"yes","example.com/team":"ml"},{"example.com/note":"a/b~c"},{"keep":"<é> & \"x\""}]`
	if !rawjson.Same(got, kube.Parse(want).Get("@this")) {
		t.Errorf("got %s, want %s", got, want)
	}
	// mutate would fail on the stored object, which has no key to drop.
	env.Delete("configmap", "a")
	kite.Stop()
}

// No built-in kind has a key with a tilde.
func TestMutationOfKeysThatNeedEscaping(t *testing.T) {
	t.Parallel()
	env, s := testenv.New(t), newSite(t)
	crd := env.InstallCRD("Widget")
	kite := env.Start(s.command(`
def mutate(obj, request):
    request.warn("/mutate")
    if obj.kind == "Widget":
        obj.spec["a/b"]["~1"] += 1
        obj.spec["~/"] = obj.spec.pop("~0")
        obj.spec.list.append("last")
    return obj

k8s.webhook("/mutate", mutate = mutate, **TLS)
`))
	s.register(env, kite, "Mutating", "/mutate")
	env.Patch("mutatingwebhookconfigurations", env.Namespace,
		`[{op: replace, path: /webhooks/0/rules, value: [{apiGroups: [`+crd.Group+`], apiVersions: ["*"], resources: [widgets], operations: [CREATE]}]}]`)
	widget := `{"apiVersion": "` + crd.APIVersion + `", "kind": "Widget", "metadata": {"name": "a", "labels": {"review": "yes"}},
		"spec": {"a/b": {"~1": 1, "/": 1}, "~0": "moved", "list": ["first"], "big": 9007199254740993}}`
	testenv.Eventually(t, func() error {
		spec, _, _ := env.TryKubectl(widget, "create", "--dry-run=server", "-o", "jsonpath={.spec}", "-f", "-")
		return testenv.Equal("spec", spec, `{"a/b":{"/":1,"~1":2},"big":9007199254740993,"list":["first","last"],"~/":"moved"}`)
	})
}

func TestStandbyServesWebhooks(t *testing.T) {
	t.Parallel()
	env, s := testenv.New(t), newSite(t)
	env.Apply(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: script}, spec: {holderIdentity: another, leaseDurationSeconds: 3600}}`)
	env.Apply(configMap("a", "{}"))
	kite := env.Start(s.command(`
def validate(obj):
    return {"allowed": False, "message": "found " + k8s.get("cm", "a", namespace = var_str("namespace")).metadata.name}

k8s.webhook("/validate", validate = validate, block = False, **TLS)
k8s.control("cm", reconcile = lambda obj: print("reconciled"), leader_election = True)
`, "-n", env.Namespace, "--var", "namespace="+env.Namespace))
	testenv.Eventually(t, func() error {
		return testenv.Equal("has read the Lease", len(kite.Requests().Resource("leases")) > 0, true)
	})
	contains(t, s.ask("/validate", "x").Get("status.message").Str, "found a")
	if code, _, err := s.send(http.MethodGet, "/healthz", ""); code != http.StatusOK {
		t.Errorf("/healthz: got %d, %v", code, err)
	}
	kite.Stop()
	if kite.Count("reconciled") > 0 {
		t.Error("the process was no standby")
	}
}

func TestWarningsOfSeveralLinesReachKubectl(t *testing.T) {
	t.Parallel()
	env, s := testenv.New(t), newSite(t)
	kite := env.Start(s.command(`
def validate(obj, request):
    request.warn("first\r\n\tsecond\n")
    return {"allowed": True, "warnings": ["/validate", "third\nfourth"]}

k8s.webhook("/validate", validate = validate, **TLS)
`))
	s.register(env, kite, "Validating", "/validate")
	_, stderr, _ := env.TryKubectl(configMap("a", "{}"), "create", "-f", "-")
	contains(t, stderr, "Warning: first second\n", "Warning: third fourth\n")
	kite.Stop()
}
