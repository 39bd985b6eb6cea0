package control_test

import (
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"kite/internal/testing/testenv"
)

func TestFieldManagerDecidesWhatIsPruned(t *testing.T) {
	w := newWorld(t)
	as := func(manager string) string {
		return strings.Replace(echo, "adopt =", `field_manager = "`+manager+`", adopt =`, 1)
	}
	first := w.run(echo)
	w.put("a", children(configMap("by-default", "")))
	w.settled("a", "Reconciled")
	first.Stop()

	w.put("a", children(configMap("kept", ""), configMap("dropped", "")))
	second := w.run(as("blue"))
	w.settled("a", "Reconciled")
	expect(t, "manager", w.Get("cm", "kept").Str("metadata.managedFields.#.manager"), `["blue"]`)
	expect(t, "the default manager's child exists", w.Exists("cm", "by-default"), false)
	w.put("a", children(configMap("kept", "")))
	w.settled("a", "Reconciled")
	expect(t, "its own dropped child exists", w.Exists("cm", "dropped"), false)
	second.Stop()

	w.put("a", children(configMap("new", "")))
	w.run(as("green"))
	w.settled("a", "Reconciled")
	expect(t, "another manager's child exists", w.Exists("cm", "kept"), true)
}

func TestTooManyChildrenAreRefusedBeforeAnyIsWritten(t *testing.T) {
	w := newWorld(t)
	kite := w.run(`k8s.control(KIND, reconcile = lambda obj: [{"kind": "ConfigMap", "metadata": {"name": "c%d" % i}} for i in range(10001)])`)
	w.put("a", "")
	if message := w.settled("a", "ReconcileError").Str(readyMessage); !strings.Contains(message, "10001 children; the limit is 10000") {
		t.Errorf("Ready says %q", message)
	}
	expectRequests(t, kite.Requests().Resource("configmaps").Writes(), 0)
}

func TestLeaseCanLiveInAnotherNamespace(t *testing.T) {
	w := newWorld(t)
	other := w.NewNamespace()
	w.run(`k8s.control(KIND, reconcile = lambda obj: None, leader_election = True,
    leader_election_namespace = var_str("where"), leader_election_identity = "me")`, "--var=where="+other.Namespace)
	other.WaitFor("lease", "script", "spec.holderIdentity", "me")
	expect(t, "a Lease exists beside the objects", w.Exists("lease", "script"), false)
}

func TestGenerationFilterCoversPodsOnRequest(t *testing.T) {
	w := newWorld(t)
	w.Needs(testenv.PodGenerations)
	pod := func(name string) {
		w.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: ` + name + `, annotations: {kite/simulate: pending}}, spec: {containers: [{name: main, image: example}]}}`)
	}
	pod("a")
	kite := w.run(`k8s.control("pods", reconcile = lambda pod: print(pod.metadata.name, pod.status.message), generation_changed = True)`)
	kite.WaitOutput("a None")
	w.Patch("pod", "a", "status: {message: changed}", "status")
	// Events arrive in order, so the change has been judged by the time that this Pod is handled.
	pod("b")
	kite.WaitOutput("b None")
	expect(t, "passes for the status change", kite.Count("a changed"), 0)
}

func TestContextChoosesTheCredentialsAndNamespace(t *testing.T) {
	w := newWorld(t)
	other := w.NewNamespace()
	second := other.NewIdentity()
	path := w.NewIdentity().Kubeconfig
	config, added := clientcmd.GetConfigFromFileOrDie(path), clientcmd.GetConfigFromFileOrDie(second.Kubeconfig)
	context := added.Contexts[added.CurrentContext]
	config.Contexts["second"], config.AuthInfos["second"] = context, added.AuthInfos[context.AuthInfo]
	context.AuthInfo = "second"
	if err := clientcmd.WriteToFile(*config, path); err != nil {
		t.Fatal(err)
	}
	run := func(context string) *testenv.Process {
		return testenv.Start(t, testenv.Command{Args: []string{"exec", `k8s.create(k8s.obj.config_map(name = "made"))`, "--kubeconfig", path, "--context", context}})
	}
	run("second").WaitExit(0)
	expect(t, "it is in the context's namespace", other.Exists("cm", "made"), true)
	expectRequests(t, second.Requests().Writes(), 1)

	unknown := run("third")
	unknown.WaitOutput(`"third"`)
	unknown.WaitExit(1)
}
