package k8smod_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"kite/internal/kube"
	"kite/internal/kube/preview"
	"kite/internal/testing/scripttest"
	"kite/internal/testing/testenv"
	"kite/k8smod"
	"kite/runtime"
	"kite/starlib"
)

const builtinScripts = "testdata/builtins/*.star"

func TestBuiltins(t *testing.T) {
	t.Parallel()
	scripttest.Run(t, builtinScripts, builtinsConfig(false))
}

func TestFurtherClientInheritsDryRun(t *testing.T) {
	t.Parallel()
	scripttest.RunText(t, "dry.star", `# permissions: allow-all
for client in [k8s.config(), k8s.config(kubeconfig = fixture.kubeconfig, namespace = fixture.namespace)]:
    made = client.create({"kind": "ConfigMap", "metadata": {"generateName": "a-"}})
    assert.eq(k8s.get("cm", made.metadata.name).metadata.uid, made.metadata.uid)
    assert.eq(made.metadata.resourceVersion, "0")  # which no stored object has
`, builtinsConfig(true))
}

// builtinsConfig gives each script a namespace and a user of its own, and the module fixture.
func builtinsConfig(dryRun bool) scripttest.Config {
	return scripttest.Config{
		Options: runtime.Options{Permissions: runtime.DefaultPermissions},
		Modules: func(t *testing.T) []*runtime.Module {
			env := testenv.New(t)
			user := env.NewIdentity()
			client := kube.Options{Kubeconfig: user.Kubeconfig}
			if dryRun {
				client.Preview = new(preview.Preview)
			}
			k8s := k8smod.New(k8smod.Options{Client: client})
			t.Cleanup(k8s.Close)
			return append(starlib.Modules(), k8s.Module(), fixtureModule(t, env, user))
		},
	}
}

func fixtureModule(t *testing.T, env *testenv.Env, user *testenv.Identity) *runtime.Module {
	helper := func(name string, run func() starlark.Value) *runtime.Builtin {
		return &runtime.Builtin{Name: name, Run: func(*runtime.Call) (starlark.Value, error) { return run(), nil }}
	}
	return &runtime.Module{
		Name: "fixture",
		Values: starlark.StringDict{
			"namespace": starlark.String(env.Namespace), "kubeconfig": starlark.String(user.Kubeconfig), "server": starlark.String(user.Config.Host),
		},
		Builtins: []*runtime.Builtin{
			helper("other_namespace", func() starlark.Value { return starlark.String(env.NewNamespace().Namespace) }),
			helper("custom_api_version", func() starlark.Value { return starlark.String(env.InstallCRD("Widget").APIVersion) }),
			helper("unused_address", func() starlark.Value { return starlark.String(fmt.Sprint("https://127.0.0.1:", testenv.FreePort(t))) }),
			helper("needs_resizing", func() starlark.Value { env.Needs(testenv.PodResizing); return starlark.None }),
			helper("node", func() starlark.Value { addNode(t, env); return starlark.String(env.Namespace) }),
		},
	}
}

// addNode registers a node whose kubelet answers a request for a log with that request.
func addNode(t *testing.T, env *testenv.Env) {
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(w, r.URL)
	}))
	t.Cleanup(kubelet.Close)
	env.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s}, spec: {taints: [{key: test, effect: NoSchedule}]}}`, env.Namespace))
	env.Patch("node", env.Namespace, fmt.Sprintf(`status: {addresses: [{type: InternalIP, address: 127.0.0.1}], daemonEndpoints: {kubeletEndpoint: {Port: %d}}}`,
		kubelet.Listener.Addr().(*net.TCPAddr).Port), "status")
}

// The refusals are in permissions.star, which must keep up with the declarations.
func TestEveryClusterBuiltinIsRefusedInATest(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(filepath.Join(filepath.Dir(builtinScripts), "permissions.star"))
	if err != nil {
		t.Fatal(err)
	}
	var visit func(string, *runtime.Module)
	visit = func(prefix string, m *runtime.Module) {
		for _, b := range m.Builtins {
			if name := prefix + m.Name + "." + b.Name; b.Needs != 0 && !strings.Contains(string(text), name+"(") {
				t.Errorf("no test sees %s refused", name)
			}
		}
		for _, sub := range m.Modules {
			visit(prefix+m.Name+".", sub)
		}
	}
	visit("", k8smod.New(k8smod.Options{}).Module())
}
