package control_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"kite/internal/testing/testenv"
)

func TestAReplicaThatLacksARightTakesNoRange(t *testing.T) {
	for name, isRefused := range map[string]func(*testenv.Exchange) bool{
		"secrets":        func(x *testenv.Exchange) bool { return x.Resource == "secrets" },
		"script-shard-5": func(x *testenv.Exchange) bool { return x.Name == "script-shard-5" },
	} {
		t.Run(name, func(t *testing.T) {
			f := newCrew(t)
			working := f.join()
			f.awaitEvenShares(working)
			f.awaitAllReady()

			health := newHealth(t)
			command := f.command(strings.Replace(sharded, "workers = 4", `watch_related = [("secrets", lambda secret: None)]`, 1), health.flag())
			command.Proxy = f.NewProxy()
			command.Proxy.SetHook(func(x *testenv.Exchange) {
				if isRefused(x) {
					x.Fail(http.StatusForbidden)
				}
			})
			broken := &replica{f.Start(command), health}
			health.await(t, "/standbyz", 503, name)
			// A replica that is admitted later has its share by now. So would the broken one.
			f.awaitEvenShares(working, f.join())
			expect(t, "passes of the broken replica", broken.Count("pass "), 0)

			command.Proxy.SetHook(func(*testenv.Exchange) {})
			f.awaitEvenShares(append(f.replicas, broken)...)
		})
	}
}

func TestARenewalCannotLoseARace(t *testing.T) {
	f := newCrew(t)
	steady := f.join()
	f.awaitEvenShares(steady)

	// The other replica renews ahead of each write, as it would if this one's requests were slow.
	health := newHealth(t)
	command := f.command(sharded, health.flag())
	command.Proxy = f.NewProxy()
	leases := f.Dynamic.Resource(coordinationv1.SchemeGroupVersion.WithResource("leases")).Namespace(f.Namespace)
	version := func(ctx context.Context) string {
		lease, err := leases.Get(ctx, "script", metav1.GetOptions{})
		if err != nil {
			return ""
		}
		return lease.GetResourceVersion()
	}
	command.Proxy.SetHook(func(x *testenv.Exchange) {
		if ctx := x.HTTP.Context(); x.IsWrite() && x.Name == "script" {
			before := version(ctx)
			_ = wait.PollUntilContextCancel(ctx, 50*time.Millisecond, false, func(ctx context.Context) (bool, error) { return version(ctx) != before, nil })
		}
	})
	slow := &replica{f.Start(command), health}
	f.awaitEvenShares(steady, slow)
	slow.Stop()
	lease := f.Get("lease", "script")
	expect(t, "replicas that are listed", strings.Count(lease.Str("metadata.annotations"), "kite/replica."), 1)
	expectRequests(t, slow.Requests().Name("script").Code(http.StatusConflict), 0)
}

func TestAReplicaThatMayNotPatchItsLeaseSaysSo(t *testing.T) {
	f := newCrew(t)
	health := newHealth(t)
	command := f.command(sharded, health.flag())
	command.Proxy = f.NewProxy()
	command.Proxy.SetHook(func(x *testenv.Exchange) {
		if x.Resource == "leases" && x.Verb == "patch" {
			x.Fail(http.StatusForbidden)
		}
	})
	r := &replica{f.Start(command), health}
	f.awaitEvenShares(r)
	r.Stop()
	expect(t, "warnings", r.Count("renewing by updates"), 1)
	expect(t, "the holder after it has left", f.Get("lease", "script").Str("spec.holderIdentity"), "")
}

func TestADeadReplicaIsNotShownAsAHolder(t *testing.T) {
	f := newCrew(t)
	dead := f.join()
	f.awaitEvenShares(dead)
	testenv.Eventually(t, func() error {
		return testenv.Equal("it has listed its ranges", strings.Contains(f.Get("lease", "script").Str("metadata.annotations"), "0,1,2,3,4,5"), true)
	})
	dead.Kill()

	successor := f.join()
	successor.health.await(t, "/standbyz", 200, "ok")
	testenv.Eventually(t, func() error {
		metrics := successor.health.scrape(t)
		if strings.Contains(metrics, fmt.Sprintf("_%d_", dead.Pid())) {
			t.Fatal("the dead replica is shown as a holder")
		}
		return testenv.Equal("ranges of the successor", strings.Count(metrics, `self="true"} 1`), shardCount)
	})

	successor.Kill()
	f.join("--var=shards=0").WaitOutput("pass ")
	expect(t, "replicas that a lone leader lists", strings.Count(f.Get("lease", "script").Str("metadata.annotations"), "kite/replica."), 0)
}

func TestReplicasGoOnAfterTheirLeaseIsErased(t *testing.T) {
	f := newCrew(t)
	first, second := f.join(), f.join()
	f.awaitEvenShares(first, second)
	for _, erase := range []func(){
		func() { f.Patch("lease", "script", "metadata: {annotations: null}") },
		func() { f.Patch("lease", "script", "spec: {holderIdentity: null}") },
		func() { f.Delete("lease", "script") },
	} {
		erase()
		testenv.Eventually(t, func() error {
			var annotations string
			for _, lease := range f.List("leases") {
				if lease.Name() == "script" && lease.Str("spec.holderIdentity") != "" {
					annotations = lease.Str("metadata.annotations")
				}
			}
			return testenv.Equal("replicas that are listed", strings.Count(annotations, "kite/replica."), 2)
		})
		f.awaitEvenShares(first, second)
	}
	f.expectTurns()
}

func TestScriptsThatShareRangesByAccidentSaySo(t *testing.T) {
	f := newCrew(t)
	first := f.join()
	f.awaitEvenShares(first)
	other := f.run(`k8s.control("secrets", reconcile = lambda obj: None, shards = 6)`)
	first.health.await(t, "/readyz", 503, "controls secrets")
	first.health.await(t, "/standbyz", 200, "ok")
	other.WaitOutput("give one of the scripts another name=")
	other.Stop()
	f.awaitEvenShares(first)
}

func TestAHandoverWaitsForOnDelete(t *testing.T) {
	const script = `
def gone(obj):
    print("trying", obj.metadata.name)
    k8s.get("configmap", "backend")
    print("cleaned", obj.metadata.name)
k8s.control(KIND, on_delete = gone, shards = 2, backoff = "50ms")`
	const count = 16
	w := newWorld(t)
	health := newHealth(t)
	first := w.run(script, health.flag())
	deleteSome := func(prefix string) {
		for i := range count {
			w.put(fmt.Sprint(prefix, i), "")
			w.Delete(w.crd.Name, fmt.Sprint(prefix, i))
			first.WaitOutput(fmt.Sprint("trying ", prefix, i, "\n"))
		}
	}
	health.await(t, "/readyz", 200, "holds the ranges 0,1")
	deleteSome("a")
	second := w.run(script)
	second.WaitOutput("standing by")
	first.WaitOutput("puts the handover off")
	w.Apply(configMap("backend", ""))
	first.WaitCount("cleaned", count)
	second.WaitCount("msg=leading", 2)

	second.Stop()
	health.await(t, "/readyz", 200, "holds the ranges 0,1")
	w.Delete("cm", "backend")
	deleteSome("b")
	first.Stop()
	expectInOrder(t, first.Output(), "on_delete has not succeeded for", "/b")
}

func TestAMistypedSelectorIsJudgedOverAllRanges(t *testing.T) {
	const script = `k8s.control(KIND, reconcile = lambda obj: print("pass"), finalize = lambda obj: print("finalizing"),
    finalize_on_release = True, labels = var_str("labels", "!ignored"), shards = 16)`
	const count = 8
	w := newWorld(t)
	for i := range count {
		w.put(fmt.Sprint("w", i), "")
	}
	kite := w.run(script)
	kite.WaitCount("pass", count)
	kite.Stop()
	w.Kubectl("annotate", w.crd.Name, "--all", "kite/selector.script-")

	kite = w.run(script, "--var=labels=typo")
	testenv.Eventually(t, func() error {
		var spared int
		for n := 1; n <= count; n++ {
			spared += n * kite.Count(fmt.Sprintf(`"%d objects were claimed`, n))
		}
		return testenv.Equal("objects that were spared", spared, count)
	})
	expect(t, "finalize calls", kite.Count("finalizing"), 0)
}

func TestChildrenOfAParentInAnotherRange(t *testing.T) {
	w := newWorld(t)
	w.put("first", "")
	kite := w.run(`
def reconcile(obj):
    print(obj.metadata.name, "sees", [child.metadata.name for child in k8s.children(k8s.get(KIND, "first"))])
    return [k8s.obj.config_map(name = obj.metadata.name)]
k8s.control(KIND, reconcile = reconcile, shards = 4)`)
	w.settled("first", "Reconciled")
	for name := range strings.SplitSeq("a b c d e f", " ") {
		w.put(name, "")
		kite.WaitOutput(name + ` sees ["first"]`)
	}
}

func TestAPassThatAHandoverCutsOffSaysSo(t *testing.T) {
	w := newWorld(t)
	const script, count = `k8s.control(KIND, reconcile = lambda obj: print("pass") or time.sleep("50s"), shards = 2, workers = 16)`, 16
	for i := range count {
		w.put(fmt.Sprint("w", i), "")
	}
	first := w.run(script)
	first.WaitCount("pass", count)
	w.run(script).WaitOutput("pass")
	first.WaitOutput("cut off by the handover of its range")
	expect(t, "reports of a lost Lease", first.Count("lost"), 0)
}
