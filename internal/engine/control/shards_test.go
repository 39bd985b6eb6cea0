package control_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"kite/internal/kube"
	"kite/internal/testing/testenv"
)

var shardParents = flag.Int("shard-parents", 30, "number of parents in the tests of shards")

const sharded = `
def reconcile(obj):
    print("pass", obj.metadata.name)
    page = k8s.obj.config_map(name = obj.metadata.name, data = {"a": "1"})
    return {"children": [page], "status": {"at": str(time.now())} if var_str("poll", "") else {}}

k8s.control(KIND, reconcile = reconcile, on_delete = lambda obj: print("gone", obj.metadata.name), finalize = lambda obj: print("finalizing"),
    labels = "!paused", workers = 4, poll = var_str("poll", ""), shards = var_int("shards", 6) or None, leader_election = True)`

const shardCount = 6

// A crew is the replicas of one script, past and present.
type crew struct {
	world
	t        *testing.T
	flags    []string
	replicas []*replica
	// ranges has that of each parent, by name.
	ranges map[string]int
}

type replica struct {
	*testenv.Process
	health health
}

func newCrew(t *testing.T, flags ...string) *crew {
	f := &crew{world: newWorld(t), t: t, flags: flags, ranges: map[string]int{}}
	for i := range *shardParents {
		parent := f.put(fmt.Sprint("w", i), "")
		for index := range shardCount {
			if kube.NewShard(index, shardCount).Has(&kube.Object{UID: parent.Str("metadata.uid")}) {
				f.ranges[parent.Name()] = index
			}
		}
	}
	return f
}

func (f *crew) join(flags ...string) *replica {
	r := &replica{health: newHealth(f.t)}
	r.Process = f.Start(f.command(sharded, slices.Concat(f.flags, flags, []string{r.health.flag()})...))
	f.replicas = append(f.replicas, r)
	return r
}

// awaitEvenShares returns when the Leases name just these replicas, each equally often, and those are ready.
func (f *crew) awaitEvenShares(live ...*replica) {
	f.t.Helper()
	testenv.Eventually(f.t, func() (err error) {
		var holders strings.Builder
		for _, lease := range f.List("leases") {
			holders.WriteString(lease.Str("spec.holderIdentity") + " ")
		}
		for _, r := range live {
			held := strings.Count(holders.String(), fmt.Sprintf("_%d_", r.Pid()))
			err = errors.Join(err, testenv.Equal("ranges of one among "+holders.String(), held, shardCount/len(live)))
		}
		return err
	})
	for _, r := range live {
		r.health.await(f.t, "/readyz", 200, "(this replica) holds the ranges")
	}
}

func (f *crew) awaitAllReady() {
	f.t.Helper()
	for i := range *shardParents {
		f.await(fmt.Sprint("w", i), readyStatus, "True")
	}
}

// A turnWrite is a write that the server has accepted, and who sent it.
type turnWrite struct {
	testenv.Request
	by *replica
}

func (f *crew) writes() (all []turnWrite) {
	for _, r := range f.replicas {
		for _, request := range r.Requests().Writes() {
			if request.Code < 300 {
				all = append(all, turnWrite{request, r})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b turnWrite) int { return a.Time.Compare(b.Time) })
	return all
}

// expectTurns checks that each write to a parent or its child came from the last replica to write its range's Lease.
// It logs the longest time from a holder's last write of a Lease to its successor's first write of an object.
func (f *crew) expectTurns() {
	f.t.Helper()
	lastOfLease, handedOver := map[string]turnWrite{}, map[string]turnWrite{}
	gaps := map[*replica]time.Duration{}
	for _, w := range f.writes() {
		if w.Resource == "leases" {
			if last, known := lastOfLease[w.Name]; known && last.by != w.by {
				handedOver[w.Name] = last
			}
			lastOfLease[w.Name] = w
			continue
		}
		lease := fmt.Sprint("script-shard-", f.ranges[w.Name])
		if holder := lastOfLease[lease].by; holder != w.by {
			f.t.Errorf("replica %d wrote out of turn: %s", w.by.Pid(), w.Request)
		}
		if last, waits := handedOver[lease]; waits {
			gaps[last.by] = max(gaps[last.by], w.Time.Sub(last.Time))
			delete(handedOver, lease)
		}
	}
	for i, r := range f.replicas {
		f.t.Logf("the ranges of replica %d were working again within %s", i, gaps[r].Round(100*time.Millisecond))
	}
}

func (f *crew) expectNoDepartures() {
	f.t.Helper()
	for _, r := range f.replicas {
		expect(f.t, "deletions and releases", r.Count("gone ")+r.Count("finalizing")+r.Count("released"), 0)
	}
}

func TestShardsTakeTurnsThroughFaults(t *testing.T) {
	f := newCrew(t, "--var=poll=2s")
	killed, paused, first := f.join(), f.join(), f.join()
	f.awaitEvenShares(killed, paused, first)
	f.awaitAllReady()

	killed.Kill()
	paused.Signal(syscall.SIGSTOP)
	f.awaitEvenShares(first)
	paused.Signal(syscall.SIGCONT)
	paused.WaitExit(1)
	paused.WaitOutput("lost leadership")

	second := f.join()
	f.awaitEvenShares(first, second)
	for _, old := range []*replica{first, second} {
		successor := f.join()
		successor.health.await(t, "/standbyz", 200, "ok")
		successor.WaitOutput("pass ")
		old.Stop()
	}
	last := f.replicas[len(f.replicas)-2:]
	f.awaitEvenShares(last...)
	f.expectTurns()
	f.expectNoDepartures()
}

func TestARebalanceWritesOnlyLeases(t *testing.T) {
	f := newCrew(t)
	first := f.join()
	f.awaitAllReady()
	converged := len(exceptLeases(first.Requests().Writes()))
	second := f.join()
	f.awaitEvenShares(first, second)

	// Each keeps its own parents and their children, and no others.
	expect(t, "replicas in the report", strings.Count(first.health.inspect(t), " holds the ranges"), 2)
	for _, kind := range []string{f.crd.Name, "configmaps"} {
		testenv.Eventually(t, func() error {
			return testenv.Equal("cached "+kind, first.cached(t, kind)+second.cached(t, kind), *shardParents)
		})
	}
	// A server that can select by range is asked to.
	asksForRange := func(r testenv.Request) bool {
		return strings.Contains(r.URI, "shardSelector=shardRange%28object.metadata.uid")
	}
	watches := second.Requests().Verb("watch").Resource("widgets")
	expect(t, "all watches of parents name a range", len(watches) > 0 && len(watches.Where(asksForRange)) == len(watches), true)
	first.Stop()
	f.awaitEvenShares(second)
	second.WaitCount("pass ", *shardParents)
	expect(t, "writes of the first", len(exceptLeases(first.Requests().Writes())), converged)
	expectRequests(t, exceptLeases(second.Requests().Writes()), 0)
	f.expectNoDepartures()

	f.Delete("cm", "w0")
	f.WaitExists("cm", "w0")
	f.Delete(f.crd.Name, "w1")
	second.WaitOutput("gone w1")
	second.health.await(t, "/metrics", 200, `range="5",self="true"} 1`)
	second.Stop()
	expect(t, "the holder after the last has left", f.Get("lease", "script").Str("spec.holderIdentity"), "")
}

// cached counts the objects of a kind in the replica's caches.
func (r *replica) cached(t *testing.T, kind string) (n int) {
	inspector := testenv.Start(t, testenv.Command{Args: []string{"inspect", "--json", string(r.health)}})
	inspector.WaitExit(0)
	for _, count := range gjson.Get(inspector.Stdout(), `0.caches.#(kind=="`+kind+`")#.objects`).Array() {
		n += int(count.Int())
	}
	return n
}

func TestAReplicaWithOtherShardsWaits(t *testing.T) {
	f := newCrew(t)
	working := f.join("--var=shards=0")
	f.awaitAllReady()
	for _, c := range []struct{ shards, says string }{
		{"3", "this replica has shards=3, and waits"}, {"6", "is held by replicas with shards=3"}, {"0", "standing by"},
	} {
		newcomer := f.join("--var=shards=" + c.shards)
		newcomer.health.await(t, "/readyz", 503, c.says)
		newcomer.health.await(t, "/standbyz", 200, "ok")
		expectRequests(t, newcomer.Requests().Writes(), 0)
		expect(t, "passes of the newcomer", newcomer.Count("pass "), 0)
		working.Stop()
		newcomer.WaitCount("pass ", *shardParents)
		working = newcomer
	}
	f.expectNoDepartures()
}

func TestWorkThatIsNotSharedRunsOnOneReplica(t *testing.T) {
	w := newWorld(t)
	const script = `k8s.control(KIND, reconcile = lambda obj: None, shards = 2, block = False)
k8s.schedule("@every 1s", lambda: print("tick"), leader_election = True)`
	first := w.run(script)
	first.WaitOutput("tick")
	second := w.run(script)
	first.WaitCount("tick", first.Count("tick")+2)
	expect(t, "runs of the second", second.Count("tick"), 0)
	first.Stop()
	second.WaitOutput("tick")
	second.Stop()

	wrongOrder := w.Start(w.command(`k8s.schedule("@every 1s", lambda: None, leader_election = True, block = False)
k8s.control(KIND, reconcile = lambda obj: None, shards = 2)`))
	wrongOrder.WaitExit(1)
	wrongOrder.WaitOutput("start one of those before any other")
}

func TestARangeThatNobodyHoldsShows(t *testing.T) {
	f := newCrew(t)
	f.Apply(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: script-shard-4}, spec: {holderIdentity: stranger, leaseDurationSeconds: 3600}}`)
	r := f.join()
	r.health.await(t, "/readyz", 503, "no replica holds the ranges 4\n")
	r.health.await(t, "/metrics", 200, `holder="",name="script",range="4"`)
	f.Delete("lease", "script-shard-4")
	f.awaitEvenShares(r)
	f.awaitAllReady()
}
