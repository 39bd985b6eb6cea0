package control_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"kite/internal/testing/testenv"
)

const hubScript = `
def connect(name):
    return k8s.config(kubeconfig_data = k8s.secret_text(k8s.get("secret", name, watch = True), "kubeconfig"))

def reconcile(obj):
    print("pass", obj.metadata.name)
    if obj.spec.reads:
        return {"children": [], "status": {"read": connect(obj.spec.reads).get("configmap", "source", watch = True).data.v}}
    return [k8s.child(child, cluster = connect(name)) for name in obj.spec.clusters or [] for child in obj.spec.children]

k8s.control(KIND, reconcile = reconcile, backoff = "50ms", children_anywhere = True, finalize = lambda obj: print("finalized", obj.metadata.name))
`

// A fleet is a world with a namespace of the same name in another cluster.
type fleet struct {
	world
	spoke *testenv.Env
	// proxy leads to the spoke, and lost makes it take connections and answer nothing.
	proxy *testenv.Proxy
	lost  *atomic.Bool
	// watches counts those that are open through the proxy.
	watches *atomic.Int32
}

func newFleet(t *testing.T, other *testenv.Private) fleet {
	f := fleet{world: newWorld(t), lost: new(atomic.Bool), watches: new(atomic.Int32)}
	f.spoke = other.For(t).In(f.Namespace)
	f.spoke.Apply(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", f.Namespace))
	f.proxy = f.spoke.NewProxy()
	f.proxy.SetHook(func(x *testenv.Exchange) {
		if f.lost.Load() {
			x.Stall()
		}
		if x.Verb == "watch" {
			f.watches.Add(1)
			defer f.watches.Add(-1)
		}
		x.Forward()
	})
	return f
}

// enrol stores an identity's kubeconfig in a Secret of the hub.
func (f fleet) enrol(t *testing.T, name string, id *testenv.Identity) *testenv.Identity {
	kubeconfig, err := os.ReadFile(id.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	f.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, data: {kubeconfig: %s}}", name, base64.StdEncoding.EncodeToString(kubeconfig)))
	return id
}

func (f fleet) lose() {
	f.lost.Store(true)
	f.proxy.ResetConnections()
}

func (f fleet) awaitWatches(t *testing.T, n int) {
	t.Helper()
	testenv.Eventually(t, func() error { return testenv.Equal("the open watches", f.watches.Load(), n) })
}

// follow runs the kubectl command that a parent's Ready suggests.
func (f fleet) follow(t *testing.T, name string) {
	t.Helper()
	var command string
	testenv.Eventually(t, func() error {
		message := f.Get(f.crd.Name, name).Str(readyMessage)
		if command = regexp.MustCompile(`kubectl .*`).FindString(message); command == "" {
			return fmt.Errorf("Ready says %q", message)
		}
		return nil
	})
	f.Kubectl(strings.Fields(command)[1:]...)
}

func TestChildrenInAnotherCluster(t *testing.T) {
	t.Parallel()
	other := testenv.NewPrivate(t, testenv.APIServerOnly)
	settings := configMap("settings", "v: ours")

	t.Run("are looked after", func(t *testing.T) {
		f := newFleet(t, other)
		first := f.enrol(t, "edge", f.proxy.NewIdentity())
		f.put("a", "clusters: [edge], "+children(settings, configMap("dropped", "")))
		f.put("b", "clusters: [edge], "+children("{kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}"))
		shown := f.preview(t, 0, hubScript, "--allow-net")
		expectInOrder(t, shown, "ConfigMap NS/settings at "+f.proxy.URL)
		expect(t, "the preview made the child", f.spoke.Exists("cm", "settings"), false)

		kite := f.run(hubScript, "--allow-net")
		f.settled("a", "Reconciled")
		expectInOrder(t, f.settled("b", "ChildNotReady").Str(readyMessage), "Service "+f.Namespace+"/web at "+f.proxy.URL)
		f.spoke.Patch("service", "web", "status: {loadBalancer: {ingress: [{hostname: web.example.com}]}}", "status")
		f.settled("b", "Reconciled")
		f.spoke.Patch("cm", "settings", "data: {v: theirs}")
		f.spoke.WaitFor("cm", "settings", "data.v", "ours")
		f.put("a", "clusters: [edge], "+children(settings))
		f.spoke.WaitGone("cm", "dropped")
		expect(t, "the hub has the child", f.Exists("cm", "settings"), false)
		f.awaitWatches(t, 2)

		second := f.enrol(t, "edge", f.proxy.NewIdentity())
		testenv.Eventually(t, func() error { return testenv.Equal("new watches", len(second.Requests().Verb("watch")), 2) })
		f.awaitWatches(t, 2)
		before := len(first.Requests().Writes())
		f.spoke.Delete("cm", "settings")
		f.spoke.WaitExists("cm", "settings")
		expectRequests(t, first.Requests().Writes(), before)
		testenv.Eventually(t, func() error {
			return testenv.Equal("writes with the new credentials", len(second.Requests().Writes()), 1)
		})

		f.put("b", "clusters: []")
		f.spoke.WaitGone("service", "web")
		f.Delete(f.crd.Name, "a")
		f.spoke.WaitGone("cm", "settings")
		f.awaitWatches(t, 0)
		expect(t, "the token is in the output", strings.Contains(kite.Output(), first.Token), false)
	})

	t.Run("go with a parent that is deleted while kite is down", func(t *testing.T) {
		f := newFleet(t, other)
		f.enrol(t, "edge", f.proxy.NewIdentity())
		kite := f.run(hubScript, "--allow-net")
		f.put("a", "clusters: [edge], "+children(settings))
		f.settled("a", "Reconciled")
		kite.Stop()
		f.Delete(f.crd.Name, "a")
		kite = f.run(hubScript, "--allow-net")
		f.WaitGone(f.crd.Name, "a")
		expect(t, "the child exists", f.spoke.Exists("cm", "settings"), false)
		expect(t, "the calls", kite.Stdout(), "pass a\nfinalized a\n")
	})

	t.Run("that kite has no client for are not forgotten", func(t *testing.T) {
		f := newFleet(t, other)
		f.enrol(t, "edge", f.proxy.NewIdentity())
		kite := f.run(hubScript, "--allow-net")
		f.put("a", "clusters: [edge], "+children(settings))
		f.settled("a", "Reconciled")
		kite.Stop()
		f.put("a", "clusters: []")
		f.run(hubScript, "--allow-net")
		expectInOrder(t, f.settled("a", "ClusterUnreachable").Str(readyMessage), f.proxy.URL, "no client")
		f.put("b", "clusters: [edge], "+children(configMap("other", "")))
		f.settled("a", "Reconciled")
		expect(t, "the child exists", f.spoke.Exists("cm", "settings"), false)
	})

	t.Run("stay when the cluster gets another address", func(t *testing.T) {
		f := newFleet(t, other)
		f.enrol(t, "edge", f.proxy.NewIdentity())
		f.run(hubScript, "--allow-net")
		f.put("a", "clusters: [edge], "+children(settings))
		f.settled("a", "Reconciled")
		uid := f.spoke.Get("cm", "settings").Str("metadata.uid")
		f.enrol(t, "edge", f.spoke.NewIdentity())
		f.await("a", `metadata.annotations.kite/children\.script`, "configmaps.@"+f.spoke.Config.Host)
		expect(t, "the child's UID", f.spoke.Get("cm", "settings").Str("metadata.uid"), uid)
		f.awaitWatches(t, 0)
	})

	t.Run("stay when that cluster is the hub", func(t *testing.T) {
		f := newFleet(t, other)
		f.enrol(t, "self", f.NewIdentity())
		kite := f.run(strings.Replace(hubScript, "return [", `return [k8s.obj.config_map(name = "near")] + [`, 1), "--allow-net")
		f.put("a", "clusters: [self], "+children(settings))
		f.settled("a", "Reconciled")
		f.put("a", "again: true, clusters: [self], "+children(settings))
		f.settled("a", "Reconciled")
		expect(t, "prunes", kite.Count("pruned"), 0)
		f.put("a", "clusters: [self], "+children(configMap("near", "")))
		expectInOrder(t, f.settled("a", "ChildConflict").Str(readyMessage), "returned twice")
	})

	t.Run("can be given up when it is lost", func(t *testing.T) {
		f := newFleet(t, other)
		f.enrol(t, "edge", f.proxy.NewIdentity())
		f.enrol(t, "sound", f.spoke.NewIdentity())
		health := newHealth(t)
		f.run(hubScript, "--allow-net", health.flag())
		for _, name := range []string{"moved", "deleted", "forced"} {
			f.put(name, "clusters: [edge], "+children(configMap(name, "")))
			f.settled(name, "Reconciled")
		}
		f.lose()
		for _, name := range []string{"moved", "deleted", "forced"} {
			expectInOrder(t, f.settled(name, "ClusterUnreachable").Str(readyMessage), "cannot reach the cluster at "+f.proxy.URL)
		}
		f.put("innocent", "clusters: [sound], "+children(configMap("innocent", "")))
		f.settled("innocent", "Reconciled")
		health.await(t, "/readyz", 200, "")

		f.put("moved", "clusters: []")
		f.follow(t, "moved")
		expect(t, "what is left on it", f.settled("moved", "Reconciled").Str("metadata.annotations.@keys"), `["kite/finalizer.script","kite/selector.script"]`)
		f.Delete(f.crd.Name, "deleted")
		f.follow(t, "deleted")
		f.WaitGone(f.crd.Name, "deleted")
		f.edit("forced", "metadata: {finalizers: null}")
		f.Kubectl("delete", f.crd.Name, "forced", "--wait=false")
		testenv.Eventually(t, func() error {
			_, _ = f.TryPatch(f.crd.Name, "forced", "metadata: {finalizers: null}")
			return testenv.Equal("it exists", f.Exists(f.crd.Name, "forced"), false)
		})
		f.put("forced", "clusters: []")
		f.settled("forced", "Reconciled")
	})

	t.Run("are refused without the keyword", func(t *testing.T) {
		f := newFleet(t, other)
		f.enrol(t, "edge", f.spoke.NewIdentity())
		f.run(strings.Replace(hubScript, "children_anywhere = True, ", "", 1), "--allow-net")
		f.put("a", "clusters: [edge], "+children(settings))
		expectInOrder(t, f.settled("a", "ReconcileError").Str(readyMessage), "children_anywhere=True")
	})

	t.Run("and watched reads there", func(t *testing.T) {
		f := newFleet(t, other)
		f.enrol(t, "edge", f.proxy.NewIdentity())
		f.spoke.Apply(configMap("source", "v: one"))
		f.run(hubScript, "--allow-net")
		f.put("a", "reads: edge")
		f.await("a", "status.read", "one")
		f.spoke.Patch("cm", "source", "data: {v: two}")
		f.await("a", "status.read", "two")
		f.lose()
		f.settled("a", "ClusterUnreachable")
		f.spoke.Patch("cm", "source", "data: {v: three}")
		f.lost.Store(false)
		f.await("a", "status.read", "three")
		f.Delete(f.crd.Name, "a")
		f.awaitWatches(t, 0)
	})
}

func TestErrorsDoNotPublishSecrets(t *testing.T) {
	w := newWorld(t)
	const password, url = "hunter-two", "postgres://app:correcthorse@db:5432/shop"
	w.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: %s, url: %q, place: %s}}", password, url, w.Namespace))
	kite := w.run(`
kept = shared_dict()

def reconcile(obj):
    mistake = obj.metadata.name
    if mistake == "later":
        return int(kept["password"])
    secret = k8s.get("secret", "login")
    password = k8s.secret_text(secret, "password")
    kept["password"] = password
    if mistake == "result":
        k8s.event(obj, reason = "Forwarded", message = k8s.try_get("configmap", password).error)
    return {
        "none": lambda: [],
        "number": lambda: int(password),
        "encoded": lambda: int(secret.data.password),
        "part": lambda: int(k8s.secret_text(secret, "url").split(":")[2].split("@")[0]),
        "whole": lambda: fail(secret),
        "server": lambda: [k8s.obj.config_map(name = "c", labels = {"a": password + "!"})],
        "config": lambda: k8s.config(kubeconfig = "users:\n- user: {token: literaltoken}"),
        "token": lambda: fail("made " + random.token(40) + "."),
        "result": lambda: fail("done"),
    }[mistake]()

k8s.control(KIND, reconcile = reconcile)
`)
	w.put("none", "")
	w.settled("none", "Reconciled")
	published := ""
	for _, name := range []string{"number", "encoded", "part", "whole", "server", "token", "later"} {
		w.put(name, "")
		message := w.settled(name, "ReconcileError").Str(readyMessage)
		expectInOrder(t, message, "***")
		published += message
	}
	expectInOrder(t, w.Get(w.crd.Name, "server").Str(readyMessage), "ConfigMap "+w.Namespace+"/c")
	w.put("config", "")
	w.put("result", "")
	expectInOrder(t, w.settled("config", "ReconcileError").Str(readyMessage), "kubeconfig_data")
	awaitEvents(t, w.Env, "ReconcileError", 9)
	published += kite.Output() + fmt.Sprint(w.List("events"))
	expectInOrder(t, awaitEvents(t, w.Env, "Forwarded", 1)[0].Str("message"), `"***" not found`)
	for _, secret := range []string{password, "correcthorse", "literaltoken", base64.StdEncoding.EncodeToString([]byte(password))} {
		expect(t, secret+" is published", strings.Contains(published, secret), false)
	}
}
