package control_test

import (
	"fmt"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"kite/internal/testing/testenv"
)

func TestBadStartEndsTheRun(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	busy, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = busy.Close() })
	for _, c := range []struct{ arguments, flag, want string }{
		{"", "", "needs a handler"},
		{"reconcil = f", "", "unknown keyword reconcil (did you mean reconcile?)"},
		{"on_update = f", "", "has the wrong parameters; want fn(old, new)"},
		{`reconcile = f, poll = "soon"`, "", `poll: "soon" is not a duration`},
		{`reconcile = f, labels = "a in b"`, "", "is not a label selector"},
		{`reconcile = f, field_selector = "spec.color=red"`, "", "field label not supported: spec.color"},
		{"reconcile = f, workers = 0", "", "workers: got 0"},
		{"reconcile = f, namespace = []", "", `write "*" to watch all`},
		{`reconcile = f, watch_related = [{"kind": "cm"}]`, "", "entry 0: needs one function"},
		{"reconcile = f", "--health-address=" + busy.Addr().String(), "address already in use; choose another health_port"},
		{"reconcile = f", "--kubeconfig=absent", "--local"},
		{"reconcile = f", "--kubeconfig=unreachable", "connection refused; pass --kubeconfig"},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			command := env.Script("def f(obj): pass\nk8s.control('pods', "+c.arguments+")", strings.Fields(c.flag)...)
			command.Files["unreachable"] = fmt.Sprintf(`{current-context: c, contexts: [{name: c, context: {cluster: c}}],
  clusters: [{name: c, cluster: {server: "http://127.0.0.1:%d"}}]}`, testenv.FreePort(t))
			kite := env.For(t).Start(command)
			kite.WaitExit(1)
			kite.WaitOutput("script.star:2:")
			kite.WaitOutput(c.want)
		})
	}
}

func TestWaitsForItsKind(t *testing.T) {
	t.Parallel()
	env, health := testenv.New(t), newHealth(t)
	kite := env.Run(`k8s.control("latecomers", reconcile = lambda obj: print("saw", obj.metadata.name))`, health.flag())
	health.await(t, "/readyz", 503, "latecomers")
	w := world{env, env.InstallCRD("Latecomer")}
	t.Cleanup(func() { env.Delete("crd", w.crd.Name) })
	w.put("a", "")
	kite.WaitOutput("saw a")
}

func TestAppliedCRDCanBeControlledAtOnce(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	group := env.Namespace + ".example.com"
	t.Cleanup(func() { env.Delete("crd", "gizmos."+group) })
	kite := env.Run(fmt.Sprintf(`
k8s.apply(k8s.obj.crd(%q, "v1", "Gizmo", "gizmos", spec = {"rev": "integer"}))
k8s.control("gizmos.%[1]s", reconcile = lambda obj: [], block = False)
k8s.create({"apiVersion": "%[1]s/v1", "kind": "Gizmo", "metadata": {"name": "a"}})
print("ready", k8s.wait_for("gizmos.%[1]s", "a").ready)
exit(0)`, group))
	kite.WaitExit(0)
	expect(t, "output", kite.Stdout(), "ready True\n")
	expect(t, "waits for the kind", kite.Count("waiting"), 0)
}

func TestSeveralControllersShareCachesAndStopOnRequest(t *testing.T) {
	w := newWorld(t)
	w.put("a", "")
	kite := w.run(`
seen = shared_dict()

def note(who):
    return lambda obj: seen.modify(who, lambda n: n + 1, 0) and None

first = k8s.control(KIND, reconcile = note("first"), name = "first", block = False)
second = k8s.control(KIND, reconcile = note("second"), name = "second", block = False)
while len(seen) < 2:
    time.sleep("10ms")
first.stop()
k8s.patch(KIND, "a", {"spec": {"rev": 1}})
while seen["second"] < 2:
    time.sleep("10ms")
second.stop()
print(seen["first"], seen["second"])`)
	kite.WaitExit(0)
	expect(t, "output", kite.Stdout(), "1 2\n")
	started := kite.Requests().Verb("watch").Where(func(r testenv.Request) bool { return r.Code == 200 })
	expectRequests(t, started, 1)
}

const waitsForRelease = `
def reconcile(obj):
    print("begin")
    while not k8s.get("cm", "release", missing_ok = True):
        time.sleep("10ms")
    k8s.status(obj, {"finished": True})

k8s.control(KIND, reconcile = reconcile)`

func TestShutdownLetsAHandlerFinish(t *testing.T) {
	w, health := newWorld(t), newHealth(t)
	kite := w.run(waitsForRelease, health.flag())
	w.put("a", "")
	kite.WaitOutput("begin")
	kite.Signal(syscall.SIGTERM)
	health.await(t, "/readyz", 503, "stopping")
	w.Apply(configMap("release", ""))
	kite.WaitExit(0)
	expect(t, "finished", w.Get(w.crd.Name, "a").Str("status.finished"), true)
}

func TestSecondSignalExitsAtOnce(t *testing.T) {
	w, health := newWorld(t), newHealth(t)
	kite := w.run(waitsForRelease, health.flag())
	w.put("a", "")
	kite.WaitOutput("begin")
	kite.Signal(syscall.SIGINT)
	health.await(t, "/readyz", 503, "stopping")
	kite.Signal(syscall.SIGINT)
	kite.WaitExit(130)
	expect(t, "passes that ran out of grace", kite.Count("cut off"), 0)
}

func TestFailover(t *testing.T) {
	// The limits are the promised ones: they follow from the Lease's settings, not from speed.
	for signal, limit := range map[syscall.Signal]time.Duration{syscall.SIGTERM: 5 * time.Second, syscall.SIGKILL: 20 * time.Second} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorld(t)
			const script = `
me = var_str("me")
k8s.control(KIND, reconcile = lambda obj: {"status": {"by": me, "rev": obj.spec.rev}}, leader_election = True, identity = me, leader_election_id = "lock")`
			firstHealth, secondHealth := newHealth(t), newHealth(t)
			first := w.run(script, "--var=me=first", firstHealth.flag())
			firstHealth.await(t, "/readyz", 200, "ok")
			second := w.run(script, "--var=me=second", secondHealth.flag())
			secondHealth.await(t, "/readyz", 503, "not the leader")
			secondHealth.await(t, "/healthz", 200, "ok")
			w.put("a", "rev: 1")
			w.await("a", "status.by", "first")
			expectRequests(t, second.Requests().Writes(), 0)

			stopped := time.Now()
			first.Signal(signal)
			first.Wait()
			w.edit("a", "spec: {rev: 2}")
			lease := w.WaitFor("lease", "lock", "spec.holderIdentity", "second")
			acquired, err := time.Parse(time.RFC3339, lease.Str("spec.acquireTime"))
			if took := acquired.Sub(stopped); err != nil || took > limit {
				t.Errorf("the standby led after %s, want at most %s (%v)", took, limit, err)
			}
			w.await("a", "status.rev", 2)
			secondHealth.await(t, "/readyz", 200, "ok")
		})
	}
}
