package control_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"kite/internal/kube/rawjson"
	"kite/internal/testing/testenv"
)

func TestExpiredTokenIsReadAgain(t *testing.T) {
	t.Parallel()
	m := newModel(t, testenv.New(t))
	first, second := m.proxy.NewIdentity(), m.proxy.NewIdentity()
	tokenFile := filepath.Join(t.TempDir(), "token")
	kubeconfig, err := os.ReadFile(first.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	store := func(path, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	store(tokenFile, first.Token)
	store(first.Kubeconfig, strings.Replace(string(kubeconfig), "token: "+first.Token, "tokenFile: "+tokenFile, 1))
	m.start("--kubeconfig="+first.Kubeconfig, "--var=elect=true")
	m.create("s", "ConfigMap/a")
	m.converge()

	// A leader that kept to the old token would lose its Lease.
	store(tokenFile, second.Token)
	m.proxy.SetHook(func(x *testenv.Exchange) {
		if x.HTTP.Header.Get("Authorization") == "Bearer "+first.Token {
			x.Fail(http.StatusUnauthorized)
		}
	})
	m.proxy.ResetConnections()
	m.lifeCycle("next")
	m.kite.Stop()
}

// grant gives the namespace's default account every right on the resources, and no others.
func (w world) grant(resources ...string) {
	w.Apply(fmt.Sprintf(`---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: kite}, rules: [{apiGroups: ["*"], resources: [%s], verbs: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: kite},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kite}, subjects: [{kind: ServiceAccount, name: default}]}`, strings.Join(resources, ", ")))
}

// startAsDefault is start with the rights that grant has given.
func (m *model) startAsDefault(args ...string) {
	command := m.command(siteOperator, args...)
	command.Proxy, command.Token = m.proxy, m.Token("default")
	m.kite = m.Start(command)
}

// awaitRight waits until the server says whether the default account may watch a resource.
func (m *model) awaitRight(resource, answer string) {
	testenv.Eventually(m.t, func() error {
		got, _, _ := m.TryKubectl("", "auth", "can-i", "watch", resource, "--as=system:serviceaccount:"+m.Namespace+":default")
		return testenv.Equal("the right to watch "+resource, strings.TrimSpace(got), answer)
	})
}

func TestRevokedRightsShowInReadyzAndAreOutlived(t *testing.T) {
	t.Parallel()
	m, health := newModel(t, testenv.New(t)), newHealth(t)
	m.grant(`"*"`)
	m.startAsDefault(health.flag())
	m.create("s", "ConfigMap/a", "Secret/b")
	m.converge()
	health.await(t, "/readyz", 200, "ok")

	// The server checks the rights of a watch only when it begins.
	m.grant("pods")
	m.awaitRight("secrets", "no")
	m.proxy.ResetConnections()
	health.await(t, "/readyz", 503, `the missing RBAC rule is {apiGroups: ["faults.kite.test"], resources: ["sites"]`)
	health.await(t, "/healthz", 200, "ok")
	m.change("s", "ConfigMap/c")
	m.grant(`"*"`)
	m.converge()
	health.await(t, "/readyz", 200, "ok")
}

func TestForbiddenKindIsPrunedOnceAllowed(t *testing.T) {
	m, health := tapped(t, new(watchTap)), newHealth(t)
	m.kite.Stop()
	m.change("s", "ConfigMap/a")
	m.grant("sites", "sites/status", "sites/finalizers", "configmaps", "events")
	m.startAsDefault(health.flag())
	m.settled("s", "Reconciled")
	health.await(t, "/readyz", 200, "ok")
	expect(t, "the child exists", m.Exists("secret", "s-b"), true)
	m.grant(`"*"`)
	m.converge()
	expect(t, "warnings", m.kite.Count("k8s.requires"), 1)
}

// failDiscovery makes a group look as an aggregated API does while its server is down.
func failDiscovery(group string, failing *atomic.Bool) func(*testenv.Exchange) {
	return func(x *testenv.Exchange) {
		switch {
		case !failing.Load():
		case x.Group == group, x.HTTP.URL.Path == "/apis/"+group+"/v1": // an older server is asked for each group
			x.Fail(http.StatusServiceUnavailable)
		case x.HTTP.URL.Path == "/apis":
			x.HTTP.Header.Del("Accept-Encoding")
			x.ForwardThen(func(reply *http.Response) {
				body, _ := io.ReadAll(reply.Body)
				_ = reply.Body.Close()
				i := slices.IndexFunc(gjson.GetBytes(body, "items.#.metadata.name").Array(), func(name gjson.Result) bool { return name.Str == group })
				stale := string(body)
				if i >= 0 {
					stale = rawjson.Set(stale, fmt.Sprintf("items.%d.versions", i), `[{"version":"v1","freshness":"Stale"}]`)
				}
				reply.Header.Del("Content-Length")
				reply.Body = io.NopCloser(strings.NewReader(stale))
			})
		}
	}
}

func gadget(crd testenv.CRD, name string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}}", crd.APIVersion, crd.Kind, name)
}

// sitesAndGadgets returns a world of Sites, and a kind for their children.
func sitesAndGadgets(t *testing.T) (world, testenv.CRD) {
	t.Parallel()
	env := testenv.New(t)
	installSites(t, env)
	return world{env, siteCRD}, env.InstallCRD("Gadget")
}

func TestGroupThatFailsDiscoveryHoldsUpNothingElse(t *testing.T) {
	w, gadgets := sitesAndGadgets(t)
	kite := w.run(echo)
	w.put("drops", children(gadget(gadgets, "dropped")))
	w.settled("drops", "Reconciled")
	kite.Stop()

	var failing atomic.Bool
	failing.Store(true)
	w.put("drops", children(configMap("instead", "")))
	w.put("wants", children(gadget(gadgets, "wanted")))
	w.runBehind(failDiscovery(gadgets.Group, &failing), echo)
	w.settled("drops", "Reconciled")
	message := w.settled("wants", "ReconcileError").Str(readyMessage)
	expect(t, message, strings.Contains(message, "discovery is failing for "+gadgets.APIVersion), true)

	failing.Store(false)
	w.settled("wants", "Reconciled")
	w.WaitGone(gadgets.Name, "dropped")
}

func TestBrokenChildKindFailsOnlyItsParents(t *testing.T) {
	w, gadgets := sitesAndGadgets(t)
	w.runBehind(func(x *testenv.Exchange) {
		if x.Resource == "gadgets" {
			x.Fail(http.StatusInternalServerError)
		}
	}, echo)
	w.put("wants", children(gadget(gadgets, "g")))
	w.settled("wants", "ReconcileError")
	w.put("other", children(configMap("c", "")))
	w.settled("other", "Reconciled")
}

func TestNewLeaderPrunesAKindThatIsNewerThanItself(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	installSites(t, env)
	w, script := world{env, siteCRD}, strings.Replace(echo, "reconcile = reconcile", "reconcile = reconcile, leader_election = True", 1)
	leader := w.run(script)
	leader.WaitOutput("leading")
	standby := w.run(script)
	gadgets := env.InstallCRD("Gadget")
	w.put("a", children(gadget(gadgets, "g")))
	w.settled("a", "Reconciled")
	standby.Signal(syscall.SIGSTOP)
	leader.Stop()
	w.put("a", children())
	standby.Signal(syscall.SIGCONT)
	w.WaitGone(gadgets.Name, "g")
}

func TestKindIsRemovedAndReinstalled(t *testing.T) {
	w, health := newWorld(t), newHealth(t)
	m := newModel(t, w.Env)
	m.crd = w.crd
	m.start(health.flag())
	m.create("s", "ConfigMap/old")
	m.converge()
	m.Delete("crd", w.crd.Name)
	m.WaitGone("crd", w.crd.Name)
	expect(t, "finalize ran", m.Exists("cm", "s-ledger-1"), false)
	health.await(t, "/readyz", 503, "widgets")
	m.kite.WaitOutput("waiting for a kind to be installed")
	m.InstallCRD("Widget")
	m.lifeCycle("s")
	health.await(t, "/readyz", 200, "ok")
}

func TestChildKindIsRemovedAndReinstalled(t *testing.T) {
	w, gadgets := sitesAndGadgets(t)
	health, proxy := newHealth(t), w.NewProxy()
	var refusals atomic.Int64
	proxy.SetHook(func(x *testenv.Exchange) {
		if x.Resource == "gadgets" && x.Verb == "list" {
			x.ForwardThen(func(reply *http.Response) {
				if reply.StatusCode == http.StatusNotFound {
					refusals.Add(1)
				}
			})
		}
	})
	w.runVia(proxy, echo, health.flag())
	w.put("a", children(gadget(gadgets, "g")))
	w.settled("a", "Reconciled")
	w.Delete("crd", gadgets.Name)
	w.WaitGone("crd", gadgets.Name)
	w.settled("a", "ReconcileError")

	w.put("a", children())
	w.settled("a", "Reconciled")
	testenv.Eventually(t, func() error { return testenv.Equal("kite has missed the kind", refusals.Load() > 0, true) })
	health.await(t, "/readyz", 200, "ok")

	w.InstallCRD("Gadget")
	w.put("a", children(gadget(gadgets, "g")))
	w.settled("a", "Reconciled")
	w.Delete(gadgets.Name, "g")
	w.WaitExists(gadgets.Name, "g")
}

func TestAChildThatGoesUnseenWithItsKindIsMissed(t *testing.T) {
	w, gadgets := sitesAndGadgets(t)
	var deaf atomic.Bool
	w.runBehind(func(x *testenv.Exchange) {
		if x.Resource == "gadgets" && x.Verb == "watch" {
			x.ForwardEvents(func(testenv.Object) bool { return !deaf.Load() })
		}
	}, echo)
	w.put("a", children(gadget(gadgets, "g")))
	w.settled("a", "Reconciled")
	deaf.Store(true)
	w.Delete("crd", gadgets.Name)
	w.settled("a", "ReconcileError")

	w.put("a", children())
	w.settled("a", "Reconciled")
	w.WaitGone("crd", gadgets.Name)
	w.InstallCRD("Gadget")
	w.put("a", children(gadget(gadgets, "g")))
	w.WaitExists(gadgets.Name, "g")
	w.settled("a", "Reconciled")
}

func TestTerminatingNamespaceIsLetGo(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	installSites(t, env)
	w := world{env, siteCRD}
	kite := w.run(`
def finalize(obj):
    k8s.event(obj, reason = "Finalized", message = "goodbye")

k8s.control(KIND, reconcile = lambda obj: print("pass") or [k8s.obj.config_map(name = "c")], finalize = finalize, backoff = "20ms")`)
	w.put("a", "")
	w.settled("a", "Reconciled")
	// The namespace controller takes its time, so the test does the deleting, children first.
	w.Delete("namespace", w.Namespace)
	testenv.Eventually(t, func() error {
		_, err := w.TryApply(configMap("probe-"+strings.ToLower(rand.Text()), ""))
		return testenv.Equal("the namespace refuses objects", err != nil, true)
	})
	w.deleteIfPresent(t, "cm", "c")
	testenv.Eventually(t, func() error {
		refused := len(kite.Requests().Code(http.StatusForbidden)) > 0
		parent, err := w.TryGet(w.crd.Name, "a")
		return testenv.Equal("kite has had its chance", refused || err != nil || parent.Has("metadata.deletionTimestamp"), true)
	})
	w.deleteIfPresent(t, w.crd.Name, "a")
	w.WaitGone(w.crd.Name, "a")
	kite.Stop()
	expect(t, "failed passes", kite.Count("reconcile failed"), 0)
}
