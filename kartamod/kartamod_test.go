package kartamod_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"kite/internal/base/input"
	"kite/internal/karta"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/internal/testing/scripttest"
	"kite/internal/testing/testenv"
	"kite/k8smod"
	"kite/kartamod"
	"kite/runtime"
	"kite/starlib"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func modules(t *testing.T, client kube.Options) []*runtime.Module {
	k8s := k8smod.New(k8smod.Options{Client: client})
	t.Cleanup(k8s.Close)
	return append(starlib.Modules(), k8s.Module(), kartamod.Module(k8s))
}

func TestWithoutACluster(t *testing.T) {
	t.Parallel()
	scripttest.Run(t, "testdata/offline.star", scripttest.Config{
		Modules: func(t *testing.T) []*runtime.Module { return modules(t, kube.Options{}) },
		Options: runtime.Options{Permissions: runtime.OwnFiles},
	})
}

func TestWithACluster(t *testing.T) {
	t.Parallel()
	scripttest.Run(t, "testdata/cluster.star", onCluster)
}

func TestWithDeviceClaims(t *testing.T) {
	t.Parallel()
	testenv.New(t).Needs(testenv.DeviceClaims)
	scripttest.Run(t, "testdata/claims.star", onCluster)
}

var onCluster = scripttest.Config{
	Modules: func(t *testing.T) []*runtime.Module {
		env := testenv.New(t)
		return modules(t, kube.Options{Kubeconfig: env.Kubeconfig, Namespace: env.Namespace})
	},
	Options: runtime.Options{Permissions: runtime.DefaultPermissions},
}

const printPods = `print("pods:", karta.workload({"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": {"spec": {"containers": [{"name": "a"}]}}}}).pods)`

func TestNoKubeconfigMeansBuiltInDefinitions(t *testing.T) {
	t.Parallel()
	kite := testenv.Start(t, testenv.Command{Args: []string{"exec", printPods}})
	kite.WaitOutput("pods: 1")
	kite.WaitExit(0)

	kite = testenv.Start(t, testenv.Command{Args: []string{"exec", printPods, "--kubeconfig", filepath.Join(t.TempDir(), "absent")}})
	kite.WaitExit(1)
	kite.WaitOutput("kubeconfig:")
}

func TestUnreadableDefinitionsAreAnError(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(karta.CRD())
	kite := env.Start(testenv.Command{Args: []string{"exec", printPods}, Token: env.Token("default")})
	kite.WaitExit(1)
	kite.WaitOutput(`the missing RBAC rule is {apiGroups: ["run.ai"], resources: ["kartas"]`)
}

// It is not parallel, since its kind would show in the other tests' karta.list.
func TestHandlersFollowTheirDefinition(t *testing.T) {
	env := testenv.New(t)
	env.Apply(karta.CRD())
	crd := env.InstallCRD("Pipeline")
	env.Apply(fmt.Sprintf(`{"apiVersion": %q, "kind": "Pipeline", "metadata": {"name": "p"}, "spec": {"stages": [{"name": "a", "pod": {"containers": [{"name": "a"}]}}]}}`, crd.APIVersion))
	kite := env.Run(`
def reconcile(obj):
    for experimental in [False, True]:
        found = karta.try_workload(obj, experimental=experimental)
        print("experimental" if experimental else "plain", found.value.pods if found else found.reason)
k8s.control(var_str("kind"), reconcile=reconcile)`, "--var", "kind="+crd.Name)
	kite.WaitOutput("plain NoDefinition")

	text, err := input.ReadFile("testdata/pipeline.yaml")
	if err != nil {
		t.Fatal(err)
	}
	objects, err := input.Objects("pipeline.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	define := func(name string) {
		named := rawjson.Set(objects[0].JSON, "metadata.name", rawjson.Quote(name))
		env.Apply(rawjson.Set(named, "spec.structureDefinition.rootComponent.kind.group", rawjson.Quote(crd.Group)))
	}
	countWith := func(expression string) {
		env.Patch("kartas", env.Namespace, `[{op: add, path: /spec/structureDefinition/childComponents/0/scaleDefinition/replicasPath, value: "`+expression+`"}]`)
	}
	define(env.Namespace)
	kite.WaitOutput("plain 1")
	countWith(".spec.stages[].workers // 7")
	kite.WaitOutput("plain 7")
	countWith("del(.spec)")
	kite.WaitOutput("plain InvalidDefinition")
	kite.WaitOutput("childComponents[0].scaleDefinition.replicasPath")
	countWith(".spec.stages[].workers // 8")
	kite.WaitOutput("plain 8")

	define(env.Namespace + "-twin")
	kite.WaitOutput("also describes")
	env.Delete("kartas", env.Namespace+"-twin")
	env.Patch("kartas", env.Namespace, `{spec: {experimental: true}}`)
	countWith(".spec.stages[].workers // 9")
	kite.WaitOutput("plain NoDefinition\nexperimental 9")
	kite.Stop()
}
