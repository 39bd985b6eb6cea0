package generator_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"kite/generator"
	"kite/internal/base/input"
	"kite/internal/testing/testenv"
)

// generate runs kite kube gen-controller-artifacts in a folder, with no cluster to reach.
func generate(t *testing.T, dir string, args ...string) *testenv.Process {
	t.Helper()
	p := testenv.Start(t, testenv.Command{Dir: dir, Args: append([]string{"kube", "gen-controller-artifacts"}, args...)})
	p.Wait()
	return p
}

// An installation is a stream that was applied.
type installation struct {
	// env is the Deployment's namespace.
	env     *testenv.Env
	name    string
	objects []testenv.Object
	// webhookPort is where the Service leads on loopback, or 0 if it has not been routed yet.
	webhookPort int
}

// install generates manifests for a fresh namespace, and applies them.
func install(t *testing.T, env *testenv.Env, dir string, args ...string) *installation {
	t.Helper()
	p := generate(t, dir, append(args, "--image", "example.com/kite:1", "--namespace", env.Namespace)...)
	p.WaitExit(0)
	return applyStream(t, env, p.Stdout())
}

// applyStream applies in one pass, to a namespace that allows only restricted Pods.
func applyStream(t *testing.T, env *testenv.Env, stream string) *installation {
	t.Helper()
	if _, stderr, err := env.TryKubectl(fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {
  pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: restricted}}}`, env.Namespace),
		"apply", "--server-side", "-f", "-"); err != nil {
		t.Fatal(err, stderr)
	}
	// With no namespace of its own, kubectl takes the objects'.
	_, stderr, err := env.TryKubectl(stream, "apply", "--namespace=", "-f", "-")
	if err != nil || strings.Contains(stderr, "PodSecurity") {
		t.Fatalf("kubectl apply: %v\n%s", err, stderr)
	}
	parsed, err := input.Objects("the stream", stream)
	if err != nil {
		t.Fatal(err)
	}
	in := &installation{env: env}
	for _, obj := range parsed {
		object := testenv.Object{Result: gjson.Parse(obj.JSON)}
		if in.objects = append(in.objects, object); object.Str("kind") == "Deployment" {
			in.name = object.Name()
		}
	}
	return in
}

// mount lays the ConfigMap out as the kubelet does, and returns the folder.
func (in *installation) mount(t *testing.T) string {
	t.Helper()
	env := in.env.For(t)
	volume := env.Get("deployment", in.name).Get("spec.template.spec.volumes.0.configMap")
	stored := env.Get("configmap", volume.Get("name").Str)
	files := map[string]string{}
	for _, item := range volume.Get("items").Array() {
		key := item.Get("key").Str
		binary, _ := base64.StdEncoding.DecodeString(stored.Get("binaryData").Map()[key].Str)
		files["..data/"+item.Get("path").Str] = stored.Get("data").Map()[key].Str + string(binary)
	}
	dir := writeFiles(t, files)
	entries, _ := os.ReadDir(filepath.Join(dir, "..data"))
	for _, entry := range entries {
		if err := os.Symlink("..data/"+entry.Name(), filepath.Join(dir, entry.Name())); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// A pod is kite as the Deployment would run it.
type pod struct {
	*testenv.Process
	health string
}

// start runs kite with the Deployment's arguments and environment, the ConfigMap's
// files and the ServiceAccount's token. Only the addresses are the test's.
func (in *installation) start(t *testing.T, flags ...string) pod {
	t.Helper()
	env, dir := in.env.For(t), in.mount(t)
	spec := env.Get("deployment", in.name).Get("spec.template.spec")
	health := fmt.Sprintf("127.0.0.1:%d", testenv.FreePort(t))
	command := testenv.Command{Token: env.Token(spec.Get("serviceAccountName").Str)}
	for _, arg := range spec.Get("containers.0.args").Array() {
		command.Args = append(command.Args, strings.NewReplacer("$$", "$", generator.MountPath, dir).Replace(arg.Str))
	}
	command.Args = append(append(command.Args, flags...), "--health-address", health)
	if secret := spec.Get("volumes.1.secret.secretName"); secret.Exists() {
		command.Args = append(command.Args, in.routeWebhook(t, secret.Str)...)
	}
	for _, setting := range spec.Get("containers.0.env").Array() {
		command.Env = append(command.Env, setting.Get("name").Str+"="+setting.Get("value").Str)
	}
	return pod{env.Start(command), "http://" + health}
}

// routeWebhook points the Service at loopback, and returns the flags that make kite answer there.
func (in *installation) routeWebhook(t *testing.T, secret string) []string {
	env, port, files := in.env.For(t), cmp.Or(in.webhookPort, testenv.FreePort(t)), map[string]string{}
	for name, encoded := range env.Get("secret", secret).Get("data").Map() {
		data, _ := base64.StdEncoding.DecodeString(encoded.Str)
		files[name] = string(data)
	}
	flags := []string{fmt.Sprint("--webhook-address=127.0.0.1:", port), "--webhook-cert-dir=" + writeFiles(t, files)}
	if in.webhookPort != 0 {
		return flags
	}
	env.Patch("service", in.name, `spec: {type: ExternalName, externalName: localhost, clusterIP: "", clusterIPs: null, ipFamilies: null, ipFamilyPolicy: null}`)
	for _, obj := range in.objects {
		if obj.Has("webhooks") {
			env.Patch(obj.Str("kind"), obj.Name(), fmt.Sprintf(`[{op: replace, path: /webhooks/0/clientConfig/service/port, value: %d}]`, port))
		}
		if obj.Has("spec.conversion.webhook") {
			env.Patch("crd", obj.Name(), fmt.Sprintf(`{spec: {conversion: {webhook: {clientConfig: {service: {port: %d}}}}}}`, port))
		}
	}
	return flags
}

func (in *installation) user() string {
	return "system:serviceaccount:" + in.env.Namespace + ":" + in.name
}
